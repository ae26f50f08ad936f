package core_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"baton.example/baton/internal/core"
)

const crowdFlow = `
kind: flow
name: f
on: start
key: payload.k
cancel_on: stop.*
steps:
  - {id: first, wait: {event: [a, b]}, timeout: 1m, on_timeout: rest}
  - {id: second, wait: {event: [b, c]}, timeout: 1h}
  - {id: rest, sleep: 2h}`

func onKey(eventType, id string) core.Message {
	return core.Publish{Event: core.Event{Source: "test", ID: id, Type: eventType, Data: []byte(`{"k": 1}`)}}
}

// hold applies a message and leaves the tasks that it makes due, as a busy server would.
func (w *world) hold(message core.Message) core.Change {
	w.Now++
	change := core.Apply(core.World{Catalog: w.catalog, Limits: &w.Limits, View: w.Sim, Now: w.Now, LastID: core.FirstID(w.Now)}, message)
	for _, write := range change.Writes {
		w.Put(write.Key, write.Record)
	}
	w.Now++
	return change
}

func crowdWorld(t fataler, definitions string, runs int) *world {
	w := newWorld(t)
	w.Hide, w.Observe = nil, nil
	w.define(definitions)
	for range runs {
		w.send("start", "", `{"k": 1}`)
	}
	return w
}

func wakeOf(owner core.Key) core.Wake {
	return core.Wake{Task: core.Task{Lane: core.TimerLane, Owner: owner}}
}

var crowdBox = core.Key{Table: core.Mailboxes, Name: "1"}

// heard lists the events that ended a run's waits or the run, and its timeouts.
func (w *world) heard(run core.ID) string {
	var notes []string
	for _, page := range w.History(run) {
		for _, e := range page.Entries {
			if e.Outcome == core.StepSucceeded && e.Note != "" || e.Outcome == core.StepTimedOut || e.Outcome == core.RunEnded {
				notes = append(notes, e.Note)
			}
		}
	}
	return strings.Join(notes, "; ")
}

func (w *world) expectHeard(want map[string]int) {
	w.t.Helper()
	got := map[string]int{}
	for _, run := range w.runs() {
		got[w.heard(run)]++
	}
	if !maps.Equal(got, want) {
		w.t.Fatalf("the runs have heard %v, want %v", got, want)
	}
}

func TestACrowdIsToldInInstalments(t *testing.T) {
	const crowd, mostRuns, mostBytes = 2000, 256, 8000
	for eventType, want := range map[string]string{"a": "a 1", "stop.x": "cancelled: cancelled by event stop.x"} {
		w := crowdWorld(t, crowdFlow, crowd)
		w.Observe = func(change core.Change) {
			runs := 0
			for _, write := range change.Writes {
				if write.Key.Table == core.Runs {
					runs++
				} else if write.Record != nil && len(core.Marshal(write.Record)) > mostBytes {
					t.Errorf("%s: a %T has over %d bytes", eventType, write.Record, mostBytes)
				}
			}
			if runs > mostRuns {
				t.Errorf("%s: one change wrote %d runs", eventType, runs)
			}
		}
		w.send(eventType, "1", `{"k": 1}`)
		w.expectHeard(map[string]int{want: crowd})
		if tasks := core.Tasks(crowdBox, w.Records[crowdBox]); len(tasks) > 0 && tasks[0].Due <= w.Now {
			t.Errorf("%s: the round has not ended", eventType)
		}
	}
}

func TestAnEventLeavesAloneThoseWhoWaitForAnother(t *testing.T) {
	for _, crowd := range []int{1, 300, 2000} {
		w := crowdWorld(t, crowdFlow, crowd)
		read, written := 0, 0
		w.Hide = func(core.Key) bool { read++; return false }
		w.Observe = func(change core.Change) { written += len(change.Writes) }
		if w.send("c", "", `{"k": 1}`); read > 140 || written != 2 {
			t.Errorf("with %d waiters it read %d records and wrote %d, want only itself and the mailbox written", crowd, read, written)
		}
	}
}

func TestAnEventBeatsATimeoutThatFallsDueBeforeItsInstalment(t *testing.T) {
	w := crowdWorld(t, crowdFlow, 600)
	w.hold(onKey("a", "1"))
	w.Now = w.Now.Add(2 * time.Minute)
	for _, run := range w.runs() {
		w.hold(wakeOf(core.RunKey(run)))
	}
	w.expectHeard(map[string]int{"a 1": 600})
}

func TestARoundCancelsOnlyThoseWhoWereThere(t *testing.T) {
	w := crowdWorld(t, crowdFlow, 600)
	last := w.runs()[599]
	w.hold(onKey("stop.x", "1"))
	if change := w.hold(core.Operate{Run: last, Op: core.OpPause}); change.Err == nil || !strings.Contains(change.Err.Message, "its status is cancelled") {
		t.Errorf("pausing a run that the round had not reached gave %v", change.Err)
	}
	w.hold(onKey("start", "2"))
	w.hold(onKey("a", "3"))
	w.Advance(0)
	w.expectHeard(map[string]int{"cancelled: cancelled by event stop.x": 600, "a 3": 1})
}

func TestACancelledRunOfACrowdTurnsNoOtherAway(t *testing.T) {
	w := crowdWorld(t, crowdFlow+`
---
{kind: flow, name: g, on: lone, key: payload.k, overlap: skip, cancel_on: stop.*, steps: [{id: s, sleep: 1h}]}`, 600)
	for _, eventType := range []string{"lone", "stop.x", "lone", "lone"} {
		w.hold(onKey(eventType, ""))
	}
	w.Advance(0)
	for i, want := range []core.Status{core.Cancelled, core.Waiting, core.Suppressed} {
		if run := w.Run(w.runs()[600+i]); run.Status != want || run.InLine() {
			t.Errorf("run %d is %s, want %s", i, run.Status, want)
		}
	}
}

func TestAQueuedCrowdIsCancelledBeforeItActs(t *testing.T) {
	w := crowdWorld(t, `
kind: flow
name: f
on: start
key: payload.k
overlap: queue
cancel_on: stop
steps: [{id: s, do: log, with: {message: acted}}, {id: rest, sleep: 1h}]`, 1000)
	w.send("stop", "", `{"k": 1}`)
	w.expectHeard(map[string]int{"acted; cancelled: cancelled by event stop": 1, "cancelled: cancelled by event stop": 999})
	w.checkAllExpires()
}

func TestAPanicInAnInstalmentFailsOnlyItsRuns(t *testing.T) {
	w := crowdWorld(t, crowdFlow, 600)
	w.hold(onKey("stop.x", "1"))
	once := true
	w.Hide = func(key core.Key) bool {
		if key.Table == core.Events && once {
			once = false
			panic("a planned bug")
		}
		return false
	}
	w.Advance(0)
	statuses := map[core.Status]int{}
	for _, run := range w.runs() {
		statuses[w.Run(run).Status]++
	}
	if want := (map[core.Status]int{core.Failed: 256, core.Cancelled: 344}); !maps.Equal(statuses, want) {
		t.Errorf("got %v, want %v", statuses, want)
	}
}

// TestRoundsChangeNothingButTheTime lets instalments, single runs and new events come in any order,
// and holds each run to what it would have heard alone on the key.
func TestRoundsChangeNothingButTheTime(t *testing.T) {
	const flow = `
kind: flow
name: f
on: start
key: payload.k
cancel_on: stop.*
steps:
  - id: both
    parallel:
      x: [{id: one, wait: {event: [a, b]}, timeout: 1h}]
      y: [{id: two, wait: {event: [b, c]}, timeout: 1h}]
      z: [{id: rest, sleep: 1h}]`
	rapid.Check(t, func(t *rapid.T) {
		crowd, alone := crowdWorld(t, flow, 0), crowdWorld(t, flow, 0)
		twins := map[core.ID]core.ID{}
		start := func(n int) {
			twin := alone.hold(onKey("start", "")).Reply.(core.Accepted).Runs[0]
			for range n {
				twins[crowd.hold(onKey("start", "")).Reply.(core.Accepted).Runs[0]] = twin
			}
		}
		start(450)
		for i, act := range rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c", "stop.x", "stop.y", "start", "round", "run"}), 2, 8).Draw(t, "acts") {
			switch act {
			case "start":
				start(rapid.SampledFrom([]int{1, 200}).Draw(t, "runs"))
			case "round":
				crowd.hold(wakeOf(crowdBox))
			case "run":
				crowd.hold(wakeOf(core.RunKey(rapid.SampledFrom(crowd.runs()).Draw(t, "run"))))
			default:
				crowd.hold(onKey(act, fmt.Sprint(i)))
				alone.hold(onKey(act, fmt.Sprint(i)))
			}
		}
		crowd.Advance(0)
		for run, twin := range twins {
			if got, want := eventsIn(crowd.heard(run)), eventsIn(alone.heard(twin)); got != want {
				t.Fatalf("a run of the crowd heard %q, and alone %q", got, want)
			}
		}
	})
}

// eventsIn sorts what a run has heard, since its branches have no order among them.
func eventsIn(heard string) string {
	return strings.Join(slices.Sorted(strings.SplitSeq(heard, "; ")), "; ")
}
