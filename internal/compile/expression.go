package compile

import (
	"cmp"
	"errors"
	"strings"

	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/spec"
)

func (c *compiler) expr(e spec.Expr, scope expr.Scope) *expr.Expr {
	if !e.Given() {
		return nil
	}
	compiled, err := expr.Compile(e.Text, scope)
	if err != nil {
		c.syntaxError(e.Node, err)
		return nil
	}
	c.note(e.Node, compiled.Reads(), compiled)
	return compiled
}

// template returns nil for a value that was left out.
func (c *compiler) template(n *spec.Node, scope expr.Scope) *expr.Template {
	if n == nil {
		return nil
	}
	switch n.Type {
	case spec.StringType:
		return c.text(n, scope, expr.ParseText)
	case spec.ListType:
		items := make([]*expr.Template, len(n.Items))
		for i, item := range n.Items {
			items[i] = c.template(item, scope)
		}
		return expr.List(items)
	case spec.MapType:
		fields := make(map[string]*expr.Template, len(n.Fields))
		for _, f := range n.Fields {
			fields[f.Key.Text] = c.template(f.Value, scope)
		}
		return expr.Object(fields)
	default:
		return expr.Literal(n.Data())
	}
}

func (c *compiler) text(n *spec.Node, scope expr.Scope, parse func(string, expr.Scope) (*expr.Template, error)) *expr.Template {
	t, err := parse(n.Text, scope)
	if err != nil {
		c.syntaxError(n, err)
		return nil
	}
	c.checkTemplateTyping(n)
	exprs, _ := t.Exprs()
	c.note(n, t.Reads(), exprs...)
	return t
}

func (c *compiler) syntaxError(n *spec.Node, err error) {
	offset := 0
	if syntax, ok := errors.AsType[*expr.SyntaxError](err); ok {
		offset = min(max(syntax.Offset, 0), len(n.Text))
	}
	const near = 6 // bytes: the parser stops at a stray character or just after it
	c.Add(n.PosAt(offset), "expression", err.Error(), cmp.Or(hyphenHint(n.Text, offset), spec.TypingHint(n.Text[max(offset-near/2, 0):min(offset+near, len(n.Text))])))
}

func (c *compiler) note(n *spec.Node, reads []expr.Read, exprs ...*expr.Expr) {
	for _, e := range exprs {
		c.noteNeeds(n, e)
		c.noteBounds(n, e)
		c.checkLiterals(n, e)
		c.typed = append(c.typed, typed{node: n, expr: e})
	}
	finder := pathFinder{node: n}
	for _, r := range reads {
		switch {
		case len(r.Path) == 0:
			c.unit.anyVar = c.unit.anyVar || r.Root == expr.Vars
		case r.Root == expr.Vars:
			c.unit.vars = append(c.unit.vars, read{r, finder.find(r)})
		case r.Root == expr.Steps:
			c.stepReads = append(c.stepReads, read{r, finder.find(r)})
		case r.Root == expr.Payload, r.Root == expr.Data:
			c.reads = append(c.reads, read{r, finder.find(r)})
		}
	}
}

func (c *compiler) checkLiterals(n *spec.Node, e *expr.Expr) {
	if c.unit.restored {
		return
	}
	for _, bad := range e.BadLiterals() {
		pos := posIn(n, e, bad.Offset)
		if layout, ok := errors.AsType[*expr.LayoutError](bad.Err); ok {
			c.Add(pos, "layout", layout.Problem(), layout.Fix())
		} else {
			c.Add(pos, "expression", bad.Err.Error(), "")
		}
	}
}

// posIn finds an offset of an expression in the value that holds it.
func posIn(n *spec.Node, e *expr.Expr, offset int) spec.Pos {
	return n.PosAt(max(strings.Index(n.Text, e.Source()), 0) + offset)
}

// constant checks a template now, if no run can change its value. One that vars decide is left to the linker.
func (c *compiler) constant[T any](n *spec.Node, t *expr.Template, code string, convert func(any) (T, error)) (value T, ok bool) {
	v, ok := t.Constant()
	if t == nil || !ok {
		c.noteVarField(n, t, func(v any) error {
			_, err := convert(v)
			return err
		})
		return value, false
	}
	value, err := convert(v)
	if err != nil {
		c.Add(n.Pos(), code, err.Error(), "")
	}
	return value, err == nil
}

func (c *compiler) vars(doc *spec.Vars) map[string]any {
	values := map[string]any{}
	c.unit.varsAt = map[string]spec.Pos{}
	for _, f := range doc.Values.Fields {
		before := len(c.Problems)
		value, err := c.template(f.Value, expr.ScopeOf()).Render(&expr.Env{})
		// A bad literal is reported once. A bad layout leaves a stored var null, so that the version still loads.
		_, layout := errors.AsType[*expr.LayoutError](err)
		if excused := len(c.Problems) > before || layout && c.unit.restored; err != nil && !excused {
			c.Add(f.Value.Pos(), "expression", err.Error(), "")
		}
		values[f.Key.Text], c.unit.varsAt[f.Key.Text] = value, f.Key.Pos()
	}
	return values
}

func orEmpty(t *expr.Template) *expr.Template {
	if t == nil {
		return expr.Object(nil)
	}
	return t
}
