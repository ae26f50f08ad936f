package compile

import (
	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/spec"
)

type bound struct {
	expr.Bound
	pos spec.Pos
}

func (c *compiler) noteBounds(n *spec.Node, e *expr.Expr) {
	for _, b := range e.Bounds() {
		c.unit.bounds = append(c.unit.bounds, bound{b, posIn(n, e, b.Offset)})
	}
}

// ZonelessBounds calls found for each literal or var that spells a time with no zone, where the unit
// orders a field against it. That fails if the field has a zone.
func (u *Unit) ZonelessBounds(vars map[string]any, found func(at spec.Pos, text string)) {
	for _, b := range u.bounds {
		if b.Var != nil {
			b.Text, _ = valueAt(vars, b.Var).(string)
		}
		if expr.IsZoneless(b.Text) {
			found(b.pos, b.Text)
		}
	}
}
