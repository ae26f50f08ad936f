package compile

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/program"
	"baton.example/baton/internal/spec"
)

// The two values of `from` that are not states.
const (
	fromAny   = "any"
	fromStart = "start"
)

const hintOutbox = "emit an event to a flow that does, or give a state a timeout"

var (
	rowScope    = whenScope.With(expr.Data, expr.Entity)
	outboxScope = stepScope.With(expr.Entity)
)

type machineCompiler struct {
	*compiler
	out *program.Machine
	// live holds the states by their present names, and docs what each was made of.
	live map[string]*program.State
	docs map[*program.State]*spec.State
}

func (c *compiler) machine(doc *spec.Machine) *program.Machine {
	machine := &program.Machine{Header: c.unit.Header, Key: c.expr(doc.Key, KeyScope), Start: program.Table{}, Any: program.Table{}}
	m := &machineCompiler{c, machine, map[string]*program.State{}, map[*program.State]*spec.State{}}
	if len(doc.States) == 0 {
		c.Add(doc.Get("states").Pos(), "empty", "states is empty", "give it at least one state")
	}
	machine.Top = m.states(doc.States, nil)
	machine.States = maps.Clone(m.live)
	m.replacements(machine.Top)
	for i := range doc.Transitions {
		machine.Rows = append(machine.Rows, m.row(&doc.Transitions[i], i))
	}
	if len(c.Problems) == 0 { // or a row that was refused would be missed as well
		m.checkEvents(doc)
	}
	if doc.Retain.Given() {
		var err error
		if machine.Retain, err = expr.Duration(doc.Retain.Text); err != nil || machine.Retain.Milliseconds() == 0 {
			c.Add(doc.Retain.Pos(), "duration", "retain must be a fixed duration above zero", "write one such as 90d, or remove it to keep entities for ever")
		}
	}
	c.checkReads(nil)
	return machine
}

func (c *machineCompiler) states(docs []spec.Named[spec.State], parent *program.State) []*program.State {
	var states []*program.State
	for i := range docs {
		name, doc := docs[i].Name, &docs[i].Value
		state := &program.State{
			Name: name.Text, Label: doc.Label.Or(""), Parent: parent, Final: doc.Final.Or(false),
			SLA: c.timeout(doc.SLA, rowScope), Defer: c.eventTypes(doc.Defer...), Rows: program.Table{},
		}
		c.nameState(c.live, name, state)
		c.docs[state] = doc
		if doc.Timeout != nil {
			state.Timeout, state.TimeoutEvent = c.timeout(doc.Timeout.After, rowScope), c.eventType(doc.Timeout.Event)
		}
		state.Views = make(map[string]string, len(doc.Views))
		for _, view := range doc.Views {
			state.Views[view.Name.Text] = view.Value.Text
		}
		state.Children = c.states(doc.States, state)
		c.initial(name, doc, state)
		states = append(states, state)
	}
	return states
}

func (c *machineCompiler) nameState(names map[string]*program.State, name spec.Name, state *program.State) {
	switch other := names[name.Text]; {
	case name.Text == fromAny || name.Text == fromStart:
		c.Add(name.Pos(), "name", spec.Quote(name.Text)+" is reserved, and cannot be a state's name", "choose another")
	case other == nil:
		names[name.Text] = state
	case other.Name == name.Text:
		c.Add(name.Pos(), "duplicate-state", "the machine has a state named "+spec.Quote(name.Text)+" already", "names are unique across levels, and replaces lists only those that are gone")
	default:
		c.Add(name.Pos(), "duplicate-state", fmt.Sprintf("%s is already replaced by %s", spec.Quote(name.Text), spec.Quote(other.Name)), "list it once")
	}
}

func (c *machineCompiler) initial(name spec.Name, doc *spec.State, state *program.State) {
	children := map[string]*program.State{}
	for _, child := range state.Children {
		children[child.Name] = child
	}
	state.Initial = children[doc.Initial.Or("")]
	switch {
	case len(children) == 0 && doc.Initial.Given():
		c.Add(doc.Initial.Pos(), "misplaced-field", "initial applies only to a state with states inside it", "to say where an entity begins, add a row with from: start")
	case len(children) == 0:
	case state.Final:
		c.Add(doc.Final.Pos(), "misplaced-field", "a final state cannot have states inside it", "mark those final instead")
	case !doc.Initial.Given():
		c.Add(name.Pos(), "missing-field", spec.Quote(name.Text)+" has states inside it, and needs initial", "add initial: "+state.Children[0].Name)
	case state.Initial == nil:
		c.Unknown(doc.Initial.Pos(), "child state", doc.Initial.Text, maps.Keys(children))
	}
}

func (c *machineCompiler) replacements(states []*program.State) {
	for _, state := range states {
		for _, old := range c.docs[state].Replaces {
			c.nameState(c.out.States, old, state)
		}
		c.replacements(state.Children)
	}
}

func (c *machineCompiler) state(name spec.Name) *program.State {
	state := c.live[name.Text]
	if state == nil {
		c.Unknown(name.Pos(), "state", name.Text, maps.Keys(c.live))
	}
	return state
}

func (c *machineCompiler) row(doc *spec.Transition, index int) *program.Row {
	row := &program.Row{
		Events: c.eventTypes(doc.Event...), When: c.condition(doc.When, rowScope), Role: doc.Role.Or(""),
		Set: c.values(doc.Set, rowScope), OnDone: c.eventType(doc.OnDone), OnError: c.eventType(doc.OnError),
	}
	if doc.To.Given() {
		row.To = c.state(doc.To)
	}
	for _, from := range doc.From {
		if slices.Contains(row.From, from.Text) {
			continue
		}
		if from.Text == fromStart && !doc.To.Given() {
			c.Add(from.Pos(), "missing-field", `a row from start needs "to"`, "add the state in which the entity begins")
		}
		row.From = append(row.From, from.Text)
		table := c.table(from)
		for _, event := range row.Events {
			table[event] = append(table[event], row)
		}
	}
	if len(doc.Steps) > 0 {
		f := c.begin(&program.Flow{Kind: program.MachineKind, Part: index, Overlap: program.Queue, Enabled: true})
		f.out.Start, row.Steps = f.list(doc.Steps, place{scope: outboxScope}), f.out
		f.checkStepReads()
	}
	for _, report := range []spec.Text{doc.OnDone, doc.OnError} {
		if report.Given() && row.Steps == nil {
			c.Add(report.Pos(), "misplaced-field", "on_done and on_error tell how a row's steps ended, and this row has none", "add steps, or remove it")
		}
	}
	return row
}

func (c *machineCompiler) table(from spec.Name) program.Table {
	switch from.Text {
	case fromStart:
		return c.out.Start
	case fromAny:
		return c.out.Any
	}
	if state := c.state(from); state != nil {
		return state.Rows
	}
	return program.Table{}
}

func (c *compiler) eventTypes(texts ...spec.Text) []string {
	var types []string
	seen := map[string]bool{}
	for _, t := range texts {
		if !seen[t.Text] {
			seen[t.Text], types = true, append(types, c.eventType(t))
		}
	}
	return types
}

func (c *compiler) eventType(t spec.Text) string {
	text := t.Or("")
	switch {
	case len(text) > core.MaxTypeBytes:
		c.Add(t.Pos(), "event-type", fmt.Sprintf("the event type is %d bytes long; the limit is %d", len(text), core.MaxTypeBytes), "shorten it")
	case strings.ContainsAny(text, "*#,，") || strings.Contains(text, "${"):
		c.Add(t.Pos(), "event-type", spec.Quote(text)+" is not one exact event type", "a machine takes no patterns or expressions; write each type out, several as [a, b]")
	}
	c.checkTopicTyping(t.Node)
	return text
}

// checkEvents refuses the events that the machine would raise or keep in vain.
func (c *machineCompiler) checkEvents(doc *spec.Machine) {
	// What the machine sends itself carries no role, and never creates an entity.
	taken, open := map[string]bool{}, map[string]bool{}
	for _, row := range c.out.Rows {
		for _, event := range row.Events {
			if !slices.Equal(row.From, []string{fromStart}) {
				taken[event], open[event] = true, open[event] || row.Role == ""
			}
		}
	}
	for i := range doc.Transitions {
		for _, report := range []spec.Text{doc.Transitions[i].OnDone, doc.Transitions[i].OnError} {
			if report.Given() && !open[report.Text] {
				c.untaken(report, "", taken)
			}
		}
	}
	for state, doc := range c.docs {
		for _, deferred := range doc.Defer {
			if !taken[deferred.Text] {
				c.untaken(deferred, "", taken)
			}
		}
		if doc.Timeout != nil && !c.takesWithin(state, state.TimeoutEvent) {
			c.untaken(doc.Timeout.Event, " in "+spec.Quote(state.Name), taken)
		}
	}
}

func (c *machineCompiler) untaken(event spec.Text, where string, taken map[string]bool) {
	c.Unknown(event.Pos(), "event", event.Text, maps.Keys(taken))
	problem := &c.Problems[len(c.Problems)-1]
	problem.Message = "no row takes " + spec.Quote(event.Text) + where
	if taken[event.Text] || !strings.HasPrefix(problem.Hint, "did you mean") {
		problem.Hint = "add a row for it, without a role"
	}
}

// takesWithin reports whether an entity somewhere in a state has a row for an event that carries no role.
func (c *machineCompiler) takesWithin(state *program.State, event string) bool {
	if len(state.Children) > 0 {
		return slices.ContainsFunc(state.Children, func(child *program.State) bool { return c.takesWithin(child, event) })
	}
	for table := range c.out.Tables(state) {
		if slices.ContainsFunc(table[event], func(row *program.Row) bool { return row.Role == "" }) {
			return true
		}
	}
	return false
}
