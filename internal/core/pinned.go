package core

import (
	"cmp"
	"fmt"

	"baton.example/baton/internal/program"
)

// flowAt returns the version of a flow that was in force at a revision, or nil.
func (tx *tx) flowAt(name string, revision int64) *program.Flow {
	if flow := tx.Catalog.Flows[name]; flow != nil && flow.Revision <= revision && revision <= tx.Catalog.Revision {
		return flow
	}
	return get[*Pinned](tx, Key{Table: Programs, Name: name, N: revision}).Flow
}

func (tx *tx) varsAt(revision int64) map[string]any {
	if tx.Catalog.VarsRevision <= revision && revision <= tx.Catalog.Revision {
		return tx.Catalog.Vars
	}
	return get[*Pinned](tx, Key{Table: Programs, N: revision}).Vars
}

// flow returns the run's version of a flow that it calls, or with "" of its own.
func (r *runner) flow(name string) *program.Flow {
	name = cmp.Or(name, r.Name)
	flow := r.flowAt(name, r.Revision)
	if flow == nil {
		panic(fmt.Sprintf("flow %s cannot be loaded as of revision %d", name, r.Revision))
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
	// What was done must be undone, even if a migration has since removed the step.
	for _, revision := range []int64{r.Revision, r.entry(t.Undoes).Undo.Revision} {
		if flow := r.flowAt(cmp.Or(t.Flow, r.Name), revision); flow != nil {
			if step := flow.Steps[t.Step]; step != nil && step.Undo() != nil {
				return step.Undo()
			}
		}
	}
	panic(fmt.Sprintf("the undo of step %s cannot be loaded", t.Step))
}
