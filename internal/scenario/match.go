package scenario

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/spec"
)

// anything stands, in an expected text or list, for any part of it.
const anything = "..."

// view is a run, a call or the like, in the form that patterns describe.
type view = map[string]any

// textual lists the fields of a pattern that compare as text, so that key: 42 finds "42".
var textual = []string{"name", "key", "step", "channel", "entity", "state", "receiver", "to", "title", "body", "reason", "type"}

// wanted returns the fields of a pattern that pass a test.
func wanted(n *spec.Node, keep func(field string) bool) view {
	want := view{}
	for _, f := range n.Fields {
		switch name := f.Key.Text; {
		case !keep(name):
		case slices.Contains(textual, name):
			want[name] = f.Value.Text
		default:
			want[name] = f.Value.Data()
		}
	}
	return want
}

// differences says where a value departs from a partial description of it.
func differences(at string, want, got any) (found []string) {
	fields, isObject := want.(map[string]any)
	object, both := got.(map[string]any)
	if !isObject || !both {
		if fits(want, got) {
			return nil
		}
		return []string{fmt.Sprintf("%s: want %s, got %s", at, show(want), show(got))}
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		path := strings.TrimPrefix(at+"."+name, ".")
		if value, present := object[name]; present {
			found = append(found, differences(path, fields[name], value)...)
		} else {
			found = append(found, fmt.Sprintf("%s: want %s, but it is absent", path, show(fields[name])))
		}
	}
	return found
}

func fits(want, got any) bool {
	switch want := want.(type) {
	case map[string]any:
		object, ok := got.(map[string]any)
		for name, field := range want {
			if value, present := object[name]; !present || !fits(field, value) {
				return false
			}
		}
		return ok
	case []any:
		list, ok := got.([]any)
		return ok && glob(len(want), len(list), func(i int) bool { return want[i] == anything }, func(i, j int) bool { return fits(want[i], list[j]) })
	case string:
		text, ok := got.(string)
		pattern := strings.ReplaceAll(want, anything, "\xff") // No valid text holds that byte.
		return ok && glob(len(pattern), len(text), func(i int) bool { return pattern[i] == 0xff }, func(i, j int) bool { return pattern[i] == text[j] })
	case expr.Number:
		number, ok := got.(expr.Number)
		a, err := expr.Key(want)
		b, _ := expr.Key(number)
		return ok && (want == number || err == nil && a == b)
	}
	return want == got
}

// glob matches a pattern of n parts, some of them wild, against m items.
func glob(n, m int, wild func(i int) bool, same func(i, j int) bool) bool {
	i, j, star, resume := 0, 0, -1, 0
	for j < m {
		switch {
		case i < n && wild(i):
			i, star, resume = i+1, i, j
		case i < n && same(i, j):
			i, j = i+1, j+1
		case star < 0:
			return false
		default:
			resume++
			i, j = star+1, resume
		}
	}
	for i < n && wild(i) {
		i++
	}
	return i == n
}

func show(value any) string { return cut(string(expr.Encode(value))) }

func cut(text string) string {
	const limit = 400
	if len(text) > limit {
		return strings.ToValidUTF8(text[:limit], "") + "…"
	}
	return text
}

// decode reads JSON that the core has stored. None is null.
func decode(json []byte) any {
	value, _ := expr.Decode(json)
	return value
}

func values(texts []string) []any { return each(texts, func(text string) any { return text }) }
