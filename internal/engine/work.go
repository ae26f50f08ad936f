package engine

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"baton.example/baton/action"
	"baton.example/baton/internal/core"
	"baton.example/baton/internal/program"
)

// maxErrorBytes is where a worker's error is cut, since it goes into the run and into lists.
const maxErrorBytes = 4096

// Work is one request of a worker: what it has done, what it is still doing, and how much more it wants.
type Work struct {
	Action  string
	Reports []Report
	Renew   []Ticket
	// Max is the most tasks to take, and Lease how long those and the renewed ones are held.
	Max   int
	Lease time.Duration
	// Until ends the wait for tasks. A request that reports or renews does not wait.
	Until <-chan struct{}
}

// Report is how a task ended.
type Report struct {
	Ticket  Ticket
	Output  any
	Failure *core.Failure
}

// Task is a call as a worker gets it.
type Task struct {
	action.Call
	Ticket  Ticket
	Timeout time.Duration
}

// Ticket names one lease. It holds all that a node needs to take the result, whichever node gave it out.
type Ticket struct {
	run, token core.ID
	thread     int64
	// secrets names those in the task, which are masked in its result at any length.
	secrets []string
}

func (t Ticket) String() string {
	return strings.Join(append([]string{t.run.String(), strconv.FormatInt(t.thread, 10), t.token.String()}, t.secrets...), ".")
}

// ParseTicket reads what String wrote.
func ParseTicket(text string) (t Ticket, ok bool) {
	parts := strings.Split(text, ".")
	if len(parts) < 3 {
		return t, false
	}
	var errs [3]error
	t.run, errs[0] = core.ParseID(parts[0])
	t.thread, errs[1] = strconv.ParseInt(parts[1], 10, 64)
	t.token, errs[2] = core.ParseID(parts[2])
	t.secrets = parts[3:]
	return t, errors.Join(errs[:]...) == nil
}

// Work commits a worker's reports and renewals, and lends it calls in the same
// commit. stale lists the tickets that no longer counted. ctx ends if the worker has gone.
func (e *Engine) Work(ctx context.Context, w Work) (tasks []Task, stale []Ticket, err error) {
	p := &poll{lane: program.ActionLane + w.Action, lease: w.Lease, room: w.Max}
	p.done = make(chan error, 1)
	tickets := slices.Clone(w.Renew)
	for _, t := range w.Renew {
		p.messages = append(p.messages, core.Renew{Run: t.run, Thread: t.thread, Token: t.token, Lane: p.lane, Lease: w.Lease})
	}
	for _, report := range w.Reports {
		tickets, p.messages = append(tickets, report.Ticket), append(p.messages, e.resultOf(report, p.lane))
	}
	p.leaving.Store(len(tickets) > 0 || w.Max == 0)
	if err := e.await(p, w.Until); err != nil {
		return nil, nil, err
	}
	for i, reply := range p.replies {
		if reply.Value == nil {
			stale = append(stale, tickets[i])
		}
	}
	return e.handOut(ctx, p), stale, nil
}

// await has the loop answer a poll. Only the loop can end one, or calls could be lent to nobody.
func (e *Engine) await(p *poll, until <-chan struct{}) error {
	if err := e.inbox.addPoll(p); err != nil {
		return err
	}
	for {
		select {
		case err := <-p.done:
			return err
		case <-until:
			until = nil
			e.inbox.leave(func() { p.leaving.Store(true) })
		case <-e.life.Done():
			return ErrStopped
		}
	}
}

// handOut fills in secrets. It answers for the calls that cannot go out: if that fails, their leases run out.
func (e *Engine) handOut(ctx context.Context, p *poll) (tasks []Task) {
	var unsent []core.Message
	for _, c := range p.lent {
		switch call, err := e.unseal(c); {
		case ctx.Err() != nil:
			unsent = append(unsent, claim{Call: c}.result(unmade))
		case err != nil:
			unsent = append(unsent, claim{Call: c}.result(&core.Failure{Message: e.scrubText(err.Error(), secretsOf(c))}))
		default:
			tasks = append(tasks, Task{call, Ticket{c.Run, c.Token, c.Thread, secretsOf(c)}, c.Timeout})
		}
	}
	if unsent != nil {
		_, _ = e.Do(e.life, unsent...)
	}
	return tasks
}

func (e *Engine) resultOf(r Report, lane string) core.Result {
	t := r.Ticket
	for _, name := range t.secrets {
		_, _ = e.config.Secrets.Lookup(name) // Another node may have read a newer value.
	}
	result := core.Result{Run: t.run, Thread: t.thread, Token: t.token, Lane: lane, Secrets: t.secrets, Failure: r.Failure}
	if r.Failure != nil {
		message := e.scrubText(r.Failure.Message, t.secrets)
		r.Failure.Message = strings.ToValidUTF8(message[:min(len(message), maxErrorBytes)], "")
	}
	e.setOutput(&result, r.Output, t.secrets)
	return result
}
