package compile

import (
	"fmt"
	"maps"
	"strings"

	"baton.example/baton/internal/program"
	"baton.example/baton/internal/spec"
)

// Check finds the mistakes between units, given the catalog assembled from them.
// Of two units that clash, it blames the later.
func Check(units []*Unit, catalog *program.Catalog) spec.Problems {
	l := linker{catalog: catalog, owners: map[[2]string]*Unit{}, actions: map[string]*Unit{}, flows: map[string]*Unit{}, inputs: map[[2]string]*Unit{}, varOwners: map[string]*Unit{}}
	for _, u := range units {
		for name := range u.varsAt {
			l.varOwners[name] = u
		}
		if u.Kind == "action" {
			l.actions[u.Name] = u
		}
		if u.Kind == "flow" {
			l.flows[u.Name] = u
		}
		if u.input != nil {
			l.inputs[[2]string{u.Kind, u.Name}] = u
		}
	}
	l.waiting = flowsThat(units, func(u *Unit) bool { return u.waits })
	l.pausing = flowsThat(units, func(u *Unit) bool { return u.pauses })
	for _, u := range units {
		for name, pos := range u.varsAt {
			l.claim(u, pos, "var", name)
		}
		if u.lane != "" {
			l.claim(u, u.pos, "host", strings.TrimPrefix(u.lane, "http:"))
		}
		before := len(l.Problems)
		for _, r := range u.vars {
			l.checkVar(r)
		}
		varsKnown := len(l.Problems) == before
		l.checkVarTypes(u)
		for _, out := range u.outlets {
			if out.broker != "" && catalog.Brokers[out.broker] == nil {
				l.Unknown(out.pos, "broker", out.broker, maps.Keys(catalog.Brokers))
			}
			if _, _, err := out.destination(catalog.Vars); err != nil && varsKnown {
				l.Add(out.pos, "url", err.Error(), "")
			}
		}
		for _, call := range u.calls {
			l.checkCall(u, call)
			l.checkGuards(u, call)
		}
		for _, use := range u.uses {
			l.checkUse(u, use)
		}
		for _, h := range u.handovers {
			l.checkHandover(u, h)
		}
		for _, f := range u.firings {
			l.checkFiring(f)
		}
		for _, w := range u.ways {
			l.checkWay(w)
		}
		l.checkAlert(u)
		l.checkMentions("notification", u.notifications, catalog.Notifications)
		l.checkMentions("contact", u.contacts, catalog.Contacts)
	}
	return l.Problems
}

type linker struct {
	spec.Problems
	catalog *program.Catalog
	owners  map[[2]string]*Unit
	actions map[string]*Unit
	flows   map[string]*Unit
	// varOwners holds the unit that defines each var.
	varOwners map[string]*Unit
	// inputs holds the units that declare one, by kind and name.
	inputs map[[2]string]*Unit
	// waiting and pausing hold flows by name. See Unit.
	waiting, pausing map[string]bool
}

func (l *linker) checkMentions[T any](kind string, mentions []mention, defined map[string]*T) {
	for _, m := range mentions {
		if defined[m.name] == nil {
			l.Unknown(m.pos, kind, m.name, maps.Keys(defined))
		}
	}
}

// claim refuses a name that two units define.
func (l *linker) claim(u *Unit, at spec.Pos, what, name string) {
	id := [2]string{what, name}
	if first := l.owners[id]; first != nil {
		l.Add(at, "duplicate-"+what, fmt.Sprintf("the %s %s is also in %s %s, at %s", what, spec.Quote(name), first.Kind, spec.Quote(first.Name), first.pos), "keep it in one document")
		return
	}
	l.owners[id] = u
}

func (l *linker) checkVar(r read) {
	if r.Optional {
		return
	}
	object := l.catalog.Vars
	for _, name := range r.Path {
		value, ok := object[name]
		if !ok {
			l.Unknown(r.pos, "var", name, maps.Keys(object))
			return
		}
		if object, ok = value.(map[string]any); !ok {
			return
		}
	}
}

func (l *linker) checkCall(u *Unit, call mention) {
	switch {
	case l.catalog.Flows[call.name] == nil:
		l.Unknown(call.pos, "flow", call.name, maps.Keys(l.catalog.Flows))
	case l.pausing[call.name] && u.Kind == "machine":
		l.Add(call.pos, "pause", fmt.Sprintf("%s can sleep, wait or approve, which the steps of a transition of %s cannot", spec.Quote(call.name), spec.Quote(u.Name)), hintOutbox)
	case l.waiting[call.name] && u.keyless:
		l.Add(call.pos, "needs-key", fmt.Sprintf("%s waits for an event, which finds a run by key, and %s has none", spec.Quote(call.name), spec.Quote(u.Name)), hintKey)
	}
}

// checkGuards refuses a call to a flow with a rule for its runs. A called flow is
// part of its caller's run, so the rule would not hold.
func (l *linker) checkGuards(u *Unit, call mention) {
	callee := l.flows[call.name]
	if callee == nil || callee.guard.name == "" || u.restored && callee.restored {
		return
	}
	at := call.pos
	if u.restored {
		at = callee.guard.pos
	}
	l.Add(at, "call-guard", fmt.Sprintf("%s has %s, which would not hold when %s %s calls it", spec.Quote(call.name), callee.guard.name, u.Kind, spec.Quote(u.Name)),
		"emit an event that triggers it instead of calling it, or move "+callee.guard.name+" to the caller")
}

// flowsThat returns the flows that do something, themselves or through calls.
func flowsThat(units []*Unit, do func(*Unit) bool) map[string]bool {
	callers := program.Graph[string]{}
	var doers []string
	for _, u := range units {
		if u.Kind != "flow" {
			continue
		}
		if do(u) {
			doers = append(doers, u.Name)
		}
		for _, call := range u.calls {
			callers.Add(call.name, u.Name)
		}
	}
	return callers.Reach(doers...)
}
