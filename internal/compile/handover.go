package compile

import (
	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/spec"
)

// handover is a payload that a step spells out for a flow or a notification.
type handover struct {
	use
	kind string
}

// handOver notes the payload of a call or a notify, unless only a run can tell its fields.
func (c *compiler) handOver(kind string, to mention, n *spec.Node, payload *expr.Template) {
	if len(c.Problems) > 0 || n != nil && n.Type != spec.MapType {
		return
	}
	h := handover{use{to, payload, map[string]spec.Pos{}}, kind}
	if n != nil {
		for _, f := range n.Fields {
			h.fields[f.Key.Text] = f.Key.Pos()
		}
	}
	c.unit.handovers = append(c.unit.handovers, h)
}

// checkHandover holds a payload against the input of its receiver. It leaves two stored versions alone.
func (l *linker) checkHandover(from *Unit, h handover) {
	to := l.inputs[[2]string{h.kind, h.name}]
	if to == nil || from.restored && to.restored && !l.savesAny(h.with.Reads()) {
		return
	}
	const fix = "make the payload and the input agree"
	schema, owner := described(to.input.schema), "the input of "+spec.Quote(h.name)
	for key, at := range h.fields {
		property := schema.Properties[key]
		if property == nil {
			if closed(schema) {
				l.Add(at, "input-type", owner+" does not allow "+spec.Quote(key), fix)
			}
		} else if value, known := constantField(h.with, key); known {
			if err := (&input{property, key}).validate(value); err != nil {
				l.Add(at, "input-type", "by "+owner+", "+err.Error(), fix)
			}
		} else if got, want := from.typeOf(h.with.Field(key), l.catalog.Vars), to.input.typeAt([]string{key}); got != "" && want != "" && got != want {
			l.Add(at, "input-type", "by "+owner+", "+key+" must be of type "+want+", not "+got, fix)
		}
	}
	for _, key := range schema.Required {
		if _, given := h.fields[key]; !given {
			l.Add(h.pos, "input-type", owner+" requires "+spec.Quote(key), fix)
		}
	}
}

// typeOf returns the type of one of the unit's templates, or "" if only a run can tell.
func (u *Unit) typeOf(t *expr.Template, vars map[string]any) string {
	switch exprs, text := t.Exprs(); {
	case text:
		return "string"
	case len(exprs) == 1:
		return exprs[0].Type(varUse{}.types(u, vars))
	}
	return ""
}
