package expr

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"sync"
	"unicode/utf8"
)

// A reader is a reusable JSON decoder. jsontext reads a bytes.Buffer in place.
type reader struct {
	jsontext.Decoder
	input bytes.Buffer
}

var (
	readers = sync.Pool{New: func() any { return new(reader) }}
	buffers = sync.Pool{New: func() any { return new([]byte) }}
)

func newReader(json []byte) *reader {
	r := readers.Get().(*reader)
	r.input = *bytes.NewBuffer(json)
	r.Reset(&r.input)
	return r
}

// finish checks that nothing follows the value, explains err, and releases r.
func (r *reader) finish(err error) error {
	if err == nil {
		if rest := bytes.TrimLeft(r.UnreadBuffer(), " \t\r\n"); len(rest) > 0 {
			err = fmt.Errorf("invalid JSON at byte %d: more text follows the value", r.InputOffset())
		}
	}
	r.input = bytes.Buffer{}
	r.Reset(&r.input)
	readers.Put(r)

	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		if syntax.JSONPointer != "" {
			return fmt.Errorf("invalid JSON at byte %d, in %q: %w", syntax.ByteOffset, brief(string(syntax.JSONPointer)), syntax.Err)
		}
		return fmt.Errorf("invalid JSON at byte %d: %w", syntax.ByteOffset, syntax.Err)
	}
	if errors.Is(err, io.EOF) {
		return errors.New("invalid JSON: it is empty")
	}
	return err
}

// Validate checks, without building it, that json is one value that [Decode]
// accepts, with lists and objects nested at most maxDepth deep.
func Validate(json []byte, maxDepth int) error {
	r := newReader(json)
	for {
		_, err := r.ReadToken()
		if err == nil && r.StackDepth() > maxDepth {
			err = fmt.Errorf("JSON is nested too deeply at byte %d; the limit is %d levels (--max-nesting)", r.InputOffset()-1, maxDepth)
		}
		if err != nil || r.StackDepth() == 0 {
			return r.finish(err)
		}
	}
}

// Decode reads one JSON value, which shares no memory with json. It refuses
// duplicate keys and invalid UTF-8.
func Decode(json []byte) (any, error) {
	r := newReader(json)
	v, err := r.value()
	if err = r.finish(err); err != nil {
		return nil, err
	}
	return v, nil
}

// DecodeField reads one field of an object in valid JSON, and builds nothing else.
func DecodeField(json []byte, name string) (value any, found bool) {
	r := newReader(json)
	defer func() { _ = r.finish(io.EOF) }()
	r.Reset(&r.input, jsontext.AllowDuplicateNames(true)) // Looking for them would double the time.
	if token, err := r.ReadToken(); err != nil || token.Kind() != '{' {
		return nil, false
	}
	for {
		token, err := r.ReadToken()
		if err != nil || token.Kind() == '}' {
			return nil, false
		}
		if token.String() == name {
			value, err = r.value()
			return value, err == nil
		}
		if r.SkipValue() != nil {
			return nil, false
		}
	}
}

func (r *reader) value() (any, error) {
	token, err := r.ReadToken()
	if err != nil {
		return nil, err
	}
	switch token.Kind() {
	case '"':
		return token.String(), nil
	case '0':
		return Number(token.String()), nil
	case 't', 'f':
		return token.Bool(), nil
	case '[':
		return r.list()
	case '{':
		return r.object()
	default:
		return nil, nil
	}
}

func (r *reader) list() (any, error) {
	list := []any{}
	for r.PeekKind() != ']' {
		v, err := r.value()
		if err != nil {
			return nil, err
		}
		list = append(list, v)
	}
	_, err := r.ReadToken()
	return list, err
}

func (r *reader) object() (any, error) {
	object := map[string]any{}
	for {
		token, err := r.ReadToken()
		if err != nil || token.Kind() == '}' {
			return object, err
		}
		name := token.String()
		if object[name], err = r.value(); err != nil {
			return nil, err
		}
	}
}

// Encode writes v as compact JSON with sorted keys. Invalid UTF-8 becomes
// U+FFFD. It panics if v is not a value.
func Encode(v any) []byte {
	buffer := buffers.Get().(*[]byte)
	*buffer = appendJSON((*buffer)[:0], v)
	json := bytes.Clone(*buffer)
	buffers.Put(buffer)
	return json
}

func appendJSON(b []byte, v any) []byte {
	switch v := v.(type) {
	case nil:
		return append(b, "null"...)
	case bool:
		return strconv.AppendBool(b, v)
	case Number:
		return append(b, v...)
	case string:
		return appendString(b, v)
	case []any:
		b = append(b, '[')
		for i, item := range v {
			if i > 0 {
				b = append(b, ',')
			}
			b = appendJSON(b, item)
		}
		return append(b, ']')
	case map[string]any:
		return appendObject(b, v)
	}
	panic(fmt.Sprintf("expr: %T is not a value", v))
}

func appendObject(b []byte, object map[string]any) []byte {
	var few [16]string
	var previous []byte
	b = append(b, '{')
	for i, name := range appendNames(few[:0], object) {
		start := len(b)
		if i > 0 {
			b = append(b, ',')
		}
		at := len(b)
		b = appendString(b, name)
		if bytes.Equal(b[at:], previous) {
			// Two names differed only in invalid bytes; Decode would refuse both.
			b = b[:start]
			continue
		}
		previous = b[at:]
		b = appendJSON(append(b, ':'), object[name])
	}
	return append(b, '}')
}

func appendString(b []byte, s string) []byte {
	b, _ = jsontext.AppendQuote(b, s) // the error only says that invalid UTF-8 was replaced
	return b
}

// appendNames adds the names in object, in the order of their code points.
func appendNames[V any](names []string, object map[string]V) []string {
	names = slices.Grow(names, len(object))
	valid := true
	for name := range object {
		names = append(names, name)
		valid = valid && utf8.ValidString(name)
	}
	slices.Sort(names)
	if !valid {
		slices.SortStableFunc(names, func(a, b string) int { return slices.Compare([]rune(a), []rune(b)) })
	}
	return names
}
