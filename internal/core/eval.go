package core

import (
	"fmt"
	"time"

	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/program"
)

// evaluator works out the fields of one step. It keeps the first error, which
// names the field, and returns zero values from then on.
type evaluator struct {
	r *runner
	t *Thread
	// result and key are in scope where a step has them.
	result, key any
	err         error
}

func (v *evaluator) check(field string, err error) {
	if err != nil && v.err == nil {
		v.err = fmt.Errorf("%s: %w", field, err)
	}
}

// evaluate runs an expression or template over just what it reads.
func (v *evaluator) evaluate[T any](field string, reads []expr.Read, run func(*expr.Env) (T, error)) (value T) {
	env := &v.r.env
	*env = expr.Env{expr.Result: v.result, expr.IdempotencyKey: v.key}
	for _, read := range reads {
		v.check(field, v.r.fill(env, v.t, read))
	}
	if v.err != nil {
		return value
	}
	value, err := run(env)
	if err != nil {
		v.check(field, v.r.explainDoubt(v.t, err))
	}
	return value
}

func (v *evaluator) convert[T any](field string, t *expr.Template, to func(any) (T, error)) (value T) {
	if rendered := v.render(field, t); v.err == nil {
		var err error
		value, err = to(rendered)
		v.check(field, err)
	}
	return value
}

func (v *evaluator) holds(field string, e *expr.Expr) bool {
	return v.evaluate(field, e.Reads(), e.Bool)
}

// render gives null for a nil template.
func (v *evaluator) render(field string, t *expr.Template) any {
	if t == nil {
		return nil
	}
	return v.evaluate(field, t.Reads(), t.Render)
}

func (v *evaluator) text(field string, t *expr.Template) string {
	return v.convert(field, t, expr.Text)
}

func (v *evaluator) eventType(t *expr.Template) string {
	text := v.text("type", t)
	if text == "" || len(text) > MaxTypeBytes {
		v.check("type", fmt.Errorf("it must be 1 to %d bytes long", MaxTypeBytes))
	}
	v.check("type", CheckType(text))
	return text
}

// nextCause is the cause of an event that the step raises.
func (v *evaluator) nextCause() Cause {
	if v.err == nil {
		v.err = v.r.checkCycles()
	}
	return v.r.effect()
}

func (v *evaluator) duration(field string, d *program.Duration) time.Duration {
	return v.evaluate(field, d.Template.Reads(), d.Length)
}

// deadline is the end of a step's timeout, or zero if it has none.
func (v *evaluator) deadline(timeout *program.Duration) Time {
	if timeout == nil {
		return 0
	}
	return v.r.Now.Add(v.duration("timeout", timeout))
}

// encode returns a value's JSON, if it is within the limits.
func (v *evaluator) encode(field string, value any, limit sizeLimit) []byte {
	if v.err != nil {
		return nil
	}
	json, err := v.r.Limits.encode(value, limit)
	v.check(field, err)
	return json
}

// entry makes an entry whose output is a computed value.
func (v *evaluator) entry(field string, value any) *Entry {
	return &Entry{Output: v.encode(field, value, v.r.Limits.valueSize()), output: known(value)}
}
