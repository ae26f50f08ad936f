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
		if run := get[*Run](tx, owner); run != nil && !run.Status.Final() {
			tx.resume(owner.ID).wake(m)
		}
	case Mailboxes:
		tx.sweep(owner.Name)
	case Schedules:
		tx.keepSchedule(owner.Name)
	case Entities:
		tx.wakeEntity(owner)
	case Windows:
		tx.sweepWindow(owner)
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
				lost := &Failure{Message: "the node that was making the call did not report back", Transient: true, Unknown: true, Excused: true}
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

// WaitInfo tells people what a run is waiting for.
type WaitInfo struct {
	Step, Flow string
	// For is one of turn, timer, lane, call, event, approval, children,
	// operator, key and slot.
	For string
	// Item is the index of the loop item plus one, or zero.
	Item int
	// Until is when the wait ends at the latest, or for a lane the earliest time to call.
	Until       Time
	Lane, Title string
	Attempt     int
}

// Waits lists what an unfinished run is waiting for.
func (r *Run) Waits() []WaitInfo {
	switch {
	case r.KeyPlace.waiting():
		return []WaitInfo{{For: "key"}}
	case r.SlotPlace.waiting():
		return []WaitInfo{{For: "slot"}}
	}
	var waits []WaitInfo
	for _, t := range r.Threads {
		if t.Wait == Joining && t.Due == 0 || t.Wait == Catching || t.Halted && t.Wait != Calling {
			continue // Other threads say what this one waits for.
		}
		info := WaitInfo{Step: t.Step, Flow: t.Flow, For: t.Wait.String(), Until: t.Due, Lane: t.Call.Lane, Title: t.Title}
		if loop := r.loopScope(t); loop != nil {
			info.Item = loop.Index + 1
		}
		if t.Wait == Queued || t.Wait == Calling {
			info.Attempt = t.Call.Failures + 1
		}
		if t.Wait == Ready && (r.Status == Paused || r.Status == Failed) {
			info.For = Stuck.String()
		}
		waits = append(waits, info)
	}
	return waits
}
