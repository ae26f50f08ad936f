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
	// Turns are the latest times given out to delayed messages. They are a plan: after
	// an outage many are due at once, and Passes still lets only so many through.
	Turns []Time `cbor:"5,keyasint,omitempty"`
	// Held lists the runs that wait for a digest, and Unlisted counts those that found it full.
	Held     []ID `cbor:"2,keyasint,omitempty"`
	Unlisted int  `cbor:"3,keyasint,omitempty"`
	// Until is when it stops mattering.
	Until Time `cbor:"4,keyasint"`
}

func (w *Window) clone() Record {
	return &Window{slices.Clone(w.Passes), slices.Clone(w.Turns), slices.Clone(w.Held), w.Unlisted, w.Until}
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
	w := edit[Window](r.tx, r.windowKey())
	after := func(times []Time) Time {
		if len(times) < op.Count {
			return r.Now
		}
		return max(r.Now, times[len(times)-op.Count].Add(per))
	}
	take := func(times *[]Time, at Time) {
		*times = append(*times, at)[max(0, len(*times)+1-op.Count):]
	}
	opens, needsTurn := after(w.Passes), op.Over == program.Delay && !r.Telling.HasTurn
	if needsTurn {
		opens = max(opens, after(w.Turns))
	}
	w.Until = max(w.Until, opens.Add(per))
	over := fmt.Sprintf("over the limit of %d per %s", op.Count, expr.FormatDuration(per))
	switch {
	case op.Over == program.Digest && (opens > r.Now || len(w.Held) > 0 || !r.Telling.Held.IsZero()):
		if r.joinDigest(v, op, w, opens, over) && opens == r.Now {
			take(&w.Passes, opens)
			r.gatherDigest(w, step.ID)
		}
		return
	case opens == r.Now:
		take(&w.Passes, opens)
		r.succeed(t, step, &Entry{})
	case op.Over == program.Drop:
		r.record(t, StepStopped, &Entry{Note: over})
		r.stop(Suppressed, over)
	case r.expiredAt(opens):
		r.cannotTell(t, Expired, over+", and so "+r.tooLate())
		return
	default:
		r.putOff(t, opens, &Entry{Note: over + ": until " + opens.String()})
	}
	if r.Telling.HasTurn = t.Wait == PutOff; needsTurn {
		take(&w.Turns, opens)
	}
}

func (tx *tx) sweepWindow(key Key) {
	if w := get[*Window](tx, key); w != nil && w.Until <= tx.Now {
		// A run that is still held joins afresh when it wakes.
		tx.put(key, nil)
	}
}
