package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/program"
	"baton.example/baton/internal/spec"
)

// ownEvents lists the types that Baton raises whatever the definitions are.
var ownEvents = []string{
	"baton.run.failed", "baton.run.undone", "baton.entity.overdue", "baton.dead_letter.added",
	"baton.alert.firing", "baton.alert.resolved", "baton.cron", "baton.notify",
}

// vocabulary is what a catalog lets a pattern speak of.
type vocabulary struct {
	// names lists, in order, the names of each kind of thing.
	names map[string][]string
	// calls has the step, action and channel of each call, by its definition.
	calls map[string][]view
	// callers holds the definitions whose runs also make the calls of other flows.
	callers map[string]bool
	// anyEvent is true if only a run can tell the type of some event.
	anyEvent bool
}

func vocabularyOf(catalog *program.Catalog) *vocabulary {
	v := &vocabulary{calls: map[string][]view{}, callers: map[string]bool{}, names: map[string][]string{
		"channel":      append(slices.Collect(maps.Keys(catalog.Channels)), program.Inbox),
		"notification": slices.Collect(maps.Keys(catalog.Notifications)),
		"event":        slices.Clone(ownEvents),
	}}
	for flow := range catalog.Parts() {
		v.add("name", flow.Name)
		for id, step := range flow.Steps {
			for v.add("step", id); step != nil; step = step.Undo() {
				v.addOp(flow.Name, id, step.Op)
			}
		}
	}
	for name, machine := range catalog.Machines {
		v.add("name", name)
		v.add("machine", name)
		for id, state := range machine.States {
			if v.add("state", id); len(state.Children) == 0 {
				v.add("innermost state", id)
			}
		}
		for _, row := range machine.Rows { // Timeouts, on_done and on_error raise only these.
			v.add("event", row.Events...)
		}
	}
	for kind, names := range v.names {
		slices.Sort(names)
		v.names[kind] = slices.Compact(names)
	}
	return v
}

func (v *vocabulary) add(kind string, names ...string) {
	v.names[kind] = append(v.names[kind], names...)
}

func (v *vocabulary) addOp(name, step string, op any) {
	raises := func(eventType *expr.Template) {
		constant, _ := eventType.Constant()
		if text, ok := constant.(string); ok {
			v.add("event", text)
		} else {
			v.anyEvent = true
		}
	}
	switch op := op.(type) {
	case *program.Call:
		v.add("action", op.Action)
		v.calls[name] = append(v.calls[name], view{"step": step, "action": op.Action, "channel": op.Channel})
	case *program.Invoke:
		v.callers[name] = true
	case *program.Emit:
		raises(op.Type)
	case *program.Fire:
		raises(op.Type)
	}
}

// check refuses a name, or a pattern for one, that nothing of its kind has. Null passes.
func (v *vocabulary) check(kind string, value any) error {
	name, given := value.(string)
	known := v.names[kind]
	if _, exact := slices.BinarySearch(known, name); !given || exact || slices.ContainsFunc(known, func(k string) bool { return fits(name, k) }) {
		return nil
	}
	var problems spec.Problems
	problems.Unknown(spec.Pos{}, kind, name, slices.Values(known))
	return errors.New(strings.TrimSuffix(problems[0].Message+"; "+problems[0].Hint, "; "))
}

// checkNames refuses a pattern that names what the definitions lack.
func (s *Stage) checkNames(want view) error {
	v := s.known()
	var machine any
	if entity, _ := want["entity"].(string); strings.Contains(entity, "/") {
		machine, _, _ = strings.Cut(entity, "/")
	}
	return cmp.Or(v.check("name", want["name"]), v.check("step", want["step"]), v.check("channel", want["channel"]),
		v.check("state", want["state"]), v.check("machine", machine))
}

// checkPossible refuses a pattern that nothing could ever fit. With count: 0 it could not fail, and as a mock it would be passed over.
func (s *Stage) checkPossible(noun string, want view) error {
	v := s.known()
	switch noun {
	case "call":
		return cmp.Or(v.check("action", want["action"]), v.checkCall(want))
	case "message":
		return v.check("notification", want["name"])
	case "event":
		if v.anyEvent || slices.ContainsFunc(s.events, func(e view) bool { return fits(want["type"], e["type"]) }) {
			return nil
		}
		return v.check("event", want["type"])
	case "entity":
		if entity, given := want["entity"].(string); given && !strings.Contains(entity, "/") && !strings.Contains(entity, anything) {
			return fmt.Errorf("%s does not name an entity; write machine/key, or %s/... for any", spec.Quote(entity), entity)
		}
		innermost := func(state any) error { return v.check("innermost state", state) }
		return cmp.Or(innermost(want["state"]), checkList(want, "path", innermost))
	case "run":
		err := cmp.Or(checkList(want, "path", v.checkPlace), checkList(want, "at", v.checkPlace))
		steps, _ := want["steps"].(view)
		for _, id := range slices.Sorted(maps.Keys(steps)) {
			err = cmp.Or(err, v.check("step", id))
		}
		return err
	}
	return nil
}

func (v *vocabulary) checkCall(want view) error {
	site := maps.Clone(want)
	maps.DeleteFunc(site, func(field string, _ any) bool { return field != "step" && field != "action" && field != "channel" })
	name, named := want["name"].(string)
	if len(site) == 0 {
		return nil
	}
	makes := func(calls []view) bool {
		return slices.ContainsFunc(calls, func(call view) bool { return fits(site, call) })
	}
	if makes(v.calls[name]) {
		return nil
	}
	anywhere := !named || v.callers[name] || strings.Contains(name, anything)
	for _, calls := range v.calls {
		if anywhere && makes(calls) {
			return nil
		}
	}
	if named {
		site["name"] = name
	}
	return fmt.Errorf("no step makes a call such as %s; emit, fire, notify and log are not calls", show(site))
}

// checkPlace checks an item of a run's path, such as "undo called-flow/step (failed)".
func (v *vocabulary) checkPlace(item any) error {
	place, _ := item.(string)
	if v.check("step", place) == nil || strings.Contains(place, anything) {
		return nil
	}
	place = strings.TrimPrefix(place, "undo ")
	for _, outcome := range []core.Outcome{core.StepFailed, core.StepTimedOut} {
		place = strings.TrimSuffix(place, " ("+outcome.String()+")")
	}
	if flow, step, called := strings.Cut(place, "/"); called && v.check("step", place) != nil {
		return cmp.Or(v.check("name", flow), v.check("step", step))
	}
	return v.check("step", place)
}

func checkList(want view, field string, check func(item any) error) (err error) {
	value, given := want[field]
	items, isList := value.([]any)
	if given && !isList {
		return fmt.Errorf("%s is a list, such as [..., %s, ...]", field, show(value))
	}
	for _, item := range items {
		if _, isText := item.(string); !isText {
			return fmt.Errorf("%s holds names, so put %s in quotes", field, show(item))
		}
		err = cmp.Or(err, check(item))
	}
	return err
}

func lazyVocabulary(catalog *program.Catalog) func() *vocabulary {
	return sync.OnceValue(func() *vocabulary { return vocabularyOf(catalog) })
}
