package core

import (
	"slices"

	"baton.example/baton/internal/program"
)

// fault is a step that has failed for good.
type fault struct {
	message string
	timeout bool
	// fatal takes no exit, for a failure that an exit could repeat forever.
	fatal   bool
	output  []byte
	attempt int
}

// fail sends a failure to the nearest exit: the step's own, or the on_error of
// a step around it. With none, the run stops and undoes what it has done.
func (r *runner) fail(t *Thread, f fault) {
	outcome := StepFailed
	if f.timeout {
		outcome = StepTimedOut
	}
	ref := r.record(t, outcome, &Entry{Note: f.message, Output: f.output, Attempt: f.attempt})
	t.stick()
	if t.Halted {
		return
	}
	if channel := r.channel(t); channel != "" {
		r.wayFailed(t, channel, f.message)
		return
	}
	reason := f.message
	if t.undoing() {
		r.hold("undo of step "+t.Step+": "+reason, t.Step)
		return
	}
	if t.Step != "" {
		reason = "step " + t.Step + ": " + reason
	}
	for holder := t; holder != nil && !f.fatal; holder = r.parent(holder) {
		step := r.step(holder)
		if step == nil {
			continue
		}
		exit := step.OnError
		if holder == t && f.timeout {
			exit = step.OnTimeout
		}
		switch exit.Kind {
		case program.Jump:
			if holder != t {
				r.record(holder, StepFailed, &Entry{Note: reason})
			}
			r.catch(holder, ref, exit.To)
			return
		case program.Hold:
			if r.Goal == 0 {
				r.hold(reason, t.Step)
			}
			return
		}
	}
	if r.Status != Failed {
		r.stop(Undone, reason)
	}
}

func (t *Thread) stick() { t.Wait, t.Due, t.Call.Node, t.Call.Token = Stuck, 0, 0, 0 }

// catch takes an error exit. The thread moves on once its children have stopped.
func (r *runner) catch(t *Thread, failure Ref, to *program.Step) {
	r.abandon(t)
	t.goTo(to, r.Now)
	t.Last, t.Error = Ref{}, failure // An earlier output must not pass for that of the failed step.
	for _, child := range r.descendants(t) {
		child.Halted, t.Wait = true, Catching
	}
}

// abandon gives up on the thread's step, which leaves no output and perhaps a doubt.
func (r *runner) abandon(t *Thread) {
	if t.Step != "" {
		r.bind(t, Ref{})
	}
	r.leaveTurn()
	r.inheritUnsettled(t)
	if r.inDoubt(t) {
		e := &Entry{Note: "the call may have taken effect"}
		r.pushUndo(t, e, r.record(t, StepInDoubt, e))
	}
}

// inDoubt reports whether the thread's call may have taken an effect that can be undone.
func (r *runner) inDoubt(t *Thread) bool {
	return (t.Call.Unknown || t.Wait == Calling) && r.step(t).Undo() != nil
}

// drop removes threads in mid-step.
func (r *runner) drop(threads []*Thread) {
	for _, t := range threads {
		r.abandon(t)
		if t.Step != "" && t.Wait != Stuck && t.Wait != Ready {
			r.record(t, StepStopped, &Entry{})
		}
	}
	for _, t := range threads {
		t.Halted = true
		r.remove(t)
	}
}

// hold fails the run, which then waits for a person.
func (r *runner) hold(reason, step string) {
	if r.Status == Failed {
		return
	}
	r.become(Failed)
	if step == "" && slices.ContainsFunc(r.Threads, (*Thread).stuckAtOutput) {
		reason += " (" + skipOutputHint + ")"
	}
	r.Reason = shorten(reason)
	r.note(&Entry{Outcome: RunFailed, Note: reason})
	r.report("warn", "run failed", step)
	r.releaseSlot()
	// In a queue the run keeps its place. Under skip that would silence the key for good.
	if r.overlap() == program.Skip {
		r.releaseKey()
	}
	r.announceRun("baton.run.failed")
}

// stop makes the run end early, once its calls in flight have reported back.
func (r *runner) stop(goal Status, why string) {
	if r.Goal == 0 {
		r.Goal, r.Why = goal, shorten(why)
	}
}

// interrupt stops a run from outside, even one that is paused, failed or in line.
func (r *runner) interrupt(goal Status, why string) {
	r.become(Running)
	r.Goal, r.Reason = 0, ""
	r.stop(goal, why)
	if r.SlotPlace.waiting() {
		r.releaseSlot()
	}
	if r.KeyPlace.waiting() {
		r.releaseKey()
	}
}

// settle takes the next step of stopping, if one is possible, and reports whether it did.
func (r *runner) settle() bool {
	for _, t := range r.Threads {
		if t.Wait == Catching || t.Wait == Closing {
			if children := r.descendants(t); !anyCalling(children) {
				if r.drop(children); t.Wait == Closing {
					r.closeCall(t)
				}
				t.Wait = Ready
				return true
			}
		}
	}
	switch {
	case r.Goal == 0 || r.Status == Failed || r.Status == Paused:
		return false
	case r.Unwinding:
		return r.unwind()
	case anyCalling(r.Threads):
		return false
	case r.Goal == Undone && r.Undo.IsZero() && !slices.ContainsFunc(r.Threads, r.inDoubt) && !r.reportsErrors():
		// With nothing to undo, the threads stay as they are, for a retry.
		why := r.Why
		r.Goal, r.Why = 0, ""
		stuck := slices.IndexFunc(r.Threads, func(t *Thread) bool { return t.Wait == Stuck })
		r.hold(why, r.Threads[max(stuck, 0)].Step)
	case r.Goal != Undone && r.Goal != Cancelled:
		r.end(r.Goal, r.Why)
	default:
		r.beginUnwinding()
	}
	return true
}

func anyCalling(threads []*Thread) bool {
	return slices.ContainsFunc(threads, func(t *Thread) bool { return t.Wait == Calling })
}
