package expr

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// orderStrings orders two strings by time if both spell one, and otherwise as text.
func (f *frame) orderStrings(x, y string) (int, error) {
	if !mayBeTime(x) || !mayBeTime(y) || spelledAlike(x, y) {
		return cmp.Compare(x, y), nil
	}
	if err := f.spend(timeCost(x) + timeCost(y)); err != nil {
		return 0, err
	}
	// Two times with no offset are taken to share a zone, and then any will do.
	a, formA := scanTime(x, time.UTC)
	b, formB := scanTime(y, time.UTC)
	switch {
	case formA == formB && formA != notTime:
		return a.Compare(b), nil
	case formA != zonedTime && formB != zonedTime:
		return cmp.Compare(x, y), nil
	case formA != zonedTime:
		x, y = y, x
	}
	_, why := Time(y)
	return 0, fmt.Errorf("cannot tell which comes first, as %q is a time, but %w", brief(x), why)
}

// timeShapes has the beginnings of localLayouts, with 0 for a digit and ? for any byte.
var timeShapes = []string{"0000-00-0", "0000-0-0", "0000/00/0", "0000/0/0", "???, 0", "00 ??? 0000 ", "0 ??? 0000 "}

// mayBeTime rules out ordinary text and ids at a glance, so that they are never parsed.
func mayBeTime(s string) bool {
	if s = strings.TrimSpace(s); len(s) < len("2006-1-2") || !isDigit(s[0]) && s[3] != ',' {
		return false
	}
	if slices.ContainsFunc(timeShapes, func(shape string) bool { return hasShape(s, shape) }) {
		return len(s) <= len(time.DateOnly) || strings.Contains(s, ":")
	}
	return hasShape(s, "00000000T000000") || hasShape(s, "00000000t000000")
}

func hasShape(s, shape string) bool {
	if len(s) < len(shape) {
		return false
	}
	for i := range len(shape) {
		if s[i] != shape[i] && shape[i] != '?' && (shape[i] != '0' || !isDigit(s[i])) {
			return false
		}
	}
	return true
}

// spelledAlike reports whether two times have one year-first layout and one offset, so that their text is in order.
func spelledAlike(x, y string) bool {
	if len(x) != len(y) || !hasShape(x, "0000") {
		return false
	}
	for i := range len(x) {
		if i >= len(time.DateOnly) && (x[i] == '+' || x[i] == '-') {
			return x[i:] == y[i:]
		}
		if x[i] != y[i] && (!isDigit(x[i]) || !isDigit(y[i])) {
			return false
		}
	}
	return true
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }
