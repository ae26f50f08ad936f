package engine_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"baton.example/baton/action"
	"baton.example/baton/internal/core"
	"baton.example/baton/internal/engine"
	"baton.example/baton/internal/testenv"
)

func TestNodesShareWorkAndLimits(t *testing.T) {
	dsn := testenv.Postgres(t)
	var target ledger
	var inFlight atomic.Int64
	do := func(ctx context.Context, call action.Call) (any, error) {
		defer inFlight.Add(-1)
		if n := inFlight.Add(1); n > 2 {
			t.Errorf("%d runs are calling, with concurrency 2", n)
		}
		return target.do(ctx, call)
	}
	nodes := []*node{startNode(t, dsn, do), startNode(t, dsn, do), startNode(t, dsn, do)}
	nodes[0].define(twoCalls + "concurrency: 2")

	var wg sync.WaitGroup
	for _, n := range nodes {
		wg.Go(func() {
			for _, message := range events("go", 100, numbered) {
				if runs := n.send(message); len(runs) != 1 {
					t.Errorf("an event sent after the save started %d runs", len(runs))
				}
			}
		})
	}
	wg.Wait()
	nodes[0].await(core.Succeeded, nodes[0].send(events("go", 100, numbered)...)...)
	target.wantOnceEach(t, 200)
}

func TestAWaitAndItsEventMeetAcrossNodes(t *testing.T) {
	dsn := testenv.Postgres(t)
	a, b := startNode(t, dsn, nil), startNode(t, dsn, nil)
	a.define(`{kind: flow, name: f, key: payload.n, on: [{event: created}], steps: [
		{id: nap, sleep: 1ms}, {id: w, wait: {event: paid}, timeout: 1h}]}`)
	var runs []core.ID
	for i := range 100 {
		var wg sync.WaitGroup
		wg.Go(func() { runs = append(runs, a.send(event("created", "", numbered(i)))...) })
		wg.Go(func() { b.send(event("paid", "", numbered(i))) })
		wg.Wait()
	}
	a.await(core.Succeeded, runs...)
}

func TestALentCallFitsTheSchemaSavedOnAnotherNode(t *testing.T) {
	dsn := testenv.Postgres(t)
	a, b := startNode(t, dsn, nil), startNode(t, dsn, nil)
	a.define(`{kind: action, name: greet}`)
	a.define(`{kind: flow, name: f, on: go, steps: [{id: a, do: greet, with: {name: x}}]}`)
	runs := b.send(event("go", "", ""))
	a.define(`{kind: action, name: greet, with: {type: object, required: [who]}}`)

	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	tasks, _, err := b.Work(ctx, engine.Work{Action: "greet", Max: 1, Lease: patience, Until: ctx.Done()})
	if err != nil || len(tasks) != 0 {
		t.Fatalf("the worker got %+v, %v", tasks, err)
	}
	b.await(core.Failed, runs...)
}

func TestADeadNodesCallIsTakenOver(t *testing.T) {
	dsn := testenv.Postgres(t)
	calls := make(chan string, 3)
	doomed := startNode(t, dsn, func(ctx context.Context, call action.Call) (any, error) {
		calls <- call.IdempotencyKey
		<-ctx.Done()
		return nil, ctx.Err()
	})
	doomed.define(twoCalls)
	runs := doomed.send(event("go", "", ""))
	first := receive(t, calls)
	doomed.store.intercept(func(*engine.Batch, func() error) error { return errors.New("cut off") })
	heir := startNode(t, dsn, func(_ context.Context, call action.Call) (any, error) {
		calls <- fmt.Sprint(call.IdempotencyKey, call.Repeat)
		return nil, nil
	})
	doomed.stop()

	heir.await(core.Succeeded, runs...)
	if again := receive(t, calls); again != fmt.Sprint(first, true) {
		t.Errorf("call %s was taken over as %s", first, again)
	}
}

func TestAHotCellStarvesNoNode(t *testing.T) {
	dsn := testenv.Postgres(t)
	quick, slow := startNode(t, dsn, nil), startNode(t, dsn, nil)
	quick.define(`{kind: flow, name: f, concurrency: 5, on: [{event: go}], steps: [{id: nap, sleep: 1ms}]}`)
	var done atomic.Bool
	var wg sync.WaitGroup
	for range 2 {
		wg.Go(func() {
			for i := 0; i < 5000 && !done.Load(); i++ {
				quick.send(event("go", "", ""))
			}
		})
	}
	for range 10 {
		if runs := slow.send(slices.Repeat([]core.Message{event("go", "", "")}, 100)...); len(runs) != 100 {
			t.Errorf("100 events started %d runs", len(runs))
		}
	}
	done.Store(true)
	wg.Wait()
}
