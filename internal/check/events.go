package check

import (
	"iter"
	"maps"
	"slices"
	"strings"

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
		if d.Kind == "flow" && !d.sound {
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
	for flow := range allFlows(catalog) {
		for _, step := range flow.Steps {
			s.note(step)
			if undo := step.Undo(); undo != nil {
				s.note(undo)
			}
		}
	}
	return s
}

func allFlows(catalog *program.Catalog) iter.Seq[*program.Flow] {
	flows := slices.Collect(catalog.Triggered())
	for _, machine := range catalog.Machines {
		for _, row := range machine.Rows {
			if row.Steps != nil {
				flows = append(flows, row.Steps)
			}
		}
	}
	return slices.Values(flows)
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
	meets := func(source string) bool { return overlap(strings.Split(source, "."), strings.Split(pattern, ".")) }
	return s.emitted[pattern] || meets("baton.#") || slices.ContainsFunc(s.bindings, meets) ||
		strings.ContainsAny(pattern, "*#") && slices.ContainsFunc(slices.Collect(maps.Keys(s.emitted)), func(t string) bool { return topic.Match(pattern, t) })
}

// overlap reports whether some key matches both patterns, which are given as words.
func overlap(a, b []string) bool {
	// met[i][j] says that a[:i] and b[:j] can stand for the same words.
	met := make([][]bool, len(a)+2)
	for i := range met {
		met[i] = make([]bool, len(b)+2)
	}
	met[0][0] = true
	for i := range len(a) + 1 {
		for j := range len(b) + 1 {
			switch {
			case !met[i][j]:
			case i < len(a) && a[i] == "#" || j < len(b) && b[j] == "#":
				met[i+1][j], met[i][j+1] = true, true
			case i < len(a) && j < len(b) && (a[i] == b[j] || a[i] == "*" || b[j] == "*"):
				met[i+1][j+1] = true
			}
		}
	}
	return met[len(a)][len(b)]
}
