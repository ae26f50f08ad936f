package expr

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Template is a value with expressions in it: a string with ${ ... }, or a list
// or object of templates. It is safe for concurrent use. A nil Template is the
// constant null.
type Template struct {
	// One of these describes it.
	parts    []part
	children []*Template
	value    any

	names    []string // of the children, in order; nil for a list
	isURL    bool
	variable bool // it is not just value

	reads   []Read
	secrets []string
}

// Literal returns the template that always gives the value v.
func Literal(v any) *Template { return &Template{value: v} }

// List returns the template of a list.
func List(items []*Template) *Template { return branch(slices.Clone(items), nil) }

// Object returns the template of an object.
func Object(fields map[string]*Template) *Template {
	names := appendNames([]string{}, fields)
	children := make([]*Template, len(names))
	for i, name := range names {
		children[i] = fields[name]
	}
	return branch(children, names)
}

func branch(children []*Template, names []string) *Template {
	t := &Template{children: children, names: names}
	values := make([]any, len(children))
	for i, child := range children {
		var isConstant bool
		values[i], isConstant = child.Constant()
		t.variable = t.variable || !isConstant
		t.reads = append(t.reads, child.Reads()...)
		t.secrets = append(t.secrets, child.Secrets()...)
	}
	if !t.variable {
		t.value = t.assemble(values)
	}
	return t.finish()
}

func (t *Template) finish() *Template {
	slices.Sort(t.secrets)
	t.reads, t.secrets = slices.Clip(t.reads), slices.Clip(slices.Compact(t.secrets))
	return t
}

// assemble makes the list or object from the values of t's children.
func (t *Template) assemble(values []any) any {
	if t.names == nil {
		return values
	}
	object := make(map[string]any, len(values))
	for i, name := range t.names {
		object[name] = values[i]
	}
	return object
}

// Reads lists all that t can read from an [Env], which leaves out secrets. Do
// not change the result.
func (t *Template) Reads() []Read {
	if t == nil {
		return nil
	}
	return t.reads
}

// Secrets returns the names of the secrets in t, sorted. Do not change the result.
func (t *Template) Secrets() []string {
	if t == nil {
		return nil
	}
	return t.secrets
}

// Constant returns the value of t, if it has no expression or secret in it.
func (t *Template) Constant() (any, bool) {
	if t == nil {
		return nil, true
	}
	return t.value, !t.variable
}

// Field returns the template of one field of an object, or nil if t spells out
// no such field.
func (t *Template) Field(name string) *Template {
	if t == nil {
		return nil
	}
	if i := slices.Index(t.names, name); i >= 0 {
		return t.children[i]
	}
	object, _ := t.value.(map[string]any)
	if v, ok := object[name]; ok {
		return Literal(v)
	}
	return nil
}

// Render returns the value of t. What needs more care than that, a secret or a
// host chosen by run data, is an error here; see [Template.Seal].
func (t *Template) Render(env *Env) (any, error) {
	if secrets := t.Secrets(); len(secrets) > 0 {
		return nil, fmt.Errorf("secrets.%s cannot be used here, only in what is sent outside", secrets[0])
	}
	sealed, err := t.Seal(env)
	if len(sealed.DataHosts) > 0 {
		return nil, errors.New("run data cannot choose the host of this URL")
	}
	return sealed.Value, err
}

// Seal returns the value of t in a form that is safe to store.
func (t *Template) Seal(env *Env) (Sealed, error) {
	if v, ok := t.Constant(); ok {
		return Sealed{Value: v}, nil
	}
	r := renderer{frame: newFrame(env)}
	v, err := r.render(t)
	if err != nil {
		if len(r.path) > 0 {
			err = fmt.Errorf("%s: %w", strings.Join(r.path, "."), err)
		}
		return Sealed{}, err
	}
	return Sealed{Value: v, Splices: r.splices, DataHosts: r.hosts}, nil
}

// A renderer walks a template, on one budget.
type renderer struct {
	*frame
	path    []string // where it is, or where it failed
	splices []Splice
	hosts   []string
}

func (r *renderer) render(t *Template) (any, error) {
	if v, ok := t.Constant(); ok {
		return v, nil
	}
	switch {
	case t.isURL:
		return r.url(t.parts)
	case len(t.parts) == 1 && t.parts[0].expr != nil:
		return t.parts[0].expr.eval(r.frame)
	case t.parts != nil:
		return r.interpolate(t.parts)
	}
	values := make([]any, len(t.children))
	for i, child := range t.children {
		if t.names == nil {
			r.path = append(r.path, strconv.Itoa(i))
		} else {
			r.path = append(r.path, t.names[i])
		}
		var err error
		if values[i], err = r.render(child); err != nil {
			return nil, err
		}
		r.path = r.path[:len(r.path)-1]
	}
	return t.assemble(values), nil
}
