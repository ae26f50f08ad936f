// Package expr holds Baton's values, and the expressions and templates that
// compute them. It has no I/O, clock or randomness.
//
// A value is an any that holds nil, bool, string, [Number], []any or
// map[string]any. Values are shared freely, so none is changed once made.
//
// Expressions are written in expr-lang and read by its parser. The syntax tree
// is then lowered to Go closures, because numbers here are exact decimals, an
// absent field is an error, and all work counts against a budget.
package expr

import (
	"errors"
	"fmt"
	"strconv"
	"time"
	"unicode/utf8"
)

const maxKeyBytes = 512

// Text returns v as it is written into a string. Lists and objects give JSON.
// Null is an error, since "null" in a message or a URL is rarely meant.
func Text(v any) (string, error) {
	switch v := v.(type) {
	case nil:
		return "", errors.New(`null cannot be written as text; give a default with ?? ""`)
	case string:
		return v, nil
	case Number:
		return string(v), nil
	case bool:
		return strconv.FormatBool(v), nil
	case time.Time:
		return formatTime(v), nil
	case time.Duration:
		return FormatDuration(v), nil
	}
	return string(Encode(v)), nil
}

// Key returns v as a business or correlation key. Keys compare as text, and a
// number takes its plainest spelling, so 42, 42.0 and "42" are one key.
func Key(v any) (key string, err error) {
	switch v := v.(type) {
	case string:
		key = v
	case Number:
		if key, err = v.plain(); err != nil {
			return "", err
		}
	default:
		return "", fmt.Errorf("a key must be a string or a number, not %s", kind(v))
	}
	if key == "" {
		return "", errors.New("a key must not be empty")
	}
	if len(key) > maxKeyBytes {
		return "", fmt.Errorf("the key is %d bytes long; the limit is %d", len(key), maxKeyBytes)
	}
	return key, nil
}

// kind names the type of v for a message. Messages avoid the value itself, as
// they reach logs.
func kind(v any) string {
	switch v.(type) {
	case nil:
		return "null"
	case bool:
		return "a boolean"
	case string:
		return "a string"
	case Number:
		return "a number"
	case []any:
		return "a list"
	case map[string]any:
		return "an object"
	case time.Time:
		return "a time"
	case time.Duration:
		return "a duration"
	}
	return fmt.Sprintf("a Go %T", v)
}

// brief shortens s for a message.
func brief(s string) string {
	const limit = 80
	if len(s) <= limit {
		return s
	}
	end := limit
	for end > 0 && !utf8.RuneStart(s[end]) {
		end--
	}
	return s[:end] + "…"
}
