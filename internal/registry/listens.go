package registry

import (
	"encoding/json"

	"baton.example/baton/internal/compile"
	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/program"
)

// listen is the stored form of a program.Listen.
type listen struct {
	Pattern string `json:"pattern"`
	Key     string `json:"key"`
	Cancel  bool   `json:"cancel,omitempty"`
}

func listenOf(l program.Listen) listen { return listen{l.Pattern, l.Key.Source(), l.Cancel} }

func encodeListens(all []program.Listen) string {
	if len(all) == 0 {
		return ""
	}
	var distinct []listen
	seen := map[listen]bool{}
	for _, l := range all {
		if id := listenOf(l); !seen[id] {
			seen[id], distinct = true, append(distinct, id)
		}
	}
	text, _ := json.Marshal(distinct) // strings and booleans cannot fail
	return string(text)
}

func decodeListens(text string) ([]program.Listen, error) {
	if text == "" {
		return nil, nil
	}
	var stored []listen
	if err := json.Unmarshal([]byte(text), &stored); err != nil {
		return nil, err
	}
	listens := make([]program.Listen, len(stored))
	for i, l := range stored {
		key, err := expr.Compile(l.Key, compile.KeyScope)
		if err != nil {
			return nil, err
		}
		listens[i] = program.Listen{Pattern: l.Pattern, Key: key, Cancel: l.Cancel}
	}
	return listens, nil
}
