package core

import (
	"fmt"
	"slices"
	"strings"

	"baton.example/baton/internal/program"
)

// runner is a run that the current change is writing to.
type runner struct {
	*tx
	*Run
	// offered holds the threads whose calls this change offers.
	offered []*Thread
}

// open returns the runner of a run that exists.
func (tx *tx) open(id ID) *runner {
	if i, ok := tx.written(RunKey(id)); ok && tx.runners[i] != nil {
		return tx.runners[i]
	}
	return tx.adopt(tx.get[*Run](RunKey(id)).clone())
}

// resume is open, for a run that may be able to move once the caller is done with it.
func (tx *tx) resume(id ID) *runner {
	r := tx.open(id)
	r.catchUp()
	tx.agenda = append(tx.agenda, r)
	return r
}

func (tx *tx) adopt(run *Run) *runner {
	r := &runner{tx: tx, Run: run}
	if tx.runners == nil {
		tx.runners = map[int]*runner{}
	}
	tx.put(RunKey(run.ID), run)
	i, _ := tx.written(RunKey(run.ID))
	tx.runners[i] = r
	return r
}

// begin starts a run.
func (tx *tx) begin(flow *program.Flow, revision int64, event *Event, key string) *runner {
	r := tx.create(flow, revision, event, key)
	r.launch(flow)
	return r
}

func (tx *tx) create(flow *program.Flow, revision int64, event *Event, key string) *runner {
	root := &Thread{}
	root.goTo(flow.Start, tx.Now)
	r := tx.adopt(&Run{
		ID: tx.newID(), Kind: flow.Kind, Name: flow.Name, Part: flow.Part, Version: flow.Version, Revision: revision,
		Key: key, Status: Running, Event: event.Key().Name, Cause: event.Cause, Threads: []*Thread{root},
	})
	r.note(&Entry{Outcome: RunStarted})
	return r
}

// launch lets a new run go, as far as the others with its key allow.
func (r *runner) launch(flow *program.Flow) {
	if r.overlap() == program.Skip {
		if other := r.rival(); other != 0 {
			r.end(Suppressed, fmt.Sprintf("overlap: skip, and run %s is unfinished", other))
			return
		}
	}
	if waits := r.Catalog.Side(r.Revision).Waits(flow); r.Key != "" && (waits || len(flow.CancelOn) > 0) {
		r.enlist(waits)
	}
	if r.admit(); r.InLine() {
		r.note(&Entry{Outcome: RunQueued})
	}
	r.agenda = append(r.agenda, r)
}

// advance moves the run as far as it can go in this change. Threads that are
// still Ready afterwards have a task that is due at once.
func (r *runner) advance() {
	r.catchUp() // The event that woke it may also have cancelled it.
	for !r.Status.Final() {
		t := r.ready()
		switch {
		case t == nil && r.settle():
		case t != nil && r.steps < stepsPerChange:
			r.steps++
			r.execute(t)
		default:
			return
		}
	}
}

func (r *runner) ready() *Thread {
	if r.frozen() {
		return nil
	}
	for _, t := range r.Threads {
		if t.Wait == Ready && !t.Halted {
			return t
		}
	}
	return nil
}

// end gives the run its final status and lets go of all that it holds.
func (r *runner) end(status Status, reason string) (entry Ref) {
	r.become(status)
	r.Reason = reason
	entry = r.note(&Entry{Outcome: RunEnded, Note: strings.TrimSuffix(status.String()+": "+reason, ": ")})
	r.releaseSlot()
	r.releaseKey()
	r.delist()
	r.leaveNotice()
	r.leaveTurn()
	r.reportBack(r.Threads[0].Last)
	r.Threads, r.Serial, r.Undo, r.Goal, r.Why, r.Unwinding, r.Settles = nil, 0, Ref{}, 0, "", false, 0
	if status == Undone {
		r.announceRun("baton.run.undone")
	}
	return entry
}

// needForEnd asks at once for many runs that are about to end, and then for the cells that they will leave and their first undos.
func (tx *tx) needForEnd(runs []Key) {
	tx.need(runs)
	var cells []Key
	chunk := func(line Key, place Place) {
		if place.waiting() {
			cells = append(cells, chunkKey(line, int64(place)))
		}
	}
	for _, key := range runs {
		run := tx.get[*Run](key)
		if run == nil {
			continue
		}
		if run.KeyPlace != outside {
			cells = append(cells, run.keyLine())
			chunk(run.keyLine(), run.KeyPlace)
		}
		chunk(slotLine(run.Name), run.SlotPlace)
		if run.Listening() {
			cells = append(cells, mailboxKey(run.Key))
			chunk(memberLine(run.Key), run.Mail.Member)
			chunk(waiterLine(run.Key), run.Mail.Waiter)
		}
		if !run.Undo.IsZero() {
			cells = append(cells, PageKey(run.ID, run.Undo.Page))
		}
		if run.Telling.Turn != outside {
			cells = append(cells, run.windowKey())
			chunk(turnLine(run.windowKey()), run.Telling.Turn)
		}
		if run.Telling.Notice != 0 {
			cells = append(cells, noticeKey(run.Telling.Notice))
		}
	}
	tx.need(cells)
}

// seal completes the run's record when the change has done all that it will.
func (r *runner) seal() {
	r.Updated = r.Now
	if r.Status == Running || r.Status == Waiting {
		if !r.InLine() && slices.ContainsFunc(r.Threads, (*Thread).busy) {
			r.become(Running)
		} else {
			r.become(Waiting)
		}
	}
	for _, t := range r.offered {
		if t.Wait == Queued && !t.Halted && !r.frozen() && r.thread(t.ID) == t {
			r.change.Offers = append(r.change.Offers, r.offer(t))
		}
	}
}

func (t *Thread) busy() bool {
	return t.Wait == Ready || t.Wait == Calling || t.Wait == Queued && t.Call.Failures == 0
}

// goTo puts the thread before a step, or with nil at the end of its list.
func (t *Thread) goTo(step *program.Step, now Time) {
	t.Step = ""
	if step != nil {
		t.Step = step.ID
	}
	t.Wait, t.Due, t.Since, t.Title, t.Call, t.Join = Ready, 0, now, "", Attempt{}, Join{}
}

// note adds an entry to the history.
func (r *runner) note(e *Entry) Ref {
	r.Bytes += int64(len(e.Input) + len(e.Output))
	return r.write(r.ID, &r.Pages, e)
}

// record adds an entry about the step that a thread is at.
func (r *runner) record(t *Thread, outcome Outcome, e *Entry) Ref {
	e.Outcome, e.Step, e.Flow, e.Undoing, e.Took = outcome, t.Step, t.Flow, t.undoing(), int64(r.Now-t.Since)
	e.call = t.Call.Request
	if loop := r.loopScope(t); loop != nil {
		e.Item = loop.Index + 1
	}
	return r.note(e)
}

func (r *runner) entry(ref Ref) *Entry { return r.entryOf(r.ID, ref) }

func (tx *tx) entryOf(run ID, ref Ref) *Entry {
	return tx.get[*Page](PageKey(run, ref.Page)).Entries[ref.Index]
}

// report adds a line about the run to the server's log.
func (r *runner) report(level, message, step string) {
	r.change.Logs = append(r.change.Logs, Log{Level: level, Message: message, Run: r.ID, Name: r.Name, Step: step, Span: r.Span()})
}

func (r *runner) announceRun(eventType string) {
	r.announce(eventType, map[string]any{
		"run": r.ID.String(), "kind": r.Kind.String(), "name": r.Name, "key": r.Key, "reason": r.Reason,
	}, Cause{Run: r.ID, Echoes: r.Cause.Echoes, Span: r.heldSpan(), Alerted: r.Cause.Alerted})
}

func shorten(note string) string {
	if len(note) <= maxNoteBytes {
		return note
	}
	return strings.ToValidUTF8(note[:maxNoteBytes], "") + "…"
}

func orNull(json []byte) []byte {
	if len(json) == 0 {
		return []byte("null")
	}
	return json
}
