package intake

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"baton.example/baton/internal/address"
	"baton.example/baton/internal/core"
	"baton.example/baton/internal/expr"
)

// Line is one record of a file to import: a message, or why it gives none.
type Line[M core.Message] struct {
	// Number counts from 1.
	Number  int
	Message M
	Err     error
}

// envelopeBytes is the room in a line for all but an event's data.
const envelopeBytes = 64 << 10

// asUTF8 heeds a byte order mark.
func asUTF8(file io.Reader) io.Reader {
	return transform.NewReader(file, unicode.BOMOverride(transform.Nop))
}

// Entities reads JSON Lines of {key, type, data, id}, each of which creates an entity.
// An error is the last thing it yields, and says that the rest cannot be read.
func Entities(file io.Reader, limits core.Limits) iter.Seq2[Line[core.Fire], error] {
	return func(yield func(Line[core.Fire], error) bool) {
		lines := bufio.NewScanner(asUTF8(file))
		lines.Buffer(make([]byte, envelopeBytes), limits.EventBytes+envelopeBytes)
		line := Line[core.Fire]{Number: 1}
		for first := true; lines.Scan(); line.Number++ {
			if json := trim(lines.Bytes()); len(json) > 0 {
				if first && (json[0] != '{' || len(json) == 1) { // CSV, a list or an indented object: every line would be refused.
					yield(line, invalid(`the file must be JSON Lines, with one object such as {"key": "7", "type": "opened"} on each line`))
					return
				}
				first = false
				if line.Message, line.Err = readEntity(slices.Clone(json), limits); !yield(line, nil) {
					return
				}
			}
		}
		if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
			yield(line, tooLarge("line %d is longer than the limit for an event, %d bytes (--max-event-size)", line.Number, limits.EventBytes))
		} else if err != nil {
			yield(line, within("the file cannot be read", err))
		}
	}
}

func readEntity(json []byte, limits core.Limits) (core.Fire, error) {
	var key, typ, data, id []byte
	if err := members(json, limits, []string{"key", "type", "data", "id"}, &key, &typ, &data, &id); err != nil {
		return core.Fire{}, err
	}
	if key == nil {
		return core.Fire{}, invalid("key is required")
	}
	// A number is spelled as it would be in the key of an event from the bus.
	text, err := expr.Key(scalar(key))
	if err != nil {
		return core.Fire{}, within("key", err)
	}
	if strings.TrimSpace(text) != text {
		return core.Fire{}, invalid("key: %.80q has white space around it: remove that", text)
	}
	written := text
	if !opensWith(key, '"') && bytes.ContainsAny(key, "eE") { // Spelled out, it no longer shows that digits are lost.
		written = string(key)
	}
	if err := address.CheckCell(written); err != nil {
		return core.Fire{}, invalid("key: %v", err)
	}
	fire, err := newFire(text, id, typ, data, limits)
	if fire.Create = true; err == nil && fire.ID == "" {
		// This id tells a line that was imported before from one that clashes with an entity.
		digest := sha256.Sum256(expr.Encode([]any{fire.Type, decode(fire.Data)}))
		fire.ID = fmt.Sprintf("import-%x", digest[:8])
	}
	return fire, err
}
