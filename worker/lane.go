package worker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"baton.example/baton/action"
)

// batchBytes is the size from which a request takes no more results.
const batchBytes = 512 << 10

// lane serves one action with three loops. One waits for tasks to fill the free
// slots, one trades results for new tasks, and one extends the leases.
type lane struct {
	*Options
	action action.Action
	stop   context.CancelCauseFunc
	// free has a token for each slot that neither a task nor a request holds.
	free    chan struct{}
	results chan result
	// unreported counts the tasks whose results have not been sent.
	unreported sync.WaitGroup

	mu   sync.Mutex
	held map[string]context.CancelFunc
}

func newLane(options *Options, a action.Action, stop context.CancelCauseFunc) *lane {
	l := &lane{Options: options, action: a, stop: stop, held: map[string]context.CancelFunc{}}
	l.free, l.results = make(chan struct{}, l.Concurrency), make(chan result, l.Concurrency)
	l.start(nil, l.Concurrency)
	return l
}

func (l *lane) serve(ctx context.Context) {
	if err := l.ask(ctx, http.MethodPut, "", 0, announcement{l.action.Description, l.action.With}, &struct{}{}); err != nil {
		l.stop(err)
		return
	}
	finishing, finished := context.WithCancel(context.WithoutCancel(ctx))
	var loops sync.WaitGroup
	loops.Go(func() { l.report(ctx) })
	loops.Go(func() { l.extend(finishing) })
	l.take(ctx)
	l.unreported.Wait()
	close(l.results)
	finished()
	loops.Wait()
}

func (l *lane) poll(ctx context.Context, request poll) (answer polled, err error) {
	request.Worker, request.LeaseMS = l.Name, l.Lease.Milliseconds()
	err = l.ask(ctx, http.MethodPost, "/poll", time.Duration(request.WaitMS)*time.Millisecond, request, &answer)
	return answer, err
}

func (l *lane) take(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-l.free:
		}
		slots := 1
		for ; len(l.free) > 0; slots++ {
			<-l.free
		}
		answer, err := l.poll(ctx, poll{Max: slots, WaitMS: pollWait.Milliseconds()})
		if err != nil {
			l.stop(err)
			return
		}
		l.start(answer.Tasks, slots)
	}
}

// start gives slots to tasks, and frees the rest.
func (l *lane) start(tasks []task, slots int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, t := range tasks {
		ctx, cancel := context.WithTimeout(context.Background(), time.Duration(t.TimeoutMS)*time.Millisecond)
		l.held[t.ID] = cancel
		l.unreported.Add(1)
		go func() { l.results <- l.perform(ctx, t) }()
	}
	for range slots - len(tasks) {
		l.free <- struct{}{}
	}
}

func (l *lane) perform(ctx context.Context, t task) (r result) {
	r.ID = t.ID
	defer func() {
		if p := recover(); p != nil {
			l.Logger.Error("an action panicked", "run", t.Run, "step", t.Step, "stack", string(debug.Stack()))
			r.Error = &failure{Message: fmt.Sprintf("action %s panicked: %v", l.action.Name, p), Unknown: true}
		}
	}()
	call := action.Call{IdempotencyKey: t.IdempotencyKey, Run: t.Run, Step: t.Step, Attempt: t.Attempt, Repeat: t.Repeat, Traceparent: t.Traceparent}
	output, err := l.action.Run(ctx, call, t.With)
	switch known, ok := errors.AsType[*action.Error](err); {
	case err == nil && output != nil && !json.Valid(output):
		r.Error = &failure{Message: "the output is not JSON", Unknown: true}
	case err == nil:
		r.Output = output
	case ctx.Err() != nil:
		r.Error = &failure{Message: "timed out: " + err.Error(), Transient: true, Unknown: true}
	case ok:
		r.Error = &failure{err.Error(), known.Transient, known.Unknown, known.RetryAfter.Milliseconds()}
		if known.Output != nil {
			r.Output, _ = action.Encode(known.Output) // The error matters more.
		}
	default:
		r.Error = &failure{Message: err.Error()}
	}
	return r
}

// report sends all the results that are ready, and until ctx ends asks for as many tasks.
func (l *lane) report(ctx context.Context) {
	for first := range l.results {
		batch := []result{first}
		for size := len(first.Output); size < batchBytes && len(l.results) > 0; {
			batch = append(batch, <-l.results)
			size += len(batch[len(batch)-1].Output)
		}
		tasks := l.send(ctx, batch)
		l.mu.Lock()
		for _, r := range batch {
			l.held[r.ID]()
			delete(l.held, r.ID)
		}
		l.mu.Unlock()
		l.start(tasks, len(batch))
		l.unreported.Add(-len(batch))
	}
}

// send returns the tasks that a batch of results was traded for.
func (l *lane) send(ctx context.Context, batch []result) []task {
	request := poll{Results: batch}
	if ctx.Err() == nil {
		request.Max = len(batch)
	}
	// A worker that is stopping still reports, but does not wait for a dead server for ever.
	sending, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(answerWait, cancel) })()

	answer, err := l.poll(sending, request)
	if refusal, ok := errors.AsType[*Refusal](err); ok && refusal.blamesBody() {
		if len(batch) > 1 {
			return append(l.send(ctx, batch[:len(batch)/2]), l.send(ctx, batch[len(batch)/2:])...)
		}
		request.Results = []result{{ID: batch[0].ID, Error: &failure{Message: "the result was refused: " + refusal.Detail, Unknown: true}}}
		answer, err = l.poll(sending, request)
	}
	if err != nil {
		l.stop(err)
	}
	return answer.Tasks
}

// extend keeps the leases, and ends the contexts of tasks that have gone to another worker.
func (l *lane) extend(ctx context.Context) {
	for ticks := time.Tick(l.Lease / 3); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		l.mu.Lock()
		ids := slices.Collect(maps.Keys(l.held))
		l.mu.Unlock()
		if ids == nil {
			continue
		}
		answer, err := l.poll(ctx, poll{Extend: ids})
		if err != nil {
			l.stop(err)
		}
		l.mu.Lock()
		for _, id := range answer.Stale {
			if cancel := l.held[id]; cancel != nil {
				cancel()
			}
		}
		l.mu.Unlock()
	}
}
