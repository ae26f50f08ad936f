package core_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/coretest"
	"baton.example/baton/internal/expr"
)

// target is the outside world's ledger of calls, by idempotency key.
type target struct {
	requests map[string]string
	answered map[string]bool
	// effects and undos count, by run and step, the calls that may have taken effect.
	effects map[string]map[string]bool
	undos   map[string]map[string]bool
}

func add(sets map[string]map[string]bool, call core.Call) {
	name := call.Run.String() + " " + call.Step
	if sets[name] == nil {
		sets[name] = map[string]bool{}
	}
	sets[name][call.IdempotencyKey] = true
}

func (g *target) dispatched(t *rapid.T, call core.Call) {
	request := string(expr.Encode(call.With))
	if first := cmp.Or(g.requests[call.IdempotencyKey], request); first != request {
		t.Fatalf("key %s was sent with %s and with %s", call.IdempotencyKey, first, request)
	}
	if g.answered[call.IdempotencyKey] {
		t.Fatalf("call %s was made again after it had succeeded", call.IdempotencyKey)
	}
	if g.requests[call.IdempotencyKey] = request; strings.Contains(request, "undoes") {
		add(g.undos, call)
	}
}

func (g *target) tookEffect(call core.Call) {
	if strings.Contains(g.requests[call.IdempotencyKey], "undoable") {
		add(g.effects, call)
	}
}

// TestRandomFlowsKeepThePromises throws events, answers, crashes and operators at
// generated flows, and then checks that all of it can be brought to a clean end.
func TestRandomFlowsKeepThePromises(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t)
		outside := &target{map[string]string{}, map[string]bool{}, map[string]map[string]bool{}, map[string]map[string]bool{}}
		w.observe = func(change core.Change) {
			for _, offer := range change.Offers {
				outside.dispatched(t, offer.Call)
			}
			checkNoPanic(t, change)
		}
		w.define(coretest.Flows(chooser(t)))

		var runs []core.ID
		skipped := map[core.ID]bool{}
		send := func(eventType string) func(*rapid.T) {
			return func(t *rapid.T) {
				runs = append(runs, w.send(eventType, "", fmt.Sprintf(`{"k": %d}`, rapid.IntRange(0, 2).Draw(t, "key"))).Runs...)
			}
		}
		answer := func(t *rapid.T) {
			if len(w.Calls) == 0 {
				t.Skip()
			}
			call := rapid.SampledFrom(w.Calls).Draw(t, "call")
			failure, failed := failures[rapid.SampledFrom([]string{"", "", "", "refused", "busy", "timeout", "excused"}).Draw(t, "answer")]
			if !failed || failure.Unknown {
				outside.tookEffect(call)
			}
			outside.answered[call.IdempotencyKey] = outside.answered[call.IdempotencyKey] || w.claimed(call) && !failed
			if failed {
				w.Answer(call, nil, &failure)
			} else {
				w.Answer(call, []byte("1"), nil)
			}
			w.Answer(call, []byte("2"), nil) // A result that comes twice counts once.
		}
		t.Repeat(map[string]func(*rapid.T){
			"go": send("go"), "ping": send("ping"), "stop": send("stop"),
			"answer": answer, "answer more": answer, "answer still more": answer,
			"advance": func(t *rapid.T) { w.Advance(time.Duration(rapid.IntRange(1, 100).Draw(t, "seconds")) * time.Second) },
			"crash": func(*rapid.T) {
				for _, call := range w.Calls {
					outside.tookEffect(call)
				}
				w.Crash(time.Second)
			},
			"operate": func(t *rapid.T) {
				if len(runs) == 0 {
					t.Skip()
				}
				ops := []core.Operation{core.OpRetry, core.OpSkip, core.OpCancel, core.OpPause, core.OpResume, core.OpApprove}
				m := core.Operate{Run: rapid.SampledFrom(runs).Draw(t, "run"), Op: rapid.SampledFrom(ops).Draw(t, "op"), Approved: rapid.Bool().Draw(t, "yes")}
				if _, err := w.Do(m); err == nil && m.Op == core.OpSkip {
					skipped[m.Run] = true
				}
			},
			"": func(t *rapid.T) { checkRuns(t, w, runs) },
		})

		finishRuns(t, w, func(call core.Call, _ *core.Failure) { outside.tookEffect(call) })
		for name, effects := range outside.effects {
			run, _ := core.ParseID(strings.Fields(name)[0])
			undone := w.Run(run).Status == core.Undone || w.Run(run).Status == core.Cancelled
			if undone && !skipped[run] && len(outside.undos[name]) < len(effects) {
				t.Fatalf("%s: %d calls may have taken effect, and %d were undone", name, len(effects), len(outside.undos[name]))
			}
		}
		w.checkAllExpires()
	})
}

func checkRuns(t *rapid.T, w *world, runs []core.ID) {
	checkLive(t, w)
	active := 0
	for _, id := range runs {
		if run := w.Run(id); (run.Status == core.Running || run.Status == core.Waiting) && !run.InLine() && run.Goal == 0 {
			active++
		}
	}
	if limit := w.catalog.Flows["main"].Concurrency; limit > 0 && active > limit {
		t.Fatalf("%d runs are active, over the limit of %d", active, limit)
	}
}

func TestIDsAndKeysRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := core.ID(rapid.Int64Min(1).Draw(t, "a")), core.ID(rapid.Int64Min(1).Draw(t, "b"))
		if parsed, err := core.ParseID(strings.ToUpper(a.String())); err != nil || parsed != a {
			t.Fatalf("%d reads back as %d, %v", a, parsed, err)
		}
		if (a < b) != (a.String() < b.String()) {
			t.Fatalf("%s and %s do not sort as their ids do", a, b)
		}
		key := core.Key{Table: core.Chunks, Name: rapid.String().Draw(t, "name"), ID: a, N: rapid.Int64().Draw(t, "n")}
		if parsed, err := core.ParseKey(key.Bytes()); err != nil || parsed != key {
			t.Fatalf("%+v reads back as %+v, %v", key, parsed, err)
		}
	})
	for _, text := range []string{"", "abc", "zzzzzzzzzzzzz", "0000000000000", "3800000000uu0"} {
		if id, err := core.ParseID(text); err == nil {
			t.Errorf("%q reads as id %d", text, id)
		}
	}
}
