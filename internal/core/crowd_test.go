package core_test

import (
	"fmt"
	"testing"
	"time"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/coretest"
)

// coldView knows only the records that the core has asked for.
type coldView struct {
	*world
	loaded map[core.Key]bool
}

func (v coldView) Get(key core.Key) (core.Record, bool) {
	record, _ := v.world.Get(key)
	return record, v.loaded[key]
}

// loads counts the trips to the store that a message takes with nothing cached.
func (w *world) loads(now core.Time, message core.Message) (n int) {
	view := coldView{w, map[core.Key]bool{}}
	for ; ; n++ {
		change := core.Apply(core.World{Catalog: w.catalog, Limits: &w.Limits, View: view, Now: now, LastID: core.FirstID(now + 1)}, message)
		if change.Err != nil {
			w.t.Fatalf("%v", change.Err)
		}
		if change.Needs == nil {
			return n
		}
		for _, key := range change.Needs {
			view.loaded[key] = true
		}
	}
}

// TestACrowdIsLoadedAtOnce guards against a trip to the store, and an Apply from the top, for each run.
func TestACrowdIsLoadedAtOnce(t *testing.T) {
	const crowd, most = 100, 10
	w := newWorld(t)
	w.Hide, w.Observe = nil, nil
	w.define(coretest.Channels + `
kind: notification
name: n
key: payload.k
overlap: queue
cancel_on: [stop]
limit: {count: 1, per: 1m, over: digest}
body: hi
channels: [hook]`)
	var everyone []any
	for i := range crowd {
		everyone = append(everyone, map[string]any{"id": fmt.Sprint("u", i)})
	}
	measure := func(what string, now core.Time, message core.Message) {
		if n := w.loads(now, message); n > most {
			t.Errorf("%s takes %d loads for %d runs", what, n, crowd)
		}
	}
	notify := core.Notify{Name: "n", To: everyone, Data: []byte(`{"k": "all"}`)}
	measure("notifying", w.Now, notify)
	runs := check(t, func() (any, error) { return w.Do(notify) }).(core.Accepted).Runs
	for len(w.Calls) > 0 {
		w.Answer(w.Calls[0], nil, &core.Failure{Message: "400"})
	}
	measure("acknowledging", w.Now, core.Operate{Run: runs[0], Op: core.OpAck})
	measure("cancelling", w.Now, core.Publish{Event: core.Event{Source: "test", Type: "stop", Data: notify.Data}})

	for i := range crowd {
		runs = check(t, func() (any, error) {
			return w.Do(core.Notify{Name: "n", To: everyone[0], Data: fmt.Appendf(nil, `{"k": %d}`, i)})
		}).(core.Accepted).Runs
	}
	measure("a digest", w.Now.Add(time.Minute), core.Wake{Task: core.Task{Lane: core.TimerLane, Owner: core.RunKey(runs[0])}, Room: 1})
}

// TestACrowdOnOneKeyCostsEachRunTheSame guards against a cell that grows with the runs that share a key.
func TestACrowdOnOneKeyCostsEachRunTheSame(t *testing.T) {
	const crowd, mostBytes, mostLoads = 2000, 16_000, 8
	for ending, want := range map[string]core.Status{"second": core.Succeeded, "stop": core.Cancelled} {
		w := newWorld(t)
		w.define(`
kind: flow
name: f
on: start
key: payload.k
cancel_on: stop
steps:
  - {id: first, wait: {event: first}, timeout: 2h}
  - {id: rest, sleep: 1h}
  - {id: second, wait: {event: [first, second]}, timeout: 2h}`)
		const data = `{"k": 1}`
		for range crowd {
			w.send("start", "", data)
		}
		written := 0
		w.observe = func(change core.Change) {
			for _, write := range change.Writes {
				written += len(w.stored[write.Key])
			}
		}
		w.send("start", "", data)
		check(t, func() (any, error) { return w.Do(core.Operate{Run: w.runs()[crowd/2], Op: core.OpCancel}) })
		if w.observe = nil; written > mostBytes {
			t.Errorf("one run's start and another's end wrote %d bytes", written)
		}

		for _, eventType := range []string{"first", ending} {
			if n := w.loads(w.Now, core.Publish{Event: core.Event{Source: "test", Type: eventType, Data: []byte(data)}}); n > mostLoads {
				t.Errorf("%s takes %d loads for %d runs", eventType, n, crowd)
			}
			w.send(eventType, "", data)
		}
		// Each has used the first event, and the second must be kept for them while they rest.
		w.Advance(time.Hour)
		ended := map[core.Status]int{core.Cancelled: -1}
		for _, id := range w.runs() {
			ended[w.Run(id).Status]++
		}
		if ended[want] != crowd {
			t.Errorf("after %s, want %d more runs %s, got %v", ending, crowd, want, ended)
		}
		w.checkUntouched()
		w.checkAllExpires()
	}
}

func TestAnEarlyEventDoesNotGrowWithTheCrowdThatTakesIt(t *testing.T) {
	w := newWorld(t)
	w.define(`{kind: flow, name: f, on: start, key: payload.k, steps: [{id: s, wait: {event: go}, timeout: 1h}]}`)
	w.send("go", "early", `{"k": 1}`)
	w.Advance(time.Second)
	sizeAfter := func(runs int) int {
		for range runs {
			if run := w.Run(w.send("start", "", `{"k": 1}`).Runs[0]); run.Status != core.Succeeded {
				t.Fatalf("a run is %s", run.Status)
			}
		}
		return len(w.stored[core.EventKey("test", "early")])
	}
	if first, second := sizeAfter(200), sizeAfter(200); first == 0 || second != first {
		t.Errorf("the event has %d bytes after 200 runs, and %d after 400", first, second)
	}
	w.checkAllExpires()
}
