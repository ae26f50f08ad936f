package core

import (
	"cmp"
	"fmt"
	"maps"

	"baton.example/baton/internal/program"
)

// Pinned is a catalog that holds at least one definition, or the vars, as of an earlier revision.
type Pinned struct{ *program.Catalog }

// Definition says what a key of Programs asks for: a kind of document, a name
// (empty for all the vars) and a revision.
func (k Key) Definition() (kind, name string, revision int64) {
	if k.Name == "" {
		return "vars", "", k.N
	}
	return program.Kind(k.ID).String(), k.Name, k.N
}

// catalogAt returns a catalog in which a definition is as it was at a revision.
func (tx *tx) catalogAt(kind program.Kind, name string, revision int64) *program.Catalog {
	side := tx.Catalog.Side(revision)
	if header, ok := side.Header(kind, name); ok && side.Covers(header.Revision, revision) {
		return side
	}
	return tx.get[*Pinned](Key{Table: Programs, Name: name, ID: ID(kind), N: revision}).Catalog
}

func (tx *tx) varsAt(revision int64) map[string]any {
	if side := tx.Catalog.Side(revision); side.Covers(side.VarsRevision, revision) {
		return side.Vars
	}
	return tx.get[*Pinned](Key{Table: Programs, N: revision}).Vars
}

// flowAt returns, as of a revision, a flow that a run calls, or with "" its own. It may be nil.
func (tx *tx) flowAt(run *Run, called string, revision int64) *program.Flow {
	if called != "" {
		return tx.catalogAt(program.FlowKind, called, revision).Flows[called]
	}
	return tx.catalogAt(run.Kind, run.Name, revision).Flow(run.Kind, run.Name, run.Part)
}

// flow returns the run's version of a flow that it calls, or with "" of its own.
func (r *runner) flow(called string) *program.Flow {
	flow := r.flowAt(r.Run, called, r.Revision)
	if flow == nil {
		panic(fmt.Sprintf("%s cannot be loaded as of revision %d", cmp.Or(called, r.Name), r.Revision))
	}
	return flow
}

// step returns the step that a thread is at, or nil at the end of its list.
func (r *runner) step(t *Thread) *program.Step {
	if t.Step == "" {
		return nil
	}
	if !t.undoing() {
		return r.flow(t.Flow).Steps[t.Step]
	}
	if undo := r.presentUndo(t); undo != nil {
		return undo
	}
	// What was done must be undone, even if a migration has since removed or renamed the step.
	undo := r.entry(t.Undoes).Undo
	return r.flowAt(&Run{Kind: r.Kind, Name: r.Name, Part: undo.Part}, t.Flow, undo.Revision).Steps[t.Step].Undo()
}

// presentUndo returns the undo that the run's version has for the step that a thread undoes, or nil.
func (r *runner) presentUndo(t *Thread) *program.Step {
	renamed := t.Flow == "" && r.renamedSince(t.Step, t.Undoes)
	if flow := r.flowAt(r.Run, t.Flow, r.Revision); !renamed && flow != nil && flow.Steps[t.Step] != nil {
		return flow.Steps[t.Step].Undo()
	}
	return nil
}

// vars returns those that a thread sees. An undo from an earlier version may need some that have gone since.
func (r *runner) vars(t *Thread) map[string]any {
	vars := r.varsAt(r.Revision)
	if !t.undoing() || r.presentUndo(t) != nil {
		return vars
	}
	all := map[string]any{}
	maps.Copy(all, r.varsAt(r.entry(t.Undoes).Undo.Revision))
	maps.Copy(all, vars)
	return all
}
