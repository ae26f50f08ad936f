package core

import (
	"fmt"
	"slices"
)

// instalment is the most runs, beyond the holders of a mailbox's line, that one change tells of an event.
const instalment = 2 * chunkSize

// Round takes events to a line of a mailbox that is too long for one change, an instalment at a time.
// A run that has to move before the round reaches it catches up first, so the round decides only
// when a run hears of an event: never whether, nor in which order.
type Round struct {
	Due Time `cbor:"1,keyasint,omitempty"`
	// Next and Last number the chunks that are left.
	Next int64 `cbor:"2,keyasint,omitempty"`
	Last int64 `cbor:"3,keyasint,omitempty"`
	// Serves numbers the newest event when the round began. If Asked is newer, another round follows.
	Serves int64 `cbor:"4,keyasint,omitempty"`
	Asked  int64 `cbor:"5,keyasint,omitempty"`
}

func (l *Line) crowded() bool { return l.Waiting > instalment }

// ask sees to it that all who are in the line will hear of the event with a number.
func (o *Round) ask(line *Line, n int64, now Time) {
	if o.Asked = n; o.Due == 0 {
		*o = Round{Due: now, Next: line.Front, Last: line.Back, Serves: n, Asked: n}
	}
}

// take returns the next instalment, and if it is the last, the number of the newest event that all have then heard of.
func (o *Round) take(tx *tx, line *Line, key Key) (runs []Key, served int64) {
	last := min(o.Next+instalment/chunkSize-1, o.Last)
	runs = runKeys(line.stretch(tx, key, o.Next, last))
	if o.Next, o.Due = last+1, tx.Now; o.Next <= o.Last && line.Waiting > 0 {
		return runs, 0
	}
	ended := *o
	if *o = (Round{}); ended.Asked > ended.Serves {
		o.ask(line, ended.Asked, tx.Now)
	}
	return runs, ended.Serves
}

// wakeMailbox delivers an instalment, if a round is under way, and drops old letters.
func (tx *tx) wakeMailbox(key string, tell func(ID)) {
	// Each run takes its steps by its own task, so that the records they read are loaded together.
	tx.steps = stepsPerChange
	box := tx.edit[Mailbox](mailboxKey(key))
	var runs []Key
	var served int64
	if due := box.Cancelling.Due; due != 0 && (box.Waking.Due == 0 || due <= box.Waking.Due) {
		runs, served = box.Cancelling.take(tx, &box.Members, memberLine(key))
	} else if box.Waking.Due != 0 {
		runs, _ = box.Waking.take(tx, &box.Waiters, waiterLine(key))
	}
	for _, run := range tx.pickRuns(runs, tx.behind) {
		tell(run.ID)
	}
	box.Cancels = slices.DeleteFunc(box.Cancels, func(c Letter) bool { return c.N <= served })
	tx.sweep(key)
}

// cancelCrowd leaves a cancelling event for the members that the event's own change does not reach.
func (tx *tx) cancelCrowd(box *Mailbox, cancel Letter) error {
	if len(box.Cancels) >= maxLetters {
		return fmt.Errorf("%d events with this key are still on their way to the runs that they may cancel, which is the limit", maxLetters)
	}
	box.Posted++
	cancel.N = box.Posted
	box.Cancels = append(box.Cancels, cancel)
	box.Cancelling.ask(&box.Members, cancel.N, tx.Now)
	return nil
}

// inCrowd reports whether an event can come for the run and not reach it in the same change.
func (m Membership) inCrowd() bool { return m.Member.waiting() || m.Waiter.waiting() }

// behind reports whether an event has come for the run and has yet to reach it.
func (tx *tx) behind(run *Run) bool {
	return run.Mail.inCrowd() && (tx.dueCancel(run) != nil || tx.hasMail(run))
}

// dueCancel returns the first event that has cancelled the run without its having heard, if any.
func (tx *tx) dueCancel(run *Run) *Letter {
	if !run.Mail.Member.waiting() {
		return nil
	}
	for _, cancel := range tx.get[*Mailbox](mailboxKey(run.Key)).Cancels {
		if cancel.N > run.Mail.Heard && tx.cancels(cancel, run) {
			return &cancel
		}
	}
	return nil
}

// catchUp gives a run of a crowd the events that have yet to reach it, in their order.
func (r *runner) catchUp() {
	if !r.Mail.inCrowd() {
		return
	}
	cancel, posted := r.dueCancel(r.Run), r.get[*Mailbox](mailboxKey(r.Key)).Posted
	r.Mail.Heard = posted
	if cancel != nil {
		r.takeMail(cancel.N)
		r.cancelBy(*cancel)
	} else if r.hasMail(r.Run) {
		r.checkMail()
	}
}

// rival returns a run in the line for this one's key, or zero if there is none that an event has not cancelled.
func (r *runner) rival() ID {
	line := r.get[*Line](r.keyLine())
	if line == nil {
		return 0
	}
	if box := r.get[*Mailbox](mailboxKey(r.Key)); box == nil || len(box.Cancels) == 0 {
		return line.Holders[0]
	}
	for _, run := range line.clone().(*Line).runs(r.tx, r.keyLine()) {
		if r.dueCancel(r.get[*Run](run)) == nil {
			return run.ID
		}
	}
	return 0
}
