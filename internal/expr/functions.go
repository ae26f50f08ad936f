package expr

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/cockroachdb/apd/v3"
)

var valueFunctions = map[string]function{
	"len":    {"a", length},
	"type":   {"a", func(_ *frame, a arguments) (any, error) { return typeNames[kind(a[0])], nil }},
	"string": {"a", func(f *frame, a arguments) (any, error) { return f.text(a[0]) }},
	"get": {"aa", func(f *frame, a arguments) (any, error) {
		v, _, err := f.lookUp(a[0], a[1])
		return v, err
	}},
	"toJSON": {"a", func(f *frame, a arguments) (any, error) {
		v, err := f.export(a[0])
		json := Encode(v)
		return string(json), cmp.Or(err, f.spendText(2, len(json)))
	}},
	"fromJSON": {"s", func(f *frame, a arguments) (any, error) {
		if err := f.spendEach(len(a.string(0)), 2); err != nil {
			return nil, err
		}
		return Decode([]byte(a.string(0)))
	}},
}

var typeNames = map[string]string{
	"null": "nil", "a boolean": "bool", "a string": "string", "a number": "number",
	"a list": "array", "an object": "map", "a time": "time", "a duration": "duration",
}

func length(f *frame, a arguments) (any, error) {
	switch v := a[0].(type) {
	case string:
		return intValue(utf8.RuneCountInString(v)), f.spend(cost(v))
	case []any:
		return intValue(len(v)), nil
	case map[string]any:
		return intValue(len(v)), nil
	}
	return nil, fmt.Errorf("%s has no length", kind(a[0]))
}

var numberFunctions = map[string]function{
	"abs": {"n", func(_ *frame, a arguments) (any, error) {
		return Number(strings.TrimPrefix(string(a.number(0)), "-")), nil
	}},
	"ceil":  {"nI", rounder(apd.RoundCeiling)},
	"floor": {"nI", rounder(apd.RoundFloor)},
	"round": {"nI", rounder(apd.RoundHalfUp)},
	"float": {"a", func(f *frame, a arguments) (any, error) { return f.toNumber(a[0]) }},
	"int": {"a", func(f *frame, a arguments) (any, error) {
		n, err := f.toNumber(a[0])
		if err != nil {
			return nil, err
		}
		return n.round(0, apd.RoundDown)
	}},
	"toFixed": {"ni", toFixed},
	"min":     {"a*", extreme(-1)},
	"max":     {"a*", extreme(1)},
	"mean":    {"a*", overItems((*frame).mean)},
	"median": {"a*", overItems(func(f *frame, items []any) (any, error) {
		sorted, err := f.sorted(items, items, nil)
		if err != nil {
			return nil, err
		}
		return f.mean(sorted.([]any)[(len(items)-1)/2 : len(items)/2+1])
	})},
}

func rounder(mode apd.Rounder) func(*frame, arguments) (any, error) {
	return func(f *frame, a arguments) (any, error) {
		n, err := a.number(0).round(a.int(1, 0), mode)
		return n, cmp.Or(err, f.spend(numberCost+len(n)))
	}
}

func toFixed(f *frame, a arguments) (any, error) {
	places := a.int(1, 0)
	n, err := a.number(0).round(places, apd.RoundHalfUp)
	if err != nil || places <= 0 {
		return string(n), err
	}
	whole, fraction, _ := strings.Cut(string(n), ".")
	return whole + "." + fraction + strings.Repeat("0", places-len(fraction)), f.spend(numberCost + len(n) + places)
}

func (f *frame) toNumber(v any) (Number, error) {
	var text string
	switch v := v.(type) {
	case Number:
		text = string(v)
	case string:
		if text = strings.TrimSpace(v); !decimalText.MatchString(text) {
			return "", fmt.Errorf("%q is not a number", brief(v))
		}
	default:
		return "", fmt.Errorf("%s cannot be made a number", kind(v))
	}
	plain, err := Number(text).plain()
	return Number(plain), cmp.Or(err, f.spend(numberCost+cost(v)+len(text)+len(plain)))
}

// overItems makes a function that takes values, lists of them, or both.
func overItems(apply func(*frame, []any) (any, error)) func(*frame, arguments) (any, error) {
	return func(f *frame, a arguments) (any, error) {
		items, err := f.flatten(nil, a, 0)
		if err != nil {
			return nil, err
		}
		if len(items) == 0 {
			return nil, errors.New("the list is empty")
		}
		return apply(f, items)
	}
}

func extreme(sign int) func(*frame, arguments) (any, error) {
	return overItems(func(f *frame, items []any) (any, error) {
		by, err := f.orderOf(items)
		if err != nil {
			return nil, err
		}
		best := 0
		for i := range items {
			order, err := f.order(by, i, best)
			if err != nil {
				return nil, err
			}
			if order == sign {
				best = i
			}
		}
		return items[best], nil
	})
}

func (f *frame) mean(items []any) (any, error) {
	total := Int(0)
	for _, item := range items {
		n, ok := item.(Number)
		if !ok {
			return nil, fmt.Errorf("every item must be a number, but one is %s", kind(item))
		}
		var err error
		if total, err = f.calculate("+", total, n); err != nil {
			return nil, err
		}
	}
	return f.calculate("/", total, Int(int64(len(items))))
}

var stringFunctions = map[string]function{
	"upper":       {"s", func(_ *frame, a arguments) (any, error) { return strings.ToUpper(a.string(0)), nil }},
	"lower":       {"s", func(_ *frame, a arguments) (any, error) { return strings.ToLower(a.string(0)), nil }},
	"trim":        {"sS", trim},
	"trimPrefix":  twoStrings(strings.TrimPrefix),
	"trimSuffix":  twoStrings(strings.TrimSuffix),
	"hasPrefix":   twoStrings(strings.HasPrefix),
	"hasSuffix":   twoStrings(strings.HasSuffix),
	"indexOf":     twoStrings(inCharacters(strings.Index)),
	"lastIndexOf": twoStrings(inCharacters(strings.LastIndex)),
	"split":       splitter(strings.SplitN),
	"splitAfter":  splitter(strings.SplitAfterN),
	"join":        {"lS", join},
	"replace": {"sssI", func(f *frame, a arguments) (any, error) {
		s, old, replacement := a.string(0), a.string(1), a.string(2)
		if err := f.spendText(strings.Count(s, old), bytesPerUnit+len(replacement)); err != nil {
			return nil, err
		}
		return strings.Replace(s, old, replacement, a.int(3, -1)), nil
	}},
	"repeat": {"si", func(f *frame, a arguments) (any, error) {
		count := a.int(1, 0)
		if count < 0 {
			return nil, errors.New("the count is negative")
		}
		if err := f.spendText(count, len(a.string(0))); err != nil {
			return nil, err
		}
		return strings.Repeat(a.string(0), count), nil
	}},
	"toBase64": {"s", func(_ *frame, a arguments) (any, error) {
		return base64.StdEncoding.EncodeToString([]byte(a.string(0))), nil
	}},
	"fromBase64": {"s", func(_ *frame, a arguments) (any, error) {
		text, err := base64.StdEncoding.DecodeString(a.string(0))
		if err == nil && !utf8.Valid(text) {
			err = errors.New("the decoded bytes are not UTF-8 text")
		}
		return string(text), err
	}},
}

func twoStrings[T any](apply func(s, t string) T) function {
	return function{"ss", func(_ *frame, a arguments) (any, error) { return apply(a.string(0), a.string(1)), nil }}
}

// inCharacters makes a search count as len and slices do.
func inCharacters(search func(s, part string) int) func(s, part string) any {
	return func(s, part string) any {
		i := search(s, part)
		if i > 0 {
			i = utf8.RuneCountInString(s[:i])
		}
		return intValue(i)
	}
}

func trim(f *frame, a arguments) (any, error) {
	if len(a) == 1 {
		return strings.TrimSpace(a.string(0)), nil
	}
	if err := f.spendText(len(a.string(0)), len(a.string(1))); err != nil {
		return nil, err
	}
	return strings.Trim(a.string(0), a.string(1)), nil
}

func splitter(split func(s, separator string, n int) []string) function {
	return function{"ssI", func(f *frame, a arguments) (any, error) {
		if err := f.spendEach(strings.Count(a.string(0), a.string(1)), itemCost); err != nil {
			return nil, err
		}
		return listOf(split(a.string(0), a.string(1), a.int(2, -1))), nil
	}}
}

func listOf(texts []string) []any {
	list := make([]any, len(texts))
	for i, text := range texts {
		list[i] = text
	}
	return list
}

func join(f *frame, a arguments) (any, error) {
	separator, texts := a.or(1, "").(string), make([]string, len(a.list(0)))
	err := f.spendText(len(texts), len(separator))
	for i := 0; err == nil && i < len(texts); i++ {
		texts[i], err = f.text(a.list(0)[i])
	}
	if err != nil {
		return nil, err
	}
	return strings.Join(texts, separator), nil
}
