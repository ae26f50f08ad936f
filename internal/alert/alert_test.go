package alert_test

import (
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"baton.example/baton/internal/alert"
	"baton.example/baton/internal/compile"
	"baton.example/baton/internal/core"
	"baton.example/baton/internal/engine"
	"baton.example/baton/internal/program"
	"baton.example/baton/internal/secret"
	"baton.example/baton/internal/store"
	"baton.example/baton/internal/telemetry"
	"baton.example/baton/internal/testenv"
)

const pay = "{kind: flow, name: pay, on: [{event: pay}], steps: [{id: a, do: http, with: {url: 'http://127.0.0.1:1'}}]}"

// cluster is real engines on one database, whose alerts are looked at on a virtual clock.
type cluster struct {
	*testing.T
	dsn       string
	start     time.Time
	elapsed   time.Duration
	nodes     []alert.Watcher
	recorders []*telemetry.Recorder

	mu      sync.Mutex
	catalog *program.Catalog
	heard   []string
	data    string
}

func (c *cluster) Current() *program.Catalog {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.catalog
}
func (c *cluster) Changed() <-chan struct{}      { return nil }
func (c *cluster) Refresh(context.Context) error { return nil }
func (c *cluster) At(context.Context, string, string, int64) (*program.Catalog, error) {
	return c.Current(), nil
}

func (c *cluster) must(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c *cluster) define(sources ...string) {
	catalog, err := compile.Sources(append(sources, pay)...)
	c.must(err)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.catalog, catalog.Revision = catalog, 0 // The database has seen no save.
}

func newCluster(t *testing.T, nodes int, sources ...string) *cluster {
	t.Parallel()
	c := &cluster{T: t, dsn: filepath.Join(t.TempDir(), "baton.db"), start: time.Now().Truncate(time.Minute)}
	if nodes > 1 {
		c.dsn = testenv.Postgres(t)
	}
	c.define(sources...)
	for range nodes {
		db, err := store.Open(t.Context(), c.dsn)
		c.must(err)
		logger := slog.New(slog.DiscardHandler)
		recorder := telemetry.New(telemetry.Config{Store: db, Catalog: c.Current, Logger: logger, Getenv: func(string) string { return "" }})
		e := engine.New(engine.Config{
			Store: db, Catalogs: c, Secrets: secret.FromEnv(), Limits: core.DefaultLimits(), Logger: logger,
			Observe: func(batch engine.Committed) { recorder.Observe(batch); c.listen(batch) },
		})
		c.must(e.Start(t.Context()))
		t.Cleanup(func() { _, _ = e.Stop(context.Background()), db.Close() })
		c.nodes, c.recorders = append(c.nodes, alert.Watcher{Store: db, Catalog: c.Current, Do: e.Do}), append(c.recorders, recorder)
	}
	return c
}

func (c *cluster) listen(batch engine.Committed) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, w := range batch.Writes {
		if e, ok := w.Record.(*core.Event); ok && w.Before == nil && strings.HasPrefix(e.Type, "baton.alert.") {
			c.heard, c.data = append(c.heard, fmt.Sprint(c.elapsed, " ", strings.TrimPrefix(e.Type, "baton.alert."))), string(e.Data)
		}
	}
}

// pass lets minutes go by, in each of which the flow pay and the intake count this much.
func (c *cluster) pass(minutes int, each store.Stats) {
	for range minutes {
		minute := c.start.Add(c.elapsed).Unix() / 60
		c.must(c.nodes[0].Store.AddStats(c.Context(), map[store.StatsKey]*store.Stats{{Minute: minute, Subject: "flow/pay"}: &each}))
		for range time.Minute / alert.Every {
			c.elapsed += alert.Every
			var all sync.WaitGroup
			for _, node := range c.nodes {
				all.Go(func() {
					if err := node.Look(c.Context(), c.start.Add(c.elapsed)); err != nil {
						c.Error(err)
					}
				})
			}
			all.Wait()
		}
	}
}

func (c *cluster) expect(heard ...string) {
	c.Helper()
	if !slices.Equal(c.heard, heard) {
		c.Fatalf("heard %q, want %q", c.heard, heard)
	}
}

func (c *cluster) do(messages ...core.Message) {
	_, err := c.nodes[0].Do(c.Context(), messages...)
	c.must(err)
}

func TestThreeNodesAnnounceAFailureRateOnce(t *testing.T) {
	c := newCluster(t, 3, "{kind: alert, name: a, measure: failure_rate, flow: pay, above: 10%, window: 1m, for: 2m, summary: Payments fail}")
	c.pass(3, store.Stats{Succeeded: 1, Failed: 1})   // too few
	c.pass(1, store.Stats{Succeeded: 50, Failed: 50}) // too short
	c.pass(1, store.Stats{Succeeded: 90, Failed: 10}) // not above
	c.pass(4, store.Stats{Succeeded: 15, Failed: 3, Undone: 2})
	c.expect("8m15s firing")
	since := core.TimeOf(c.start.Add(6*time.Minute + alert.Every))
	if want := fmt.Sprintf(`{"alert":"a","measure":"failure_rate","of":"pay","since":"%s","summary":"Payments fail","threshold":0.1,"value":0.25}`, since); c.data != want {
		t.Errorf("got %s, want %s", c.data, want)
	}
	c.pass(1, store.Stats{Failed: 2}) // few, but no better
	c.pass(2, store.Stats{Succeeded: 100})
	c.expect("8m15s firing", "11m15s resolved")
}

func TestAnOutageDoesNotBecomeTheBaseline(t *testing.T) {
	c := newCluster(t, 1, "{kind: alert, name: a, measure: inflow, flow: pay, below: 0.5x, baseline: 3m, window: 1m}")
	c.pass(6, store.Stats{Started: 100})
	c.pass(1, store.Stats{Started: 60})
	c.pass(10, store.Stats{Started: 5})
	c.pass(2, store.Stats{Started: 90})
	c.expect("8m15s firing", "18m15s resolved")
}

func TestANewInflowAlertWaitsForAWholeWindow(t *testing.T) {
	c := newCluster(t, 1, "{kind: alert, name: a, measure: inflow, flow: pay, below: 25, window: 3m}")
	c.pass(6, store.Stats{Started: 10})
	c.expect()
	c.pass(2, store.Stats{})
	c.expect("7m15s firing")

	c.pass(4, store.Stats{Started: 10})
	c.define("{kind: flow, name: idle}", "{kind: alert, name: a, measure: inflow, flow: idle, below: 25, window: 3m}")
	c.pass(5, store.Stats{})
	c.expect("7m15s firing", "11m15s resolved", "16m15s firing")
}

func TestDeletingAnAlertResolvesIt(t *testing.T) {
	c := newCluster(t, 1, "{kind: alert, name: a, measure: dead_letters, above: 2}")
	c.pass(4, store.Stats{DeadLetters: 1})
	c.define()
	c.pass(1, store.Stats{})
	c.expect("3m15s firing", "4m15s resolved")
	if alarms, err := c.nodes[0].Store.Alarms(t.Context()); err != nil || len(alarms) > 0 {
		t.Errorf("left %v, %v", alarms, err)
	}
}

func TestBacklogOverdueAndInflowOfAState(t *testing.T) {
	c := newCluster(t, 1, `
kind: machine
name: order
states: {open: {initial: new, states: {new: {sla: 1ms}}}, done: {final: true}}
transitions: [{from: start, event: open, to: open}, {from: open, event: close, to: done}]`,
		"{kind: target, name: slow, host: '127.0.0.1:1', rate: 1/h}",
		"{kind: alert, name: backlog, measure: backlog, lane: 'http:127.0.0.1:1', above: 1, for: 1m}",
		"{kind: alert, name: any-backlog, measure: backlog, above: 1, for: 1m}",
		"{kind: alert, name: overdue, measure: overdue, machine: order, state: open, above: 0, for: 1m}",
		"{kind: alert, name: none-overdue, measure: overdue, machine: order, state: done, above: 0}",
		"{kind: alert, name: opened, measure: inflow, machine: order, state: open, below: 1, window: 3m}",
		"{kind: alert, name: closed, measure: inflow, machine: order, state: done, below: 1, window: 3m}")
	c.start = c.start.Add(-2 * time.Minute) // So that the first whole window holds the present.
	c.do(core.Fire{Machine: "order", Key: "1", Type: "open"})
	for range 3 { // These engines have no http action, so nothing is sent.
		c.do(core.Publish{Event: core.Event{Source: "test", Type: "pay"}})
	}
	for overdue := int64(0); overdue == 0; {
		overdue, _ = c.nodes[0].Store.Overdue(t.Context(), "order", func(string) bool { return true })
	}
	c.pass(5, store.Stats{})
	alarms, err := c.nodes[0].Store.Alarms(t.Context())
	c.must(err)
	var firing []string
	for _, alarm := range alarms {
		if alarm.Fired != 0 {
			firing = append(firing, fmt.Sprint(alarm.Name, "=", alarm.Reading.Value))
		}
	}
	if got := strings.Join(firing, " "); got != "any-backlog=2 backlog=2 closed=0 overdue=1" {
		t.Errorf("firing: %s", got)
	}
}

func TestAnAlertAboutANotificationCannotFeedItself(t *testing.T) {
	c := newCluster(t, 1,
		"{kind: alert, name: a, measure: failure_rate, notification: page, above: 50%, min_sample: 1, window: 3m}",
		// Its receiver has no id, so every one of them fails.
		"{kind: notification, name: page, on: [{event: baton.alert.*}, {event: page}], to: {email: a@example.com}, body: x, channels: [inbox]}")
	failed := func(filter store.StatsFilter) (n int64) {
		c.must(c.recorders[0].Flush(t.Context()))
		filter.Until = core.TimeOf(time.Now().Add(time.Hour))
		sums, err := c.nodes[0].Store.StatsBySubject(t.Context(), filter)
		c.must(err)
		for _, sum := range sums {
			n += sum.Failed
		}
		return n
	}
	c.do(core.Publish{Event: core.Event{Source: "test", Type: "page", Data: []byte("{}")}})
	failed(store.StatsFilter{})
	c.pass(8, store.Stats{})
	if all, measured := failed(store.StatsFilter{}), failed(store.StatsFilter{Unalerted: true}); len(c.heard) != 2 || all != 3 || measured != 1 {
		t.Errorf("heard %q; %d failed, of which alerts see %d", c.heard, all, measured)
	}
}

func TestAnAlertThatCouldNotWorkIsRefused(t *testing.T) {
	for fields, mention := range map[string]string{
		"measure: failure_rate, above: 5":                 "such as 5%",
		"measure: failure_rate":                           "needs above",
		"measure: failure_rate, above: 5%, flow: pey":     "pay",
		"measure: inflow, below: 2x":                      "0.5x",
		"measure: inflow, above: 2":                       "takes no above",
		"measure: backlog, above: 5, lane: example.com":   "not a lane",
		"measure: overdue, above: 5, state: new":          "needs a machine",
		"measure: dead_letters, above: 5, window: 90s":    "whole minutes",
		"measure: dead_letters, above: 5, baseline: 1h":   "such as 3x",
		"measure: dead_letters, above: 5, min_sample: 10": "min_sample",
		"measure: speed, above: 5":                        "speed",
	} {
		if _, err := compile.Sources(pay, "{kind: alert, name: a, "+fields+"}"); err == nil || !strings.Contains(err.Error(), mention) {
			t.Errorf("%s: got %v, want a mention of %q", fields, err, mention)
		}
	}
}
