package core

import (
	"fmt"
	"iter"

	"baton.example/baton/internal/expr"
)

// scopes yields the scopes that a thread sees, innermost first. Names do not
// reach out of a called flow.
func (r *Run) scopes(t *Thread) iter.Seq[*Scope] {
	return func(yield func(*Scope) bool) {
		for t := t; t != nil; t = r.parent(t) {
			if t.Scope != nil && (!yield(t.Scope) || t.isFrame()) {
				return
			}
		}
	}
}

// isFrame reports whether the thread runs a whole flow: the run's own or a called one.
func (t *Thread) isFrame() bool { return t.ID == 0 || t.Scope != nil && !t.Scope.Payload.IsZero() }

func (r *Run) frame(t *Thread) *Thread {
	for !t.isFrame() {
		t = r.parent(t)
	}
	return t
}

// loopScope returns that of the innermost loop item. It looks out of a called flow too, so
// that people can tell the flow's calls apart. An expression that reads item has a loop of its own.
func (r *Run) loopScope(t *Thread) *Scope {
	for ; t != nil; t = r.parent(t) {
		if t.Scope != nil && !t.Scope.Items.IsZero() {
			return t.Scope
		}
	}
	return nil
}

// bind names the output of the thread's step, or with the zero Ref forgets that
// of an earlier visit. Branches share the scope of their parent.
func (r *runner) bind(t *Thread, ref Ref) {
	owner := t
	for owner.Scope == nil && owner.ID != 0 {
		owner = r.parent(owner)
	}
	scope := owner.editScope()
	scope.Steps = rebind(scope.Steps, t.Step, ref)
}

func (t *Thread) editScope() *Scope {
	scope := new(Scope)
	if t.Scope != nil {
		*scope = *t.Scope
	}
	t.Scope = scope
	return scope
}

func rebind(old []Binding, name string, ref Ref) []Binding {
	bindings := make([]Binding, 0, len(old)+1)
	for _, b := range old {
		if b.Name != name {
			bindings = append(bindings, b)
		}
	}
	if !ref.IsZero() {
		bindings = append(bindings, Binding{Name: name, Ref: ref})
	}
	return bindings
}

// snapshot merges all that a thread sees into one scope.
func (r *runner) snapshot(t *Thread) *Scope {
	all := new(Scope)
	for scope := range r.scopes(t) {
		all.Steps = append(all.Steps, scope.Steps...)
		all.Data = append(all.Data, scope.Data...)
		all.Payload = scope.Payload
		if all.Items.IsZero() {
			all.Items, all.Index = scope.Items, scope.Index
		}
	}
	return all
}

// fill loads into env what one read asks for, and no more: a step must not cost
// more for the outputs that it leaves alone.
func (r *runner) fill(env *expr.Env, t *Thread, read expr.Read) error {
	switch read.Root {
	case expr.Payload:
		if frame := r.frame(t); frame.ID != 0 {
			e := r.entry(frame.Scope.Payload)
			env[expr.Payload] = e.input.of(e.Input)
		} else {
			env[expr.Payload] = r.get[*Event](r.EventKey()).payload(read.Path)
		}
	case expr.Event:
		env[expr.Event] = r.get[*Event](r.EventKey()).attributes()
	case expr.Vars:
		env[expr.Vars] = r.vars(t)
	case expr.Now:
		env[expr.Now] = r.Now.Go()
	case expr.Item, expr.Index:
		loop := r.loopScope(t)
		e := r.entry(loop.Items)
		env[expr.Item], env[expr.Index] = e.input.of(e.Input).([]any)[loop.Index], expr.Int(int64(loop.Index))
	case expr.Entity:
		env[expr.Entity] = map[string]any{"key": r.Key, "state": r.State}
	case expr.Receiver:
		env[expr.Receiver] = map[string]any(r.receiver())
	case expr.AckURL:
		env[expr.AckURL] = AckPlaceholder
	case expr.Error:
		env[expr.Error] = r.caught(t)
	case expr.Steps, expr.Data:
		return r.fillNames(env, t, read)
	}
	return nil
}

func (r *runner) fillNames(env *expr.Env, t *Thread, read expr.Read) error {
	if env[read.Root] == nil {
		env[read.Root] = map[string]any{}
	}
	values := env[read.Root].(map[string]any)
	for scope := range r.scopes(t) {
		bindings := scope.Steps
		if read.Root == expr.Data {
			bindings = scope.Data
		} else if r.Renames != nil && scope == t.Scope && t.undoing() && t.Flow == "" && r.presentUndo(t) != nil {
			bindings = r.underPresentIDs(bindings, t.Undoes)
		}
		for _, b := range bindings {
			if _, done := values[b.Name]; done || len(read.Path) > 0 && read.Path[0] != b.Name {
				continue
			}
			value, err := r.output(b.Ref)
			if err != nil {
				return err
			}
			if read.Root == expr.Data {
				value = value.(map[string]any)[b.Name]
			}
			values[b.Name] = value
		}
	}
	return nil
}

// caught is the value of "error": the latest failure that an exit has handled.
func (r *runner) caught(t *Thread) any {
	for t.Error.IsZero() {
		if t.isFrame() {
			return nil
		}
		t = r.parent(t)
	}
	e := r.entry(t.Error)
	return map[string]any{"step": e.Step, "message": e.Note, "timeout": e.Outcome == StepTimedOut, "result": e.output.of(e.Output)}
}

// output returns the value of an entry's output, or null for the zero Ref.
func (r *runner) output(ref Ref) (any, error) {
	if ref.IsZero() {
		return nil, nil
	}
	e := r.entry(ref)
	if e.Whole != nil && !e.output.ok {
		value, err := r.assemble(e, ref.Page)
		if err != nil {
			return nil, err
		}
		e.output = known(value)
	}
	return e.output.of(e.Output), nil
}

// assemble gathers the output of a parallel or each step from the history of its children.
func (r *runner) assemble(e *Entry, lastPage int64) (any, error) {
	whole := e.Whole
	if whole.Bytes > maxWholeBytes {
		return nil, fmt.Errorf("steps.%s is too large to read: its steps recorded over %d MiB, which is the limit", e.Step, maxWholeBytes>>20)
	}
	keys := make([]Key, 0, lastPage-whole.From+1)
	for n := whole.From; n <= lastPage; n++ {
		keys = append(keys, PageKey(r.ID, n))
	}
	r.need(keys)
	parts := make([]any, whole.Total)
	for _, key := range keys {
		for _, e := range r.get[*Page](key).Entries {
			if e.Part != nil && e.Part.Join == whole.Join {
				var err error
				if parts[e.Part.Index], err = r.output(e.Part.Output); err != nil {
					return nil, err
				}
			}
		}
	}
	if whole.Branches == nil {
		return parts, nil
	}
	named := make(map[string]any, len(parts))
	for i, name := range whole.Branches {
		named[name] = parts[i]
	}
	return named, nil
}
