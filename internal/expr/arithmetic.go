package expr

import (
	"cmp"
	"fmt"
	"time"

	"github.com/cockroachdb/apd/v3"
)

// arithmetic applies one of + - * / % ** to numbers, strings, times or durations.
func (f *frame) arithmetic(op string, a, b any) (any, error) {
	if x, y, ok := both[Number](a, b); ok {
		return f.calculate(op, x, y)
	}
	if x, y, ok := both[string](a, b); ok && op == "+" {
		if areAmounts(x, y) {
			return nil, fmt.Errorf("%q and %q are numbers in strings; add them with float(a) + float(b), or join them with join([a, b])", brief(x), brief(y))
		}
		if err := f.spendText(1, len(x)+len(y)); err != nil {
			return nil, err
		}
		return x + y, nil
	}
	return f.timeArithmetic(op, a, b)
}

func (f *frame) calculate(op string, a, b Number) (Number, error) {
	n, err := calculate(op, a, b)
	units := numberCost + (len(a)+len(b)+len(n))/2
	if op == "**" || op == "^" {
		units *= 8
		if _, whole := b.Int64(); !whole {
			units *= 200 // it takes a logarithm
		}
	}
	return n, cmp.Or(err, f.spend(units))
}

func (f *frame) timeArithmetic(op string, a, b any) (any, error) {
	if _, ok := b.(time.Time); ok && op == "+" {
		a, b = b, a
	}
	if t, ok := a.(time.Time); ok {
		return shiftTime(op, t, b)
	}
	// Durations are worked out in nanoseconds, as decimals, so that overflow shows.
	x, xIsDuration := nanoseconds(a)
	y, yIsDuration := nanoseconds(b)
	switch {
	case x == "" || y == "":
		return nil, errKinds
	case op == "/" && xIsDuration && yIsDuration:
		return f.calculate(op, x, y)
	case (op == "+" || op == "-") && xIsDuration == yIsDuration,
		op == "*" && xIsDuration != yIsDuration,
		op == "/" && xIsDuration:
		n, err := f.calculate(op, x, y)
		if err != nil {
			return nil, err
		}
		n, err = n.round(0, apd.RoundHalfUp)
		if d, fits := n.Int64(); err == nil && fits {
			return time.Duration(d), nil
		}
		return nil, errLongDuration
	}
	return nil, errKinds
}

// nanoseconds gives a duration as a number, a number as itself, and else "".
func nanoseconds(v any) (n Number, isDuration bool) {
	if d, ok := v.(time.Duration); ok {
		return Int(int64(d)), true
	}
	n, _ = v.(Number)
	return n, false
}

func shiftTime(op string, t time.Time, by any) (any, error) {
	switch by := by.(type) {
	case time.Duration:
		if op == "+" {
			return checkYear(t.Add(by))
		}
		if op == "-" {
			return checkYear(t.Add(-(by / 2)).Add(by/2 - by)) // -by alone can overflow
		}
	case time.Time:
		if op == "-" {
			d := t.Sub(by)
			if !by.Add(d).Equal(t) {
				return nil, errLongDuration
			}
			return d, nil
		}
	}
	return nil, errKinds
}
