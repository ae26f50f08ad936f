package core

import (
	"cmp"
	"time"
)

// An attempt that is cut off, by a crash, a stop or a broken connection, will never
// report back, yet its target may still be at work. An undo that overtook it would find
// nothing to take back, so the attempt counts as in flight for as long as its timeout.

// attemptEnds is the latest time at which the attempt of a Calling thread times out. When
// a node began it is not stored, so this errs late: it was before now, and its lease outlasts it.
func (r *runner) attemptEnds(t *Thread) Time {
	timeout := time.Duration(r.entry(t.Call.Request).Request.TimeoutMS) * time.Millisecond
	return min(r.Now.Add(timeout), cmp.Or(t.Call.Deadline, t.Due))
}

// inheritUnsettled makes the run remember what a thread that leaves its step may have in flight.
func (r *runner) inheritUnsettled(t *Thread) {
	r.Settles = max(r.Settles, t.Call.Settles)
	if t.Wait == Calling {
		r.Settles = max(r.Settles, r.attemptEnds(t))
	}
}

// awaitUnsettled puts off the thread of an undo while such an attempt may be in flight.
func (r *runner) awaitUnsettled(t *Thread) {
	if r.Settles > r.Now {
		r.putOff(t, r.Settles, &Entry{Note: "a call that was cut off may be at work until " + r.Settles.String()})
	}
}
