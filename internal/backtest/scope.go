package backtest

import (
	"maps"
	"slices"
	"strings"

	"baton.example/baton/internal/program"
	"baton.example/baton/internal/topic"
)

// Subject names a flow, a machine or a notification.
type Subject struct{ Kind, Name string }

// node is a definition's links to others, before and after the change.
type node struct {
	// emits holds event types. With emitsAny, it works one out as it runs.
	emits    []string
	emitsAny bool
	// hears holds every pattern that it listens for, and triggers those that start it.
	hears, triggers        []string
	exclusive              bool
	calls, fires, notifies []Subject
}

type graph map[Subject]*node

var announcements = []string{"baton.run.failed", "baton.run.undone", "baton.entity.overdue", "baton.dead_letter.added"}

// scopeOf returns the definitions that a change can affect, and those that must be replayed to tell how.
func scopeOf(changed []Subject, catalogs ...*program.Catalog) (affected, replayed map[Subject]bool) {
	g := graph{}
	for _, catalog := range catalogs {
		g.add(catalog)
	}
	changed = slices.DeleteFunc(slices.Clone(changed), func(s Subject) bool { return g[s] == nil })
	affected = g.closure(changed, func(a, b Subject) bool { return g.affects(a, b) || g[b].hearsAny(announcements) })
	// Anything may be announced, so only a change to the listener itself is worth replaying everything.
	everything := slices.ContainsFunc(changed, func(s Subject) bool { return g[s].hearsAny(announcements) })
	replayed = g.closure(slices.Collect(maps.Keys(affected)), func(a, b Subject) bool { return everything || g.affects(b, a) })
	return affected, g.closure(slices.Collect(maps.Keys(replayed)), func(a, b Subject) bool {
		return slices.Contains(g[a].notifies, b) || slices.Contains(g[a].calls, b) || slices.Contains(g[a].fires, b)
	})
}

func (g graph) closure(from []Subject, leads func(a, b Subject) bool) map[Subject]bool {
	found, rest := map[Subject]bool{}, maps.Clone(g)
	for _, s := range from {
		found[s] = true
		delete(rest, s)
	}
	for i := 0; i < len(from); i++ {
		for other := range rest {
			if leads(from[i], other) {
				found[other], from = true, append(from, other)
				delete(rest, other)
			}
		}
	}
	return found
}

// affects reports whether what one definition does can change what another does.
func (g graph) affects(from, to Subject) bool {
	a, b := g[from], g[to]
	hides := a.exclusive && to.Kind == from.Kind && slices.ContainsFunc(a.triggers, func(p string) bool {
		return slices.ContainsFunc(b.triggers, func(q string) bool { return mayOverlap(p, q) })
	})
	return hides || b.hearsAny(a.emits) || a.emitsAny && len(b.hears) > 0 || slices.Contains(a.notifies, to) ||
		slices.Contains(b.calls, from) || slices.Contains(a.fires, to) || slices.Contains(b.fires, from) // A machine answers.
}

func (n *node) hearsAny(types []string) bool {
	return slices.ContainsFunc(types, func(t string) bool {
		return slices.ContainsFunc(n.hears, func(pattern string) bool { return topic.Match(pattern, t) })
	})
}

// mayOverlap takes two patterns with wildcards to overlap, which at worst replays too much.
func mayOverlap(p, q string) bool {
	return topic.Match(p, q) || topic.Match(q, p) || strings.ContainsAny(p, "*#") && strings.ContainsAny(q, "*#")
}

func (g graph) node(kind program.Kind, name string) *node {
	s := Subject{kind.String(), name}
	if g[s] == nil {
		g[s] = &node{}
	}
	return g[s]
}

func (g graph) add(catalog *program.Catalog) {
	for name, machine := range catalog.Machines {
		n := g.node(program.MachineKind, name)
		for _, row := range machine.Rows {
			if machine.Key != nil {
				n.hears = append(n.hears, row.Events...)
			}
		}
	}
	for flow := range catalog.Parts() {
		n := g.node(flow.Kind, flow.Name)
		n.exclusive = n.exclusive || flow.Exclusive
		for _, trigger := range flow.Triggers {
			n.hears, n.triggers = append(n.hears, trigger.Pattern), append(n.triggers, trigger.Pattern)
		}
		for _, listen := range flow.Listens {
			n.hears = append(n.hears, listen.Pattern)
		}
		n.addSteps(flow)
	}
}

func (n *node) addSteps(flow *program.Flow) {
	for _, step := range flow.Steps {
		for ; step != nil; step = step.Undo() {
			n.addStep(step)
		}
	}
}

func (n *node) addStep(step *program.Step) {
	switch op := step.Op.(type) {
	case *program.Emit:
		constant, _ := op.Type.Constant()
		eventType, known := constant.(string)
		n.emits, n.emitsAny = append(n.emits, eventType), n.emitsAny || !known
	case *program.Invoke:
		n.calls = append(n.calls, Subject{program.FlowKind.String(), op.Flow})
	case *program.Fire:
		n.fires = append(n.fires, Subject{program.MachineKind.String(), op.Machine})
	case *program.Notify:
		n.notifies = append(n.notifies, Subject{program.NotificationKind.String(), op.Name})
	}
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
