package core

import (
	"slices"
	"strings"

	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/program"
)

// operations gives the statuses in which each operation is allowed, and what it does.
var operations = map[Operation]struct {
	from []Status
	do   func(*runner, Operate)
}{
	OpRetry:   {[]Status{Failed}, (*runner).retryStuck},
	OpSkip:    {[]Status{Running, Waiting, Paused, Failed}, (*runner).skip},
	OpCancel:  {[]Status{Running, Waiting, Paused, Failed}, (*runner).cancelByHand},
	OpPause:   {[]Status{Running, Waiting}, func(r *runner, _ Operate) { r.become(Paused) }},
	OpResume:  {[]Status{Paused}, func(r *runner, _ Operate) { r.become(Running) }},
	OpApprove: {[]Status{Running, Waiting, Paused, Failed}, (*runner).decide},
	OpMigrate: {[]Status{Running, Waiting, Paused, Failed}, (*runner).migrate},
	OpAck:     {Statuses, (*runner).ack},
	OpResend:  {Statuses, (*runner).resend},
}

// AppliesToEnded reports whether the operation is allowed on any run that has ended.
func (op Operation) AppliesToEnded() bool {
	return slices.ContainsFunc(operations[op].from, Status.Final)
}

func (m Operate) apply(tx *tx) {
	operation, ok := operations[m.Op]
	run := tx.get[*Run](RunKey(m.Run))
	if run != nil && tx.behind(run) { // The event came first, so the operation is judged by what it leaves.
		r := tx.open(m.Run)
		r.advance()
		run = r.Run
	}
	switch {
	case !ok:
		tx.refuse(Invalid, "%q is not an operation", m.Op)
	case run == nil || run.Erasing:
		tx.refuse(NotFound, "there is no run %s", m.Run)
	case (m.Op == OpAck || m.Op == OpResend) && run.Kind != program.NotificationKind:
		tx.refuse(Conflict, "cannot %s run %s: it is not a notification", m.Op, m.Run)
	case m.Op == OpAck && run.Telling.AckedBy != "":
		tx.change.Reply = run
		return
	case !slices.Contains(operation.from, run.Status):
		tx.refuse(Conflict, "cannot %s run %s: its status is %s", m.Op, m.Run, run.Status)
	case !run.stillIn(m.Waits):
		tx.refuse(Conflict, "run %s has moved on since you looked, so nothing was done: look at it again", m.Run)
	}
	r := tx.resume(m.Run)
	what := string(m.Op)
	if m.Op == OpApprove && !m.Approved {
		what = "reject"
	}
	r.note(&Entry{Outcome: Operated, Note: withComment(what, m.Comment), By: m.By})
	tx.audit(m.By, "run."+what, m.Run.String(), shorten(m.Comment))
	tx.change.Reply = r.Run
	operation.do(r, m)
}

// stillIn reports whether none of some waits is over.
func (r *Run) stillIn(waits []string) bool {
	if len(waits) == 0 {
		return true
	}
	present := map[string]bool{}
	for _, t := range r.Threads {
		present[r.waitID(t)] = true
	}
	return !slices.ContainsFunc(waits, func(id string) bool { return !present[id] })
}

func withComment(text, comment string) string {
	if comment == "" {
		return text
	}
	return text + ": " + comment
}

func (r *runner) retryStuck(Operate) {
	r.revive()
	for _, t := range r.Threads {
		if t.Wait != Stuck || t.Halted {
			continue
		}
		t.Since, t.Spins, t.Call.Failures, t.Call.Excused = r.Now, 0, 0, 0
		switch {
		case t.Call.Lane != "":
			r.enqueue(t, r.Now)
		case t.Join.ID != 0: // It timed out, and its children go on from where they were.
			t.Wait, t.Due = Joining, (&evaluator{r: r, t: t}).deadline(r.step(t).Timeout)
		default:
			t.Wait = Ready
		}
	}
}

// revive lets a failed run go on, once it has its key and a slot again.
func (r *runner) revive() {
	r.become(Running)
	r.Reason = ""
	if r.Kind == program.NotificationKind {
		r.Telling.Fresh = r.Now // The person knows how old it is.
	}
	if !r.Unwinding {
		r.admit()
	}
}

func (r *runner) skip(m Operate) {
	if !r.skipOutput(m) {
		r.skipStep(m)
	}
	stuck := slices.ContainsFunc(r.Threads, func(t *Thread) bool { return t.Wait == Stuck && !t.Halted })
	if r.Status == Failed && !stuck {
		r.revive()
	}
}

func (r *runner) skipStep(m Operate) {
	waits := []Wait{Sleeping, PutOff, Queued, Listening, Asking}
	if r.Status == Failed {
		waits = []Wait{Stuck}
	}
	for _, t := range r.pick(m, "that can be skipped", waits...) {
		step, below := r.step(t), r.descendants(t)
		if m.Step == "" && len(m.Waits) == 0 && (r.atApproval(t) || slices.ContainsFunc(below, r.atApproval)) {
			r.refuse(Conflict, "a skip would take run %s past an approval as if it were a yes: to do that, name the step %s", r.ID, t.Step)
		}
		r.drop(below)
		r.abandon(t)
		ref := r.record(t, StepSkipped, &Entry{By: m.By, Output: m.Output})
		if len(m.Output) > 0 {
			r.bind(t, ref)
		}
		if len(m.Output) > 0 || t.Wait != Sleeping { // An earlier output must not pass for the missing one.
			t.Last = ref
		}
		t.Spins = 0
		t.goTo(step.Next, r.Now)
	}
}

// atApproval reports whether a thread is at an approve step, be it unanswered, rejected or timed out.
func (r *runner) atApproval(t *Thread) bool {
	step := r.step(t)
	if step == nil {
		return false
	}
	_, asks := step.Op.(*program.Approve)
	return asks
}

// decide answers one approval: each item of a loop asks its own question.
func (r *runner) decide(m Operate) {
	t := r.pick(m, "that waits for approval", Asking)[0]
	output := expr.Encode(map[string]any{"approved": m.Approved, "by": m.By, "comment": m.Comment})
	if m.Approved {
		r.succeed(t, r.step(t), &Entry{By: m.By, Output: output})
	} else {
		r.fail(t, fault{message: withComment("rejected by "+m.By, m.Comment), output: output})
	}
}

// among returns the threads whose waits an operation names, which is all if it names none.
func (r *Run) among(m Operate) []*Thread {
	return slices.DeleteFunc(slices.Clone(r.Threads), func(t *Thread) bool {
		return len(m.Waits) > 0 && !slices.Contains(m.Waits, r.waitID(t))
	})
}

// atStep reports whether a thread has one of some waits at a step: the one named, or else any.
func (r *Run) atStep(t *Thread, named string, waits ...Wait) bool {
	return slices.Contains(waits, t.Wait) && !t.Halted && t.Step != "" && (named == "" || r.answersTo(t, named))
}

// answersTo takes a step's id, alone or with either part that [StepName] adds.
func (r *Run) answersTo(t *Thread, name string) bool {
	if t.Flow != "" {
		name = strings.TrimPrefix(name, t.Flow+"/")
	}
	loop := r.loopScope(t)
	return name == t.Step || loop != nil && name == StepName("", t.Step, &loop.Index)
}

// pick returns the threads at the one step that an operation means.
func (r *runner) pick(m Operate, what string, waits ...Wait) []*Thread {
	var threads []*Thread
	var steps []string
	for _, t := range r.among(m) {
		if r.atStep(t, m.Step, waits...) {
			threads, steps = append(threads, t), append(steps, t.Step)
		}
	}
	slices.Sort(steps)
	switch steps = slices.Compact(steps); {
	case len(steps) == 0 || r.Goal != 0 && !r.Unwinding:
		r.refuse(Conflict, "run %s has no %s %s", r.ID, strings.TrimSpace("step "+m.Step), what)
	case len(steps) > 1:
		r.refuse(Invalid, "run %s is at several steps: name one of %s", r.ID, strings.Join(steps, ", "))
	}
	return threads
}

func (r *runner) cancelByHand(m Operate) {
	switch {
	case r.Unwinding && r.Status == Failed:
		r.refuse(Conflict, "an undo of run %s has failed: retry it or skip it", r.ID)
	case r.Unwinding:
		r.refuse(Conflict, "run %s is already being undone", r.ID)
	}
	r.interrupt(Cancelled, withComment("cancelled by "+m.By, m.Comment))
}
