package compile

import (
	"cmp"
	"time"

	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/program"
	"baton.example/baton/internal/spec"
)

const (
	// DefaultAttempts is for a call whose step sets no retry.
	DefaultAttempts   = 4
	defaultBackoff    = time.Second
	defaultMaxBackoff = 5 * time.Minute
)

// duration returns nil for one that was left out. A constant is read now, so that no run has to.
func (c *compiler) duration(d spec.Duration, scope expr.Scope) *program.Duration {
	t := c.template(d.Node, scope)
	if t == nil {
		return nil
	}
	if length, ok := c.constant(d.Node, t, "duration", expr.Duration); ok {
		return fixed(length)
	}
	return &program.Duration{Template: t}
}

func fixed(length time.Duration) *program.Duration { return &program.Duration{Fixed: length} }

// timeout is duration where zero would be taken for "none".
func (c *compiler) timeout(d spec.Duration, scope expr.Scope) *program.Duration {
	out := c.duration(d, scope)
	if out != nil && out.Template == nil && out.Fixed < time.Millisecond {
		c.Add(d.Pos(), "duration", "the duration must be at least 1ms", "zero does not turn it off; give a long one")
	}
	return out
}

func (c *compiler) retry(doc *spec.Retry, scope expr.Scope) program.Retry {
	doc = cmp.Or(doc, &spec.Retry{})
	first := cmp.Or(c.duration(doc.Backoff, scope), fixed(defaultBackoff))
	return program.Retry{
		Attempts:   doc.Attempts.Or(DefaultAttempts),
		Backoff:    first,
		MaxBackoff: cmp.Or(c.duration(doc.MaxBackoff, scope), fixed(max(first.Fixed, defaultMaxBackoff))),
	}
}
