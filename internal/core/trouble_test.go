package core_test

import (
	"slices"
	"strings"
	"time"

	"pgregory.net/rapid"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/coretest"
)

func chooser(t *rapid.T) coretest.Chooser {
	return func(label string, n int) int { return rapid.IntRange(0, n-1).Draw(t, label) }
}

// witness hears how a call ends, before the core does.
type witness func(core.Call, *core.Failure)

// troubles returns the actions that can befall any run: answers good and bad, time, crashes, retention and operators.
func troubles(w *world, witness witness, ops ...core.Operation) map[string]func(*rapid.T) {
	answer := func(t *rapid.T) {
		if len(w.Calls) == 0 {
			t.Skip()
		}
		call := rapid.SampledFrom(w.Calls).Draw(t, "call")
		var failure *core.Failure
		if f, failed := failures[rapid.SampledFrom([]string{"", "", "refused", "busy", "timeout", "excused"}).Draw(t, "answer")]; failed {
			failure = &f
		}
		witness(call, failure)
		w.Answer(call, nil, failure)
	}
	return map[string]func(*rapid.T){
		"answer": answer, "answer more": answer,
		"advance": func(t *rapid.T) { w.Advance(time.Duration(rapid.IntRange(1, 100).Draw(t, "seconds")) * time.Second) },
		"sweep":   func(*rapid.T) { w.Sweep() },
		"crash": func(t *rapid.T) {
			for _, call := range w.Calls {
				witness(call, &core.Failure{Unknown: true})
			}
			w.Crash(rapid.SampledFrom([]time.Duration{0, time.Second, 2 * time.Minute}).Draw(t, "downtime"))
		},
		"operate": func(t *rapid.T) {
			if len(w.runs()) == 0 {
				t.Skip()
			}
			_, _ = w.Do(core.Operate{Run: rapid.SampledFrom(w.runs()).Draw(t, "run"), Op: rapid.SampledFrom(ops).Draw(t, "op"), By: "ops"})
		},
	}
}

// claimed is false for a call that has outlasted its lease, and so no longer counts.
func (w *world) claimed(call core.Call) bool {
	run := w.Run(call.Run)
	return run != nil && slices.ContainsFunc(run.Threads, func(t *core.Thread) bool { return t.Call.Token == call.Token })
}

func checkNoPanic(t *rapid.T, change core.Change) {
	if change.Err != nil && change.Err.Kind == core.Internal {
		t.Fatal(change.Err)
	}
	for _, write := range change.Writes {
		var reason string
		switch record := write.Record.(type) {
		case *core.Run:
			reason = record.Reason
		case *core.DeadLetter:
			reason = record.Reason
		}
		if strings.Contains(reason, "internal error") {
			t.Fatal(reason)
		}
	}
}

// checkLive checks that the records are whole, and that each run that is not waiting for a person will be woken.
func checkLive(t *rapid.T, w *world) {
	w.checkUntouched()
	w.checkReferences()
	for _, id := range w.runs() {
		run := w.Run(id)
		live := (run.Status == core.Running || run.Status == core.Waiting) && !run.InLine()
		if live && (len(core.Tasks(core.RunKey(id), run)) == 0 || len(run.Waits()) == 0) {
			t.Fatalf("run %s is %s with nothing to wait for", id, run.Status)
		}
	}
}

// finishRuns lets the world be kind from now on, and cancels what fails anyway.
func finishRuns(t *rapid.T, w *world, witness witness) {
	unfinished := func(id core.ID) bool { return !w.Run(id).Status.Final() }
	for round := 0; slices.ContainsFunc(w.runs(), unfinished); round++ {
		if round == 2000 {
			t.Fatalf("run %s never ends", w.runs()[slices.IndexFunc(w.runs(), unfinished)])
		}
		for len(w.Calls) > 0 {
			witness(w.Calls[0], nil)
			w.Answer(w.Calls[0], nil, nil)
		}
		for _, id := range w.runs() {
			switch run := w.Run(id); {
			case run == nil:
			case run.Status == core.Paused:
				_, _ = w.Do(core.Operate{Run: id, Op: core.OpResume})
			case run.Status == core.Failed && run.Unwinding:
				_, _ = w.Do(core.Operate{Run: id, Op: core.OpRetry})
			case run.Status == core.Failed:
				_, _ = w.Do(core.Operate{Run: id, Op: core.OpCancel})
			}
		}
		w.Advance(time.Minute)
		checkLive(t, w)
	}
}
