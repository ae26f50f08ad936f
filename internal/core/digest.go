package core

import (
	"fmt"
	"slices"
	"strings"

	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/program"
)

// maxDigest bounds the messages in one digest.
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
		e := v.entry("body", heldWording(v, op.Wording))
		if v.err != nil {
			return false
		}
		e.Note = why + ": held for a digest at " + opens.String()
		w.Held, r.Telling.Held = append(w.Held, r.ID), r.record(v.t, Deferred, e)
	}
	v.t.Wait, v.t.Due = PutOff, opens
	return true
}

// heldWording is what a run leaves for a digest: its body, with its title if it has one.
func heldWording(v *evaluator, op *program.Render) any {
	body, early := v.optionalText("body", op.Body), *v
	title := early.optionalText("title", op.Title)
	// A title may read a link that comes after the limit, and is then left to render.
	if !slices.ContainsFunc(op.Title.Reads(), readsLinks) {
		v.err = early.err
	}
	if title == "" {
		return body
	}
	return map[string]any{"title": title, "body": body}
}

func readsLinks(read expr.Read) bool { return read.Root == expr.Steps || read.Root == expr.Data }

// digestLines gives a line for each held run. Titles are in them only if they tell the messages apart.
func digestLines(held []*runner) []string {
	titles, lines := make([]string, len(held)), make([]string, len(held))
	for i, r := range held {
		switch wording, _ := r.output(r.Telling.Held); wording := wording.(type) {
		case string:
			lines[i] = wording
		case map[string]any:
			titles[i], lines[i] = wording["title"].(string), wording["body"].(string)
		}
	}
	if slices.ContainsFunc(titles, func(title string) bool { return title != titles[0] }) {
		for i, title := range titles {
			if title != "" && lines[i] != "" {
				title += ": "
			}
			lines[i] = title + lines[i]
		}
	}
	return lines
}

// gatherDigest makes this run carry the lines of all that are held, and ends the others.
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
	for i, line := range digestLines(held) {
		if room -= len(line); room >= 0 || bodies == nil {
			bodies = append(bodies, line)
		} else {
			w.Unlisted++
		}
		if other := held[i]; other != r {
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
	var lines []string
	for _, body := range bodies {
		if body != "" {
			lines = append(lines, body.(string))
		}
	}
	title, _ := expr.Text(message["title"])
	message["title"] = strings.TrimSpace(fmt.Sprintf("%s (%s)", title, expr.Encode(digest["count"])))
	if lines != nil {
		message["body"] = strings.Join(lines, "\n")
	}
}
