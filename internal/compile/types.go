package compile

import (
	"maps"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/spec"
)

// typed is an expression to hold against the flow's input, with the type that its place needs, if any.
type typed struct {
	node *spec.Node
	expr *expr.Expr
	want string
}

// exprOf compiles an expression whose value must have a type.
func (c *compiler) exprOf(want string, e spec.Expr, scope expr.Scope) *expr.Expr {
	compiled := c.expr(e, scope)
	if compiled != nil {
		c.typed[len(c.typed)-1].want = want
	}
	return compiled
}

func (c *compiler) condition(e spec.Expr, scope expr.Scope) *expr.Expr {
	return c.exprOf("boolean", e, scope)
}

// checkTypes refuses the uses of the payload that its declared types make fail.
func (c *compiler) checkTypes(in *input) {
	if in == nil || c.unit.restored {
		return
	}
	for _, t := range c.typed {
		finder := pathFinder{node: t.node}
		for _, m := range t.expr.Mismatches(in.typeAt, t.want) {
			at := t.node.Pos()
			if len(m.Path) > 0 {
				at = finder.find(m.Read)
			}
			c.Add(at, "input-type", m.Message, "correct the type in input, or convert the value, as with float() or string()")
		}
	}
}

// typeAt returns the one type, null aside, that a field can have, or "".
func (in *input) typeAt(path []string) string {
	s := resolved(in.schema)
	for _, name := range path {
		if s = s.Properties[name]; s == nil {
			return ""
		}
		s = resolved(s)
	}
	types := map[string]bool{}
	if s.Types != nil {
		for _, name := range s.Types.ToStrings() {
			if name == "integer" {
				name = "number"
			}
			types[name] = true
		}
	}
	if delete(types, "null"); len(types) != 1 {
		return ""
	}
	return slices.Collect(maps.Keys(types))[0]
}

// resolved follows a schema that only refers to another.
func resolved(s *jsonschema.Schema) *jsonschema.Schema {
	if s.Ref != nil && s.Properties == nil && s.Types == nil {
		return s.Ref
	}
	return s
}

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
	if to == nil || from.restored && to.restored {
		return
	}
	const fix = "make the payload and the input agree"
	schema, owner := resolved(to.input.schema), "the input of "+spec.Quote(h.name)
	for key, at := range h.fields {
		property := schema.Properties[key]
		if property == nil {
			if schema.AdditionalProperties == false && len(schema.PatternProperties) == 0 {
				l.Add(at, "input-type", owner+" does not allow "+spec.Quote(key), fix)
			}
		} else if value, known := constantField(h.with, key); known {
			if err := (&input{property, key}).validate(value); err != nil {
				l.Add(at, "input-type", "by "+owner+", "+err.Error(), fix)
			}
		} else if got, want := from.typeOf(h.with.Field(key)), to.input.typeAt([]string{key}); got != "" && want != "" && got != want {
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
func (u *Unit) typeOf(t *expr.Template) string {
	switch exprs, text := t.Exprs(); {
	case text:
		return "string"
	case len(exprs) == 1 && u.input != nil:
		return exprs[0].Type(u.input.typeAt)
	}
	return ""
}
