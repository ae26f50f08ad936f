package expr

import (
	"cmp"
	"errors"
	"maps"
	"slices"
)

var listFunctions = map[string]function{
	"first": {"v", itemAt("0")},
	"last":  {"v", itemAt("-1")},
	"take": {"vi", func(_ *frame, a arguments) (any, error) {
		count := min(a.int(1, 0), len(a.list(0)))
		if count < 0 {
			return nil, errors.New("the count is negative")
		}
		return a.list(0)[:count:count], nil
	}},
	"reverse": {"l", func(_ *frame, a arguments) (any, error) {
		reversed := slices.Clone(a.list(0))
		slices.Reverse(reversed)
		return reversed, nil
	}},
	"concat": {"l*", func(_ *frame, a arguments) (any, error) {
		all := []any{}
		for i := range a {
			all = append(all, a.list(i)...)
		}
		return all, nil
	}},
	"flatten": {"l", func(f *frame, a arguments) (any, error) { return f.flatten([]any{}, a.list(0), 0) }},
	"sort":    {"lS", func(f *frame, a arguments) (any, error) { return f.sorted(a.list(0), a.list(0), a.or(1, nil)) }},
	"uniq":    {"l", uniq},

	"keys":      overFields(func(name string, _ any) any { return name }),
	"values":    overFields(func(_ string, v any) any { return v }),
	"toPairs":   overFields(func(name string, v any) any { return []any{name, v} }),
	"fromPairs": {"l", fromPairs},
	"merge": {"o*", func(f *frame, a arguments) (any, error) {
		merged := map[string]any{}
		for i := range a {
			if _, err := f.names(a.object(i)); err != nil {
				return nil, err
			}
			maps.Copy(merged, a.object(i))
		}
		return merged, nil
	}},
}

func itemAt(index Number) func(*frame, arguments) (any, error) {
	return func(f *frame, a arguments) (any, error) {
		v, _, err := f.lookUp(a[0], index)
		return v, err
	}
}

func (f *frame) flatten(flat, list []any, depth int) ([]any, error) {
	if depth > maxNesting {
		return nil, errNesting
	}
	err := f.spendEach(len(list), itemCost)
	for i := 0; err == nil && i < len(list); i++ {
		if inner, ok := list[i].([]any); ok {
			flat, err = f.flatten(flat, inner, depth+1)
		} else {
			flat = append(flat, list[i])
		}
	}
	return flat, err
}

func uniq(f *frame, a arguments) (any, error) {
	kept, seen := []any{}, map[string]bool{}
	for _, item := range a.list(0) {
		v, err := f.export(item)
		if err != nil {
			return nil, err
		}
		identity := string(Encode(withPlainNumbers(v)))
		if err := f.spend(fieldCost + len(identity)); err != nil {
			return nil, err
		}
		if !seen[identity] {
			seen[identity] = true
			kept = append(kept, item)
		}
	}
	return kept, nil
}

// withPlainNumbers respells the numbers in v, so that equal values encode alike.
func withPlainNumbers(v any) any {
	switch v := v.(type) {
	case Number:
		if plain, err := v.plain(); err == nil {
			return Number(plain)
		}
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = withPlainNumbers(item)
		}
		return list
	case map[string]any:
		object := make(map[string]any, len(v))
		for name, field := range v {
			object[name] = withPlainNumbers(field)
		}
		return object
	}
	return v
}

// overFields makes a function that gives an item for each field, in order of name.
func overFields(item func(name string, v any) any) function {
	return function{"o", func(f *frame, a arguments) (any, error) {
		names, err := f.names(a.object(0))
		list := make([]any, len(names))
		for i, name := range names {
			list[i] = item(name, a.object(0)[name])
		}
		return list, err
	}}
}

func fromPairs(f *frame, a arguments) (any, error) {
	object := map[string]any{}
	for _, item := range a.list(0) {
		pair, _ := item.([]any)
		if len(pair) != 2 {
			return nil, errors.New("every item must be a list of a name and a value")
		}
		name, err := f.fieldName(pair[0])
		if err = cmp.Or(err, f.spend(fieldCost)); err != nil {
			return nil, err
		}
		object[name] = pair[1]
	}
	return object, nil
}
