package diagram

import (
	"regexp"
	"slices"
	"strings"

	"baton.example/baton/internal/spec"
)

const bus = "event bus"

var origin = regexp.MustCompile(`^(?:\w+://)?(?:\$\{[^}]*\}|[^/])*`)

// systemOf names what an action touches, or "" if it touches nothing.
func systemOf(do spec.Text, with *spec.Node) string {
	arg := func(name string) string { return textOf(with.Get(name)) }
	switch do.Or("") {
	case "", "log":
		return ""
	case "http":
		return origin.FindString(withoutCredentials(arg("url")))
	case "sql":
		return "database " + withoutCredentials(arg("url"))
	case "publish":
		return "broker " + arg("broker")
	case "emit":
		return bus
	case "fire":
		return "machine " + arg("machine")
	case "notify":
		return "notification " + arg("name")
	}
	return "worker " + do.Text
}

// leavesBaton tells an outside call from an action that happens within a transaction.
func leavesBaton(do spec.Text) bool {
	return !slices.Contains([]string{"", "log", "emit", "fire", "notify"}, do.Or(""))
}

// sequence is a sequence diagram being written. The definition is its first party.
type sequence struct {
	sheet
	parties []string
}

// sequenceDiagram draws who talks to whom when nothing fails.
func sequenceDiagram(doc *spec.Document) string {
	s := &sequence{parties: []string{doc.Name}}
	switch body := doc.Body.(type) {
	case *spec.Flow:
		s.triggers(body.On)
		s.list(body.Steps)
	case *spec.Notification:
		s.triggers(body.On)
		s.chain(body)
	case *spec.Machine:
		for i := range body.Transitions {
			if row := &body.Transitions[i]; len(row.Steps) > 0 {
				s.line("opt %s", mermaid("row "+number(i+1)+": "+texts(row.Event, ", ")))
				s.note(names(row.From) + prefixed(" → ", row.To.Or("")))
				s.list(row.Steps)
				s.line("end")
			}
		}
	}
	if len(s.parties) == 1 {
		return ""
	}
	// The bus stands first, where its line crosses no label.
	var head sheet
	first := 1 + slices.Index(s.parties[1:], bus)
	head.line("participant p%d as %s", first, mermaid(s.parties[first]))
	for i, party := range s.parties {
		if i != first {
			head.line("participant p%d as %s", i, mermaid(party))
		}
	}
	return "sequenceDiagram\n" + head.String() + s.String()
}

func (s *sequence) party(name string) int {
	if !slices.Contains(s.parties[1:], name) {
		s.parties = append(s.parties, name)
	}
	return 1 + slices.Index(s.parties[1:], name)
}

func (s *sequence) note(lines ...string) { s.line("Note over p0: %s", mermaid(lines...)) }

func (s *sequence) triggers(triggers []spec.Trigger) {
	for _, t := range triggers {
		from := bus
		if t.Cron.Given() {
			from = "clock"
		}
		s.line("p%d-)p0: %s", s.party(from), mermaid(triggerText(t)))
	}
}

// list draws steps in file order, with a frame around each stretch that a jump can pass over.
func (s *sequence) list(steps []spec.Step) {
	index := map[string]int{"end": len(steps)}
	for i := range steps {
		index[steps[i].ID.Text] = i
	}
	targets, farthest, framed := map[int]bool{}, 0, false
	for i := range steps {
		step := &steps[i]
		if framed && (targets[i] || i >= farthest) {
			s.line("end")
			framed = false
		}
		if !framed && i < farthest {
			s.line("opt %s", mermaid("by way of "+step.ID.Text))
			framed = true
		}
		s.step(step)
		jumps := []spec.Name{step.Next}
		for _, c := range step.Switch {
			jumps = append(jumps, c.Next)
		}
		for _, to := range jumps {
			if to.Given() {
				targets[index[to.Text]], targets[i+1], farthest = true, true, max(farthest, index[to.Text])
			}
		}
	}
	if framed {
		s.line("end")
	}
}

func (s *sequence) step(step *spec.Step) {
	if step.If.Given() {
		s.line("opt %s", mermaid("if "+step.If.Text))
		defer s.line("end")
	}
	kind, detail := describe(step)
	label, system := mermaid(step.ID.Text, detail), systemOf(step.Do, step.With.Node)
	switch {
	case kind == "parallel":
		keyword := "par"
		for _, branch := range step.Parallel {
			s.line("%s %s", keyword, mermaid(branch.Name.Text))
			if keyword = "and"; len(branch.Value) == 0 {
				s.note("nothing")
			}
			s.list(branch.Value)
		}
		s.line("end")
	case kind == "each":
		s.line("loop %s", mermaid(detail))
		s.list(step.Steps)
		s.line("end")
	case kind == "switch":
		var targets []string
		for _, c := range step.Switch {
			if !slices.Contains(targets, c.Next.Text) {
				targets = append(targets, c.Next.Text)
			}
		}
		s.note(step.ID.Text, "→ "+strings.Join(targets, " or "))
	case kind == "wait":
		s.line("p%d-)p0: %s", s.party(bus), label)
	case kind == "approve":
		s.exchange("a person", label)
	case kind == "call":
		s.exchange("flow "+step.Call.Text, label)
	case leavesBaton(step.Do):
		s.exchange(system, label)
	case system != "":
		s.line("p0-)p%d: %s", s.party(system), label)
	default:
		s.note(step.ID.Text, detail)
	}
}

func (s *sequence) exchange(with, label string) {
	s.line("p0->>p%d: %s", s.party(with), label)
	s.line("p%d-->>p0: answer", s.party(with))
}

func (s *sequence) chain(doc *spec.Notification) {
	send := func(ways []spec.Way, to string) {
		for i, way := range ways {
			fallback := ""
			if i > 0 && !doc.Fanout.Or(false) {
				fallback = "if " + ways[i-1].Name.Text + " fails"
			}
			s.line("p0->>p%d: %s", s.party("channel "+way.Name.Text), mermaid("send"+prefixed(" to ", to), fallback))
		}
	}
	for _, l := range linksOf(doc) {
		if l.step != nil {
			s.step(l.step)
		} else if l.id == "send" {
			send(doc.Channels, textOf(doc.To.Node))
		}
	}
	for _, level := range doc.Escalate {
		s.line("opt %s", mermaid("no answer in "+level.After.Text))
		if len(level.Channels) == 0 {
			level.Channels = doc.Channels
		}
		send(level.Channels, textOf(level.To.Node))
		s.line("end")
	}
}

func names(list []spec.Name) string {
	all := make([]string, len(list))
	for i, name := range list {
		all[i] = name.Text
	}
	return strings.Join(all, ", ")
}
