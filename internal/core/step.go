package core

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/program"
)

// execute takes one step of a Ready thread.
func (r *runner) execute(t *Thread) {
	step := r.step(t)
	if t.Spins++; t.Spins > r.Limits.Spins && step != nil {
		message := fmt.Sprintf("the thread took %d steps without a sleep, wait or approval, which is the limit (--max-steps)", r.Limits.Spins)
		r.fail(t, fault{message: message, fatal: true})
		return
	}
	v := &evaluator{r: r, t: t}
	switch {
	case step == nil:
		r.finishThread(v)
	case step.If == nil || v.holds("if", step.If):
		r.perform(v, step)
	case v.err == nil:
		r.record(t, StepSkipped, &Entry{Note: "false: " + step.If.Source()})
		r.bind(t, Ref{})
		t.goTo(step.Next, r.Now)
	}
	if v.err != nil {
		r.fail(t, fault{message: v.err.Error()})
	}
}

// perform does what a step says. If it leaves an error in v, it has changed nothing.
func (r *runner) perform(v *evaluator, step *program.Step) {
	switch op := step.Op.(type) {
	case *program.Call:
		r.prepareCall(v, step, op)
	case *program.Emit:
		r.emit(v, step, op)
	case *program.Log:
		if message := shorten(v.text("message", op.Message)); v.err == nil {
			r.report(op.Level, message, step.ID)
			r.succeed(v.t, step, &Entry{Note: message})
		}
	case *program.Switch:
		r.choose(v, step, op)
	case *program.Set:
		r.set(v, step, op)
	case *program.Sleep:
		r.sleep(v, step, op)
	case *program.Wait:
		r.listen(v, step)
	case *program.Approve:
		if title, due := shorten(v.text("title", op.Title)), v.deadline(step.Timeout); v.err == nil {
			r.await(v.t, Asking, due, title)
			v.t.Title = title
		}
	case *program.Parallel:
		r.fork(v, step, len(op.Branches), &Entry{})
	case *program.Each:
		r.loop(v, step, op)
	case *program.Invoke:
		r.invoke(v, step, op)
	case *program.Fail:
		if message := v.text("fail", op.Message); v.err == nil {
			v.err = errors.New(message)
		}
	case *program.Suppress:
		if reason := v.text("suppress", op.Reason); v.err == nil {
			r.succeed(v.t, step, &Entry{Note: reason})
			r.suppress(v.t, reason)
		}
	case *program.Fire:
		r.fire(v, step, op)
	case *program.Notify:
		r.notify(v, step, op)
	default:
		r.link(v, step)
	}
}

// succeed ends the thread's step well, with the entry's output if it has one.
func (r *runner) succeed(t *Thread, step *program.Step, e *Entry) {
	ref := r.record(t, StepSucceeded, e)
	if e.Output != nil || e.Whole != nil {
		r.bind(t, ref)
		t.Last = ref
	}
	if r.channel(t) != "" {
		r.waySucceeded(t)
	}
	if step.Undo() != nil {
		r.pushUndo(t, e, ref)
	}
	t.goTo(step.Next, r.Now)
}

// await parks the thread until something happens, or until due.
func (r *runner) await(t *Thread, what Wait, due Time, note string) {
	r.record(t, StepStarted, &Entry{Note: note})
	t.Wait, t.Due, t.Spins = what, due, 0
}

func (r *runner) emit(v *evaluator, step *program.Step, op *program.Emit) {
	eventType, data := v.eventType(op.Type), v.render("data", op.Data)
	if json, cause := v.encode("data", data, r.Limits.eventSize()), v.nextCause(); v.err == nil {
		event := r.raise(eventType, data, json, cause)
		r.succeed(v.t, step, v.entry("emit", map[string]any{"id": event.ID, "type": eventType}))
	}
}

func (r *runner) choose(v *evaluator, step *program.Step, op *program.Switch) {
	to, why := step.Next, "no case holds"
	for _, c := range op.Cases {
		if c.When == nil {
			to, why = c.To, "default"
			break
		}
		if v.holds("when", c.When) {
			to, why = c.To, "true: "+c.When.Source()
			break
		}
	}
	if v.err == nil {
		r.record(v.t, StepSucceeded, &Entry{Note: why})
		v.t.goTo(to, r.Now)
	}
}

func (r *runner) set(v *evaluator, step *program.Step, op *program.Set) {
	values, _ := v.render("set", op.Values).(map[string]any)
	if e := v.entry("set", values); v.err == nil {
		r.succeed(v.t, step, e)
		scope := r.frame(v.t).editScope()
		for _, name := range slices.Sorted(maps.Keys(values)) {
			scope.Data = rebind(scope.Data, name, v.t.Last)
		}
	}
}

func (r *runner) sleep(v *evaluator, step *program.Step, op *program.Sleep) {
	var until Time
	if op.For != nil {
		until = r.Now.Add(v.duration("sleep", op.For))
	} else {
		until = TimeOf(v.convert("until", op.Until, expr.Time))
	}
	switch {
	case v.err != nil:
	case until <= r.Now:
		r.succeed(v.t, step, &Entry{})
	default:
		r.await(v.t, Sleeping, until, "until "+until.String())
	}
}

func (r *runner) listen(v *evaluator, step *program.Step) {
	due := v.deadline(step.Timeout)
	if r.Key == "" {
		v.check("wait", errors.New("the run has no key, so no event can find it"))
	}
	if v.err == nil {
		spins := v.t.Spins
		r.await(v.t, Listening, due, "until "+due.String())
		if due <= r.Now {
			v.t.Spins = spins // A wait of no time is no wait.
		}
		r.checkMail()
	}
}
