package diagram

import (
	"slices"

	"baton.example/baton/internal/spec"
)

func (b *builder) machine(doc *spec.Document, m *spec.Machine) {
	b.node(Node{ID: Start, Kind: "start", Label: "start"}, m.Name.Node)
	timeouts := map[string]string{}
	b.states(m.States, "", timeouts)
	for i := range m.Transitions {
		row := &m.Transitions[i]
		for _, from := range row.From {
			e := Edge{From: from.Text, To: row.To.Or(""), Kind: "transition", Label: rowText(row), Row: i + 1}
			switch from.Text {
			case "start":
				e.From = Start
			case "any":
				e.From = anyState
				b.node(Node{ID: anyState, Kind: "any", Label: "any state"}, from.Node)
			}
			if !row.To.Given() {
				e.To, e.Kind = e.From, "stay"
			} else if slices.ContainsFunc(row.Event, func(event spec.Text) bool { return event.Text == timeouts[e.From] }) {
				e.Kind = "timeout"
			}
			b.edge(e, row.Node)
		}
		if len(row.Steps) > 0 {
			steps := newBuilder(doc, i+1)
			steps.frame(nil, steps.list(row.Steps, "", end), row.Node)
			b.Rows = append(b.Rows, steps.finish())
		}
	}
}

// states adds states, and notes the event of each one's timeout.
func (b *builder) states(states []spec.Named[spec.State], parent string, timeouts map[string]string) {
	for _, named := range states {
		name, state := named.Name.Text, named.Value
		n := Node{ID: name, Kind: "state", Label: state.Label.Or(name), Detail: prefixed("sla ", state.SLA.Or("")), Parent: parent}
		if state.Final.Or(false) {
			n.Kind = "final"
		}
		if t := state.Timeout; t != nil {
			n.Detail, timeouts[name] = join(", ", "timeout "+t.After.Text, n.Detail), t.Event.Text
		}
		b.node(n, named.Name.Node)
		if state.Initial.Given() {
			b.edge(Edge{From: name, To: state.Initial.Text, Kind: "initial"}, state.Initial.Node)
		}
		b.states(state.States, name, timeouts)
	}
}

func rowText(row *spec.Transition) string {
	text := texts(row.Event, ", ")
	if row.When.Given() {
		text += " [" + textOf(row.When.Node) + "]"
	}
	return join(" ", text, prefixed("by ", row.Role.Or("")))
}
