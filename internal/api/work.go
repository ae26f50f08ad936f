package api

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"baton.example/baton/internal/auth"
	"baton.example/baton/internal/core"
	"baton.example/baton/internal/engine"
	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/spec"
)

const (
	maxTasks           = 1000
	defaultLease       = 5 * time.Second
	minLease, maxLease = 100 * time.Millisecond, time.Hour
	maxPollWait        = 30 * time.Second
	// drainTime is less than a worker waits for its answer.
	drainTime = 5 * time.Second
)

// Poll is a worker's request. Each part may be left out.
type Poll struct {
	Worker  string       `json:"worker,omitempty" doc:"A name for people to see. The default is the token's."`
	Results []TaskResult `json:"results,omitempty" maxItems:"1000"`
	Extend  []string     `json:"extend,omitempty" maxItems:"1000" doc:"The ids of tasks whose leases to extend."`
	Max     int          `json:"max,omitempty" minimum:"0" maximum:"1000" doc:"The most tasks to take."`
	WaitMS  int64        `json:"wait_ms,omitempty" minimum:"0" maximum:"30000" doc:"How long to wait for a task. A request with results or extend does not wait."`
	LeaseMS int64        `json:"lease_ms,omitempty" minimum:"100" maximum:"3600000" doc:"How long tasks are held from now. The default is 5000."`
}

// TaskResult is how a task ended.
type TaskResult struct {
	ID     string          `json:"id"`
	Output json.RawMessage `json:"output,omitempty"`
	Error  *TaskError      `json:"error,omitempty"`
}

// TaskError is a failed attempt.
type TaskError struct {
	Message      string `json:"message"`
	Transient    bool   `json:"transient,omitempty" doc:"Another attempt may succeed."`
	Unknown      bool   `json:"unknown,omitempty" doc:"The call may have taken effect, so its undo must run."`
	RetryAfterMS int64  `json:"retry_after_ms,omitempty" doc:"The least time until the next attempt."`
}

// Polled is the answer to a Poll.
type Polled struct {
	Tasks []Task   `json:"tasks"`
	Stale []string `json:"stale" doc:"The ids in results and extend that the worker no longer holds. They changed nothing."`
}

// Task is one attempt at a step, lent to a worker.
type Task struct {
	ID             string          `json:"id" doc:"It names this lease, and differs in every attempt."`
	With           json.RawMessage `json:"with"`
	IdempotencyKey string          `json:"idempotency_key" doc:"The same in every attempt."`
	Run            string          `json:"run"`
	Step           string          `json:"step"`
	Attempt        int             `json:"attempt"`
	Repeat         bool            `json:"repeat" doc:"An earlier attempt may have taken effect."`
	TimeoutMS      int64           `json:"timeout_ms" doc:"The step's timeout, which no lease outlasts."`
	Traceparent    string          `json:"traceparent" doc:"The W3C header to pass on."`
}

func (s *Server) workRoutes() {
	op := s.plain(route{pattern: "POST " + Prefix + "/actions/{name}/poll", needs: auth.Work, id: "pollTasks", summary: "Report results, extend leases and take tasks"},
		s.schemaOf[Polled](), s.poll)
	op.RequestBody = &huma.RequestBody{Required: true, Content: content(s.schemaOf[Poll](), "application/json")}
}

func (s *Server) poll(r *http.Request, caller auth.Caller) (any, error) {
	if err := s.mayServe(caller, r.PathValue("name")); err != nil {
		return nil, err
	}
	body, err := s.readText(r)
	if err != nil {
		drain(r.Body)
		return nil, err
	}
	var in Poll
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields() // A misspelt "error" must not pass for success.
	if err := decoder.Decode(&in); err != nil {
		return nil, problemf(http.StatusUnprocessableEntity, "the body is not a poll: %v", err)
	}
	work, err := s.workOf(r.PathValue("name"), in)
	if err == nil {
		err = s.greet(r.Context(), work.Action, cmp.Or(in.Worker, caller.Name))
	}
	if err != nil {
		return nil, err
	}
	// Stopping the engine ends the wait too.
	waiting, cancel := context.WithTimeout(r.Context(), time.Duration(in.WaitMS)*time.Millisecond)
	defer cancel()
	work.Until = waiting.Done()
	tasks, stale, err := s.Engine.Work(r.Context(), work)
	return Polled{each(tasks, taskOf), each(stale, engine.Ticket.String)}, err
}

// drain reads on in a body that is refused. Many clients read no answer until they have sent
// it all, and would take a closed connection for a reason to send it again.
func drain(body io.Reader) {
	for end := time.Now().Add(drainTime); time.Now().Before(end); {
		if _, err := io.CopyN(io.Discard, body, 64<<10); err != nil {
			return
		}
	}
}

func taskOf(t engine.Task) Task {
	return Task{t.Ticket.String(), expr.Encode(t.With), t.IdempotencyKey, t.Run, t.Step, t.Attempt, t.Repeat, t.Timeout.Milliseconds(), t.Traceparent}
}

func (s *Server) workOf(name string, in Poll) (work engine.Work, err error) {
	within := func(field string, n, least, most int64) {
		if n < least || n > most {
			err = problemf(http.StatusUnprocessableEntity, "%s must be from %d to %d, not %d", field, least, most, n)
		}
	}
	ticket := func(id string) engine.Ticket {
		t, ok := engine.ParseTicket(id)
		if !ok {
			err = problemf(http.StatusUnprocessableEntity, "%s is not the id of a task", spec.Quote(id))
		}
		return t
	}
	lease := cmp.Or(in.LeaseMS, defaultLease.Milliseconds())
	within("max", int64(in.Max), 0, maxTasks)
	within("the number of results", int64(len(in.Results)), 0, maxTasks)
	within("the number of ids in extend", int64(len(in.Extend)), 0, maxTasks)
	within("the length of worker", int64(len(in.Worker)), 0, spec.MaxNameBytes)
	within("wait_ms", in.WaitMS, 0, maxPollWait.Milliseconds())
	within("lease_ms", lease, minLease.Milliseconds(), maxLease.Milliseconds())
	if err != nil {
		return work, err
	}
	work = engine.Work{Action: name, Max: in.Max, Lease: time.Duration(lease) * time.Millisecond, Renew: each(in.Extend, ticket)}
	work.Reports = each(in.Results, func(result TaskResult) engine.Report { return s.reportOf(ticket(result.ID), result) })
	return work, err
}

// reportOf fails a task whose output cannot be used, and not the others in its request.
func (s *Server) reportOf(ticket engine.Ticket, result TaskResult) engine.Report {
	report := engine.Report{Ticket: ticket}
	if e := result.Error; e != nil {
		after := time.Duration(min(max(e.RetryAfterMS, 0), core.LanePatience.Milliseconds())) * time.Millisecond
		report.Failure = &core.Failure{Message: cmp.Or(e.Message, "the worker gave no reason"), Transient: e.Transient, Unknown: e.Unknown, RetryAfter: after}
	}
	if result.Output != nil {
		err := expr.Validate(result.Output, s.Limits.Nesting)
		if err == nil {
			report.Output, err = expr.Decode(result.Output)
		}
		if err != nil {
			report.Failure = &core.Failure{Message: fmt.Sprintf("the worker's output cannot be used: %v", err), Unknown: true}
		}
	}
	return report
}
