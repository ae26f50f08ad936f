package core

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/program"
)

// Offer is a queued call that could be made now.
type Offer struct {
	Call
	run    *Run
	thread *Thread
	now    Time
}

// Call is one attempt at an outside action. Make it only after its change has
// been committed, and answer with a Result.
type Call struct {
	Run    ID
	Thread int64
	Token  ID

	Lane, Action string
	Name, Step   string
	// With has placeholders where Splices says that secrets go.
	With           any
	Splices        []expr.Splice
	IdempotencyKey string
	Timeout        time.Duration
	Attempt        int
	// Repeat is true when an earlier attempt may have taken effect.
	Repeat bool
	// Span is the step's, the same in every attempt.
	Span Span
	// Once is true if the call is not made again after an unknown outcome.
	Once bool
}

const (
	// resultGrace is how long past its timeout a call's result may take to be committed.
	resultGrace = 30 * time.Second
	// leaseGrain rounds the deadlines of calls, so that a run that goes from
	// call to call on one node seldom has to move its task.
	leaseGrain = Time(60_000)
)

// Claim writes into the offer's change that a node is making the call. The
// token must never have been used before.
func (o Offer) Claim(node, token ID) Call {
	o.thread.Due = (o.now.Add(o.Timeout+resultGrace)/leaseGrain + 1) * leaseGrain
	return o.take(node, token, 0)
}

// take marks the call as being made: by a node, or else by a worker until a deadline.
func (o Offer) take(node, token ID, deadline Time) Call {
	t := o.thread
	t.Wait, t.Call.Node, t.Call.Token, t.Call.Deadline = Calling, node, token, deadline
	o.run.become(Running) // Before a retry it was waiting.
	o.Token = token
	return o.Call
}

func (r *runner) offer(t *Thread) Offer {
	e, span := r.entry(t.Call.Request), r.Span()
	span.ID = spanID(r.ID, t.Call.Request)
	return Offer{run: r.Run, thread: t, now: r.Now, Call: Call{
		Run: r.ID, Thread: t.ID, Lane: t.Call.Lane, Action: e.Request.Action, Name: r.Name, Step: t.Step,
		With: e.input.of(e.Input), Splices: e.Request.Splices, IdempotencyKey: e.IdempotencyKey(r.ID),
		Timeout: time.Duration(e.Request.TimeoutMS) * time.Millisecond,
		Attempt: t.Call.Failures + 1, Repeat: t.Call.Unknown, Once: t.Call.Once, Span: span,
	}}
}

// prepareCall fixes the request that every attempt will send.
func (r *runner) prepareCall(v *evaluator, step *program.Step, op *program.Call) {
	t := v.t
	var e *Entry
	var lane string
	if op.Channel != "" && !r.prepareWay(v, step, op) {
		return
	}
	if !t.Call.Request.IsZero() {
		// A migration asks for the request afresh. A changed request gets a new
		// key, unless the old one may have taken effect: a new key could then double it.
		old := r.entry(t.Call.Request)
		switch e, lane = r.request(v, step, op, old.Request.Serial); {
		case bytes.Equal(e.Input, old.Input):
		case !t.Call.Unknown:
			e = nil
		case e.IdempotencyKey(r.ID) == old.IdempotencyKey(r.ID):
			e.Note = "the request has changed, but keeps its key, as an earlier attempt may have taken effect"
		}
	}
	if e == nil {
		e, lane = r.request(v, step, op, r.next())
	}
	if v.err == nil {
		t.Call = Attempt{Request: r.record(t, StepStarted, e), Lane: lane, Unknown: t.Call.Unknown, Settles: t.Call.Settles}
		t.Call.Once = op.Channel != "" && !r.Catalog.Channel(op.Channel).Repeatable
		r.enqueue(t, r.Now)
	}
}

func (r *runner) request(v *evaluator, step *program.Step, op *program.Call, serial int64) (e *Entry, lane string) {
	request := &Request{Action: op.Action, Serial: serial}
	if op.Channel != "" {
		// A retry of the run takes the Send from its beginning, and must find the same keys.
		request.Key = r.ID.String() + "-c" + strconv.Itoa(slices.Index(step.Within.Op.(*program.Send).Ways, step)+1)
	}
	if op.IdempotencyKey != nil {
		v.key = request.key(r.ID)
		request.Key = v.convert("idempotency_key", op.IdempotencyKey, expr.Key)
	}
	v.key = request.key(r.ID)
	var sealed expr.Sealed
	if op.Channel != "" {
		sealed.Value = r.addMessage(v.word("with", op.With), op)
	} else {
		sealed = v.evaluate("with", op.With.Reads(), op.With.Seal)
	}
	request.Splices, request.TimeoutMS = sealed.Splices, v.duration("timeout", step.Timeout).Milliseconds()
	if request.TimeoutMS == 0 { // Such a call is never sent, and yet would count against its host's breaker.
		v.check("timeout", errors.New("the duration must be at least 1ms"))
	}
	for _, host := range sealed.DataHosts {
		if !r.Limits.allows(host) {
			v.check("with", fmt.Errorf("the run's data chose the host %s, which the server's --allow-host does not list", host))
		}
	}
	if v.err == nil {
		var err error
		lane, err = op.Lane(sealed.Value)
		v.check("with", err)
	}
	return &Entry{Input: v.encode("with", sealed.Value, r.Limits.valueSize()), input: known(sealed.Value), Request: request}, lane
}

// enqueue leaves the thread's call to be made from a time on.
func (r *runner) enqueue(t *Thread, due Time) {
	t.Wait, t.Due, t.Call.Node, t.Call.Token, t.Call.Booked = Queued, due, 0, 0, 0
	if due <= r.Now {
		r.wantOffer(t)
	}
}

func (r *runner) wantOffer(t *Thread) {
	if r.Kind == program.NotificationKind {
		if channel := r.channel(t); t.Halted || r.frozen() || channel != "" && !r.maySend(t, channel) {
			return
		}
	}
	if !slices.Contains(r.offered, t) {
		r.offered = append(r.offered, t)
	}
}
