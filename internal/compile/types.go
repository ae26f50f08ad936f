package compile

import (
	"fmt"
	"maps"
	"slices"

	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/spec"
)

// typed is an expression to hold against the flow's input, with the type that its place needs, if any.
type typed struct {
	node *spec.Node
	expr *expr.Expr
	want string
	// awaited says that its payload is an awaited event's, which the input does not describe.
	awaited bool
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
		if t.awaited {
			continue
		}
		finder := pathFinder{node: t.node}
		for _, m := range t.expr.Mismatches(expr.Payload, in.types, t.want) {
			at := t.node.Pos()
			if len(m.Path) > 0 {
				at = finder.find(m.Read)
			}
			c.Add(at, "input-type", fmt.Sprintf("input declares %s as %s, but %s needs type %s", m.Field, m.Got, m.User, m.Want),
				"correct the type in input, or convert the value, as with float(), string() or date()")
		}
	}
}

// types is an expr.Types that knows the payload.
func (in *input) types(r expr.Read) string {
	if r.Root != expr.Payload {
		return ""
	}
	return in.typeAt(r.Path)
}

// typeAt returns the one type, null aside, that a field can have, or "".
func (in *input) typeAt(path []string) string {
	s := in.schema
	for _, name := range path {
		if s = described(s).Properties[name]; s == nil {
			return ""
		}
	}
	if s.Types == nil {
		s = described(s)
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
