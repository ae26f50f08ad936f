package registry

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"baton.example/baton/internal/compile"
	"baton.example/baton/internal/program"
	"baton.example/baton/internal/spec"
)

// switchedOff says how a document of each kind stops taking events.
var switchedOff = map[string]string{
	"flow": "with enabled: false", "notification": "with enabled: false", "machine": "without its key", "broker": "without its queues",
}

// checkRenames refuses a document that takes up the very job of one that has left the
// directory. That is a rename, and under both names all its work would be done twice.
func (s *state) checkRenames(docs []*spec.Document, left []*entry) error {
	old := map[string]Ref{}
	for _, e := range left {
		old[jobOf(e.unit)] = e.Ref()
	}
	if delete(old, ""); len(old) == 0 {
		return nil
	}
	units, _ := compile.Replace(nil, slices.DeleteFunc(slices.Clone(docs), s.has))
	var problems spec.Problems
	for _, unit := range units {
		job, before := jobOf(unit), s.entries[Ref{unit.Kind, unit.Name}]
		if ref, renamed := old[job]; renamed && (before == nil || jobOf(before.unit) != job) {
			problems.Add(unit.Pos(), "renamed", fmt.Sprintf("%s takes the same events and is still in force, though it is in no file, so both would run", ref),
				fmt.Sprintf("put it back in the directory, %s, and delete it afterwards", switchedOff[ref.Kind]))
		}
	}
	return problems.Err()
}

// jobOf spells the events that a unit takes, and how it begins with them. It is "" if it takes none.
func jobOf(unit *compile.Unit) string {
	if unit == nil || unit.Broken {
		return ""
	}
	var events []string
	var begins string
	switch p := unit.Program.(type) {
	case *program.Flow:
		if events = triggersOf(p); p.Start != nil {
			begins = p.Start.ID
		}
	case *program.Notification:
		events = triggersOf(p.Levels[0])
	case *program.Machine:
		if p.Key != nil {
			events, begins = slices.Collect(maps.Keys(p.Start)), p.Key.Source()
		}
	case *program.Broker:
		for _, queue := range p.Queues {
			events, begins = append(events, queue.Bind...), p.Exchange
		}
	}
	if slices.Sort(events); len(events) == 0 {
		return ""
	}
	return strings.Join(append(events, unit.Kind, begins), "\n")
}

func triggersOf(flow *program.Flow) (on []string) {
	if !flow.Enabled {
		return nil
	}
	for _, t := range flow.Triggers {
		text := t.Pattern
		if t.When != nil {
			text += " when " + t.When.Source()
		}
		on = append(on, text)
	}
	for _, cron := range flow.Crons {
		on = append(on, cron.Text)
	}
	return on
}
