package scenario

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"baton.example/baton/internal/address"
	"baton.example/baton/internal/core"
	"baton.example/baton/internal/history"
	"baton.example/baton/internal/program"
	"baton.example/baton/internal/spec"
)

func (s *Stage) expect(e *spec.Expectation) error {
	var failures []error
	check := func(noun string, pattern spec.Pattern, want view, among []view) {
		err := s.checkNames(want)
		if err == nil && pattern.Count.Or(1) == 0 { // Otherwise the nearest one says more.
			err = s.checkPossible(noun, want)
		}
		if err != nil {
			failures = append(failures, err)
		} else {
			failures = append(failures, count(noun, pattern.Count, s.addressed(want, among), among))
		}
	}
	for _, p := range e.Entities {
		check("entity", p.Pattern, described(p.Pattern), s.entityViews())
	}
	for _, p := range e.Runs {
		check("run", p.Pattern, runWanted(p), each(s.Runs, s.runView))
	}
	for _, p := range e.Calls {
		check("call", p.Pattern, described(p.Pattern), s.calls)
	}
	for _, p := range e.Messages {
		check("message", p.Pattern, described(p.Pattern), s.messages)
	}
	for _, p := range e.Events {
		want := described(p.Pattern)
		if p.Type.Given() {
			want["type"] = p.Type.Text
		}
		check("event", p.Pattern, want, s.events)
	}
	for _, p := range e.DeadLetters {
		check("dead letter", p.Pattern, described(p.Pattern), each(s.Letters, func(l *core.DeadLetter) view { return view{"type": l.Type, "reason": l.Reason} }))
	}
	switch left := s.unsettled(); {
	case e.Settled.Or(false):
		failures = append(failures, left)
	case e.Settled.Given() && left == nil:
		failures = append(failures, errors.New("want something unsettled, but every run has ended"))
	}
	return errors.Join(failures...)
}

// addressed rewrites a pattern's phone number or email address as receivers have it. An id that looks like one stays.
func (s *Stage) addressed(want view, among []view) view {
	for _, field := range []string{"to", "receiver"} {
		typed, given := want[field].(string)
		if given && !strings.Contains(typed, anything) && !slices.ContainsFunc(among, func(got view) bool { return got[field] == typed }) {
			want[field] = address.Any(typed, s.Limits.Region)
		}
	}
	return want
}

func described(p spec.Pattern) view {
	return wanted(p.Node, func(field string) bool { return field != "count" })
}

func runWanted(p spec.RunPattern) view {
	want := described(p.Pattern)
	if p.Name.Given() {
		want["name"] = p.Name.Text
	}
	return want
}

// identifying lists the fields that say which thing is meant, as against how it should be.
var identifying = []string{"name:", "key:", "step:", "entity:", "type:", "to:"}

// count checks how many things fit a pattern. If none does, it says how the nearest differs.
func count(noun string, exactly spec.Int, want view, among []view) error {
	var nearest []string
	n, least := 0, 0
	for _, got := range among {
		found := differences("", want, got)
		distance := len(found)
		for _, difference := range found {
			if slices.ContainsFunc(identifying, func(field string) bool { return strings.HasPrefix(difference, field) }) {
				distance += len(want)
			}
		}
		if distance == 0 {
			n++
		} else if nearest == nil || distance <= least {
			nearest, least = found, distance
		}
	}
	switch {
	case n == exactly.Or(max(n, 1)):
		return nil
	case n > 0:
		return fmt.Errorf("%s %s: want %d, got %d", noun, show(want), exactly.Or(1), n)
	case nearest == nil:
		return fmt.Errorf("want %s %s, but there is no %[1]s at all", noun, show(want))
	}
	return fmt.Errorf("no %s fits %s; the nearest differs:\n  %s", noun, show(want), strings.Join(nearest, "\n  "))
}

func (s *Stage) unsettled() error {
	var left []error
	for _, id := range s.Runs {
		if run := s.Run(id); !run.Status.Final() {
			left = append(left, fmt.Errorf("not settled: %s is %s at %s", title(run), run.Status, strings.Join(stepsAt(run), ", ")))
		}
	}
	for _, letter := range s.Letters {
		left = append(left, fmt.Errorf("not settled: %s is a dead letter: %s", letter.Type, letter.Reason))
	}
	return errors.Join(left[:min(len(left), 20)]...)
}

func title(run *core.Run) string {
	return strings.Join(strings.Fields("the run of "+run.Name+" "+run.Key+" "+run.Receiver), " ")
}

func stepsAt(run *core.Run) []string {
	var steps []string
	for _, wait := range run.Waits() {
		if wait.Step != "" {
			steps = append(steps, wait.Step)
		}
	}
	return steps
}

func (s *Stage) runView(id core.ID) view {
	run, pages := s.Run(id), history.Pages(s.History(id))
	flow := s.catalog.Flow(run.Kind, run.Name, run.Part)
	steps, data := view{}, view{}
	for _, e := range pages.Entries() {
		if e.Flow != "" || e.Undoing || e.Output == nil || flow.Steps[e.Step] == nil || e.Outcome == core.StepRetrying {
			continue
		}
		steps[e.Step] = decode(e.Output)
		if _, sets := flow.Steps[e.Step].Op.(*program.Set); sets {
			written, _ := steps[e.Step].(view)
			maps.Copy(data, written)
		}
	}
	return view{
		"name": run.Name, "key": run.Key, "receiver": run.Receiver, "status": run.Status.String(), "reason": run.Reason,
		"path": values(pages.Path()), "at": values(stepsAt(run)), "output": decode(pages.Output(run)), "data": data, "steps": steps,
	}
}

// Existing lists the entities that exist, oldest first.
func (s *Stage) Existing() (entities []*core.Entity) {
	for _, key := range s.Entities {
		if e, _ := s.Records[key].(*core.Entity); e.Exists() {
			entities = append(entities, e)
		}
	}
	return entities
}

func (s *Stage) entityViews() []view {
	return each(s.Existing(), func(e *core.Entity) view {
		return view{
			"entity": e.Machine + "/" + e.Key, "state": e.State, "overdue": e.IsOverdue(),
			"path": values(history.Pages(s.History(e.ID)).Path()), "data": decode(e.Data),
		}
	})
}

func each[A, B any](items []A, convert func(A) B) []B {
	converted := make([]B, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}
