// Package engine drives the core against a store: it applies messages in
// batches, commits each batch once, and only then answers callers and makes the
// calls that the batch ordered.
//
// One goroutine, the loop, owns the cache and the lanes. Everything else talks
// to it through the inbox.
package engine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"

	"baton.example/baton/action"
	"baton.example/baton/internal/core"
	"baton.example/baton/internal/program"
)

// Config is what an engine is made from.
type Config struct {
	Store    Store
	Catalogs Catalogs
	Actions  map[string]action.Func
	Secrets  Secrets
	Limits   core.Limits
	Logger   *slog.Logger
	// Observe, if set, is told of each batch before its callers are answered. The loop waits for it.
	Observe func(Committed)
}

// Catalogs supplies the definitions, current and past.
type Catalogs interface {
	Current() *program.Catalog
	// Changed is closed when Current is next replaced.
	Changed() <-chan struct{}
	// Refresh adopts what other nodes have saved.
	Refresh(ctx context.Context) error
	// At returns a catalog that holds a definition as it was at a revision, if
	// there was one. An empty name asks for all of that kind.
	At(ctx context.Context, kind, name string, revision int64) (*program.Catalog, error)
}

// The errors of Do.
var (
	// ErrBusy says that nothing was taken, because intake has outrun commits.
	ErrBusy = errors.New("the engine is busy")
	// ErrStopped says that nothing was taken, because the engine is stopping.
	ErrStopped = errors.New("the engine is stopping")
	// ErrUnavailable says that storage failed. The messages may or may not have been committed.
	ErrUnavailable = errors.New("storage is unavailable")
)

// Reply is the answer to one message.
type Reply struct {
	Value any
	// Err is a *core.Refusal.
	Err error
}

// Status is what one node is doing.
type Status struct {
	Node core.ID
	// Storage is the latest error of the store, until it works again.
	Storage error
	Lanes   []LaneStatus
}

// Engine is one node.
type Engine struct {
	host
	config   Config
	node     core.ID
	inbox    inbox
	watchers watchers

	// life ends when the engine has stopped, and calls when those in flight must give up.
	life, calls       context.Context
	endLife, endCalls context.CancelFunc
	background        sync.WaitGroup
	stopped           chan struct{}

	storageErr atomic.Pointer[error]
	laneStatus atomic.Pointer[[]LaneStatus]
}

// New makes an engine. It touches nothing until Start.
func New(config Config) *Engine { return newOn(machine{}, config) }

func newOn(host host, config Config) *Engine {
	if config.Logger == nil {
		config.Logger = slog.Default()
	}
	e := &Engine{host: host, config: config, node: (&ids{host: host}).next(host.now()), stopped: make(chan struct{})}
	e.inbox.signal = make(chan struct{}, 1)
	e.life, e.endLife = context.WithCancel(context.Background())
	e.calls, e.endCalls = context.WithCancel(e.life)
	return e
}

// Start joins the cluster and begins to take messages and work off what is due.
func (e *Engine) Start(ctx context.Context) error {
	heart := &heart{Engine: e}
	if err := heart.beat(ctx); err != nil {
		return fmt.Errorf("start the engine: %w", err)
	}
	go func() {
		defer close(e.stopped)
		newLoop(e).run()
	}()
	e.background.Go(heart.run)
	e.background.Go(e.armSchedules)
	e.background.Go(e.fillSlots)
	return nil
}

// Stop refuses new messages, lets calls in flight settle until ctx ends, and
// commits their results. Calls cut short are made again by the next node.
// It must follow a successful Start.
func (e *Engine) Stop(ctx context.Context) error {
	e.inbox.close()
	var err error
	select {
	case <-e.stopped:
	case <-ctx.Done():
		e.endCalls()
		if !waitFor(e.stopped, stopGrace) {
			err = errors.New("the engine stopped with results uncommitted; their calls will be made again")
		}
	}
	e.endLife()
	<-e.stopped
	e.background.Wait()

	leaving, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopGrace)
	defer cancel()
	if _, leaveErr := e.config.Store.Beat(leaving, e.node, 0); leaveErr != nil {
		e.config.Logger.Warn("could not end this node's lease; it will run out", "error", leaveErr)
	}
	return err
}

// Do applies messages in order, in one commit, and returns after it. If ctx ends
// first, they may still take effect.
func (e *Engine) Do(ctx context.Context, messages ...core.Message) ([]Reply, error) {
	request := &job{messages: messages, done: make(chan error, 1)}
	// This is on the caller's goroutine, because there are many of those and one loop.
	catalog, at := e.config.Catalogs.Current(), e.now()
	for _, message := range messages {
		request.foreseen = append(request.foreseen, core.Foresee(catalog, &e.config.Limits, at, message)...)
	}
	if err := e.inbox.addRequest(request); err != nil {
		return nil, err
	}
	select {
	case err := <-request.done:
		if err != nil {
			return nil, err
		}
		return request.replies, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Status reports on this node. The lanes are as of the last second.
func (e *Engine) Status() Status {
	status := Status{Node: e.node}
	if err := e.storageErr.Load(); err != nil {
		status.Storage = *err
	}
	if lanes := e.laneStatus.Load(); lanes != nil {
		status.Lanes = *lanes
	}
	return status
}

// noteStorage logs the start and the end of an outage, once each.
func (e *Engine) noteStorage(err error) {
	switch {
	case err == nil && e.storageErr.Load() != nil:
		e.storageErr.Store(nil)
		e.config.Logger.Info("storage works again")
	case err != nil && e.life.Err() == nil && e.storageErr.Swap(&err) == nil:
		e.config.Logger.Error("storage failed", "error", err)
	}
}
