package core

import (
	"slices"

	"baton.example/baton/internal/expr"
)

const skipOutputHint = "a skip that names no step ends the flow, with the output that it gives or null"

// finishFlow works out the output of a thread that has reached the end of its flow.
func (r *runner) finishFlow(v *evaluator, caller *Thread, output *expr.Template) {
	if caller == nil && output == nil {
		r.end(Succeeded, "")
	} else if e := v.entry("output", v.render("output", output)); v.err == nil {
		r.giveOutput(v.t, e)
	}
}

// giveOutput ends the thread's flow, and so the run or the step that called it.
func (r *runner) giveOutput(t *Thread, e *Entry) {
	if caller := r.parent(t); caller != nil {
		r.remove(t)
		r.succeed(caller, r.step(caller), e)
		return
	}
	r.Output = r.end(Succeeded, "")
	r.entry(r.Output).Output = e.Output
}

func (t *Thread) stuckAtOutput() bool {
	return t.Wait == Stuck && t.Step == "" && t.isFrame() && !t.undoing() && !t.Halted
}

// skipOutput passes over the outputs that have failed, unless a skip means a step, and reports whether it did.
// No retry can mend an output that reads a step which was skipped.
func (r *runner) skipOutput(m Operate) bool {
	threads := r.among(m)
	meansStep := slices.ContainsFunc(threads, func(t *Thread) bool { return r.atStep(t, m.Step, Stuck) })
	if r.Status != Failed || meansStep || !slices.ContainsFunc(threads, (*Thread).stuckAtOutput) {
		return false
	}
	if m.Step != "" && m.Step != "output" {
		r.refuse(Conflict, "run %s has no step %s that can be skipped: it has failed at its output, and %s", r.ID, m.Step, skipOutputHint)
	}
	for _, t := range threads {
		if t.stuckAtOutput() {
			r.record(t, StepSkipped, &Entry{By: m.By, Note: "output", Output: m.Output})
			if t.ID == 0 {
				r.become(Running)
			}
			r.giveOutput(t, &Entry{Output: orNull(m.Output)})
		}
	}
	return true
}
