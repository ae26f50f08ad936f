// Package intake turns the bytes that senders deliver into events: HTTP
// requests, CloudEvents, hook calls and broker messages. It has no I/O, clock
// or randomness.
//
// An event's Data is checked but not parsed unless a mapping reads it, and may
// share memory with the body it came in, so callers must not reuse that body.
package intake

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"baton.example/baton/internal/charset"
	"baton.example/baton/internal/core"
	"baton.example/baton/internal/expr"
)

// Error says why input is not an event. Every error of this package is one.
type Error struct {
	Message string
	// TooLarge is true when a limit on size or count was passed.
	TooLarge bool
}

func (e *Error) Error() string { return e.Message }

func invalid(format string, args ...any) error {
	return &Error{Message: fmt.Sprintf(format, args...)}
}

func tooLarge(format string, args ...any) error {
	return &Error{Message: fmt.Sprintf(format, args...), TooLarge: true}
}

// within says where err was found.
func within(place string, err error) error {
	inner, ok := errors.AsType[*Error](err)
	return &Error{Message: place + ": " + err.Error(), TooLarge: ok && inner.TooLarge}
}

// CheckNames checks the fields by which an event is stored and routed.
func CheckNames(event *core.Event) error {
	for _, field := range [...]struct {
		name, text string
		limit      int
	}{
		{"id", event.ID, core.MaxNameBytes},
		{"source", event.Source, core.MaxNameBytes},
		{"type", event.Type, core.MaxTypeBytes},
	} {
		if len(field.text) > field.limit {
			return invalid("%s is %d bytes long; the limit is %d", field.name, len(field.text), field.limit)
		}
		if !utf8.ValidString(field.text) {
			return invalid("%s is not UTF-8 text", field.name)
		}
	}
	if err := core.CheckType(event.Type); err != nil {
		return invalid("%v", err)
	}
	if isReserved(event.Source) {
		return invalid("the source %.80q is kept for Baton's own events; give the name of the system that sends this one", event.Source)
	}
	return nil
}

// isReserved reports whether Baton stores events under a source itself: those that it raises, and those sent
// straight to an entity or a notification. Another event there would pass for one of them, or take its id.
func isReserved(source string) bool {
	return source == core.Source || strings.HasPrefix(source, "machine:") || strings.HasPrefix(source, "notification:")
}

func checkSize(what string, content []byte, limits core.Limits) error {
	if len(content) > limits.EventBytes {
		return tooLarge("%s is %d bytes long; the limit for an event is %d (--max-event-size)", what, len(content), limits.EventBytes)
	}
	return nil
}

// checkJSON checks json against the limits, and returns it as an event's Data.
func checkJSON(what string, json []byte, limits core.Limits) ([]byte, error) {
	if err := checkSize(what, json, limits); err != nil {
		return nil, err
	}
	if err := expr.Validate(json, limits.Nesting); err != nil {
		return nil, within(what, err)
	}
	if string(json) == "null" {
		return nil, nil
	}
	return json, nil
}

// Text returns a request's body as UTF-8, by the charset in its Content-Type.
func Text(contentType string, body []byte) ([]byte, error) {
	return textIn(charset.Of(contentType), "the body", body)
}

func textIn(declared, what string, content []byte) ([]byte, error) {
	text, err := charset.Decode(declared, content)
	if err != nil {
		return nil, within(what, err)
	}
	return text, nil
}

// trim drops a byte order mark, and the white space around a JSON value.
func trim(body []byte) []byte {
	return bytes.Trim(bytes.TrimPrefix(body, []byte("\uFEFF")), " \t\r\n")
}

// mediaType returns a Content-Type in lower case, without its parameters.
func mediaType(contentType string) string {
	media, _, _ := strings.Cut(contentType, ";")
	return strings.ToLower(strings.TrimSpace(media))
}

// asText reads an id, type or source. Null gives "", which means "not given".
func asText(name string, value any) (string, error) {
	switch value := value.(type) {
	case nil:
		return "", nil
	case string:
		return value, nil
	case expr.Number:
		return string(value), nil
	}
	return "", invalid("%s must be a string or a number", name)
}

// asTime reads the time that a sender gives. Null and "" mean "not given".
func asTime(value any) (core.Time, error) {
	if value == nil || value == "" {
		return 0, nil
	}
	if _, ok := value.(string); !ok {
		return 0, invalid("time must be a string such as 2027-01-02T15:04:05Z")
	}
	t, err := expr.Time(value)
	if err != nil {
		return 0, within("time", err)
	}
	return core.TimeOf(t), nil
}
