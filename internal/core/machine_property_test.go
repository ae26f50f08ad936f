package core_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"baton.example/baton/internal/core"
)

// Every generated machine has these states. The rows, timers and deferrals vary.
var (
	leafOf = map[string]string{"a": "a", "p": "b", "b": "b", "q": "c", "c": "c", "d": "d", "z": "z"}
	// around lists the names under which a row applies to a state, in the order in which they are tried.
	around = map[string][]string{
		"": {"start"}, "a": {"a", "any"}, "b": {"b", "p", "any"}, "c": {"c", "q", "p", "any"}, "d": {"d", "q", "p", "any"}, "z": {"z"},
	}
	eventTypes = []string{"make", "e1", "e2", "e3"}
)

// table is a model of a machine, which shares no code with the real one.
type table struct {
	rows   []tableRow
	defers map[string]string
	text   string
}

type tableRow struct{ from, event, to string }

func drawTable(t *rapid.T) table {
	pick := func(label string, options ...string) string { return rapid.SampledFrom(options).Draw(t, label) }
	names := slices.Sorted(maps.Keys(leafOf))
	m := table{rows: []tableRow{{"start", "make", pick("first", "a", "p", "d")}}, defers: map[string]string{}}
	for range rapid.IntRange(2, 12).Draw(t, "rows") {
		m.rows = append(m.rows, tableRow{pick("from", append(names, "any")...), pick("event", eventTypes[1:]...), pick("to", append(names, "")...)})
	}
	for _, event := range eventTypes[1:] { // so that each can be a timeout or a report
		m.rows = append(m.rows, tableRow{"z", event, ""})
	}
	m.rows = append(m.rows, tableRow{"any", "tick", pick("after a timeout", "", "a", "q", "z")})

	state := func(name string) string {
		m.defers[name] = pick("defer", "", "", "e1", "e2")
		return pick("timeout", "", "timeout: {after: 1m, event: tick}, ") + pick("sla", "", "sla: 45s, ") + "defer: [" + m.defers[name] + "]"
	}
	m.text = fmt.Sprintf("kind: machine\nname: m\nkey: payload.k\n%sstates:\n  a: {%s}\n  z: {final: true}\n"+
		"  p: {%s, initial: b, states: {b: {%s}, q: {%s, initial: c, states: {c: {%s}, d: {%s}}}}}\ntransitions:\n",
		pick("retain", "", "retain: 2m\n"), state("a"), state("p"), state("b"), state("q"), state("c"), state("d"))
	const call = `, steps: [{id: call, do: http, retry: {attempts: 2}, with: {url: "http://shop.test/"}}]`
	const fire = `, steps: [{id: fire, do: fire, with: {machine: m, entity: "0", type: e3}, on_error: end}]`
	for _, row := range m.rows {
		to := ""
		if row.to != "" {
			to = ", to: " + row.to
		}
		steps := ""
		if row.from != "z" {
			steps = pick("steps", "", call, call+", on_done: e1", call+", on_error: e2")
		}
		if row.event == "e1" && steps == "" {
			steps = pick("fire", "", fire)
		}
		m.text += fmt.Sprintf("  - {from: %s, event: %s%s%s}\n", row.from, row.event, to, steps)
	}
	return m
}

// judge says what an event does in a state.
func (m table) judge(state, event string) (core.Outcome, string) {
	for _, name := range around[state] {
		for _, row := range m.rows {
			if row.from == name && row.event == event {
				return core.Moved, cmp.Or(leafOf[row.to], state)
			}
		}
		if m.defers[name] == event {
			return core.Deferred, ""
		}
	}
	return core.Rejected, ""
}

// ledger follows the histories of entities, and the order of their runs.
type ledger struct {
	table
	states map[core.ID]string
	taken  map[string]bool
	// outbox lists each entity's unfinished runs in the order of their transitions.
	outbox map[core.ID][]core.ID
}

func (l *ledger) follow(t *rapid.T, w *world, change core.Change) {
	for _, write := range change.Writes {
		if page, ok := write.Record.(*core.Page); ok {
			for _, e := range page.Entries {
				if e.Move != nil && e.Outcome != core.Overdue {
					l.followMove(t, write.Key.ID, e)
				}
			}
		}
	}
	for entity, runs := range l.outbox {
		runs = slices.DeleteFunc(runs, func(id core.ID) bool { return w.Run(id) == nil || w.Run(id).Status.Final() })
		l.outbox[entity] = runs
		for _, offer := range change.Offers {
			if slices.Index(runs, offer.Run) > 0 {
				t.Fatalf("run %s calls before run %s has ended", offer.Run, runs[0])
			}
		}
	}
}

func (l *ledger) followMove(t *rapid.T, entity core.ID, e *core.Entry) {
	move := e.Move
	if outcome, to := l.judge(l.states[entity], move.Event); move.From != l.states[entity] || e.Outcome != outcome || move.To != to {
		t.Fatalf("in %q, got %s %+v, want %s to %q", l.states[entity], e.Outcome, move, outcome, to)
	}
	if e.Outcome != core.Moved {
		return
	}
	identity := fmt.Sprint(entity, move.Source, move.ID)
	if l.taken[identity] {
		t.Fatalf("%+v took effect twice", move)
	}
	if l.states[entity], l.taken[identity] = move.To, true; move.Run != 0 {
		l.outbox[entity] = append(l.outbox[entity], move.Run)
	}
}

func (l *ledger) checkEntities(t *rapid.T, w *world) {
	stored := map[string]core.Count{}
	for _, record := range w.Records {
		if e, ok := record.(*core.Entity); ok && e.Exists() {
			if e.State != l.states[e.ID] {
				t.Fatalf("entity %s is %s, and its history says %s", e.Key, e.State, l.states[e.ID])
			}
			for _, name := range around[e.State] {
				count := stored[name]
				if count.In++; name == e.State {
					if count.Entities++; e.IsOverdue() {
						count.Overdue++
					}
				}
				stored[name] = count
			}
		}
	}
	for name := range leafOf {
		if got, want := w.count("m", name), stored[name]; got.Entities != want.Entities || got.Overdue != want.Overdue || got.In-got.Out != want.In {
			t.Fatalf("state %s counts %+v, and holds %+v", name, got, want)
		}
	}
}

// TestRandomMachinesFollowTheirTables sends events by every path to generated
// machines, and checks each entry of each history against a model.
func TestRandomMachinesFollowTheirTables(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t)
		w.Limits.Hops, w.Limits.Retain = 4, 3*time.Minute
		l := &ledger{drawTable(t), map[core.ID]string{}, map[string]bool{}, map[core.ID][]core.ID{}}
		w.observe = func(change core.Change) {
			checkNoPanic(t, change)
			l.follow(t, w, change)
		}
		w.define(l.text)
		key, event := rapid.SampledFrom([]string{"0", "1"}), rapid.SampledFrom(eventTypes)
		id := rapid.SampledFrom([]string{"", "", "x", "y"})
		actions := troubles(w, func(core.Call, *core.Failure) {}, core.OpRetry, core.OpSkip, core.OpCancel)
		actions["send"] = func(t *rapid.T) {
			w.send(event.Draw(t, "event"), id.Draw(t, "id"), `{"k": `+key.Draw(t, "key")+`}`)
		}
		actions["fire"] = func(t *rapid.T) {
			_, _ = w.Do(core.Fire{Machine: "m", Key: key.Draw(t, "key"), Type: event.Draw(t, "event"), ID: id.Draw(t, "id")})
		}
		actions["make"] = func(t *rapid.T) { _, _ = w.Do(core.Fire{Machine: "m", Key: key.Draw(t, "key"), Type: "make"}) }
		actions["erase"] = func(t *rapid.T) { _, _ = w.Do(core.Erase{Machine: "m", Key: key.Draw(t, "key")}) }
		actions[""] = func(t *rapid.T) {
			checkLive(t, w)
			l.checkEntities(t, w)
		}
		t.Repeat(actions)

		// Without its timeouts the machine comes to rest.
		w.define(strings.ReplaceAll(l.text, "timeout: {after: 1m, event: tick}, ", ""))
		finishRuns(t, w, func(core.Call, *core.Failure) {})
		w.checkAllExpires()
		l.checkEntities(t, w)
	})
}
