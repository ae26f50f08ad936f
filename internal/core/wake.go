package core

import (
	"fmt"
	"slices"

	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/program"
)

func (m Wake) apply(tx *tx) {
	switch owner := m.Task.Owner; owner.Table {
	case Runs:
		if run := tx.get[*Run](owner); run != nil && !run.Status.Final() {
			tx.resume(owner.ID).wake(m)
		}
	case Mailboxes:
		tx.wakeMailbox(owner.Name, func(run ID) { tx.resume(run) })
	case Schedules:
		tx.keepSchedule(owner.Name)
	case Entities:
		tx.wakeEntity(owner)
	case Windows:
		tx.wakeWindow(owner)
	case Cycles:
		tx.sweepCycle(owner)
	case Paces:
		tx.sweepPace(owner)
	case Inboxes:
		tx.trimInbox(owner.Name)
	case Lingers:
		tx.wakeLinger(owner)
	}
}

// wake ends every wait of the run whose time has come.
func (r *runner) wake(m Wake) {
	for _, t := range slices.Clone(r.Threads) { // A failure may remove threads.
		due := t.Due != 0 && t.Due <= r.Now
		switch {
		case t.lent():
			if due {
				r.reclaim(t)
			}
		case t.Wait == Calling:
			if due || m.Abandon && m.Task.Lane == NodeLane(t.Call.Node) {
				lost := &Failure{Message: "the node that was making the call did not report back", Transient: true, Unknown: true, Unsettled: true, Excused: true}
				r.retry(t, r.step(t).Op.(*program.Call), &Entry{Attempt: t.Call.Failures + 1}, lost)
			}
		case !due || t.Halted || r.frozen():
		case t.Wait == Sleeping:
			r.succeed(t, r.step(t), &Entry{})
		case t.Wait == PutOff:
			t.Wait, t.Due = Ready, 0
		case t.Wait != Queued:
			r.fail(t, fault{message: "timed out after " + expr.FormatDuration(t.Due.Go().Sub(t.Since.Go())), timeout: true})
		case t.Call.Lane != m.Task.Lane:
		case m.Abandon && t.Due.Add(LanePatience) <= r.Now:
			r.fail(t, fault{message: fmt.Sprintf("%s has been unavailable for a day", t.Call.Lane)})
		case len(r.offered) < m.Room:
			r.wantOffer(t)
		}
	}
}
