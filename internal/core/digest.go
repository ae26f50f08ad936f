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

// digestLines gives a line for each message of the held runs, and counts the messages. Titles
// are in the lines only if they tell the messages apart; if not, shared is the one title.
func digestLines(held []*runner) (lines []string, shared string, count int) {
	var titles []string
	for _, r := range held {
		switch wording, _ := r.output(r.heldEntry()); wording := wording.(type) {
		case string:
			titles, lines = append(titles, ""), append(lines, wording)
		case map[string]any:
			title, _ := wording["title"].(string)
			bodies, isDigest := wording["bodies"].([]any)
			if isDigest {
				count += unlisted(wording)
			} else {
				bodies = []any{wording["body"]}
			}
			for _, body := range bodies {
				titles, lines = append(titles, title), append(lines, body.(string))
			}
		}
	}
	count += len(lines)
	if !slices.ContainsFunc(titles, func(title string) bool { return title != titles[0] }) {
		return lines, titles[0], count
	}
	for i, title := range titles {
		if title != "" && lines[i] != "" {
			title += ": "
		}
		lines[i] = title + lines[i]
	}
	return lines, "", count
}

// unlisted is the number of a digest's messages that have no line.
func unlisted(digest map[string]any) int {
	return must(strconv.Atoi(string(expr.Encode(digest["count"])))) - len(digest["bodies"].([]any))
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
		switch run := get[*Run](tx, key); {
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
	lines, title, count := digestLines(held)
	var bodies []any
	room := tx.Limits.EventBytes
	for _, line := range lines {
		if room -= len(line); bodies == nil || room >= 0 && len(bodies) < maxDigest {
			bodies = append(bodies, line)
		}
	}
	digest := map[string]any{"bodies": bodies, "count": expr.Int(int64(count + w.Unlisted))}
	if title != "" {
		digest["title"] = title
	}
	r, e := held[0], &Entry{Output: expr.Encode(digest), output: known(digest)}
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
	output, _ := r.output(r.Telling.Digest)
	digest, _ := output.(map[string]any)
	if digest == nil {
		return
	}
	bodies, rest := digest["bodies"].([]any), unlisted(digest)
	if len(bodies)+rest < 2 {
		return
	}
	var lines []string
	for _, body := range bodies {
		if body != "" {
			lines = append(lines, body.(string))
		}
	}
	if rest > 0 {
		lines = append(lines, fmt.Sprintf("… +%d", rest))
	}
	title, _ := expr.Text(message["title"])
	message["title"] = strings.TrimSpace(fmt.Sprintf("%s (%d)", title, len(bodies)+rest))
	if lines != nil {
		message["body"] = strings.Join(lines, "\n")
	}
}
