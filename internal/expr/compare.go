package expr

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"
)

// compare orders two numbers, strings, times or durations.
func (f *frame) compare(a, b any) (int, error) {
	if err := f.spend(cost(a) + cost(b)); err != nil {
		return 0, err
	}
	if x, y, ok := both[Number](a, b); ok {
		return x.compare(y)
	}
	if pair := []any{a, b}; allStrings(pair) {
		order, err := f.orderOfStrings(pair)
		return order.compare(pair, 0, 1), err
	}
	if x, y, ok := both[time.Time](a, b); ok {
		return x.Compare(y), nil
	}
	if x, y, ok := both[time.Duration](a, b); ok {
		return cmp.Compare(x, y), nil
	}
	return 0, errKinds
}

// equal compares values of one type, or anything with null.
func (f *frame) equal(a, b any, depth int) (bool, error) {
	if depth > maxNesting {
		return false, errNesting
	}
	if a == nil || b == nil {
		return a == nil && b == nil, f.spend(1)
	}
	if x, y, ok := both[bool](a, b); ok {
		return x == y, f.spend(1)
	}
	if x, y, ok := both[string](a, b); ok { // As text even if they spell times or numbers, as keys are.
		return x == y, f.spend(cost(a) + cost(b))
	}
	if x, y, ok := both[[]any](a, b); ok {
		same, err := len(x) == len(y), f.spend(1)
		for i := 0; same && err == nil && i < len(x); i++ {
			same, err = f.equal(x[i], y[i], depth+1)
		}
		return same, err
	}
	if x, y, ok := both[map[string]any](a, b); ok {
		return f.equalObjects(x, y, depth)
	}
	order, err := f.compare(a, b)
	if depth > 0 && errors.Is(err, errKinds) {
		err = cannotCompare(a, b)
	}
	return order == 0, err
}

func (f *frame) equalObjects(x, y map[string]any, depth int) (bool, error) {
	if len(x) != len(y) {
		return false, f.spend(1)
	}
	// In order, so that a difference and an error are always met in one order.
	names, err := f.names(x)
	if err != nil {
		return false, err
	}
	for _, name := range names {
		other, found := y[name]
		if !found {
			return false, nil
		}
		if same, err := f.equal(x[name], other, depth+1); !same || err != nil {
			return false, err
		}
	}
	return true, nil
}

// names lists the fields of object in order.
func (f *frame) names(object map[string]any) ([]string, error) {
	names, units := appendNames(nil, object), 1
	for _, name := range names {
		units += fieldCost + len(name)/bytesPerUnit
	}
	return names, f.spend(units)
}

func cannotCompare(a, b any) error {
	return fmt.Errorf("cannot compare %s with %s%s", kind(a), kind(b), conversionHint(a, b))
}

// in looks for an item of a list or a field of an object. It never answers
// false on the strength of an item that could not be compared.
func (f *frame) in(a, b any) (any, error) {
	switch b := b.(type) {
	case nil:
		return false, nil
	case map[string]any:
		if a == nil {
			return false, nil
		}
		_, found, err := f.lookUp(b, a)
		return found, err
	case []any:
		var unlike any
		for _, item := range b {
			same, err := f.equal(a, item, 0)
			if errors.Is(err, errKinds) {
				unlike = item
			} else if same || err != nil {
				return same, err
			}
		}
		if unlike != nil {
			return nil, cannotCompare(a, unlike)
		}
		return false, nil
	}
	return nil, errKinds
}

// A keyOrder compares the keys of a list by position.
type keyOrder struct {
	keys    []any
	strings bool
	stringOrder
}

func (f *frame) orderOf(keys []any) (o keyOrder, err error) {
	if o.keys, o.strings = keys, allStrings(keys); o.strings {
		o.stringOrder, err = f.orderOfStrings(keys)
	}
	return o, err
}

// order is compare for a function, which has no operands to name.
func (f *frame) order(o keyOrder, i, j int) (int, error) {
	a, b := o.keys[i], o.keys[j]
	if o.strings {
		return o.compare(o.keys, i, j), f.spend(cost(a) + cost(b))
	}
	order, err := f.compare(a, b)
	if errors.Is(err, errKinds) {
		err = cannotCompare(a, b)
	}
	return order, err
}

func signOf(direction any) (int, error) {
	switch direction {
	case "asc", nil:
		return 1, nil
	case "desc":
		return -1, nil
	}
	return 0, errors.New(`the order must be "asc" or "desc"`)
}

// sorted orders items by the keys at the same positions; ties keep their order.
func (f *frame) sorted(items, keys []any, direction any) (any, error) {
	sign, err := signOf(direction)
	if err != nil {
		return nil, err
	}
	by, err := f.orderOf(keys)
	if err != nil {
		return nil, err
	}
	positions := make([]int, len(items))
	for i := range positions {
		positions[i] = i
	}
	slices.SortFunc(positions, func(i, j int) (order int) {
		if err == nil {
			order, err = f.order(by, i, j)
		}
		return cmp.Or(sign*order, i-j)
	})
	sorted := make([]any, len(items))
	for i, position := range positions {
		sorted[i] = items[position]
	}
	return sorted, err
}
