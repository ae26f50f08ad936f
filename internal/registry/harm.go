package registry

import (
	"fmt"
	"maps"
	"slices"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/program"
	"baton.example/baton/internal/spec"
)

// harm is what a machine's next version would do to the entities in one state.
type harm struct{ what, fix string }

// timer is one kind of a state's timers.
type timer struct {
	field string
	isOn  func(*program.State) bool
}

var timers = []timer{
	{"timeout", func(s *program.State) bool { return s.Timeout != nil }},
	{"sla", func(s *program.State) bool { return s.SLA != nil }},
}

// harmTo returns nil if the entities that are stored with a state name can go on under next.
func harmTo(stored string, old, next *program.Machine) *harm {
	if next.States[stored] == nil {
		return &harm{"which this version removes", fmt.Sprintf("keep the state, or add replaces: [%s] to the one that takes its place", spec.Quote(stored))}
	}
	for _, t := range timers {
		stopped, unstarted := t.swap(stored, old, next)
		// Only to remove a timer, or only to add one, does what it says.
		if stopped == "" || unstarted == "" {
			continue
		}
		from, to := spec.Quote(stopped), spec.Quote(unstarted)
		what := fmt.Sprintf("for which the %s of %s would stop and that of %s would not start", t.field, from, to)
		if next.States[stopped] == nil {
			return &harm{what, fmt.Sprintf("add replaces: [%s] to %s", from, to)}
		}
		return &harm{what, fmt.Sprintf("keep %s and the %s of %s as they are until its present entities have left, or give that %[2]s up in a save of its own",
			spec.Quote(stored), t.field, from)}
	}
	return nil
}

// swap names the innermost state whose timer next would stop for the entities stored
// with a name, and the innermost whose timer they would then lack. Either may be "".
func (t timer) swap(stored string, old, next *program.Machine) (stopped, unstarted string) {
	after := t.around(core.In(next, stored))
	lacking := slices.Clone(after)
	for _, state := range t.around(core.In(old, stored)) {
		var heirs []*program.State
		for _, name := range enteredAs(state, stored, old) {
			if heirs = append(heirs, next.States[name]); stopped == "" && !slices.Contains(after, next.States[name]) {
				stopped = name
			}
		}
		// A state has the timer of all these entities only if it answers to each of the names.
		if heirs = slices.Compact(heirs); len(heirs) == 1 {
			lacking = slices.DeleteFunc(lacking, func(s *program.State) bool { return s == heirs[0] })
		}
	}
	if len(lacking) > 0 {
		unstarted = lacking[0].Name
	}
	return stopped, unstarted
}

// around lists the states with this timer that an entity in leaf is in, innermost first.
func (t timer) around(leaf *program.State) (states []*program.State) {
	for state := leaf; state != nil; state = state.Parent {
		if t.isOn(state) {
			states = append(states, state)
		}
	}
	return states
}

// enteredAs lists the names under which entities may have entered a state. The store
// knows that only of the innermost, so for a parent it is every name that it answers to.
func enteredAs(state *program.State, stored string, m *program.Machine) []string {
	if m.States[stored] == state {
		return []string{stored}
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(m.States)), func(name string) bool { return m.States[name] != state })
}
