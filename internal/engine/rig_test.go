package engine_test

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"testing"
	"time"

	"baton.example/baton/action"
	"baton.example/baton/internal/core"
	"baton.example/baton/internal/engine"
	"baton.example/baton/internal/registry"
	"baton.example/baton/internal/secret"
	"baton.example/baton/internal/spec"
	"baton.example/baton/internal/store"
)

const patience = 60 * time.Second

// node is an engine on a real database, whose http action is the test's own.
type node struct {
	*engine.Engine
	t        *testing.T
	db       *store.DB
	registry *registry.Registry
	store    *faultyStore
	stop     func()
}

// faultyStore lets a test step in at each commit.
type faultyStore struct {
	engine.Store
	mu     sync.Mutex
	commit func(batch *engine.Batch, commit func() error) error
}

func (s *faultyStore) intercept(f func(batch *engine.Batch, commit func() error) error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.commit = f
}

func (s *faultyStore) Commit(ctx context.Context, batch *engine.Batch) error {
	s.mu.Lock()
	f := s.commit
	s.mu.Unlock()
	if f == nil {
		return s.Store.Commit(ctx, batch)
	}
	return f(batch, func() error { return s.Store.Commit(ctx, batch) })
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newNode(t *testing.T, dsn string, do action.Func) *node {
	n := &node{t: t, db: must(store.Open(t.Context(), dsn))}
	n.registry, n.store = must(registry.Open(t.Context(), n.db, registry.Options{})), &faultyStore{Store: n.db}
	n.Engine = engine.New(engine.Config{
		Store: n.store, Catalogs: n.registry, Actions: map[string]action.Func{"http": do},
		Secrets: secret.FromEnv(), Limits: core.DefaultLimits(), Logger: slog.New(slog.DiscardHandler),
	})
	return n
}

func startNode(t *testing.T, dsn string, do action.Func) *node {
	t.Helper()
	n := newNode(t, dsn, do)
	if err := n.Start(t.Context()); err != nil {
		t.Fatal(err)
	}
	n.stop = sync.OnceFunc(func() {
		ended, cancel := context.WithCancel(context.Background())
		cancel()
		_ = n.Stop(ended) // Some tests end with storage failing.
		_ = n.db.Close()
	})
	t.Cleanup(n.stop)
	return n
}

func (n *node) define(text string) {
	n.t.Helper()
	request := registry.SaveRequest{Files: []spec.File{{Name: "test.yaml", Text: []byte(text)}}, By: "test", Admin: true}
	if _, err := n.registry.Save(n.t.Context(), request); err != nil {
		n.t.Fatal(err)
	}
}

func event(eventType, id, data string) core.Message {
	return core.Publish{Event: core.Event{Source: "test", ID: id, Type: eventType, Data: []byte(data)}}
}

// send returns the runs that the events started.
func (n *node) send(events ...core.Message) (runs []core.ID) {
	n.t.Helper()
	replies, err := n.Do(n.t.Context(), events...)
	if err != nil {
		n.t.Error(err)
	}
	for _, reply := range replies {
		runs = append(runs, reply.Value.(core.Accepted).Runs...)
	}
	return runs
}

func (n *node) run(id core.ID) *core.Run {
	return must(n.db.Load(n.t.Context(), []core.Key{core.RunKey(id)}))[0].Record.(*core.Run)
}

// await waits for each run to end or fail, and checks how it did.
func (n *node) await(want core.Status, ids ...core.ID) {
	n.t.Helper()
	ctx, cancel := context.WithTimeout(n.t.Context(), patience)
	defer cancel()
	for _, id := range ids {
		ended, release := n.Watch(id)
		run := n.run(id)
		for ; !run.Status.Final() && run.Status != core.Failed && ctx.Err() == nil; run = n.run(id) {
			select {
			case <-ended:
			case <-time.After(50 * time.Millisecond): // Another node may end it.
			}
		}
		if release(); run.Status != want {
			n.t.Fatalf("run %s is %s, not %s: %s %+v", id, run.Status, want, run.Reason, run.Waits())
		}
	}
}

func receive[T any](t *testing.T, ch <-chan T) T {
	t.Helper()
	select {
	case value := <-ch:
		return value
	case <-time.After(patience):
		t.Fatal("nothing came")
		panic("unreachable")
	}
}

// ledger is a target that counts calls by idempotency key.
type ledger struct {
	mu    sync.Mutex
	calls map[string]int
}

func (l *ledger) do(_ context.Context, call action.Call) (any, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.calls == nil {
		l.calls = map[string]int{}
	}
	l.calls[call.IdempotencyKey]++
	return "ok", nil
}

func (l *ledger) wantOnceEach(t *testing.T, keys int) {
	t.Helper()
	l.mu.Lock()
	defer l.mu.Unlock()
	for key, n := range l.calls {
		if n != 1 {
			t.Errorf("call %s was made %d times", key, n)
		}
	}
	if len(l.calls) != keys {
		t.Errorf("%d calls were made, want %d", len(l.calls), keys)
	}
}

var errDown = &action.Error{Err: errors.New("connection refused"), Transient: true, Unavailable: true}

const twoCalls = `
kind: flow
name: two
on: [{event: go}]
steps:
  - {id: a, do: http, with: {url: "http://shop.test/a"}}
  - {id: b, do: http, with: {url: "http://shop.test/b"}}
`
