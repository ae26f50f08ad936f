package core

import (
	"fmt"
	"slices"
	"time"

	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/program"
)

func (m Result) apply(tx *tx) {
	run := tx.get[*Run](RunKey(m.Run))
	if run == nil {
		return
	}
	if t := run.thread(m.Thread); t == nil || t.Wait != Calling || t.Call.Token != m.Token {
		return // The claim has passed to another node, or this result is already in.
	} else if m.Lane != "" {
		if !t.lentFrom(m.Lane) || !tx.lentWith(run, t, m.Secrets) {
			return
		}
		tx.change.Reply = true
		if m.Failure != nil && tx.Now >= t.Call.Deadline { // The worker noticed the timeout before the timer did.
			m.Failure = &Failure{Message: m.Failure.Message, Transient: true, Timeout: true, Unknown: true}
		}
	}
	r := tx.resume(m.Run)
	t := r.thread(m.Thread)
	step := r.step(t)
	op := step.Op.(*program.Call)
	e := &Entry{Output: m.Output, Attempt: t.Call.Failures + 1}
	if failure := r.judge(t, op, e, m.Failure); failure != nil {
		r.retry(t, op, e, failure)
	} else {
		e.Output = orNull(e.Output)
		r.succeed(t, step, e)
	}
}

// judge lets retry_when and ok_when overrule the action's own verdict.
func (r *runner) judge(t *Thread, op *program.Call, e *Entry, failure *Failure) *Failure {
	if op.RetryWhen == nil && op.OkWhen == nil || failure != nil && (failure.Transient || e.Output == nil) {
		return failure
	}
	// A condition written for a good answer must not excuse a refusal, such as
	// a 404, unless it looks at the status.
	applies := func(condition *expr.Expr) bool {
		return condition != nil && (failure == nil || slices.ContainsFunc(condition.Reads(), readsStatus))
	}
	v := &evaluator{r: r, t: t, result: e.output.of(e.Output)}
	if applies(op.RetryWhen) && v.holds("retry_when", op.RetryWhen) {
		return &Failure{Message: "retry_when holds: " + op.RetryWhen.Source(), Transient: true, Unknown: true}
	}
	switch ok := applies(op.OkWhen) && v.holds("ok_when", op.OkWhen); {
	case ok:
		return nil
	case failure != nil:
		return failure
	case v.err != nil:
		return &Failure{Message: v.err.Error(), Unknown: true}
	case op.OkWhen != nil:
		return &Failure{Message: "ok_when does not hold: " + op.OkWhen.Source()}
	}
	return nil
}

func readsStatus(read expr.Read) bool {
	return read.Root == expr.Result && len(read.Path) > 0 && read.Path[0] == "status"
}

// retry queues another attempt after a failed one, or fails the step.
func (r *runner) retry(t *Thread, op *program.Call, e *Entry, failure *Failure) {
	t.Call.Unknown = t.Call.Unknown || failure.Unknown
	if failure.Unsettled {
		t.Call.Settles = max(t.Call.Settles, r.attemptEnds(t))
	}
	e.Note = failure.Message
	if failure.Unknown && t.Call.Once {
		r.doubtWay(t)
		r.fail(t, fault{message: e.Note + "; " + Doubt, output: e.Output, attempt: e.Attempt})
		return
	}
	if failure.Excused && t.Call.Excused == 0 {
		t.Call.Excused = r.Now
		r.record(t, StepRetrying, e) // Only once: a day of probes must not fill the history.
	}
	if failure.Excused && t.Call.Excused.Add(LanePatience) > r.Now {
		r.enqueue(t, r.Now.Add(min(failure.RetryAfter, LanePatience)))
		return
	}
	t.Call.Failures, t.Call.Excused = t.Call.Failures+1, 0
	if failure.Transient && !failure.Excused && t.Call.Failures < op.Retry.Attempts {
		v := &evaluator{r: r, t: t}
		first, most := v.duration("backoff", op.Retry.Backoff), v.duration("max_backoff", op.Retry.MaxBackoff)
		asked := min(failure.RetryAfter, LanePatience)
		switch {
		case v.err != nil:
			e.Note = fmt.Sprintf("%s; %v", e.Note, v.err)
		case op.Channel != "" && asked > 0 && r.expiredAt(r.Now.Add(asked)) && r.hasFallback(t):
			e.Note += "; it asks for a wait that the notification would not outlive"
		default:
			ref := r.record(t, StepRetrying, e)
			delay := backoff(first, most, t.Call.Failures, r.jitter(t, ref))
			r.enqueue(t, r.Now.Add(max(delay, asked)))
			return
		}
	}
	r.fail(t, fault{message: e.Note, timeout: failure.Timeout, output: e.Output, attempt: e.Attempt})
}

// backoff doubles with each failure, and is then cut by up to a fifth so that
// runs that failed together do not come back together.
func backoff(first, most time.Duration, failures int, jitter uint8) time.Duration {
	delay := first
	for i := 1; i < failures && delay > 0 && delay < most; i++ {
		delay *= 2
	}
	delay = min(delay, max(first, most))
	return delay - delay/5/256*time.Duration(jitter)
}

func (r *runner) jitter(t *Thread, failure Ref) uint8 {
	if r.Limits.Punctual {
		return 255
	}
	const goldenRatio = 0x9e3779b97f4a7c15
	return uint8((uint64(r.ID) + uint64(failure.Page)<<40 + uint64(t.ID)) * goldenRatio >> 56)
}
