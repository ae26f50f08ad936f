package check

import (
	"maps"
	"slices"

	"baton.example/baton/internal/program"
	"baton.example/baton/internal/spec"
	"baton.example/baton/internal/topic"
)

// surroundings is what the review of one document needs to know of the others.
type surroundings struct {
	catalog *program.Catalog
	// broken names the flows that do not compile, whose conditions may be missing.
	broken map[string]bool
	// bindings holds the patterns of all queues. Without any, events come some other way, and none is missed.
	bindings []string
	// emitted holds the event types that steps put on the bus, and fired those that they send to each machine.
	emitted map[string]bool
	fired   map[[2]string]bool
}

// survey gathers the surroundings. If they are not complete, an unreadable document may hold any binding.
func survey(catalog *program.Catalog, drafts []draft, complete bool) *surroundings {
	s := &surroundings{catalog: catalog.Index(), broken: map[string]bool{}, emitted: map[string]bool{}, fired: map[[2]string]bool{}}
	for _, d := range drafts {
		if d.Kind == "flow" && d.unit.Broken {
			s.broken[d.Name] = true
		}
	}
	for _, broker := range catalog.Brokers {
		for _, queue := range broker.Queues {
			s.bindings = append(s.bindings, queue.Bind...)
			complete = complete && len(queue.Bind) > 0 // or it is bound outside Baton
		}
	}
	if !complete {
		s.bindings = nil
	}
	for flow := range catalog.Parts() {
		for _, step := range flow.Steps {
			s.note(step)
			if undo := step.Undo(); undo != nil {
				s.note(undo)
			}
		}
	}
	return s
}

// note records the event that a step sends. A type that only a run can tell is noted as "".
func (s *surroundings) note(step *program.Step) {
	switch op := step.Op.(type) {
	case *program.Emit:
		value, _ := op.Type.Constant()
		name, _ := value.(string)
		s.emitted[name] = true
	case *program.Fire:
		value, _ := op.Type.Constant()
		name, _ := value.(string)
		s.fired[[2]string{op.Machine, name}] = true
	}
}

// arrives warns of the patterns that neither a queue nor Baton itself supplies.
func (r *reviewer) arrives(patterns ...spec.Text) {
	for _, p := range patterns {
		if len(r.bindings) > 0 && !r.supplied(p.Text) {
			r.Add(p.Pos(), unboundEvent, "no queue binds "+spec.Quote(p.Text)+", and no step emits it",
				"add it to the bind of a broker's queue, or silence this if it comes over HTTP")
		}
	}
}

func (s *surroundings) supplied(pattern string) bool {
	meets := func(source string) bool { return topic.Overlap(source, pattern) }
	return s.emitted[pattern] || meets("baton.#") || slices.ContainsFunc(s.bindings, meets) ||
		!topic.Exact(pattern) && slices.ContainsFunc(slices.Collect(maps.Keys(s.emitted)), func(t string) bool { return topic.Match(pattern, t) })
}
