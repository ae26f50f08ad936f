package core

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"baton.example/baton/internal/program"
)

// migrate moves the run to another revision of its flow, the flows it calls and
// the vars. Finished steps keep their outputs.
func (r *runner) migrate(m Operate) {
	revision := cmp.Or(m.Revision, r.current().Revision)
	flow := r.flowAt(r.Name, revision)
	if flow == nil || revision > r.Catalog.Revision {
		r.refuse(Invalid, "there is no flow %s at revision %d", r.Name, revision)
	}
	for _, to := range m.Mapping {
		if flow.Steps[to] == nil {
			r.refuse(Invalid, "version %d of %s has no step %s", flow.Version, r.Name, to)
		}
	}
	rename := func(t *Thread, id string) string {
		if t.Flow != "" {
			return id
		}
		return cmp.Or(m.Mapping[id], id)
	}
	for _, t := range r.Threads {
		if err := r.fits(t, revision, rename); err != nil {
			r.refuse(Conflict, "run %s cannot move to version %d: %v", r.ID, flow.Version, err)
		}
	}

	r.page.Entries[len(r.page.Entries)-1].Note += fmt.Sprintf(" (version %d to %d)", r.Version, flow.Version)
	r.Version, r.Revision = flow.Version, revision
	for _, t := range r.Threads {
		if !t.undoing() {
			t.Step = rename(t, t.Step)
		}
		if t.Scope != nil {
			scope := t.editScope()
			scope.Steps = slices.Clone(scope.Steps)
			for i, b := range scope.Steps {
				scope.Steps[i].Name = rename(t, b.Name)
			}
		}
		if t.Wait == Queued || t.Wait == Stuck {
			t.Call.Lane = "" // The request is worked out again, by the new version.
		}
		if t.Wait == Queued {
			t.Wait, t.Due = Ready, 0
		}
	}
	if r.Key != "" && (r.Listening || len(flow.Listens) > 0) {
		r.checkMail()
	}
}

// fits checks that a thread could stand where it does in another revision.
func (r *runner) fits(t *Thread, revision int64, rename func(*Thread, string) string) error {
	if t.undoing() {
		return nil
	}
	name := cmp.Or(t.Flow, r.Name)
	flow := r.flowAt(name, revision)
	if flow == nil {
		return fmt.Errorf("flow %s is gone", name)
	}
	if t.Step == "" {
		return nil
	}
	step := flow.Steps[rename(t, t.Step)]
	if step == nil {
		return fmt.Errorf("it is at step %s, which is gone: map it to another", t.Step)
	}
	within, want := "", ""
	if step.Within != nil {
		within = step.Within.ID
	}
	if parent := r.parent(t); !t.isFrame() {
		want = rename(parent, parent.Step)
	}
	if within != want && !t.Halted {
		return fmt.Errorf("step %s is no longer in the same list", t.Step)
	}
	begun := t.Join.ID != 0 || t.Call.Unknown || !slices.Contains([]Wait{Ready, Queued, Stuck, Catching}, t.Wait)
	if begun && !sameWork(r.step(t).Op, step.Op) {
		return fmt.Errorf("step %s has begun, and is now a different kind of step", t.Step)
	}
	return nil
}

// sameWork reports whether a step that began as old can end as next.
func sameWork(old, next program.Op) bool {
	if reflect.TypeOf(old) != reflect.TypeOf(next) {
		return false
	}
	switch old := old.(type) {
	case *program.Parallel:
		return slices.EqualFunc(old.Branches, next.(*program.Parallel).Branches, func(a, b program.Branch) bool { return a.Name == b.Name })
	case *program.Invoke:
		return old.Flow == next.(*program.Invoke).Flow
	}
	return true
}
