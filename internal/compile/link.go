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
	l := linker{catalog: catalog, owners: map[[2]string]*Unit{}}
	waiting := waitingFlows(units)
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
		for _, out := range u.outlets {
			if out.broker != "" && catalog.Brokers[out.broker] == nil {
				l.Unknown(out.pos, "broker", out.broker, maps.Keys(catalog.Brokers))
			}
			if _, _, err := out.destination(catalog.Vars); err != nil && varsKnown {
				l.Add(out.pos, "url", err.Error(), "")
			}
		}
		for _, call := range u.calls {
			l.checkCall(u, call, waiting)
		}
	}
	return l.Problems
}

type linker struct {
	spec.Problems
	catalog *program.Catalog
	owners  map[[2]string]*Unit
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

func (l *linker) checkCall(u *Unit, call mention, waiting map[string]bool) {
	switch caller := l.catalog.Flows[u.Name]; {
	case l.catalog.Flows[call.name] == nil:
		l.Unknown(call.pos, "flow", call.name, maps.Keys(l.catalog.Flows))
	case waiting[call.name] && caller.Key == nil && len(caller.Triggers)+len(caller.Crons) > 0:
		l.Add(call.pos, "needs-key", fmt.Sprintf("%s waits for an event, which finds a run by key, and %s has none", spec.Quote(call.name), spec.Quote(u.Name)), hintKey)
	}
}

// waitingFlows returns the flows that wait for an event, themselves or through calls.
func waitingFlows(units []*Unit) map[string]bool {
	callers := map[string][]string{}
	var todo []string
	for _, u := range units {
		if u.waits {
			todo = append(todo, u.Name)
		}
		for _, call := range u.calls {
			callers[call.name] = append(callers[call.name], u.Name)
		}
	}
	waiting := map[string]bool{}
	for i := 0; i < len(todo); i++ {
		if name := todo[i]; !waiting[name] {
			waiting[name] = true
			todo = append(todo, callers[name]...)
		}
	}
	return waiting
}
