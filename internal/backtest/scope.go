package backtest

import (
	"iter"
	"maps"
	"reflect"
	"slices"

	"baton.example/baton/internal/program"
	"baton.example/baton/internal/topic"
)

// Subject names a flow, a machine or a notification.
type Subject struct{ Kind, Name string }

var announcements = []string{"baton.run.failed", "baton.run.undone", "baton.entity.overdue", "baton.dead_letter.added"}

// The kinds of junction. One stands between many definitions and many others, so that each needs only one edge.
const (
	emitted  = "emitted"  // an event type, or with "" one that only a run can tell
	excluded = "excluded" // a pattern that an exclusive flow takes
)

// links holds how definitions bear on each other, before and after the change.
type links struct {
	// affects leads to what a definition can change the doings of, and feeds is its reverse.
	affects, feeds program.Graph[Subject]
	// needs leads to what a definition calls, fires at or notifies.
	needs program.Graph[Subject]
	// hearers has definitions by each pattern that they listen for, and starters has flows by those that start them.
	hearers, starters audience
	defined           map[Subject]bool
}

// audience finds definitions by their topic patterns.
type audience struct {
	topic.Index[Subject]
	patterns []string
	subjects []Subject
}

func (a *audience) add(pattern string, s Subject) {
	a.Add(pattern, s)
	a.patterns, a.subjects = append(a.patterns, pattern), append(a.subjects, s)
}

// meeting returns those whose pattern has a key in common with another.
func (a *audience) meeting(pattern string) (found []Subject) {
	if topic.Exact(pattern) {
		return a.Match(pattern)
	}
	for i, own := range a.patterns {
		if topic.Overlap(own, pattern) {
			found = append(found, a.subjects[i])
		}
	}
	return found
}

// scopeOf returns the definitions that a change can affect, and those that must be replayed to tell how.
func scopeOf(changed []Subject, catalogs ...*program.Catalog) (affected, replayed map[Subject]bool) {
	l := linksOf(catalogs)
	reach := func(g program.Graph[Subject], from iter.Seq[Subject]) map[Subject]bool {
		found := g.Reach(slices.Collect(from)...)
		maps.DeleteFunc(found, func(s Subject, _ bool) bool { return !l.defined[s] })
		return found
	}
	if changed = slices.DeleteFunc(slices.Clone(changed), func(s Subject) bool { return !l.defined[s] }); len(changed) == 0 {
		return nil, nil
	}
	var told []Subject
	for _, eventType := range announcements {
		told = append(told, l.hearers.Match(eventType)...)
	}
	affected = reach(l.affects, slices.Values(slices.Concat(changed, told)))
	// Anything may be announced, so only a change to the listener itself is worth replaying everything.
	if slices.ContainsFunc(changed, func(s Subject) bool { return slices.Contains(told, s) }) {
		return affected, l.defined
	}
	return affected, reach(l.needs, maps.Keys(reach(l.feeds, maps.Keys(affected))))
}

func linksOf(catalogs []*program.Catalog) *links {
	l := &links{affects: program.Graph[Subject]{}, feeds: program.Graph[Subject]{}, needs: program.Graph[Subject]{}, defined: map[Subject]bool{}}
	for _, catalog := range catalogs {
		for _, machine := range catalog.Machines {
			l.addMachine(machine)
		}
		for flow := range catalog.Parts() {
			l.addFlow(flow)
		}
	}
	for _, s := range slices.Collect(maps.Keys(l.feeds)) {
		switch {
		case s.Kind == excluded:
			l.join(s, l.starters.meeting(s.Name)...)
		case s.Kind == emitted && s.Name == "":
			l.join(s, l.hearers.subjects...)
		case s.Kind == emitted:
			l.join(s, l.hearers.Match(s.Name)...)
		}
	}
	return l
}

func (l *links) join(from Subject, to ...Subject) {
	l.affects.Add(from, to...)
	for _, s := range to {
		l.feeds.Add(s, from)
	}
}

func (l *links) addMachine(machine *program.Machine) {
	s := Subject{program.MachineKind.String(), machine.Name}
	if l.defined[s] = true; machine.Key == nil {
		return
	}
	for _, row := range machine.Rows {
		for _, eventType := range row.Events {
			l.hearers.add(eventType, s)
		}
	}
}

func (l *links) addFlow(flow *program.Flow) {
	s := Subject{flow.Kind.String(), flow.Name}
	l.defined[s] = true
	for _, trigger := range flow.Triggers {
		if l.hearers.add(trigger.Pattern, s); flow.Kind == program.FlowKind {
			l.starters.add(trigger.Pattern, s)
		}
		if flow.Exclusive {
			l.join(s, Subject{excluded, trigger.Pattern})
		}
	}
	for _, listen := range flow.Listens {
		l.hearers.add(listen.Pattern, s)
	}
	for target := range targets(flow) {
		switch l.needs.Add(s, target); target.Kind {
		case program.FlowKind.String():
			l.join(target, s)
		case program.MachineKind.String(): // A machine answers.
			l.join(target, s)
			l.join(s, target)
		default:
			l.join(s, target)
		}
	}
}

// targets returns what the steps and undos of a flow emit, call, fire at and notify.
func targets(flow *program.Flow) map[Subject]bool {
	found := map[Subject]bool{}
	for _, step := range flow.Steps {
		for ; step != nil; step = step.Undo() {
			switch op := step.Op.(type) {
			case *program.Emit:
				constant, _ := op.Type.Constant()
				eventType, _ := constant.(string)
				found[Subject{emitted, eventType}] = true
			case *program.Invoke:
				found[Subject{program.FlowKind.String(), op.Flow}] = true
			case *program.Fire:
				found[Subject{program.MachineKind.String(), op.Machine}] = true
			case *program.Notify:
				found[Subject{program.NotificationKind.String(), op.Name}] = true
			}
		}
	}
	return found
}

// reroutedChannels returns those to which a draft gives another provider or other settings.
func reroutedChannels(inForce, draft *program.Catalog) map[string]bool {
	rerouted := map[string]bool{}
	for name, old := range inForce.Channels {
		if now := draft.Channels[name]; now != nil && (now.Type != old.Type || !reflect.DeepEqual(settings(inForce, old.Settings), settings(draft, now.Settings))) {
			rerouted[name] = true
		}
	}
	return rerouted
}

// narrow returns a catalog with only some of the flows, machines and notifications.
func narrow(c *program.Catalog, keep map[Subject]bool) *program.Catalog {
	return (&program.Catalog{
		Revision: c.Revision, Vars: c.Vars, Channels: c.Channels, Contacts: c.Contacts,
		Flows: only(c.Flows, program.FlowKind, keep), Machines: only(c.Machines, program.MachineKind, keep),
		Notifications: only(c.Notifications, program.NotificationKind, keep),
	}).Index()
}

func only[T any](all map[string]T, kind program.Kind, keep map[Subject]bool) map[string]T {
	kept := maps.Clone(all)
	maps.DeleteFunc(kept, func(name string, _ T) bool { return !keep[Subject{kind.String(), name}] })
	return kept
}
