package core

import (
	"fmt"
	"slices"

	"baton.example/baton/internal/program"
)

func (r *runner) loop(v *evaluator, step *program.Step, op *program.Each) {
	value := v.evaluate("each", op.Items.Reads(), op.Items.Eval)
	items, isList := value.([]any)
	if !isList {
		v.check("each", fmt.Errorf("%s is not a list", op.Items.Source()))
	} else if len(items) > r.Limits.LoopItems {
		v.check("each", fmt.Errorf("the list has %d items, over the limit of %d (--max-loop-items)", len(items), r.Limits.LoopItems))
	}
	r.fork(v, step, len(items), &Entry{Input: v.encode("each", value, r.Limits.valueSize()), input: known(value)})
}

func (r *runner) invoke(v *evaluator, step *program.Step, op *program.Invoke) {
	payload := v.render("with", op.With)
	if check := r.flow(op.Flow).Input; check != nil && v.err == nil {
		v.check("input of "+op.Flow, check(payload))
	}
	depth := 0
	for t := v.t; t != nil; t = r.parent(t) {
		if t.isFrame() {
			depth++
		}
	}
	if depth > maxCallDepth {
		v.check("call", fmt.Errorf("flows have called flows %d deep, which is the limit", maxCallDepth))
	}
	r.fork(v, step, 1, &Entry{Input: v.encode("with", payload, r.Limits.valueSize()), input: known(payload)})
}

// fork begins a step that has children: branches, items or a called flow.
func (r *runner) fork(v *evaluator, step *program.Step, children int, e *Entry) {
	t := v.t
	if due := v.deadline(step.Timeout); v.err == nil {
		t.Wait, t.Due = Joining, due
		t.Join = Join{ID: r.next(), Total: children, Bytes: r.Bytes}
		t.Join.Opened = r.record(t, StepStarted, e)
		r.tend(t, step)
	}
}

// tend starts as many children as may run, and ends the step once all have ended.
func (r *runner) tend(t *Thread, step *program.Step) {
	join := &t.Join
	spawn := func(flow string, start *program.Step, scope *Scope) {
		child := &Thread{ID: r.next(), Parent: t.ID, Index: join.Spawned, Flow: flow, Scope: scope}
		child.goTo(start, r.Now)
		r.Threads = append(r.Threads, child)
		join.Spawned++
	}
	var branches []string
	switch op := step.Op.(type) {
	case *program.Parallel:
		for _, branch := range op.Branches[join.Spawned:] {
			spawn(t.Flow, branch.Start, nil)
		}
		for _, branch := range op.Branches {
			branches = append(branches, branch.Name)
		}
	case *program.Each:
		for join.Spawned < join.Total && join.hasRoom(op.Concurrency, len(r.Threads)) {
			spawn(t.Flow, op.Start, &Scope{Items: join.Opened, Index: join.Spawned})
		}
	case *program.Send:
		r.tendSend(t, step, op, func(way *program.Step) { spawn(t.Flow, way, nil) })
		return
	case *program.Invoke:
		spawn(op.Flow, r.flow(op.Flow).Start, &Scope{Payload: join.Opened})
	}
	if join.Ended == join.Total {
		r.succeed(t, step, &Entry{Whole: &Whole{join.ID, join.Opened.Page, join.Total, branches, r.Bytes - join.Bytes}})
	}
}

func (j *Join) hasRoom(concurrency, threads int) bool {
	live := j.Spawned - j.Ended
	return live == 0 || live < concurrency && threads < maxThreads
}

// finishThread ends a thread that has reached the end of its list.
func (r *runner) finishThread(v *evaluator) {
	t := v.t
	parent := r.parent(t)
	switch {
	case t.undoing():
		r.remove(t)
	case t.isFrame():
		r.finishFlow(v, parent, r.flow(t.Flow).Output)
	default:
		step := r.step(parent)
		if _, sends := step.Op.(*program.Send); !sends {
			t.Step = parent.Step
			r.record(t, PartEnded, &Entry{Part: &Part{Join: parent.Join.ID, Index: t.Index, Output: t.Last}})
		}
		r.remove(t)
		parent.Join.Ended++
		r.tend(parent, step)
	}
}

func (r *runner) remove(t *Thread) {
	r.Threads = slices.DeleteFunc(r.Threads, func(other *Thread) bool { return other == t })
}
