package diagram

import (
	"cmp"
	"strings"

	"baton.example/baton/internal/spec"
)

func (b *builder) flow(doc *spec.Flow) {
	first := b.list(doc.Steps, "", end)
	b.frame(doc.On, first, doc.Name.Node)
}

// frame adds what stands before and after the steps.
func (b *builder) frame(triggers []spec.Trigger, first string, at *spec.Node) {
	steps := b.Nodes
	b.Nodes = nil
	for i, t := range triggers {
		id := "/on/" + number(i+1)
		b.node(Node{ID: id, Kind: "trigger", Label: triggerText(t), If: t.When.Or("")}, t.Node)
		b.edge(Edge{From: id, To: Start, Kind: "next"}, t.Node)
	}
	b.node(Node{ID: Start, Kind: "start", Label: "start"}, at)
	b.edge(Edge{From: Start, To: first, Kind: "next"}, at)
	b.Nodes = append(b.Nodes, steps...)
	b.node(Node{ID: end, Kind: "end", Label: "end"}, at)
}

func triggerText(t spec.Trigger) string {
	return join(" ", t.Event.Or(""), prefixed("cron ", t.Cron.Or("")), t.Zone.Or(""))
}

// place is where a step stands: inside which other, and before what.
type place struct{ parent, below, end string }

func (p place) target(name spec.Name) string {
	if name.Or("") == "end" {
		return p.end
	}
	return name.Or(p.below)
}

// list adds steps that lead to last, and returns the id of the first.
func (b *builder) list(steps []spec.Step, parent, last string) string {
	idAt := func(i int) string {
		if i == len(steps) {
			return last
		}
		return steps[i].ID.Text
	}
	for i := range steps {
		b.step(&steps[i], place{parent, idAt(i + 1), last})
	}
	return idAt(0)
}

func (b *builder) step(s *spec.Step, at place) {
	id, next := s.ID.Text, at.target(s.Next)
	if b.known[id] { // a draft repeats it, and it must not become its own parent
		return
	}
	kind, detail := describe(s)
	b.node(Node{ID: id, Kind: kind, Label: id, Detail: detail, If: s.If.Or(""), Parent: at.parent}, s.Node)
	straight := false // whether the step leads to next by itself
	switch kind {
	case "switch":
		straight = true
		for _, c := range s.Switch {
			b.edge(Edge{From: id, To: at.target(c.Next), Kind: "case", Label: c.When.Or("otherwise")}, c.Node)
			straight = straight && c.When.Given()
		}
		if straight {
			b.edge(Edge{From: id, To: next, Kind: "case", Label: "otherwise"}, s.Node)
		}
	case "parallel", "each":
		done := id + "/end"
		for _, branch := range s.Parallel {
			b.edge(Edge{From: id, To: b.list(branch.Value, id, done), Kind: "branch", Label: branch.Name.Text}, branch.Name.Node)
		}
		if kind == "each" {
			b.edge(Edge{From: id, To: b.list(s.Steps, id, done), Kind: "branch", Label: "each item"}, s.Node)
			b.edge(Edge{From: id, To: done, Kind: "skip", Label: "no items"}, s.Node)
		}
		b.node(Node{ID: done, Kind: "join", Label: "all done", Parent: id}, s.Node)
		b.edge(Edge{From: done, To: next, Kind: "next"}, s.Node)
	case "fail", "suppress":
	default:
		straight = true
		b.edge(Edge{From: id, To: next, Kind: "next"}, s.Node)
	}
	if s.If.Given() && !straight {
		b.edge(Edge{From: id, To: next, Kind: "skip", Label: "skipped"}, s.If.Node)
	}
	b.exit(id, "error", s.OnError, at)
	b.exit(id, "timeout", s.OnTimeout, at)
	if u := s.Undo; u != nil {
		b.node(Node{ID: id + "/undo", Kind: "undo", Label: "undo " + id, Detail: actionText(u.Do, u.With.Node), Parent: at.parent}, u.Node)
		b.edge(Edge{From: id, To: id + "/undo", Kind: "undo"}, u.Node)
	}
}

func (b *builder) exit(from, kind string, to spec.Name, at place) {
	if !to.Given() {
		return
	}
	target := at.target(to)
	if to.Text == "hold" {
		target = hold
		b.node(Node{ID: hold, Kind: "hold", Label: "held for a person"}, to.Node)
	}
	b.edge(Edge{From: from, To: target, Kind: kind, Label: kind}, to.Node)
}

// describe returns a step's type, and what it does in a few words.
func describe(s *spec.Step) (kind, detail string) {
	within := prefixed("up to ", s.Timeout.Or(""))
	switch {
	case s.Do.Given():
		return "do", actionText(s.Do, s.With.Node)
	case s.Get("switch") != nil:
		return "switch", ""
	case s.Set.Given():
		return "set", "set " + fieldNames(s.Set.Node)
	case s.Sleep != nil:
		return "sleep", join(" ", "sleep", s.Sleep.For.Or(""), prefixed("until ", s.Sleep.Until.Or("")))
	case s.Wait != nil:
		return "wait", join(", ", "wait for "+texts(s.Wait.Event, " or "), within)
	case s.Approve != nil:
		return "approve", join(", ", "approve: "+s.Approve.Title.Text, within)
	case s.Get("parallel") != nil:
		return "parallel", join(", ", "in parallel", within)
	case s.Each.Given():
		return "each", join(", ", "each of "+s.Each.Text, within)
	case s.Call.Given():
		return "call", join(", ", "call "+s.Call.Text, within)
	case s.Fail.Given():
		return "fail", "fail: " + s.Fail.Text
	case s.Suppress.Given():
		return "suppress", "suppress: " + s.Suppress.Text
	}
	return "step", ""
}

func actionText(do spec.Text, with *spec.Node) string {
	arg := func(name string) string { return textOf(with.Get(name)) }
	switch do.Text {
	case "http":
		return cmp.Or(arg("method"), "POST") + " " + withoutCredentials(arg("url"))
	case "fire":
		return "fire " + arg("type") + " at " + arg("machine")
	}
	return join(" ", do.Text, cmp.Or(arg("routing_key"), arg("type"), arg("name")))
}

func fieldNames(n *spec.Node) string {
	var names []string
	if n != nil {
		for _, f := range n.Fields {
			names = append(names, f.Key.Text)
		}
	}
	return strings.Join(names, ", ")
}

func texts(list []spec.Text, separator string) string {
	all := make([]string, len(list))
	for i, t := range list {
		all[i] = t.Text
	}
	return strings.Join(all, separator)
}
