package engine_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"baton.example/baton/action"
	"baton.example/baton/internal/core"
	"baton.example/baton/internal/testenv"
)

const undoable = `{kind: flow, name: f, on: [{event: go}], steps: [{id: a, do: http, timeout: 1h, retry: {attempts: 1},
	with: {url: "http://shop.test/", body: "${payload.n}"}, undo: {do: http, with: {url: "http://shop.test/undo"}}}]}`

func (n *node) wantUndoPutOff(id core.ID) {
	n.t.Helper()
	run := n.run(id)
	for deadline := time.Now().Add(patience); !run.Unwinding && !run.Status.Final() && time.Now().Before(deadline); run = n.run(id) {
		must(n.Do(n.t.Context(), event("other", "", ""))) // It returns after a commit.
	}
	if !run.Unwinding || time.Until(run.Waits()[0].Until.Go()) < 50*time.Minute {
		n.t.Errorf("the undo does not wait out the timeout: %+v", run.Waits())
	}
}

func TestAnUndoWaitsForACallCutShortByStop(t *testing.T) {
	testenv.Databases(t, func(t *testing.T, dsn string) {
		began := make(chan struct{}, 2)
		n := startNode(t, dsn, func(ctx context.Context, _ action.Call) (any, error) {
			began <- struct{}{}
			<-ctx.Done()
			return nil, ctx.Err()
		})
		n.define(undoable)
		run := n.send(event("go", "", `{"n": 1}`))[0]
		receive(t, began)
		must(n.Do(t.Context(), core.Operate{Run: run, Op: core.OpCancel, By: "ops"}))
		n.stop()
		startNode(t, dsn, new(ledger).do).wantUndoPutOff(run)
	})
}

func TestAnUndoWaitsOnlyForATargetThatHasNotAnswered(t *testing.T) {
	testenv.Databases(t, func(t *testing.T, dsn string) {
		n := startNode(t, dsn, func(_ context.Context, call action.Call) (any, error) {
			if body := call.With["body"]; body != nil {
				return nil, &action.Error{Err: errors.New("failed"), Transient: true, Unknown: true, Unavailable: body == "broken"}
			}
			return nil, nil
		})
		n.define(undoable)
		n.await(core.Undone, n.send(event("go", "", `{"n": "answered"}`))...)
		n.wantUndoPutOff(n.send(event("go", "", `{"n": "broken"}`))[0])
	})
}
