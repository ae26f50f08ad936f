package spec

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"baton.example/baton/internal/expr"
)

// The types of a document's fields. In each, Node is nil if the field was left out.
type (
	// Text is a short constant, such as a topic pattern.
	Text struct{ *Node }
	// Prose is text for people, and may be empty.
	Prose struct{ *Node }
	// Name names a definition, a step or a branch.
	Name struct{ *Node }
	// Expr is a bare expression.
	Expr struct{ *Node }
	// Duration is a length of time, or a template that gives one.
	Duration struct{ *Node }
	// Template is text in which `${ }` is an expression.
	Template struct{ *Node }
	// Value is any value. Its strings are templates.
	Value struct{ *Node }
	// Object is a Value that must be a mapping.
	Object struct{ *Node }
	// Int is a whole number.
	Int struct{ *Node }
	// Bool is true or false.
	Bool struct{ *Node }
)

// leaf is what those types have in common.
type leaf interface {
	check(p *parser, f *field)
	schema(f *field) object
}

// MaxNameBytes bounds a name, which is part of index keys and URLs.
const MaxNameBytes = 200

// scalar reports whether n is one value, and not blank.
func (p *parser) scalar(n *Node, f *field, want string) bool {
	switch {
	case n.Type >= ListType:
		p.wrongType(n, f, want)
	case n.Text == "" && n.trailer != "":
		p.cutShort(n)
	case n.Type == NullType || strings.TrimSpace(n.Text) == "":
		p.Add(n.Pos(), "empty", f.name+" is empty", "give it a value, or remove it")
	default:
		p.checkPlain(n)
		return true
	}
	return false
}

func (p *parser) wrongType(n *Node, f *field, want string) {
	got := [...]string{"empty", "true or false", "a number", "text", "a list", "a mapping"}[n.Type]
	hint := TypingHint(n.Text)
	switch first := n.source.at(n.start); {
	case n.Type >= ListType && (first == '[' || first == '{') && strings.HasSuffix(want, "expression"):
		hint = hintQuotes
	case n.Type == MapType && want == "a list":
		hint = `start each item with "- "`
	}
	p.Add(n.Pos(), "type", fmt.Sprintf("%s must be %s, but is %s", f.name, want, got), hint)
}

func (t Text) check(p *parser, f *field) {
	if p.scalar(t.Node, f, "text") && f.enum != nil && !slices.Contains(f.enum, t.Text) {
		p.Unknown(t.Pos(), f.name, t.Text, slices.Values(f.enum))
	}
}

func (Text) schema(f *field) object {
	if f.enum != nil {
		return object{"enum": f.enum}
	}
	return object{"type": []string{"string", "number"}}
}

func (t Prose) check(p *parser, f *field) {
	if t.Type >= ListType {
		p.wrongType(t.Node, f, "text")
	}
}

func (Prose) schema(*field) object { return object{"type": []string{"string", "number", "null"}} }

func (n Name) check(p *parser, f *field) {
	unfit := func(r rune) bool { return r == '/' || unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }
	switch {
	case !p.scalar(n.Node, f, "a name"):
	case len(n.Text) > MaxNameBytes:
		p.Add(n.Pos(), "name", fmt.Sprintf("%s is %d bytes long; the limit is %d", f.name, len(n.Text), MaxNameBytes), "shorten it")
	case strings.ContainsFunc(n.Text, unfit), strings.TrimSpace(n.Text) != n.Text, n.Text == ".", n.Text == "..":
		p.Add(n.Pos(), "name", Quote(n.Text)+" cannot be a name", "leave out /, control characters and spaces at either end, and use more than dots")
	}
}

func (Name) schema(*field) object {
	return object{"type": []string{"string", "number"}, "maxLength": MaxNameBytes, "pattern": "^[^/]+$"}
}

func (e Expr) check(p *parser, f *field) {
	if p.scalar(e.Node, f, "an expression") && e.trailer != "" && cutExpression(e.Text) {
		p.cutShort(e.Node)
	}
}

func (Expr) schema(*field) object {
	return object{"type": []string{"string", "boolean", "number"}, "minLength": 1}
}

func (d Duration) check(p *parser, f *field) {
	if p.scalar(d.Node, f, "a duration") && d.trailer != "" && cutExpression(d.Text) {
		p.cutShort(d.Node)
	}
}

func (Duration) schema(*field) object { return object{"type": "string", "minLength": 1} }

func (t Template) check(p *parser, f *field) {
	if p.scalar(t.Node, f, "text") {
		p.checkText(t.Node)
	}
}

func (Template) schema(*field) object { return object{"type": []string{"string", "number", "boolean"}} }

func (v Value) check(p *parser, _ *field) { p.checkText(v.Node) }

func (Value) schema(*field) object { return object{} }

func (o Object) check(p *parser, f *field) {
	if o.Type != MapType {
		p.wrongType(o.Node, f, "a mapping")
		return
	}
	p.checkText(o.Node)
}

func (Object) schema(*field) object { return object{"type": "object"} }

// Or returns the number, or a default if it was left out.
func (i Int) Or(fallback int) int {
	if !i.Given() {
		return fallback
	}
	n, _ := expr.Number(i.Text).Int64() // checked when it was decoded
	return int(n)
}

func (i Int) check(p *parser, f *field) {
	if !p.scalar(i.Node, f, "a whole number") {
		return
	}
	if n, ok := expr.Number(i.Text).Int64(); !ok || n < int64(f.min) || n > int64(f.max) {
		p.Add(i.Pos(), "range", fmt.Sprintf("%s must be a whole number from %d to %d, not %s", f.name, f.min, f.max, Quote(i.Text)), "")
	}
}

func (Int) schema(f *field) object {
	return object{"type": "integer", "minimum": f.min, "maximum": f.max}
}

// Or returns the truth value, or a default if it was left out.
func (b Bool) Or(fallback bool) bool {
	if !b.Given() {
		return fallback
	}
	return strings.EqualFold(b.Text, "true")
}

func (b Bool) check(p *parser, f *field) {
	if !strings.EqualFold(b.Text, "true") && !strings.EqualFold(b.Text, "false") {
		p.wrongType(b.Node, f, "true or false")
	}
}

func (Bool) schema(*field) object { return object{"type": "boolean"} }
