package expr

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"

	"github.com/cockroachdb/apd/v3"
)

// Number is the text of a JSON number, so that a 20-digit id or 1.10 passes
// through with the same digits.
type Number string

const (
	exactDigits   = 400 // also the largest power of ten, up or down
	roundedDigits = 34  // kept of a result that may have no end, such as 1/3
	maxNumberText = 1024
)

var (
	errOverflow = fmt.Errorf("number overflow: the limit is %d digits, between 1e-%[1]d and 1e%[1]d", exactDigits)
	errByZero   = errors.New("division by zero")

	exact = apd.Context{
		Precision: exactDigits, MaxExponent: exactDigits, MinExponent: -exactDigits,
		Traps: apd.DefaultTraps | apd.Inexact,
	}
)

// rounding returns a context that rounds to the given number of digits.
func rounding(digits int64, mode apd.Rounder) *apd.Context {
	c := exact.WithPrecision(uint32(min(digits, exactDigits))) //nolint:gosec // small and positive
	c.Traps, c.Rounding = apd.DefaultTraps, mode
	return c
}

// Int returns i as a Number.
func Int(i int64) Number { return Number(strconv.FormatInt(i, 10)) }

// Int64 returns n if it is a whole number that fits, however it is spelled.
func (n Number) Int64() (int64, bool) {
	if i, ok := n.small(); ok {
		return i, true
	}
	var d apd.Decimal
	if n.decimal(&d) != nil {
		return 0, false
	}
	i, err := d.Int64()
	return i, err == nil
}

// small returns n if it is spelled as a short integer, as most numbers are.
func (n Number) small() (int64, bool) {
	if len(n) > 18 {
		return 0, false
	}
	for i := range len(n) {
		if n[i] == '.' || n[i] > '9' {
			return 0, false // without the error that ParseInt would allocate
		}
	}
	i, err := strconv.ParseInt(string(n), 10, 64)
	return i, err == nil
}

// decimal sets d to n. It refuses a number that would be slow to work with.
func (n Number) decimal(d *apd.Decimal) error {
	if i, ok := n.small(); ok {
		d.SetInt64(i)
		return nil
	}
	if len(n) > maxNumberText {
		return errOverflow
	}
	if _, _, err := exact.SetString(d, string(n)); err != nil || d.Form != apd.Finite {
		return errOverflow
	}
	return nil
}

// plain spells n with no exponent and no needless zeros.
func (n Number) plain() (string, error) {
	var d apd.Decimal
	if err := n.decimal(&d); err != nil {
		return "", err
	}
	return string(numberOf(&d)), nil
}

func numberOf(d *apd.Decimal) Number {
	if d.IsZero() {
		return "0"
	}
	d.Reduce(d)
	return Number(d.Text('f'))
}

func (n Number) compare(m Number) (int, error) {
	if i, ok := n.small(); ok {
		if j, ok := m.small(); ok {
			return cmp.Compare(i, j), nil
		}
	}
	var x, y apd.Decimal
	if err := cmp.Or(n.decimal(&x), m.decimal(&y)); err != nil {
		return 0, err
	}
	return x.Cmp(&y), nil
}

// calculate applies one of + - * / % ** to a and b.
func calculate(op string, a, b Number) (Number, error) {
	var x, y, z apd.Decimal
	err := cmp.Or(a.decimal(&x), b.decimal(&y))
	if err != nil {
		return "", err
	}
	if y.IsZero() && (op == "/" || op == "%") {
		return "", errByZero
	}
	switch op {
	case "+":
		_, err = exact.Add(&z, &x, &y)
	case "-":
		_, err = exact.Sub(&z, &x, &y)
	case "*":
		_, err = exact.Mul(&z, &x, &y)
	case "%":
		_, err = exact.Rem(&z, &x, &y)
	case "/":
		digits := max(roundedDigits, x.NumDigits()+y.NumDigits())
		_, err = rounding(digits, apd.RoundHalfEven).Quo(&z, &x, &y)
	default:
		return power(&x, &y)
	}
	if err != nil {
		return "", errOverflow
	}
	return numberOf(&z), nil
}

// power is exact when the result is sure to fit, and rounded otherwise.
func power(x, y *apd.Decimal) (Number, error) {
	n, notWhole := y.Int64()
	switch {
	case y.IsZero():
		return "1", nil
	case x.IsZero() && y.Negative:
		return "", errByZero
	case x.Sign() < 0 && notWhole != nil:
		return "", errors.New("a negative number can only be raised to a whole power")
	case new(apd.Decimal).Abs(y).Cmp(apd.New(1, 6)) > 0:
		return "", errors.New("the exponent is too large; the limit is 1000000")
	}
	digits := int64(roundedDigits)
	if notWhole == nil && n > 0 && n*x.NumDigits() <= exactDigits {
		digits = exactDigits
	}
	var z apd.Decimal
	if _, err := rounding(digits, apd.RoundHalfEven).Pow(&z, x, y); err != nil {
		return "", errOverflow
	}
	return numberOf(&z), nil
}

// round keeps the given number of decimal places.
func (n Number) round(places int, mode apd.Rounder) (Number, error) {
	if places < -exactDigits || places > exactDigits {
		return "", errOverflow
	}
	var d, whole, fraction apd.Decimal
	if err := n.decimal(&d); err != nil {
		return "", err
	}
	// Quantize is no use here: it makes 0 of 0.001, even when asked to round up.
	d.Exponent += int32(places)
	d.Modf(&whole, &fraction)
	half := fraction.Abs(&fraction).Cmp(apd.New(5, -1))
	if !fraction.IsZero() && mode.ShouldAddOne(&whole.Coeff, d.Negative, half) {
		whole.Coeff.Add(&whole.Coeff, apd.NewBigInt(1))
	}
	whole.Exponent -= int32(places)
	return numberOf(&whole), nil
}
