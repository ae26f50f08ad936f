package janitor

import (
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"math"
	"strings"
	"sync"
	"testing"
	"time"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/engine"
	"baton.example/baton/internal/registry"
	"baton.example/baton/internal/secret"
	"baton.example/baton/internal/spec"
	"baton.example/baton/internal/store"
	"baton.example/baton/internal/testenv"
)

const definitions = `
{kind: flow, name: done, on: [{event: done}], steps: [{id: a, set: {kept: "${payload}"}}]}
---
{kind: flow, name: ask, on: [{event: ask}], steps: [{id: a, approve: {title: May we}, timeout: 1d}]}
---
{kind: flow, name: fail, on: [{event: fail}], steps: [{id: a, fail: broken}]}
---
{kind: flow, name: miss, on: [{event: miss, when: payload.absent > 1}], steps: [{id: a, set: {b: 1}}]}
---
{kind: machine, name: order, key: payload.id, states: {open: {}}, transitions: [{from: start, event: create, to: open}]}
`

func must[T any](v T, err error) T {
	ok(err)
	return v
}

func ok(err error) {
	if err != nil {
		panic(err)
	}
}

// node is a real engine that retains nothing for longer than a millisecond.
type node struct {
	*Janitor
	t *testing.T
}

func start(t *testing.T, dsn string) node {
	db := must(store.Open(t.Context(), dsn))
	t.Cleanup(func() { ok(db.Close()) })
	logger, limits := slog.New(slog.DiscardHandler), core.DefaultLimits()
	limits.Retain = time.Millisecond
	catalogs := must(registry.Open(t.Context(), db, registry.Options{Logger: logger}))
	must(catalogs.Save(t.Context(), registry.SaveRequest{Files: []spec.File{{Text: []byte(definitions)}}, Admin: true}))
	e := engine.New(engine.Config{Store: db, Catalogs: catalogs, Secrets: secret.FromEnv(), Limits: limits, Logger: logger})
	ok(e.Start(t.Context()))
	t.Cleanup(func() { ok(e.Stop(context.Background())) })
	return node{&Janitor{Store: db, Engine: e, Retain: limits.Retain, Logger: logger}, t}
}

func event(kind, id string) core.Message {
	return core.Publish{Event: core.Event{Source: "test", ID: id, Type: kind, Data: fmt.Appendf(nil, `{"id": 1, "pad": "%0500d"}`, 0)}}
}

func (n node) send(kind string) core.Accepted {
	return must(n.Engine.Do(n.t.Context(), event(kind, kind)))[0].Value.(core.Accepted)
}

// history makes finished runs. One event's id is too long to be indexed whole.
func (n node) history(runs int) {
	events := []core.Message{event("done", strings.Repeat("long", 100))}
	for range runs - 1 {
		events = append(events, event("done", ""))
	}
	must(n.Engine.Do(n.t.Context(), events...))
}

// sweep begins once the clock has passed the retention of all that there is.
func (n node) sweep() { ok(n.Sweep(n.t.Context(), <-time.After(3*n.Retain))) }

func (n node) count(table core.Table) int {
	return len(must(n.Store.Oldest(n.t.Context(), table, 0, math.MaxInt64, math.MaxInt32)))
}

func (n node) has(key core.Key) bool {
	return must(n.Store.Load(n.t.Context(), []core.Key{key}))[0].Record != nil
}

func TestHistoryGoesAndWhatIsNeededStays(t *testing.T) {
	t.Parallel()
	testenv.Databases(t, func(t *testing.T, dsn string) {
		n := start(t, dsn)
		waiting, failed, missed := n.send("ask").Runs[0], n.send("fail").Runs[0], n.send("miss").Missed[0].ID
		finished := n.send("done").Runs[0]
		n.send("create")
		n.history(maxBatch + minBatch)

		ok(n.Sweep(t.Context(), finished.Time().Go()))
		if !n.has(core.RunKey(finished)) {
			t.Fatal("a run went before its time")
		}
		n.sweep()
		if runs, events := n.count(core.Runs), n.count(core.Events); runs != 2 || events != 4 {
			t.Errorf("%d runs and %d events are left, want 2 and 4", runs, events)
		}
		if n.has(core.PageKey(finished, 1)) {
			t.Error("a run left its history behind")
		}
		for _, key := range []core.Key{
			core.RunKey(waiting), core.PageKey(waiting, 1), core.RunKey(failed), core.PageKey(failed, 1),
			core.DeadLetterKey(missed), core.EntityKey("order", "1"),
		} {
			if !n.has(key) {
				t.Errorf("%+v has gone", key)
			}
		}
		for kind, remembered := range map[string]bool{"ask": true, "fail": true, "miss": true, "create": true, "done": false} {
			if n.send(kind).Duplicate != remembered {
				t.Errorf("the event %s: want remembered to be %v", kind, remembered)
			}
		}
	})
}

func TestOldCountsGoAndTotalsStay(t *testing.T) {
	t.Parallel()
	testenv.Databases(t, func(t *testing.T, dsn string) {
		n, now := start(t, dsn), time.Now()
		var states []core.Count
		for i := range 600 {
			states = append(states, core.Count{Machine: "m", State: fmt.Sprint(i), In: 1, Entities: 1})
		}
		for _, age := range []time.Duration{minCountsAge + time.Hour, minCountsAge - time.Hour} {
			ok(n.Store.Commit(t.Context(), &engine.Batch{Revision: -1, Counts: states, At: core.TimeOf(now.Add(-age))}))
		}
		n.sweep()
		var in int64
		for _, tally := range must(n.Store.Tallies(t.Context(), "m", 60_000, core.TimeOf(now), 1)) {
			in += tally.In
		}
		if total := must(n.Store.Occupancy(t.Context(), "m"))["7"]; in != 600 || total != 2 {
			t.Errorf("the minutes add up to %d and a total is %d, want 600 and 2", in, total)
		}
	})
}

func TestStatisticsFollowTheRetention(t *testing.T) {
	t.Parallel()
	testenv.Databases(t, func(t *testing.T, dsn string) {
		const day = 24 * time.Hour
		n, now, stats := start(t, dsn), time.Now(), map[store.StatsKey]*store.Stats{}
		for age, rows := range map[time.Duration]int{29 * day: 1, 59 * day: 1, 61 * day: 600} {
			for i := range rows {
				stats[store.StatsKey{Minute: now.Add(-age).Unix() / 60, Subject: fmt.Sprint(age, i)}] = &store.Stats{}
			}
		}
		ok(n.Store.AddStats(t.Context(), stats))
		for i, retain := range []time.Duration{60 * day, time.Minute} {
			j := Janitor{Store: n.Store, Engine: n.Engine, Retain: retain}
			ok(j.Sweep(t.Context(), now))
			if left := must(n.Store.StatsBySubject(t.Context(), store.StatsFilter{Until: core.TimeOf(now)})); len(left) != 2-i {
				t.Errorf("a retention of %s left %d rows, want %d", retain, len(left), 2-i)
			}
		}
	})
}

func TestSQLiteReusesTheSpace(t *testing.T) {
	t.Parallel()
	path := t.TempDir() + "/baton.db"
	n, file := start(t, path), must(sql.Open("sqlite", path))
	defer file.Close()
	var pages [3]int
	for round := range pages {
		n.history(300)
		n.sweep()
		ok(file.QueryRowContext(t.Context(), `PRAGMA page_count`).Scan(&pages[round]))
	}
	if pages[2] > pages[0]*11/10 {
		t.Errorf("the file grew with each round, in pages: %v", pages)
	}
}

// watched calls a function after each sweep's commit.
type watched struct {
	Engine
	node  core.ID
	after func(core.Sweep)
}

func (w watched) Status() engine.Status { return engine.Status{Node: w.node} }

func (w watched) Do(ctx context.Context, messages ...core.Message) ([]engine.Reply, error) {
	defer w.after(messages[0].(core.Sweep))
	return w.Engine.Do(ctx, messages...)
}

func TestNodesLeaveItToTheEldestAndAreSafeIfTheyDoNot(t *testing.T) {
	t.Parallel()
	dsn := testenv.Postgres(t)
	elder, younger := start(t, dsn), start(t, dsn)
	elder.history(400)
	if younger.sweep(); elder.count(core.Runs) != 400 {
		t.Fatal("the younger node swept")
	}
	var both sync.WaitGroup
	for _, n := range []node{elder, younger} {
		rival := *n.Janitor
		rival.Engine = watched{n.Engine, 1, func(sweep core.Sweep) {
			if len(sweep.Keys) >= 400 {
				t.Errorf("one commit took all %d records", len(sweep.Keys))
			}
		}}
		both.Go(node{&rival, t}.sweep)
	}
	both.Wait()
	if runs, events := elder.count(core.Runs), elder.count(core.Events); runs+events != 0 {
		t.Errorf("%d runs and %d events are left", runs, events)
	}
}

// TestPace plays a sweep of an endless backlog against intake at a steady rate, on a made-up clock.
func TestPace(t *testing.T) {
	const perBatch, perRecord = 5 * time.Millisecond, 20 * time.Microsecond
	for _, c := range []struct{ perSecond, leastSwept, mostSwept, mostShare float64 }{
		{0, 15_000, 16_000, 0.5},
		{200, 1500, 2500, 0.12},
		{8000, 9900, 10_100, 0.3},
		{24_000, 29_700, 30_300, 0.8},
	} {
		var p pace
		var now, busy time.Duration
		var swept, counted int
		for now < time.Minute {
			size := p.size()
			took := perBatch + time.Duration(size)*perRecord
			now, busy, swept = now+took, busy+took, swept+size
			made := int(c.perSecond*now.Seconds()) - counted
			now, counted = now+p.after(size, made, took), counted+made
		}
		rate, share := float64(swept)/now.Seconds(), busy.Seconds()/now.Seconds()
		if rate < c.leastSwept || rate > c.mostSwept || share > c.mostShare {
			t.Errorf("%+v: swept %.0f a second, in %.2f of the time", c, rate, share)
		}
	}
}

func TestWhatIsMadeIsCounted(t *testing.T) {
	t.Parallel()
	testenv.Databases(t, func(t *testing.T, dsn string) {
		n := start(t, dsn)
		first := n.send("ask").Runs[0]
		n.history(10)
		last := n.send("done").Runs[0]
		n.send("fail")
		if made := must(n.Store.Made(t.Context(), first, last)); made != 22 {
			t.Errorf("counted %d runs and events, want 11 of each", made)
		}
	})
}
