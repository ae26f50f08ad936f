package core

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/program"
)

// migrate moves the run to another revision of its flow, the flows it calls and
// the vars. Finished steps keep their outputs.
func (r *runner) migrate(m Operate) {
	revision := cmp.Or(m.Revision, r.current().Revision)
	flow := r.counterpart(revision, m.Mapping)
	if flow == nil || revision > r.Catalog.Revision {
		r.refuse(Invalid, "at revision %d, %s %s has nothing for this run to move to", revision, r.Kind, r.Name)
	}
	for _, from := range slices.Sorted(maps.Keys(m.Mapping)) {
		switch own, to := r.flow("").Steps, m.Mapping[from]; {
		case flow.Steps[to] == nil:
			r.refuse(Invalid, "version %d of %s has no step %s", flow.Version, r.Name, to)
		case own[from] == nil && own[to] == nil: // A run that has the new id already needs no mapping.
			r.refuse(Invalid, "version %d of %s has no step %s", r.Version, r.Name, from)
		}
	}
	rename := func(t *Thread, id string) string {
		if t.Flow != "" {
			return id
		}
		return cmp.Or(m.Mapping[id], id)
	}
	for _, t := range r.Threads {
		if err := r.fits(t, flow, revision, rename); err != nil {
			r.refuse(Conflict, "run %s cannot move to version %d: %v", r.ID, flow.Version, err)
		}
	}
	if err := r.keyFits(flow, revision); err != nil {
		r.refuse(Conflict, "run %s cannot move to version %d: %v", r.ID, flow.Version, err)
	}

	entries := r.get[*Page](PageKey(r.ID, r.Pages)).Entries
	entries[len(entries)-1].Note += fmt.Sprintf(" (version %d to %d)", r.Version, flow.Version)
	r.Version, r.Revision, r.Part = flow.Version, revision, flow.Part
	r.noteRenames(m.Mapping, Ref{Page: r.Pages, Index: len(entries) - 1})
	for _, t := range r.Threads {
		if !t.undoing() {
			t.Step = rename(t, t.Step)
		} else if t.Wait == Calling { // Which undo applies is known only now.
			if _, calls := r.step(t).Op.(*program.Call); !calls {
				r.refuse(Conflict, "run %s cannot move to version %d: the undo of step %s has begun, and is now a different kind of step", r.ID, flow.Version, t.Step)
			}
		}
		if t.Scope != nil && !t.undoing() { // An undo works from history, and so with the old ids.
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
	r.realign()
	if r.Key != "" && (r.Listening() || len(flow.Listens) > 0) {
		r.checkMail()
	}
}

// keyFits checks that the run's key, which it keeps, serves for all that another revision does by key.
func (r *runner) keyFits(flow *program.Flow, revision int64) error {
	lined := r.overlapIn(flow) != program.Allow
	if lined && r.Key == "" {
		return errors.New("it began without a key, which overlap needs")
	}
	// Runs are migrated in any order, so it could get ahead of an older one with its key.
	if lined && r.KeyPlace == outside && r.InLine() {
		return errors.New("it waits for a slot, and has no place in its key's queue; migrate it once it has begun")
	}
	next := r.catalogAt(r.Kind, r.Name, revision).Flow(r.Kind, r.Name, 0)
	listens := r.Listening() || next != nil && len(next.Listens) > 0
	if !listens && !lined {
		return nil
	}
	switch key := r.keyAt(next, revision); {
	case key == r.Key:
		return nil
	case listens:
		return fmt.Errorf("its key is %s and would be %s, so it would take the events of another", r.Key, key)
	default:
		return fmt.Errorf("its key is %s and would be %s, so overlap would compare it with the wrong runs", r.Key, key)
	}
}

// keyAt returns the key that another revision would give the run. It is the
// run's own unless a new expression or new vars give another: one that gives none is for newer events.
func (r *runner) keyAt(next *program.Flow, revision int64) string {
	old := r.catalogAt(r.Kind, r.Name, r.Revision).Flow(r.Kind, r.Name, 0)
	if r.Key == "" || old == nil || next == nil || next.Key == nil {
		return r.Key
	}
	readsVars := slices.ContainsFunc(next.Key.Reads(), func(read expr.Read) bool { return read.Root == expr.Vars })
	if !readsVars && source(next.Key) == source(old.Key) {
		return r.Key
	}
	d := delivery{tx: r.tx, event: r.get[*Event](r.EventKey())}
	if key, err := d.key(&program.Catalog{Vars: r.varsAt(revision)}, next.Key); err == nil {
		return key
	}
	return r.Key
}

// counterpart finds the run's own steps in another revision. Rows may have
// moved, so a transition's are those of the likeliest row that has the step it is at.
func (r *runner) counterpart(revision int64, mapping map[string]string) (flow *program.Flow) {
	if r.Kind != program.MachineKind {
		return r.flowAt(r.Run, "", revision)
	}
	machine, old := r.catalogAt(r.Kind, r.Name, revision).Machines[r.Name], r.row()
	if machine == nil {
		return nil
	}
	at, best := r.Threads[0].Step, 0
	for _, row := range machine.Rows {
		if row.Steps == nil || at != "" && row.Steps.Steps[cmp.Or(mapping[at], at)] == nil || !slices.Equal(row.Events, old.Events) {
			continue
		}
		likeness := 1
		for _, same := range []bool{slices.Equal(row.From, old.From), source(row.When) == source(old.When)} {
			if same {
				likeness++
			}
		}
		if likeness > best {
			flow, best = row.Steps, likeness
		}
	}
	return flow
}

func source(e *expr.Expr) string {
	if e == nil {
		return ""
	}
	return e.Source()
}

// fits checks that a thread could stand where it does in another revision.
func (r *runner) fits(t *Thread, flow *program.Flow, revision int64, rename func(*Thread, string) string) error {
	if t.undoing() {
		return nil
	}
	if t.Flow != "" {
		if flow = r.flowAt(r.Run, t.Flow, revision); flow == nil {
			return fmt.Errorf("flow %s is gone", t.Flow)
		}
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
	case *program.Send:
		return slices.EqualFunc(old.Ways, next.(*program.Send).Ways, func(a, b *program.Step) bool { return a.ID == b.ID })
	case *program.Invoke:
		return old.Flow == next.(*program.Invoke).Flow
	}
	return true
}
