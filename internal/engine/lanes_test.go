package engine_test

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"baton.example/baton/action"
	"baton.example/baton/internal/core"
	"baton.example/baton/internal/testenv"
)

func TestALaneKeepsToItsConcurrency(t *testing.T) {
	testenv.Databases(t, func(t *testing.T, dsn string) {
		var inFlight atomic.Int64
		full := make(chan struct{})
		markFull := sync.OnceFunc(func() { close(full) })
		n := startNode(t, dsn, func(context.Context, action.Call) (any, error) {
			defer inFlight.Add(-1)
			switch now := inFlight.Add(1); {
			case now == 3:
				markFull()
			case now > 3:
				t.Errorf("%d calls are in flight", now)
			}
			<-full
			return nil, nil
		})
		n.define(twoCalls + "---\n{kind: target, name: shop, host: shop.test, concurrency: 3}")
		n.await(core.Succeeded, n.send(events("go", 100, numbered)...)...)
	})
}

func TestALaneKeepsToItsRate(t *testing.T) {
	var target ledger
	n := startNode(t, t.TempDir()+"/baton.db", target.do)
	n.define(twoCalls + "---\n{kind: target, name: shop, host: shop.test, rate: 100/s}")
	began := time.Now()
	n.await(core.Succeeded, n.send(events("go", 20, numbered)...)...)
	// The first five are the burst. A slow machine can only make this longer.
	if took := time.Since(began); took < 340*time.Millisecond {
		t.Errorf("40 calls took %s at 100 a second", took)
	}
}

func TestADeadTargetCostsNoAttemptsAndDelaysNobodyElse(t *testing.T) {
	testenv.Databases(t, func(t *testing.T, dsn string) {
		var alive atomic.Bool
		var refused atomic.Int64
		probed := make(chan struct{}, 1000)
		n := startNode(t, dsn, func(_ context.Context, call action.Call) (any, error) {
			if alive.Load() || strings.Contains(call.With["url"].(string), "other") {
				return nil, nil
			}
			if refused.Add(1) > 20 {
				probed <- struct{}{}
			}
			return nil, errDown
		})
		n.define(`{kind: target, name: shop, host: shop.test, concurrency: 1}
---
{kind: flow, name: f, on: [{event: go}], steps: [{id: a, do: http, with: {url: "http://shop.test/"}, retry: {attempts: 2, backoff: 1s}}]}
---
{kind: flow, name: g, on: [{event: other}], steps: [{id: a, do: http, with: {url: "http://other.test/"}}]}`)
		runs := n.send(events("go", 100, numbered)...)
		receive(t, probed)
		n.await(core.Succeeded, n.send(event("other", "", ""))...)
		if calls := refused.Load(); calls > 25 {
			t.Errorf("the dead target was called %d times", calls)
		}
		alive.Store(true)
		n.await(core.Succeeded, runs...)
	})
}

func TestTimeoutEndsACall(t *testing.T) {
	n := startNode(t, t.TempDir()+"/baton.db", func(ctx context.Context, _ action.Call) (any, error) {
		<-ctx.Done()
		return nil, ctx.Err()
	})
	n.define(`{kind: flow, name: f, on: [{event: go}], steps: [
		{id: a, do: http, with: {url: "http://shop.test/"}, timeout: 10ms, retry: {backoff: 1ms}, on_timeout: end}, {id: b, fail: no}]}`)
	n.await(core.Succeeded, n.send(event("go", "", ""))...)
}

func TestOneBadPathDoesNotBlockItsHost(t *testing.T) {
	var refused atomic.Int64
	probed := make(chan struct{}, 1000)
	n := startNode(t, t.TempDir()+"/baton.db", func(_ context.Context, call action.Call) (any, error) {
		if strings.HasSuffix(call.With["url"].(string), "/ok") {
			return nil, nil
		}
		if refused.Add(1) > 20 {
			probed <- struct{}{}
		}
		return nil, errDown
	})
	n.define(`{kind: target, name: shop, host: shop.test, concurrency: 2}
---
{kind: flow, name: f, on: [{event: "*"}], steps: [{id: a, do: http, with: {url: "http://shop.test/${event.type}"}}]}`)
	n.send(events("bad", 500, numbered)...)
	receive(t, probed)
	n.await(core.Succeeded, n.send(event("ok", "", ""))...)
}
