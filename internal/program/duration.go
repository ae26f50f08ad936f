package program

import (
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
	return expr.Duration(value)
}
