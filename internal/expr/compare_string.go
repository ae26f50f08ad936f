package expr

import (
	"cmp"
	"slices"
	"time"
)

// A stringOrder is the one way in which some strings are ordered. Choosing for each pair would not be transitive.
type stringOrder struct {
	times []time.Time // of each string, if they go by time
}

// orderOfStrings chooses by what all the strings spell.
func (f *frame) orderOfStrings(texts []any) (stringOrder, error) {
	times, err := f.timesOf(texts)
	return stringOrder{times: times}, err
}

// compare orders two of the strings that o was chosen for.
func (o stringOrder) compare(texts []any, i, j int) int {
	if o.times != nil {
		return o.times[i].Compare(o.times[j])
	}
	return cmp.Compare(texts[i].(string), texts[j].(string))
}

func allStrings(values []any) bool {
	return !slices.ContainsFunc(values, func(v any) bool { _, ok := v.(string); return !ok })
}
