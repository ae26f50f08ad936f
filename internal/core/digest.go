package core

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/program"
)

// maxDigest bounds the messages in one digest.
const maxDigest = 1000

// Contents tells apart the digests among the runs of one notice. It is the same for those that have
// the same messages, however they are worded, and zero for the notice's own message alone.
type Contents uint64

// joinDigest holds the run until the window opens, and reports whether it is among those held.
func (r *runner) joinDigest(v *evaluator, op *program.Limit, w *Window, opens Time, why string) bool {
	if !slices.Contains(w.Held, r.ID) {
		if len(w.Held) >= maxDigest {
			w.Unlisted++
			r.record(v.t, StepStopped, &Entry{Note: why})
			r.stop(Suppressed, fmt.Sprintf("%s, and the digest has %d messages already, so it is only counted there", why, maxDigest))
			return false
		}
		e := &Entry{}
		if r.Telling.Contents == 0 { // An escalated digest has its lines already.
			e = v.entry("body", heldWording(v, op.Wording))
		}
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
	body, early := v.wordText("body", op.Body), *v
	title := early.wordText("title", op.Title)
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

// heldEntry is the entry that has what a held run brings to a digest.
func (r *Run) heldEntry() Ref {
	if r.Telling.Contents != 0 {
		return r.Telling.Digest
	}
	return r.Telling.Held
}

// digest is the wording of some messages: a line for each, and a count of those that have none.
type digest struct {
	title    string
	lines    []string
	unlisted int
}

// digestAt reads a digest from the history. A run's held wording is a digest of one.
func (r *runner) digestAt(ref Ref) (d digest) {
	switch wording, _ := r.output(ref); wording := wording.(type) {
	case string:
		d.lines = []string{wording}
	case map[string]any:
		d.title, _ = wording["title"].(string)
		if body, alone := wording["body"].(string); alone {
			d.lines = []string{body}
			break
		}
		for _, body := range wording["bodies"].([]any) {
			d.lines = append(d.lines, body.(string))
		}
		d.unlisted = must(strconv.Atoi(string(wording["count"].(expr.Number)))) - len(d.lines)
	}
	return d
}

func (d digest) count() int { return len(d.lines) + d.unlisted }

// output is the digest as history keeps it, with as many lines as fit in room, but at least one.
func (d digest) output(room int) map[string]any {
	var bodies []any
	for _, line := range d.lines {
		if room -= len(line); bodies == nil || room >= 0 && len(bodies) < maxDigest {
			bodies = append(bodies, line)
		}
	}
	output := map[string]any{"bodies": bodies, "count": expr.Int(int64(d.count()))}
	if d.title != "" {
		output["title"] = d.title
	}
	return output
}

// digestOf joins the messages of the held runs. Titles go in the lines only if they tell the messages apart.
func digestOf(held []*runner) (all digest) {
	var titles []string
	for _, r := range held {
		d := r.digestAt(r.heldEntry())
		titles = append(titles, slices.Repeat([]string{d.title}, len(d.lines))...)
		all.lines, all.unlisted = append(all.lines, d.lines...), all.unlisted+d.unlisted
	}
	if !slices.ContainsFunc(titles, func(title string) bool { return title != titles[0] }) {
		all.title = titles[0]
		return all
	}
	for i, title := range titles {
		if title != "" && all.lines[i] != "" {
			title += ": "
		}
		all.lines[i] = title + all.lines[i]
	}
	return all
}

// takeHeld takes the runs of the next digest out of a window, oldest first. They are of
// one level, since each level has its own channels and only the first escalates.
func (tx *tx) takeHeld(w *Window, step string) (held []*runner) {
	var runs, pages []Key
	for _, id := range w.Held {
		runs = append(runs, RunKey(id))
	}
	tx.needForEnd(runs)
	w.Held = nil
	for _, key := range runs {
		switch run := tx.get[*Run](key); {
		case run == nil || run.Status.Final() || run.Goal != 0 || tx.dueCancel(run) != nil:
		case run.Threads[0].Step != step: // An operator has skipped the link.
		case run.frozen(): // It joins afresh when it is resumed.
		case held != nil && run.Part != held[0].Part:
			w.Held = append(w.Held, run.ID)
		default:
			held, pages = append(held, tx.resume(run.ID)), append(pages, PageKey(run.ID, run.heldEntry().Page))
		}
	}
	tx.need(pages)
	return held
}

// gatherDigest makes the oldest held run carry the lines of the others, and ends those. Whichever
// run has woken, digests of the same messages are thus in one notice, and share its posts and escalations.
func (tx *tx) gatherDigest(w *Window, step string) {
	held := tx.takeHeld(w, step)
	d := digestOf(held)
	d.unlisted += w.Unlisted
	output := d.output(tx.Limits.EventBytes)
	r, e := held[0], &Entry{Output: expr.Encode(output), output: known(output)}
	for _, other := range held[1:] {
		e.Gathered = append(e.Gathered, other.ID)
		other.interrupt(Suppressed, "sent in the digest of run "+r.ID.String())
	}
	t := r.Threads[0]
	r.succeed(t, r.step(t), e)
	r.Telling.Digest, r.Telling.Fresh = t.Last, r.Now
	if len(held) > 1 || w.Unlisted > 0 {
		r.Telling.Began, r.Telling.Contents = r.Telling.Contents, contentsOf(held, w.Unlisted)
		r.delist() // An event that cancels this run's own matter must not silence the others.
	}
	w.Unlisted = 0
}

func contentsOf(held []*runner, unlisted int) Contents {
	sum := sha256.New()
	for _, r := range held {
		sum.Write(binary.BigEndian.AppendUint64([]byte(pair(r.Event, "")), uint64(r.Telling.Contents)))
	}
	return Contents(max(1, binary.BigEndian.Uint64(sum.Sum(nil))^uint64(unlisted)))
}

// handDigest gives the digest that this run carries, if any, to a run that it has just started.
func (r *runner) handDigest(to *runner) {
	if r.Telling.Contents == 0 {
		return
	}
	digest, opening := r.entry(r.Telling.Digest), to.entry(firstEntry)
	opening.Output, opening.Gathered = digest.Output, []ID{r.ID}
	to.Bytes += int64(len(digest.Output))
	to.Telling.Digest, to.Telling.Contents, to.Telling.Began = firstEntry, r.Telling.Contents, r.Telling.Began
	to.delist()
}

// addDigest puts the bodies that the run carries for others into its message. That
// is done last, so that a channel's own body does not lose them.
func (r *runner) addDigest(message map[string]any) {
	d := r.digestAt(r.Telling.Digest)
	if d.count() < 2 {
		return
	}
	title, _ := expr.Text(message["title"])
	message["title"] = strings.TrimSpace(fmt.Sprintf("%s (%d)", title, d.count()))
	lines := slices.DeleteFunc(d.lines, func(line string) bool { return line == "" })
	if d.unlisted > 0 {
		lines = append(lines, fmt.Sprintf("… +%d", d.unlisted))
	}
	if len(lines) > 0 {
		message["body"] = strings.Join(lines, "\n")
	}
}
