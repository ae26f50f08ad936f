package expr

import (
	"cmp"
	"strings"
)

// A decimalString is a string such as "-012.50", in parts. Unlike a Number, it may have any length.
type decimalString struct {
	negative        bool
	whole, fraction string
}

// splitDecimal reads an optional sign, digits and an optional fraction. Other text fails at its first stray byte.
func splitDecimal(s string) (d decimalString, ok bool) {
	if s, d.negative = strings.CutPrefix(s, "-"); !d.negative {
		s = strings.TrimPrefix(s, "+")
	}
	d.whole, s = cutDigits(s)
	if len(s) > 1 && s[0] == '.' {
		d.fraction, s = cutDigits(s[1:])
	}
	return d, d.whole != "" && s == ""
}

func cutDigits(s string) (digits, rest string) {
	i := 0
	for i < len(s) && isDigit(s[i]) {
		i++
	}
	return s[:i], s[i:]
}

// reduceDecimal gives the sign of a decimal string, and its digits without needless zeros.
func reduceDecimal(s string) (sign int, whole, fraction string) {
	d, _ := splitDecimal(s)
	whole, fraction = strings.TrimLeft(d.whole, "0"), strings.TrimRight(d.fraction, "0")
	switch {
	case whole == "" && fraction == "":
		return 0, "", ""
	case d.negative:
		return -1, whole, fraction
	}
	return 1, whole, fraction
}

func compareDecimals(x, y string) int {
	xSign, xWhole, xFraction := reduceDecimal(x)
	ySign, yWhole, yFraction := reduceDecimal(y)
	size := cmp.Or(cmp.Compare(len(xWhole), len(yWhole)), cmp.Compare(xWhole, yWhole), cmp.Compare(xFraction, yFraction))
	return cmp.Or(cmp.Compare(xSign, ySign), xSign*size)
}

// areAmounts reports whether x + y was surely meant as a sum. Whole numbers may be the parts of an id.
func areAmounts(x, y string) bool {
	a, ok := splitDecimal(x)
	if !ok {
		return false
	}
	b, ok := splitDecimal(y)
	return ok && (a.fraction != "" || b.fraction != "")
}
