package core

import (
	"fmt"
	"slices"
	"time"

	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/program"
)

// Lend writes into the offer's change that a worker is making the call. The
// lease belongs to the run and to no node, so any node can renew or end it.
func (o Offer) Lend(token ID, lease time.Duration) Call {
	call := o.take(0, token, o.now.Add(o.Timeout))
	o.thread.renew(o.now, lease)
	return call
}

func (t *Thread) lent() bool { return t.Wait == Calling && t.Call.Deadline != 0 }

// renew rounds a lease up, so that a run that goes from call to call seldom has to move its task.
func (t *Thread) renew(now Time, lease time.Duration) {
	grain := Time(lease.Milliseconds()/4 + 1)
	t.Due = min((now.Add(lease)/grain+1)*grain, t.Call.Deadline)
}

// Renew extends the lease of a call that was lent from a lane. Its reply is true if the worker still holds it.
type Renew struct {
	Run    ID
	Thread int64
	Token  ID
	Lane   string
	Lease  time.Duration
}

func (m Renew) apply(tx *tx) {
	run := tx.get[*Run](RunKey(m.Run))
	if run == nil {
		return
	}
	if t := run.thread(m.Thread); t != nil && t.lentFrom(m.Lane) && t.Call.Token == m.Token && tx.Now < t.Call.Deadline {
		tx.resume(m.Run).thread(m.Thread).renew(tx.Now, m.Lease)
		tx.change.Reply = true
	}
}

func (t *Thread) lentFrom(lane string) bool { return t.lent() && t.Call.Lane == lane }

// lentWith reports whether a thread's call holds exactly these secrets.
func (tx *tx) lentWith(run *Run, t *Thread, secrets []string) bool {
	splices := tx.entryOf(run.ID, t.Call.Request).Request.Splices
	return slices.EqualFunc(splices, secrets, func(s expr.Splice, name string) bool { return s.Name == name })
}

// reclaim ends a lease that has run out. Only the step's timeout costs an attempt.
func (r *runner) reclaim(t *Thread) {
	failure := &Failure{Message: "the worker did not report back", Transient: true, Unknown: true, Unsettled: true, Excused: true}
	if t.Due >= t.Call.Deadline {
		timeout := time.Duration(r.entry(t.Call.Request).Request.TimeoutMS) * time.Millisecond
		failure.Message = fmt.Sprintf("timed out after %s: %s", expr.FormatDuration(timeout), failure.Message)
		failure.Timeout, failure.Excused = true, false
	}
	r.retry(t, r.step(t).Op.(*program.Call), &Entry{Attempt: t.Call.Failures + 1}, failure)
}
