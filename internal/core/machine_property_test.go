package core_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/coretest"
)

// ledger follows the histories of entities, and the order of their runs.
type ledger struct {
	coretest.Table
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
	if outcome, to := l.Judge(l.states[entity], move.Event); move.From != l.states[entity] || e.Outcome != outcome || move.To != to {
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
			for _, name := range coretest.Around[e.State] {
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
	for name := range coretest.LeafOf {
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
		l := &ledger{coretest.Machine(chooser(t)), map[core.ID]string{}, map[string]bool{}, map[core.ID][]core.ID{}}
		w.observe = func(change core.Change) {
			checkNoPanic(t, change)
			l.follow(t, w, change)
		}
		w.define(l.Text)
		key, event := rapid.SampledFrom([]string{"0", "1"}), rapid.SampledFrom(coretest.EventTypes)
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
		w.define(l.Restful())
		finishRuns(t, w, func(core.Call, *core.Failure) {})
		w.checkAllExpires()
		l.checkEntities(t, w)
	})
}
