package core

import (
	"fmt"
	"slices"
	"strings"

	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/program"
)

// maxDigest bounds the bodies in one digest.
const maxDigest = 1000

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
	r.needForEnd(runs)
	var held []*runner
	waiting := func(t *Thread) bool { return t.Step == step.ID } // An operator may have skipped the link.
	for _, key := range runs {
		if run := get[*Run](r.tx, key); run != nil && run.Goal == 0 && r.dueCancel(run) == nil && slices.ContainsFunc(run.Threads, waiting) {
			held, pages = append(held, r.resume(run.ID)), append(pages, PageKey(run.ID, run.Telling.Held.Page))
		}
	}
	r.need(pages)
	var bodies []any
	var gathered []ID
	room := r.Limits.EventBytes
	for _, other := range held {
		body, _ := other.output(other.Telling.Held)
		if room -= len(body.(string)); room >= 0 || bodies == nil {
			bodies = append(bodies, body)
		} else {
			w.Unlisted++
		}
		if other != r {
			gathered = append(gathered, other.ID)
			other.interrupt(Suppressed, "sent in the digest of run "+r.ID.String())
		}
	}
	count := len(bodies) + w.Unlisted
	if w.Unlisted > 0 {
		bodies = append(bodies, fmt.Sprintf("… +%d", w.Unlisted))
	}
	w.Held, w.Unlisted = nil, 0
	e := v.entry("digest", map[string]any{"bodies": bodies, "count": expr.Int(int64(count))})
	e.Gathered = gathered
	r.succeed(v.t, step, e)
	r.Telling.Digest, r.Telling.Fresh = v.t.Last, r.Now
	if count > 1 {
		r.delist() // An event that cancels this run's own matter must not silence the others.
	}
}

// addDigest puts the bodies that the run carries for others into its message. That
// is done last, so that a channel's own body does not lose them.
func (r *runner) addDigest(message map[string]any) {
	output, _ := r.output(r.Telling.Digest)
	digest, _ := output.(map[string]any)
	bodies, _ := digest["bodies"].([]any)
	if len(bodies) < 2 {
		return
	}
	lines := make([]string, len(bodies))
	for i, body := range bodies {
		lines[i] = body.(string)
	}
	title, _ := expr.Text(message["title"])
	message["title"] = strings.TrimSpace(fmt.Sprintf("%s (%s)", title, expr.Encode(digest["count"])))
	message["body"] = strings.Join(lines, "\n")
}
