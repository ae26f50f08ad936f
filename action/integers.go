package action

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"math"
	"math/big"
	"reflect"
	"strings"
)

// decodeInput is json.Unmarshal, except that an integer takes 3.0 and 1e3, as it does in JSON Schema.
func decodeInput[In any](text []byte) (In, error) {
	in, err := decode[In](text)
	if _, misfit := errors.AsType[*json.UnmarshalTypeError](err); !misfit {
		return in, err
	}
	value, _ := decode[any](text) // The first reading has found it to be JSON.
	if text, err = json.Marshal(plainIntegers(value, reflect.TypeFor[In]())); err != nil {
		return in, err
	}
	return decode[In](text)
}

func decode[T any](text []byte) (value T, err error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	err = decoder.Decode(&value)
	return value, err
}

// plainIntegers respells the whole numbers that go into integers of t. The others keep their digits.
func plainIntegers(value any, t reflect.Type) any {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch value := value.(type) {
	case json.Number:
		if zero := reflect.Zero(t); zero.CanInt() || zero.CanUint() {
			return plainInteger(value)
		}
	case []any:
		if t.Kind() == reflect.Slice || t.Kind() == reflect.Array {
			for i, item := range value {
				value[i] = plainIntegers(item, t.Elem())
			}
		}
	case object:
		for name, field := range value {
			if inner := fieldType(t, name); inner != nil {
				value[name] = plainIntegers(field, inner)
			}
		}
	}
	return value
}

// fieldType returns the type that a field of a JSON object is read into, or nil.
func fieldType(t reflect.Type, name string) (found reflect.Type) {
	switch t.Kind() {
	case reflect.Map:
		return t.Elem()
	case reflect.Struct:
		depth := math.MaxInt
		for _, f := range reflect.VisibleFields(t) {
			if tag, _, _ := strings.Cut(f.Tag.Get("json"), ","); f.IsExported() && cmp.Or(tag, f.Name) == name && len(f.Index) < depth {
				found, depth = f.Type, len(f.Index)
			}
		}
	}
	return found
}

func plainInteger(n json.Number) json.Number {
	if digits, _, _ := strings.Cut(strings.ToLower(string(n)), "e"); strings.Trim(digits, "-0.") == "" {
		return "0"
	}
	// The range keeps a wild exponent from being worked out.
	if f, _ := n.Float64(); math.Abs(f) >= 1 && math.Abs(f) < 1e20 {
		if exact, ok := new(big.Rat).SetString(string(n)); ok && exact.IsInt() {
			return json.Number(exact.RatString())
		}
	}
	return n
}
