package core

import (
	"errors"
	"fmt"
	"slices"

	"baton.example/baton/internal/expr"
)

// pushUndo notes, in the entry at ref, that the thread's step may have to be undone.
func (r *runner) pushUndo(t *Thread, e *Entry, ref Ref) {
	e.Undo = &Undo{Below: r.Undo, Revision: r.Revision, Part: r.Part, Scope: r.snapshot(t)}
	r.Undo = ref
}

// beginUnwinding stops every thread, and keeps the root as the parent of the undos.
func (r *runner) beginUnwinding() {
	root := r.Threads[0]
	r.drop(slices.Clone(r.Threads))
	r.Threads = []*Thread{{Wait: Joining, Scope: root.Scope, Error: root.Error}}
	r.Unwinding = true
	if !r.Undo.IsZero() {
		r.note(&Entry{Outcome: RunStopping, Note: r.Why})
	}
}

// unwind starts the next undo, newest first, or ends the run if there is none.
func (r *runner) unwind() bool {
	switch {
	case len(r.Threads) > 1:
		return false
	case r.Undo.IsZero():
		r.end(r.Goal, r.Why)
	default:
		e := r.entry(r.Undo)
		t := &Thread{ID: r.next(), Flow: e.Flow, Step: e.Step, Since: r.Now, Scope: e.Undo.Scope, Undoes: r.Undo}
		r.Threads, r.Undo = append(r.Threads, t), e.Undo.Below
		r.awaitUnsettled(t)
	}
	return true
}

// explainDoubt rewords the error of an undo that reads the output which its step never gave.
func (r *runner) explainDoubt(t *Thread, err error) error {
	absent, ok := errors.AsType[*expr.AbsentError](err)
	if !ok || !t.undoing() || absent.Object != expr.Steps.String() || absent.Field != t.Step || r.entry(t.Undoes).Outcome != StepInDoubt {
		return err
	}
	return fmt.Errorf("steps.%s is absent, as the step's outcome is unknown and it left no output; undo it by hand if it took effect, then skip this undo", t.Step)
}
