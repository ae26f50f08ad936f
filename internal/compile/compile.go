// Package compile turns documents into programs. Each document is compiled alone,
// into a Unit; then Assemble gathers units into a catalog, and Check finds the
// mistakes that only show between them.
package compile

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"strings"

	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/program"
	"baton.example/baton/internal/spec"
	"baton.example/baton/internal/topic"
)

// Unit is one compiled document. It keeps positions, but not the document's tree.
type Unit struct {
	Kind string
	program.Header
	// Program points to the kind's type in package program, such as
	// *program.Flow. For vars it is the map of values.
	Program any

	pos    spec.Pos
	varsAt map[string]spec.Pos // where each var is defined
	lane   string              // of a target
	vars   []read
	schema *input // of an action
	// What it names in other documents.
	calls, notifications, contacts []mention
	uses                           []use
	ways                           []way
	firings                        []firing
	watched                        []mention // by an alert: a definition, and perhaps a state
	outlets                        []outlet
	handovers                      []handover
	// input is the schema of its payload, or nil.
	input *input
	// restored says that it was accepted once, and is spared the proofs.
	restored bool
	// waits tells of a wait step, and pauses of a sleep, wait or approve.
	waits, pauses bool
	// keyless says that it starts runs without a key, which no event can find.
	keyless bool
	// anyVar says that it reads vars as a whole, or by a name that it works out.
	anyVar bool
}

// Pos returns where the unit's name stands.
func (u *Unit) Pos() spec.Pos { return u.pos }

// Listens lists what the unit's runs listen for.
func (u *Unit) Listens() []program.Listen {
	switch p := u.Program.(type) {
	case *program.Flow:
		return p.Listens
	case *program.Notification:
		return p.Levels[0].Listens
	}
	return nil
}

// mention is a name that another document must define.
type mention struct {
	name string
	pos  spec.Pos
}

// read is a use of a root, checked once all that it may refer to is known.
type read struct {
	expr.Read
	pos spec.Pos
}

// Document compiles one version of a definition. The unit is fit to run only if
// there are no problems, but is always fit to Check.
func Document(doc *spec.Document, version, revision int64) (*Unit, spec.Problems) {
	return document(doc, version, revision, false)
}

// Restore is Document for a stored version. It refuses only what cannot be built,
// and attempts no proof that a run would fail, so a check that a later release adds
// never keeps a server from starting. Put each new check behind Unit.restored.
func Restore(doc *spec.Document, version, revision int64) (*Unit, spec.Problems) {
	return document(doc, version, revision, true)
}

func document(doc *spec.Document, version, revision int64, restored bool) (*Unit, spec.Problems) {
	c := &compiler{written: map[string]bool{}, unit: &Unit{restored: restored, Kind: doc.Kind, Header: program.Header{Name: doc.Name, Version: version, Revision: revision}, pos: doc.Pos}}
	switch body := doc.Body.(type) {
	case *spec.Flow:
		c.unit.Program = c.flow(body)
	case *spec.Machine:
		c.unit.Program = c.machine(body)
	case *spec.Notification:
		c.unit.Program = c.notification(body)
	case *spec.Channel:
		c.unit.Program = c.channel(body)
	case *spec.Contact:
		c.unit.Program = c.contact(body)
	case *spec.Vars:
		c.unit.Program = c.vars(body)
	case *spec.Broker:
		c.unit.Program = c.broker(body)
	case *spec.Action:
		c.unit.Program = c.announced(body)
	case *spec.Hook:
		c.unit.Program = c.hook(body)
	case *spec.Alert:
		c.unit.Program = c.alert(body)
	case *spec.Target:
		c.unit.Program = c.target(body)
	}
	return c.unit, c.Problems
}

// Files compiles and links files as version 1 of everything, at revision 1.
// The error is a spec.Problems.
func Files(limits spec.Limits, files ...spec.File) (*program.Catalog, error) {
	docs, problems := spec.Parse(limits, files...)
	complete := len(problems) == 0
	units := make([]*Unit, len(docs))
	for i, doc := range docs {
		var found spec.Problems
		units[i], found = Document(doc, 1, 1)
		problems = append(problems, found...)
	}
	catalog := Assemble(units)
	if complete { // or each mention of an unreadable document would be reported too
		problems = append(problems, Check(units, catalog)...)
	}
	if err := problems.Err(); err != nil {
		return nil, err
	}
	catalog.Revision, catalog.VarsRevision = 1, 1
	return catalog.Index(), nil
}

// Sources is Files for texts without names, under the default limits.
func Sources(texts ...string) (*program.Catalog, error) {
	files := make([]spec.File, len(texts))
	for i, text := range texts {
		files[i] = spec.File{Name: fmt.Sprintf("source%d", i+1), Text: []byte(text)}
	}
	return Files(spec.Limits{}, files...)
}

// compiler goes on after a problem, with nil for what it could not build, so
// that one pass reports them all.
type compiler struct {
	spec.Problems
	unit *Unit
	// reads holds the uses of payload and data, and stepReads those of steps.
	reads, stepReads []read
	// site is where the expressions in hand are worked out, and needs what they cannot do without.
	site  *site
	needs []need
	typed []typed
	// written holds the fields of data that something sets.
	written map[string]bool
}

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

// constant checks a template now, if no run can change its value.
func constant[T any](c *compiler, n *spec.Node, t *expr.Template, code string, convert func(any) (T, error)) (value T, ok bool) {
	v, ok := t.Constant()
	if t == nil || !ok {
		return value, false
	}
	value, err := convert(v)
	if err != nil {
		c.Add(n.Pos(), code, err.Error(), "")
	}
	return value, err == nil
}

func (c *compiler) patterns(texts ...spec.Text) []string {
	var patterns []string
	for _, t := range texts {
		if err := topic.Check(t.Text); err != nil {
			c.Add(t.Pos(), "pattern", err.Error(), "")
		} else if hint := patternHint(t.Text); hint != "" {
			c.Add(t.Pos(), "pattern", spec.Quote(t.Text)+" is not a topic pattern", hint)
		}
		patterns = append(patterns, t.Text)
	}
	return patterns
}

func (c *compiler) vars(doc *spec.Vars) map[string]any {
	values := map[string]any{}
	c.unit.varsAt = map[string]spec.Pos{}
	for _, f := range doc.Values.Fields {
		value, err := c.template(f.Value, expr.ScopeOf()).Render(&expr.Env{})
		if err != nil {
			c.Add(f.Value.Pos(), "expression", err.Error(), "")
		}
		values[f.Key.Text], c.unit.varsAt[f.Key.Text] = value, f.Key.Pos()
	}
	return values
}

// Assemble gathers units into a catalog. The caller sets its revisions and
// Retired, and indexes it.
func Assemble(units []*Unit) *program.Catalog {
	catalog := &program.Catalog{
		Flows: make(map[string]*program.Flow, len(units)), Machines: map[string]*program.Machine{}, Brokers: map[string]*program.Broker{},
		Notifications: map[string]*program.Notification{}, Channels: map[string]*program.Channel{}, Contacts: map[string]*program.Contact{},
		Actions: map[string]*program.Action{}, Hooks: map[string]*program.Hook{}, Alerts: map[string]*program.Alert{}, Targets: map[string]*program.Target{}, Vars: map[string]any{},
	}
	for _, u := range units {
		switch p := u.Program.(type) {
		case *program.Flow:
			catalog.Flows[u.Name] = p
		case *program.Machine:
			catalog.Machines[u.Name] = p
		case *program.Notification:
			catalog.Notifications[u.Name] = p
		case *program.Channel:
			catalog.Channels[u.Name] = p
		case *program.Contact:
			catalog.Contacts[u.Name] = p
		case *program.Broker:
			catalog.Brokers[u.Name] = p
		case *program.Action:
			catalog.Actions[u.Name] = p
		case *program.Hook:
			catalog.Hooks[u.Name] = p
		case *program.Alert:
			catalog.Alerts[u.Name] = p
		case *program.Target:
			catalog.Targets[u.lane] = p
			if host := strings.TrimPrefix(u.lane, "http:"); loneSecret.MatchString(host) { // It may be a database's URL.
				catalog.Targets[sqlLane(host)] = p
			}
		case map[string]any:
			maps.Copy(catalog.Vars, p)
		}
	}
	return catalog
}
