package engine_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"baton.example/baton/action"
	"baton.example/baton/internal/core"
	"baton.example/baton/internal/engine"
	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/testenv"
)

func events(eventType string, n int, data func(i int) string) []core.Message {
	messages := make([]core.Message, n)
	for i := range messages {
		messages[i] = event(eventType, fmt.Sprint(eventType, i), data(i))
	}
	return messages
}

func numbered(i int) string { return fmt.Sprintf(`{"n": %d}`, i) }

func TestEventsSentTwiceAtOnceRunOnce(t *testing.T) {
	testenv.Databases(t, func(t *testing.T, dsn string) {
		var target ledger
		n := startNode(t, dsn, target.do)
		n.define(twoCalls)
		var wg sync.WaitGroup
		for _, message := range events("go", 300, numbered) {
			for range 2 {
				wg.Go(func() { n.send(message) })
			}
		}
		wg.Wait()
		runs := n.send(events("go", 300, numbered)...)
		n.await(core.Succeeded, runs...)
		target.wantOnceEach(t, 600)
	})
}

func TestOneRequestKeepsItsOrder(t *testing.T) {
	testenv.Databases(t, func(t *testing.T, dsn string) {
		seen := make(chan any, 300)
		n := startNode(t, dsn, func(_ context.Context, call action.Call) (any, error) {
			seen <- call.With["body"]
			return nil, nil
		})
		n.define(`{kind: flow, name: q, key: '"one"', overlap: queue, on: [{event: go}],
			steps: [{id: a, do: http, with: {url: "http://shop.test/", body: "${payload.n}"}}]}`)
		n.send(events("go", cap(seen), numbered)...)
		for i := range cap(seen) {
			if got := receive(t, seen); fmt.Sprint(got) != fmt.Sprint(i) {
				t.Fatalf("call %d was for event %v", i, got)
			}
		}
	})
}

func TestAPanicInAnActionFailsItsRunAlone(t *testing.T) {
	testenv.Databases(t, func(t *testing.T, dsn string) {
		n := startNode(t, dsn, func(_ context.Context, call action.Call) (any, error) {
			if call.With["body"] == expr.Number("0") {
				panic("oops")
			}
			return nil, nil
		})
		n.define(`{kind: flow, name: f, on: [{event: go}], steps: [{id: a, do: http, with: {url: "http://shop.test/", body: "${payload.n}"}}]}`)
		runs := n.send(events("go", 3, numbered)...)
		n.await(core.Failed, runs[0])
		n.await(core.Succeeded, runs[1:]...)
		if reason := n.run(runs[0]).Reason; !strings.Contains(reason, "panicked: oops") {
			t.Errorf("the reason is %q", reason)
		}
	})
}

func TestABurstOfTimersDoesNotDelayAnEvent(t *testing.T) {
	testenv.Databases(t, func(t *testing.T, dsn string) {
		const burst = 3000
		n := startNode(t, dsn, nil)
		n.define("{kind: flow, name: nap, on: [{event: nap}], steps: [{id: a, sleep: 1ms}]}\n---\n" +
			"{kind: flow, name: quick, on: [{event: go}], steps: [{id: a, set: {x: 1}}]}")
		var fired, firedFirst atomic.Int64
		n.store.intercept(func(batch *engine.Batch, commit func() error) error {
			for _, w := range batch.Writes {
				if run, ok := w.Record.(*core.Run); ok && run.Name == "quick" {
					firedFirst.Store(fired.Load())
				}
			}
			fired.Add(int64(len(batch.Done)))
			return commit()
		})
		naps := n.send(events("nap", burst, numbered)...)
		n.await(core.Succeeded, naps[0])
		n.await(core.Succeeded, n.send(event("go", "", ""))...)
		if firedFirst.Load() > burst/2 {
			t.Errorf("the event waited for %d of %d timers", firedFirst.Load(), burst)
		}
		n.await(core.Succeeded, naps[burst-1])
	})
}

func TestAFullInboxRefuses(t *testing.T) {
	n := startNode(t, t.TempDir()+"/baton.db", nil)
	stuck, free := make(chan struct{}), make(chan struct{})
	first := sync.OnceFunc(func() { close(stuck); <-free })
	n.store.intercept(func(_ *engine.Batch, commit func() error) error { first(); return commit() })
	var wg sync.WaitGroup
	wg.Go(func() { n.send(event("first", "", "")) })
	receive(t, stuck)

	gone, cancel := context.WithCancel(t.Context())
	cancel()
	var err error
	for range 20 {
		if _, err = n.Do(gone, events("more", 1000, numbered)...); errors.Is(err, engine.ErrBusy) {
			break
		}
	}
	close(free)
	wg.Wait()
	if !errors.Is(err, engine.ErrBusy) {
		t.Errorf("20,000 waiting events were met with %v", err)
	}
}

// A commit whose reply is lost may have happened or not. Either way each call is made once.
func TestStorageErrorsLoseAndRepeatNothing(t *testing.T) {
	for _, written := range []bool{false, true} {
		t.Run(fmt.Sprint("written=", written), func(t *testing.T) {
			testenv.Databases(t, func(t *testing.T, dsn string) {
				var target ledger
				n := startNode(t, dsn, target.do)
				n.define(twoCalls)
				var commits atomic.Int64
				n.store.intercept(func(_ *engine.Batch, commit func() error) error {
					if nth := commits.Add(1); nth != 1 && nth != 3 && nth != 5 {
						return commit()
					}
					if written {
						_ = commit()
					}
					return errors.New("connection lost")
				})
				messages := events("go", 20, numbered)
				if _, err := n.Do(t.Context(), messages...); !errors.Is(err, engine.ErrUnavailable) {
					t.Fatalf("a failed commit was answered with %v", err)
				}
				var replies []engine.Reply
				for replies == nil {
					replies, _ = n.Do(t.Context(), messages...)
				}
				for _, reply := range replies {
					n.await(core.Succeeded, reply.Value.(core.Accepted).Runs...)
				}
				target.wantOnceEach(t, 40)
			})
		})
	}
}

func TestStopLetsCallsSettle(t *testing.T) {
	testenv.Databases(t, func(t *testing.T, dsn string) {
		began, finish := make(chan action.Call, 2), make(chan struct{})
		n := startNode(t, dsn, func(_ context.Context, call action.Call) (any, error) {
			began <- call
			<-finish
			return nil, nil
		})
		n.define(twoCalls)
		runs := n.send(event("go", "", ""))
		receive(t, began)
		stopped := make(chan error)
		go func() { stopped <- n.Stop(t.Context()) }()
		for {
			if _, err := n.Do(t.Context(), event("other", "", "")); errors.Is(err, engine.ErrStopped) {
				break
			}
		}
		close(finish)
		if err := receive(t, stopped); err != nil || len(began) > 0 {
			t.Fatalf("Stop: %v, with %d new calls", err, len(began))
		}
		n.stop()

		var target ledger
		startNode(t, dsn, target.do).await(core.Succeeded, runs...)
		target.wantOnceEach(t, 1)
	})
}

func TestACallCutShortByStopIsMadeAgain(t *testing.T) {
	testenv.Databases(t, func(t *testing.T, dsn string) {
		calls := make(chan action.Call, 3)
		n := startNode(t, dsn, func(ctx context.Context, call action.Call) (any, error) {
			calls <- call
			<-ctx.Done()
			return nil, ctx.Err()
		})
		n.define(twoCalls)
		runs := n.send(event("go", "", ""))
		first := receive(t, calls)
		n.stop()

		startNode(t, dsn, func(_ context.Context, call action.Call) (any, error) {
			calls <- call
			return nil, nil
		}).await(core.Succeeded, runs...)
		if again := receive(t, calls); again.IdempotencyKey != first.IdempotencyKey || again.Attempt != 1 || !again.Repeat {
			t.Errorf("%+v was made again as %+v", first, again)
		}
	})
}

func TestARunOutlivesItsVersionAndItsNode(t *testing.T) {
	testenv.Databases(t, func(t *testing.T, dsn string) {
		const flow = "{kind: vars, name: v, values: {word: %[1]s}}\n---\n" + `{kind: flow, name: f, key: payload.n, on: [{event: go}], steps: [
			{id: w, wait: {event: %[1]s}, timeout: 1h}, {id: a, do: http, with: {url: "http://shop.test/", body: "%[1]s ${vars.word}"}}]}`
		n := startNode(t, dsn, nil)
		n.define(fmt.Sprintf(flow, "old"))
		n.send(event("go", "", numbered(1)))
		n.define(fmt.Sprintf(flow, "new"))
		n.stop()

		bodies := make(chan any, 1)
		n = startNode(t, dsn, func(_ context.Context, call action.Call) (any, error) {
			bodies <- call.With["body"]
			return nil, nil
		})
		n.send(event("old", "", numbered(1)))
		if body := receive(t, bodies); body != "old old" {
			t.Errorf("the run went on with %q", body)
		}
	})
}

func TestALongLoopIsReadBackFromStorage(t *testing.T) {
	testenv.Databases(t, func(t *testing.T, dsn string) {
		n := startNode(t, dsn, func(_ context.Context, call action.Call) (any, error) { return call.With["body"], nil })
		n.define(`{kind: flow, name: f, key: '"k"', on: [{event: go}], steps: [
			{id: all, each: 1..1000, concurrency: 100, steps: [{id: a, do: http, with: {url: "http://shop.test/", body: "${item}"}}]},
			{id: check, if: "steps.all != 1..1000", fail: wrong}]}`)
		n.await(core.Succeeded, n.send(event("go", "", ""))...)
	})
}
