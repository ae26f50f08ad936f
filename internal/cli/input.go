package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// readText reads a file, or for "-" the standard input, heeding a byte order mark.
func (a *app) readText(name string) (text []byte, err error) {
	if name == "-" {
		text, err = io.ReadAll(a.In)
	} else {
		text, err = os.ReadFile(name)
	}
	if err != nil {
		return nil, err
	}
	text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	return text, err
}

// readJSON reads an argument that is JSON, "@" and a file's name, or "-".
func (a *app) readJSON(argument string) (text []byte, err error) {
	name, isFile := strings.CutPrefix(argument, "@")
	if !isFile && argument != "-" {
		name, text = "argument", []byte(argument)
	} else if text, err = a.readText(name); err != nil {
		return nil, err
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text))
	if _, err := decoder.ReadValue(); errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%s: there is no JSON in it", name)
	} else if err != nil {
		return nil, syntaxError(name, text, err)
	}
	if _, err := decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%s: more follows the JSON value; to send several events, use --file", name)
	}
	return text, nil
}

// fileEvent is an event as a file has it.
type fileEvent struct {
	json []byte
	line int
}

// splitEvents finds the events in a sequence of JSON objects and arrays of
// them, which covers one event, an array and JSON Lines.
func splitEvents(name string, text []byte) ([]fileEvent, error) {
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, fmt.Errorf("%s: there is no JSON in it", name)
	}
	var events []fileEvent
	line, counted := 1, 0
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text))
	for {
		if kind := decoder.PeekKind(); kind == '[' && decoder.StackDepth() == 0 || kind == ']' {
			if _, err := decoder.ReadToken(); err != nil {
				return nil, syntaxError(name, text, err)
			}
			continue
		}
		value, err := decoder.ReadValue()
		if errors.Is(err, io.EOF) {
			return events, nil
		} else if err != nil {
			return nil, syntaxError(name, text, err)
		}
		end := int(decoder.InputOffset())
		start := end - len(value)
		line, counted = line+bytes.Count(text[counted:start], []byte("\n")), start
		if value.Kind() != '{' {
			return nil, fmt.Errorf(`%s:%d: an event is an object, such as {"type": "order.created", "data": {}}`, name, line)
		}
		events = append(events, fileEvent{text[start:end], line})
	}
}

// syntaxError says where in text the JSON went wrong.
func syntaxError(name string, text []byte, err error) error {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok {
		return fmt.Errorf("%s: not valid JSON: %w", name, err)
	}
	before := text[:min(int(syntax.ByteOffset), len(text))]
	line := 1 + bytes.Count(before, []byte("\n"))
	column := 1 + len(bytes.Runes(before[bytes.LastIndexByte(before, '\n')+1:]))
	return fmt.Errorf("%s:%d:%d: not valid JSON: %w", name, line, column, syntax.Err)
}
