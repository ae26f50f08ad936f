package expr

import (
	"fmt"
	"maps"
	"slices"
	"time"
)

// Work is counted, not timed, so that a replay fails or succeeds as the run did.
// A unit is about one node of an expression, one item, or eight bytes of text.
const (
	budget       = 10_000_000
	bytesPerUnit = 8
	itemCost     = 4  // of making a list item
	fieldCost    = 16 // of making or sorting an object's field
	numberCost   = 8  // of decimal arithmetic, besides its digits
	maxNesting   = 1000
)

var (
	errBudget  = fmt.Errorf("the expression does too much work; the limit is %d steps", budget)
	errNesting = fmt.Errorf("the value is nested too deeply; the limit is %d levels", maxNesting)
)

// A frame is the state of one evaluation.
type frame struct {
	env   *Env
	left  int
	slots []any // the values of let names and of #, #index and #acc
}

func newFrame(env *Env) *frame { return &frame{env: env, left: budget} }

func (f *frame) spend(units int) error {
	if f.left -= units; f.left < 0 {
		return errBudget
	}
	return nil
}

// spendEach pays for count things, without overflow however many they are.
func (f *frame) spendEach(count, units int) error {
	return f.spend(min(count, budget+1) * min(units, budget+1))
}

// spendText pays for count pieces of text of the given size.
func (f *frame) spendText(count, size int) error {
	const tooMany = (budget + 1) * bytesPerUnit
	return f.spend(min(count, tooMany) * min(size, tooMany) / bytesPerUnit)
}

// cost is the price of going over v once, without entering what it holds.
func cost(v any) int {
	switch v := v.(type) {
	case string:
		return 1 + len(v)/bytesPerUnit
	case Number:
		return 1 + len(v)/4
	case []any:
		return 1 + len(v)
	case map[string]any:
		return 1 + len(v)
	}
	return 1
}

// export makes v a value, by spelling out its times and durations. It pays for
// all of v, since a list that holds another twice is cheap to make, but not to store.
func (f *frame) export(v any) (any, error) {
	v, _, err := f.exportAt(v, 0)
	return v, err
}

func (f *frame) exportAt(v any, depth int) (out any, changed bool, err error) {
	if depth > maxNesting {
		return nil, false, errNesting
	}
	if err := f.spend(cost(v)); err != nil {
		return nil, false, err
	}
	switch v := v.(type) {
	case time.Time:
		return formatTime(v), true, f.spend(fieldCost)
	case time.Duration:
		return FormatDuration(v), true, f.spend(fieldCost)
	case []any:
		for i, item := range v {
			item, differs, err := f.exportAt(item, depth+1)
			if err != nil {
				return nil, false, err
			}
			if differs {
				if !changed {
					out, changed = slices.Clone(v), true
				}
				out.([]any)[i] = item
			}
		}
	case map[string]any:
		for name, field := range v {
			f.left -= len(name) / bytesPerUnit // checked by the next call
			field, differs, err := f.exportAt(field, depth+1)
			if err != nil {
				return nil, false, err
			}
			if differs {
				if !changed {
					out, changed = maps.Clone(v), true
				}
				out.(map[string]any)[name] = field
			}
		}
	}
	if !changed {
		out = v
	}
	return out, changed, nil
}

// text is [Text] for anything that an evaluator returns.
func (f *frame) text(v any) (string, error) {
	v, err := f.export(v)
	if err != nil {
		return "", err
	}
	return Text(v)
}
