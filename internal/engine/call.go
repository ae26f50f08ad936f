package engine

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"baton.example/baton/action"
	"baton.example/baton/internal/core"
	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/program"
)

// ended is a call that is over.
type ended struct {
	*claim
	result core.Result
	// tried is true if the call says something about its target, and unavailable is what.
	tried, unavailable bool
	took               time.Duration
}

var unmade = &core.Failure{Message: "the call was put off", Transient: true, Excused: true}

func (c claim) result(failure *core.Failure) core.Result {
	return core.Result{Run: c.Run, Thread: c.Thread, Token: c.Token, Failure: failure}
}

// leaveLane frees the call's room and tells the breaker. A failure that only
// confirms an outage costs the run no attempt.
func (x *ended) leaveLane(at core.Time) {
	x.lane.leave()
	if x.tried {
		if x.unavailable && x.lane.open() {
			x.result.Failure.Excused = true
		}
		x.lane.observe(!x.unavailable, x.took, at)
	}
}

// leadsTo reports whether next is the same thread's next call on the same lane.
func (x *ended) leadsTo(next core.Call) bool {
	return x != nil && x.Run == next.Run && x.Thread == next.Thread && x.Lane == next.Lane
}

// call makes a claimed call and hands its result to the loop.
func (e *Engine) call(c *claim) {
	x := &ended{claim: c, result: c.result(nil)}
	used := secretsOf(c.Call)
	defer func() {
		if p := recover(); p != nil {
			message := e.scrubText(fmt.Sprintf("action %s panicked: %v", c.Action, p), used)
			e.config.Logger.Error("an action panicked", "run", c.Run.String(), "step", c.Step, "trace_id", c.Span.TraceID(), "stack", string(debug.Stack()))
			x.result.Failure = &core.Failure{Message: message, Unknown: true}
		}
		e.inbox.addResult(&job{ended: x})
	}()

	ctx, cancel := context.WithTimeout(e.calls, c.Timeout)
	defer cancel()
	began := e.steady()
	output, err := e.perform(ctx, x)
	x.took = e.steady().Sub(began)
	if err != nil {
		output = x.classify(ctx, err)
		x.result.Failure.Message = e.scrubText(x.result.Failure.Message, used)
	}
	if strings.HasPrefix(c.Lane, program.SQLLane) {
		// Rows do not echo the database's URL, and a short password must not change data that happens to spell it.
		c.Splices = slices.DeleteFunc(slices.Clone(c.Splices), func(s expr.Splice) bool { return s.Path[0] == "url" })
	}
	e.setOutput(&x.result, output, secretsOf(c.Call))
}

func (e *Engine) perform(ctx context.Context, x *ended) (any, error) {
	do := e.config.Actions[x.Action]
	if do == nil {
		return nil, fmt.Errorf("this server has no action %q", x.Action)
	}
	call, err := e.unseal(x.Call)
	if err != nil {
		return nil, err
	}
	x.tried = true
	return do(ctx, call)
}

// classify records an action's error as a failure, and returns the output that came with it.
func (x *ended) classify(ctx context.Context, err error) (output any) {
	failure := &core.Failure{Message: err.Error()}
	x.result.Failure = failure
	cut := ctx.Err() != nil && errors.Is(err, ctx.Err())
	if known, ok := errors.AsType[*action.Error](err); ok {
		failure.Transient, failure.Unknown, failure.RetryAfter = known.Transient, known.Unknown, known.RetryAfter
		x.unavailable, output = known.Unavailable, known.Output
	} else if cut {
		failure.Unknown, x.unavailable = true, true
	}
	switch {
	case cut && errors.Is(err, context.DeadlineExceeded):
		failure.Message = fmt.Sprintf("timed out after %s: %s", expr.FormatDuration(x.Timeout), failure.Message)
		failure.Transient, failure.Timeout = true, true
	case errors.Is(ctx.Err(), context.Canceled):
		failure.Message = "the server stopped during the call"
		failure.Transient, failure.Unknown, failure.Excused, x.tried = true, true, true, false
	}
	// The target itself has not answered: the node stopped, the connection broke or a gateway gave up.
	failure.Unsettled = failure.Unknown && !failure.Timeout && (x.unavailable || ctx.Err() != nil)
	return output
}
