package check

import (
	"maps"
	"slices"

	"baton.example/baton/internal/compile"
	"baton.example/baton/internal/spec"
)

// atlas tells which definition, and which part of it, a position lies in.
type atlas struct {
	// starts is sorted. Each place reaches up to the next start.
	starts []spec.Pos
	places map[spec.Pos]Place
}

func newAtlas(inForce []*compile.Unit, docs []*spec.Document) *atlas {
	a := &atlas{places: map[spec.Pos]Place{}}
	for _, u := range inForce { // each is a file of its own
		a.places[spec.Pos{File: u.Pos().File}] = Place{Kind: u.Kind, Name: u.Name}
	}
	for _, doc := range docs {
		a.chart(doc)
	}
	a.starts = slices.SortedFunc(maps.Keys(a.places), spec.Pos.Compare)
	return a
}

// chart marks the outer parts first, so that the inner ones draw over them.
func (a *atlas) chart(doc *spec.Document) {
	whole := Place{Kind: doc.Kind, Name: doc.Name}
	from, to := doc.Span()
	a.places[from], a.places[to] = whole, Place{}
	mark := func(place Place, n *spec.Node) {
		if n != nil {
			for inner := range n.All() {
				a.places[inner.Pos()] = place
			}
		}
	}
	mark(whole, doc.Meta().Node)
	machine, _ := doc.Body.(*spec.Machine)
	if machine != nil {
		for state := range spec.AllStates(machine.States) {
			place := whole
			place.State = state.Name.Text
			mark(place, state.Value.Node)
			mark(place, state.Name.Node)
		}
	}
	// Backward, so that what rows share through an alias belongs to the one that spells it out.
	for row, steps := range slices.Backward(doc.StepLists()) {
		place := whole
		if place.Row = row; row > 0 {
			mark(place, machine.Transitions[row-1].Node)
		}
		for step := range spec.AllSteps(steps) {
			place.Step = step.ID.Text
			mark(place, step.Node)
		}
	}
}

func (a *atlas) at(pos spec.Pos) Place {
	i, exact := slices.BinarySearchFunc(a.starts, pos, spec.Pos.Compare)
	if !exact {
		i--
	}
	if i < 0 || a.starts[i].File != pos.File {
		return Place{}
	}
	return a.places[a.starts[i]]
}
