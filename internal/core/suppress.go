package core

import "baton.example/baton/internal/program"

// suppress ends the flow that a thread is in. In a notification that is the
// whole run, since a flow that its chain calls is there to judge the message.
func (r *runner) suppress(t *Thread, reason string) {
	caller := r.parent(r.frame(t))
	if caller == nil || r.Kind == program.NotificationKind {
		r.stop(Suppressed, reason)
		return
	}
	caller.Wait, caller.Due, caller.Join.Reason = Closing, 0, shorten(reason)
	for _, child := range r.descendants(caller) {
		child.Halted = true
	}
}

// closeCall ends the step of a Closing thread, once its children are gone.
func (r *runner) closeCall(t *Thread) {
	r.succeed(t, r.step(t), &Entry{Output: orNull(nil), Note: "suppressed: " + t.Join.Reason})
}
