package core

import (
	"fmt"
	"slices"

	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/program"
)

// Window is the cell that limits one notification to one receiver.
type Window struct {
	// Passes are the latest times at which a message was let through.
	Passes []Time `cbor:"1,keyasint,omitempty"`
	// Delayed is the line of messages that wait for a turn, and Opens the time at which the first may pass.
	Delayed Line `cbor:"6,keyasint,omitzero"`
	Opens   Time `cbor:"7,keyasint,omitempty"`
	// Held lists the runs that wait for a digest, and Unlisted counts those that found it full.
	Held     []ID `cbor:"2,keyasint,omitempty"`
	Unlisted int  `cbor:"3,keyasint,omitempty"`
	// Until is when it stops mattering.
	Until Time `cbor:"4,keyasint"`
	// Number 5 is retired.
}

func (w *Window) clone() Record {
	return &Window{slices.Clone(w.Passes), w.Delayed, w.Opens, slices.Clone(w.Held), w.Unlisted, w.Until}
}

func (r *Run) windowKey() Key { return Key{Table: Windows, Name: pair(r.Name, r.Receiver)} }

// limit counts a notification once, here, so its own retries never count against it.
func (r *runner) limit(v *evaluator, step *program.Step, op *program.Limit) {
	t, per := v.t, v.duration("per", op.Per)
	if v.err != nil {
		return
	}
	if r.Telling.Resent {
		r.succeed(t, step, &Entry{Note: "an operator's resend is not limited"})
		return
	}
	if r.Part > 0 && op.Over == program.Drop {
		// Dropping it would leave a matter that nobody has answered with nobody above knowing.
		r.succeed(t, step, &Entry{Note: "an escalation is never dropped"})
		return
	}
	w := r.edit[Window](r.windowKey())
	ahead := 0
	if op.Over == program.Delay && !r.Telling.HasTurn {
		ahead = w.Delayed.Waiting
	}
	// A turn is a plan: after an outage many are due at once, and Passes still lets only so many through.
	opens := w.opening(r.Now, ahead, op.Count, per)
	pass := func() { w.Passes = append(w.Passes, r.Now)[max(0, len(w.Passes)+1-op.Count):] }
	w.Until = max(w.Until, opens.Add(per))
	over := fmt.Sprintf("over the limit of %d per %s", op.Count, expr.FormatDuration(per))
	switch {
	case op.Over == program.Digest && (opens > r.Now || len(w.Held) > 0 || !r.Telling.Held.IsZero()):
		if r.joinDigest(v, op, w, opens, over) && opens == r.Now {
			pass()
			r.gatherDigest(w, step.ID)
		}
	case opens == r.Now:
		pass()
		r.succeed(t, step, &Entry{})
	case op.Over == program.Drop:
		r.record(t, StepStopped, &Entry{Note: over})
		r.stop(Suppressed, over)
	case r.expiredAt(opens):
		r.cannotTell(t, Expired, over+", and so "+r.tooLate())
	default:
		r.putOff(t, opens, &Entry{Note: over + ": until " + opens.String()})
		if r.Telling.HasTurn = true; r.Telling.Turn == outside {
			r.Telling.Turn = w.Delayed.enter(r.tx, turnLine(r.windowKey()), r.ID, 0)
		}
	}
	if t.Wait != PutOff {
		r.leaveTurn()
		r.Telling.HasTurn = false
	}
	if w.Opens = 0; w.Delayed.Waiting > 0 {
		w.Opens = w.opening(r.Now, 0, op.Count, per)
	}
}

// due is when the window next needs attention.
func (w *Window) due() Time {
	if w.Delayed.Waiting > 0 {
		return w.Opens
	}
	return w.Until
}

func (tx *tx) wakeWindow(key Key) {
	switch w := tx.get[*Window](key); {
	case w == nil || w.due() > tx.Now:
	case w.Delayed.Waiting > 0:
		tx.callTurn(key)
	default: // A run that is still held joins afresh when it wakes.
		tx.put(key, nil)
	}
}
