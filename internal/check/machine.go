package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/program"
	"baton.example/baton/internal/spec"
)

// machineReviewer follows the table from each state in which an entity can be.
// The nil state stands for an entity that does not exist yet.
type machineReviewer struct {
	*reviewer
	doc     *spec.Machine
	machine *program.Machine
	leaves  []*program.State
	rowAt   map[*program.Row]spec.Pos
	// onward and back hold the transitions that can be taken.
	onward, back program.Graph[*program.State]
	// taken holds the uses of rows that some state leaves possible, and hidden why another does not.
	taken  map[use]bool
	hidden map[use]string
	// open holds the last guards after which an event has no row, with the states where that is so.
	open map[use][]string
}

// use is a row as it applies to one of its events.
type use struct {
	row   *program.Row
	event string
}

func (r *reviewer) machine(doc *spec.Machine, machine *program.Machine) {
	m := &machineReviewer{
		reviewer: r, doc: doc, machine: machine, rowAt: map[*program.Row]spec.Pos{},
		onward: program.Graph[*program.State]{}, back: program.Graph[*program.State]{},
		taken: map[use]bool{}, hidden: map[use]string{}, open: map[use][]string{},
	}
	for i, row := range machine.Rows {
		m.rowAt[row] = doc.Transitions[i].Pos()
	}
	m.follow(nil)
	for named := range spec.AllStates(doc.States) {
		if state := machine.States[named.Name.Text]; len(state.Children) == 0 {
			m.leaves = append(m.leaves, state)
			m.follow(state)
		}
	}
	m.rows()
	m.states()
	m.views()
	m.events()
}

// follow offers each event to a state's rows, in the order in which the core tries them.
func (m *machineReviewer) follow(leaf *program.State) {
	tried, deferred := map[string][]*program.Row{}, map[string]string{}
	for table, owner := range m.machine.Tables(leaf) {
		for event, rows := range table {
			for _, row := range rows {
				earlier := slices.IndexFunc(tried[event], func(e *program.Row) bool {
					return (e.Role == "" || e.Role == row.Role) && implies(row.When, e.When)
				})
				switch {
				case earlier >= 0:
					m.hidden[use{row, event}] = fmt.Sprintf("the row on line %d takes it first", m.rowAt[tried[event][earlier]].Line)
				case deferred[event] != "":
					m.hidden[use{row, event}] = spec.Quote(deferred[event]) + " defers it first"
				default:
					m.taken[use{row, event}], tried[event] = true, append(tried[event], row)
					if row.To != nil {
						m.onward.Add(leaf, row.To.Leaf())
						m.back.Add(row.To.Leaf(), leaf)
					}
				}
			}
		}
		for _, event := range owner.Deferred() {
			deferred[event] = owner.Name
		}
	}
	name := "start"
	if leaf != nil {
		name = leaf.Name
	}
	for event, rows := range tried {
		// A person is told of a refusal at once, so rows with a role need no catch-all, and are none.
		rows = slices.DeleteFunc(rows, func(row *program.Row) bool { return row.Role != "" })
		if deferred[event] == "" && slices.ContainsFunc(rows, func(row *program.Row) bool { return reads(row.When, expr.Payload) }) &&
			!slices.ContainsFunc(rows, func(row *program.Row) bool { return condition(row.When) == always }) {
			last := use{rows[len(rows)-1], event}
			m.open[last] = append(m.open[last], name)
		}
	}
}

func (m *machineReviewer) rows() {
	for u, why := range m.hidden {
		if !m.taken[u] {
			m.Add(m.rowAt[u.row], hiddenRow, fmt.Sprintf("this row never gets %s, as %s", spec.Quote(u.event), why), "put the narrower row first, or remove this one")
		}
	}
	for u, states := range m.open {
		m.Add(m.rowAt[u.row], noCatchAll, fmt.Sprintf("in %s, every row for %s has a guard, so an unexpected answer is rejected", some(states), spec.Quote(u.event)),
			"add a last row for it without when; without to, the entity stays")
	}
}

func (m *machineReviewer) states() {
	entries := []*program.State{nil}
	for name, state := range m.machine.States {
		// Entities come in from a replaced state too. With no row from start, all are imported, into any state.
		if name != state.Name || len(m.machine.Start) == 0 {
			entries = append(entries, state.Leaf())
		}
	}
	finals := slices.DeleteFunc(slices.Clone(m.leaves), func(s *program.State) bool { return !s.Final })
	reached, ending := m.onward.Reach(entries...), m.back.Reach(finals...)
	if len(finals) == 0 {
		m.Add(m.doc.Name.Pos(), deadEnd, "the machine has no final state, so no entity ever finishes", "mark the states in which the work is over with final: true")
	}
	for named := range spec.AllStates(m.doc.States) {
		state, at, name := m.machine.States[named.Name.Text], named.Name.Pos(), spec.Quote(named.Name.Text)
		switch {
		case len(state.Children) > 0:
			continue
		case !reached[state]:
			m.Add(at, unreachableState, "no path from start leads to state "+name, "add a row that leads to it, or remove it")
			continue
		case len(finals) > 0 && !ending[state]:
			m.Add(at, deadEnd, "no path leads from state "+name+" to a final one", "add a row that leads out of it, or mark it final: true")
		}
		if !state.Final && !timed(state) {
			m.Add(at, noDeadline, "an entity can stay in "+name+" for ever, and nobody is told", "give it, or a state around it, a timeout or an sla")
		}
	}
}

func timed(s *program.State) bool {
	return s != nil && (s.Timeout != nil || s.SLA != nil || timed(s.Parent))
}

// views warns once for each audience, where it is first named.
func (m *machineReviewer) views() {
	first := map[string]spec.Pos{}
	for named := range spec.AllStates(m.doc.States) {
		for _, view := range named.Value.Views {
			if _, ok := first[view.Name.Text]; !ok {
				first[view.Name.Text] = view.Name.Pos()
			}
		}
	}
	for _, audience := range slices.Sorted(maps.Keys(first)) {
		var lacking []string
		for _, leaf := range m.leaves {
			if leaf.View(audience) == "" {
				lacking = append(lacking, leaf.Name)
			}
		}
		if len(lacking) > 0 {
			m.Add(first[audience], missingView, fmt.Sprintf("the view %s is missing on %s", spec.Quote(audience), some(lacking)), "add it to the views of those states, or of a state around them")
		}
	}
}

// events checks, once for each type, that what the machine expects from the bus can come.
func (m *machineReviewer) events() {
	if m.machine.Key == nil || m.fired[[2]string{m.machine.Name, ""}] {
		return
	}
	settled := map[string]bool{}
	for _, state := range m.machine.States {
		settled[state.TimeoutEvent] = true
	}
	for _, row := range m.machine.Rows {
		settled[row.OnDone], settled[row.OnError] = true, true
	}
	for _, row := range m.doc.Transitions {
		for _, event := range row.Event {
			if !row.Role.Given() && !settled[event.Text] && !m.fired[[2]string{m.machine.Name, event.Text}] {
				settled[event.Text] = true
				m.arrives(event)
			}
		}
	}
}

// some lists the first few names.
func some(names []string) string {
	const shown = 5
	var quoted []string
	for _, name := range names[:min(len(names), shown)] {
		quoted = append(quoted, spec.Quote(name))
	}
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(quoted, ", "), len(names)-shown)
	}
	return strings.Join(quoted, ", ")
}
