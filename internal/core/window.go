package core

import (
	"fmt"
	"slices"

	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/program"
)

// Window is the cell that limits one notification to one receiver.
type Window struct {
	// Passes are the latest times at which a message was let through, or is booked to be.
	Passes []Time `cbor:"1,keyasint,omitempty"`
	// Held lists the runs that wait for a digest, and Unlisted counts those that found it full.
	Held     []ID `cbor:"2,keyasint,omitempty"`
	Unlisted int  `cbor:"3,keyasint,omitempty"`
	// Until is when it stops mattering.
	Until Time `cbor:"4,keyasint"`
}

// maxDigest bounds the bodies in one digest.
const maxDigest = 1000

func (w *Window) clone() *Window {
	return &Window{slices.Clone(w.Passes), slices.Clone(w.Held), w.Unlisted, w.Until}
}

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
	w := edit[Window](r.tx, Key{Table: Windows, Name: pair(r.Name, r.Receiver)})
	opens := r.Now
	if n := len(w.Passes); n >= op.Count {
		opens = max(opens, w.Passes[n-op.Count].Add(per))
	}
	pass := func() {
		w.Passes = append(w.Passes, opens)
		w.Passes, w.Until = w.Passes[max(0, len(w.Passes)-op.Count):], opens.Add(per)
	}
	w.Until = max(w.Until, opens.Add(per))
	over := fmt.Sprintf("over the limit of %d per %s", op.Count, expr.FormatDuration(per))
	switch {
	case op.Over == program.Digest && (opens > r.Now || len(w.Held) > 0 || !r.Telling.Held.IsZero()):
		if r.joinDigest(v, op, w, opens, over) && opens == r.Now {
			pass()
			r.gatherDigest(v, step, w)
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
		pass()
		r.record(t, Deferred, &Entry{Note: over + ": until " + opens.String()})
		t.Wait, t.Due = Sleeping, opens
	}
}

// joinDigest holds the run until the window opens, and reports whether it is among those held.
func (r *runner) joinDigest(v *evaluator, op *program.Limit, w *Window, opens Time, why string) bool {
	if !slices.Contains(w.Held, r.ID) {
		if len(w.Held) >= maxDigest {
			w.Unlisted++
			r.record(v.t, StepStopped, &Entry{Note: why})
			r.stop(Suppressed, fmt.Sprintf("%s, and the digest has %d messages already, so it is only counted there", why, maxDigest))
			return false
		}
		e := v.entry("body", v.optionalText("body", op.Body))
		if v.err != nil {
			return false
		}
		e.Note = why + ": held for a digest at " + opens.String()
		w.Held, r.Telling.Held = append(w.Held, r.ID), r.record(v.t, Deferred, e)
	}
	v.t.Wait, v.t.Due = PutOff, opens
	return true
}

// gatherDigest makes this run carry the bodies of all that are held, and ends the others.
func (r *runner) gatherDigest(v *evaluator, step *program.Step, w *Window) {
	var runs, pages []Key
	for _, id := range w.Held {
		runs = append(runs, RunKey(id))
	}
	r.need(runs)
	var held []*runner
	for _, key := range runs {
		if run := get[*Run](r.tx, key); run != nil && !run.Status.Final() && run.Goal == 0 && run.Telling.Message.IsZero() {
			held, pages = append(held, r.resume(run.ID)), append(pages, PageKey(run.ID, run.Telling.Held.Page))
		}
	}
	r.need(pages)
	var bodies []any
	room := r.Limits.EventBytes
	for _, other := range held {
		body, _ := other.output(other.Telling.Held)
		if room -= len(body.(string)); room >= 0 || bodies == nil {
			bodies = append(bodies, body)
		} else {
			w.Unlisted++
		}
		if other != r {
			other.interrupt(Suppressed, "sent in the digest of run "+r.ID.String())
		}
	}
	if w.Unlisted > 0 {
		bodies = append(bodies, fmt.Sprintf("… +%d", w.Unlisted))
	}
	w.Held, w.Unlisted = nil, 0
	r.succeed(v.t, step, v.entry("digest", map[string]any{"bodies": bodies}))
	r.Telling.Digest, r.Telling.Fresh = v.t.Last, r.Now
	if len(bodies) > 1 {
		r.delist() // An event that cancels this run's own matter must not silence the others.
	}
}

func (tx *tx) sweepWindow(key Key) {
	if w := get[*Window](tx, key); w != nil && w.Until <= tx.Now {
		// A run that is still held joins afresh when it wakes.
		tx.put(key, nil)
	}
}
