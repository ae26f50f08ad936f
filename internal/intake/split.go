package intake

import (
	"bytes"
	"encoding/json/jsontext"
	"sync"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/expr"
)

// A splitter is a reusable decoder. jsontext reads a bytes.Buffer in place.
type splitter struct {
	jsontext.Decoder
	input bytes.Buffer
}

var splitters = sync.Pool{New: func() any { return new(splitter) }}

// split hands visit each member of a JSON object, or each item of a list (with
// no name), as a slice of json. It stops when visit returns false. The caller
// has trimmed json and seen that it opens with a bracket.
func split(json []byte, limits core.Limits, visit func(name string, value []byte) bool) error {
	s := splitters.Get().(*splitter)
	s.input = *bytes.NewBuffer(json)
	s.Reset(&s.input)
	wellFormed := s.walk(json, visit)
	s.input = bytes.Buffer{}
	s.Reset(&s.input)
	splitters.Put(s)

	if wellFormed {
		return nil
	}
	// Validate meets the same fault, and words it as everywhere else.
	return invalid("%v", expr.Validate(json, limits.Nesting))
}

func (s *splitter) walk(json []byte, visit func(name string, value []byte) bool) (wellFormed bool) {
	if _, err := s.ReadToken(); err != nil {
		return false
	}
	for s.PeekKind() != '}' && s.PeekKind() != ']' {
		var name string
		if json[0] == '{' {
			token, err := s.ReadToken()
			if err != nil {
				return false
			}
			name = token.String()
		}
		value, err := s.ReadValue()
		if err != nil {
			return false
		}
		end := int(s.InputOffset())
		if !visit(name, json[end-len(value):end:end]) {
			return true
		}
	}
	_, err := s.ReadToken()
	return err == nil && int(s.InputOffset()) == len(json)
}

func opensWith(json []byte, bracket byte) bool { return len(json) > 0 && json[0] == bracket }

// scalar reads a member that split found, and that should be neither a list nor
// an object. Those come back empty, so that a large one costs nothing to refuse.
func scalar(json []byte) any {
	switch {
	case len(json) == 0:
		return nil
	case opensWith(json, '{') || opensWith(json, '['):
		return []any{}
	}
	value, _ := expr.Decode(json) // split has checked it
	return value
}
