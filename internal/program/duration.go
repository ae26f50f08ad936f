package program

import (
	"errors"
	"fmt"
	"time"

	"baton.example/baton/internal/expr"
)

// Duration is a length of time that a definition gives.
type Duration struct {
	// Template renders to the length. It is nil for a constant, which is Fixed.
	Template *expr.Template
	Fixed    time.Duration
}

// Length works out the duration.
func (d *Duration) Length(env *expr.Env) (time.Duration, error) {
	if d.Template == nil {
		return d.Fixed, nil
	}
	value, err := d.Template.Render(env)
	if err != nil {
		return 0, err
	}
	length, err := expr.Duration(value)
	// It is not taken for zero, or a state that its timeout leads back to would time out without pause.
	if errors.Is(err, expr.ErrNegative) {
		err = fmt.Errorf(`%w; for a deadline that may have passed, write max(deadline - now, duration("1ms"))`, err)
	}
	return length, err
}
