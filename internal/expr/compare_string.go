package expr

import (
	"cmp"
	"slices"
	"time"
)

// A stringOrder is the one way in which some strings are ordered. Choosing for each pair would not be transitive.
type stringOrder struct {
	byValue bool
	times   []time.Time // of each string, if they go by time
}

// orderOfStrings chooses by what all the strings spell.
func (f *frame) orderOfStrings(texts []any) (stringOrder, error) {
	if !slices.ContainsFunc(texts, func(v any) bool { _, ok := splitDecimal(v.(string)); return !ok }) {
		return stringOrder{byValue: true}, nil
	}
	times, err := f.timesOf(texts)
	return stringOrder{times: times}, err
}

// compare orders two of the strings that o was chosen for.
func (o stringOrder) compare(texts []any, i, j int) int {
	x, y := texts[i].(string), texts[j].(string)
	switch {
	case o.byValue:
		return compareDecimals(x, y)
	case o.times != nil:
		return o.times[i].Compare(o.times[j])
	}
	return cmp.Compare(x, y)
}

func allStrings(values []any) bool {
	return !slices.ContainsFunc(values, func(v any) bool { _, ok := v.(string); return !ok })
}
