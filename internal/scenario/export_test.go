package scenario_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"baton.example/baton/internal/compile"
	"baton.example/baton/internal/core"
	"baton.example/baton/internal/engine"
	"baton.example/baton/internal/history"
	"baton.example/baton/internal/scenario"
	"baton.example/baton/internal/sim"
)

// stored is a simulation read as a database.
type stored struct {
	*sim.Sim
	history.Store
}

func (s stored) Load(_ context.Context, keys []core.Key) (found []engine.Stored, _ error) {
	for _, key := range keys {
		found = append(found, engine.Stored{Record: s.Records[key]})
	}
	return found, nil
}

func (stored) EventsBetween(context.Context, core.ID, core.ID) ([]*core.Event, error) {
	return nil, nil
}

func TestAnExportKeepsValuesThatLookEmpty(t *testing.T) {
	catalog, err := compile.Sources(`{kind: action, name: ask}`,
		`{kind: flow, name: f, on: go, steps: [{id: ask, do: ask}], output: ["${payload}", "${steps.ask}"]}`)
	if err != nil {
		t.Fatal(err)
	}
	for _, value := range []string{`false`, `""`, `0`, `[]`, `null`} {
		s := sim.New(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC))
		s.Install(catalog)
		if _, err := s.Do(core.Publish{Event: core.Event{Source: "test", Type: "go", Data: []byte(value)}}); err != nil {
			t.Fatal(err)
		}
		call := s.Calls[0]
		s.Answer(call, []byte(value), nil)
		if exported, err := scenario.Export(t.Context(), stored{Sim: s}, catalog, s.Limits, s.Run(call.Run)); err != nil || exported.Failure != "" {
			t.Errorf("%s: %v, %+v", value, err, exported)
		}
	}
}

func TestAnExportHasTheEventThatReachedARunOfACrowd(t *testing.T) {
	catalog, err := compile.Sources(`{kind: flow, name: f, on: go, key: payload.k, cancel_on: stop,
  steps: [{id: w, wait: {event: paid}, timeout: 1h}], output: "${steps.w}"}`)
	if err != nil {
		t.Fatal(err)
	}
	for eventType, status := range map[string]core.Status{"paid": core.Succeeded, "stop": core.Cancelled} {
		s := sim.New(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC))
		s.Install(catalog)
		send := func(eventType string) core.Accepted {
			s.Advance(time.Millisecond)
			reply, err := s.Do(core.Publish{Event: core.Event{Source: "test", Type: eventType, Data: []byte(`{"k": 1}`)}})
			if err != nil {
				t.Fatal(err)
			}
			return reply.(core.Accepted)
		}
		var last core.ID
		for range 600 {
			last = send("go").Runs[0]
		}
		event := core.EventKey("test", send(eventType).ID)
		if got := s.Run(last).Status; got != status {
			t.Fatalf("%s: the run is %s", eventType, got)
		}
		export := func() {
			if exported, err := scenario.Export(t.Context(), stored{Sim: s}, catalog, s.Limits, s.Run(last)); err != nil || exported.Failure != "" {
				t.Errorf("%s: %v, %+v", eventType, err, exported)
			}
		}
		export()
		if status == core.Succeeded { // The history of a wait is enough, once retention has taken the event.
			s.Put(event, nil)
			export()
		}
	}
}

func TestAnExportHasWhatLedToAnEventThatBatonRaised(t *testing.T) {
	const definitions = `
kind: machine
name: m
key: payload.id
states: {open: {sla: 1m, timeout: {after: 2m, event: expire}}, done: {final: true}}
transitions:
  - {from: start, event: open, to: open, set: {tel: "${payload.phone}"}}
  - {from: open, event: expire, to: done, steps: [{id: e, do: emit, with: {type: expired, data: {tel: "${data.tel}"}}}]}
---
{kind: flow, name: failing, on: fail, steps: [{id: f, fail: no luck}]}
---
{kind: flow, name: undoing, on: undo, steps: [{id: a, do: emit, with: {type: forth}, undo: {do: emit, with: {type: back}}}, {id: f, fail: no luck}]}
---
{kind: flow, name: picky, on: pick, key: payload.missing, steps: [{id: a, set: {a: 1}}]}
---
{kind: alert, name: quiet, measure: dead_letters, above: 0}
---
kind: flow
name: f
steps: [{id: a, set: {a: 1}}]
output: ["${payload}", "${event.source}"]
`
	send := func(eventType string) core.Message {
		return core.Publish{Event: core.Event{Source: "test", Type: eventType, Data: []byte(`{"id": 1, "phone": "555"}`)}}
	}
	start := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	reading := func(after time.Duration, breached bool) core.Message {
		return core.Judge{Alert: "quiet", Reading: core.Reading{At: core.TimeOf(start.Add(after)), Value: 3, Breached: breached}}
	}
	for name, test := range map[string]struct {
		trigger string
		inputs  []core.Message
		// deleted is a table that is emptied before the export, and step what the test must hold.
		deleted core.Table
		step    string
	}{
		"overdue":           {"on: baton.entity.overdue", []core.Message{send("open")}, 0, `send: "open"`},
		"overdue, deleted":  {"on: baton.entity.overdue", []core.Message{send("open")}, core.Entities, `send: "baton.entity.overdue"`},
		"timeout":           {"on: expired", []core.Message{send("open")}, 0, `send: "open"`},
		"failed":            {"on: baton.run.failed\nkey: payload.run", []core.Message{send("fail")}, 0, `send: "fail"`},
		"undone":            {"on: baton.run.undone", []core.Message{send("undo")}, 0, `send: "undo"`},
		"failed, deleted":   {"on: baton.run.failed", []core.Message{send("fail")}, core.Runs, `send: "baton.run.failed"`},
		"dead letter":       {"on: baton.dead_letter.added\nkey: payload.id", []core.Message{send("pick")}, 0, `send: "pick"`},
		"discarded letter":  {"on: baton.dead_letter.added", []core.Message{send("pick")}, core.DeadLetters, `send: "baton.dead_letter.added"`},
		"early event":       {"on: baton.dead_letter.added", []core.Message{send("expire")}, 0, `send: "expire"`},
		"unreadable":        {"on: baton.dead_letter.added", []core.Message{core.Reject{Reason: "bad", Raw: core.RawMessage{ID: "1"}}}, 0, `send: "baton.dead_letter.added"`},
		"alert":             {"on: baton.alert.firing", []core.Message{reading(time.Second, true)}, 0, `send: "baton.alert.firing"`},
		"resolved":          {"on: baton.alert.resolved", []core.Message{reading(time.Second, true), reading(2*time.Second, false)}, 0, `send: "baton.alert.resolved"`},
		"cron":              {`on: [{cron: "7 * * * *"}]`, nil, 0, "advance"},
		"cron, by interval": {`on: [{cron: "@every 7m"}]`, nil, 0, "advance"},
	} {
		t.Run(name, func(t *testing.T) {
			catalog, err := compile.Sources(strings.Split(definitions+test.trigger, "---\n")...)
			if err != nil {
				t.Fatal(err)
			}
			s := sim.New(start)
			s.Install(catalog)
			for _, input := range test.inputs {
				s.Advance(time.Second)
				if _, err := s.Do(input); err != nil {
					t.Fatal(err)
				}
			}
			s.Advance(11 * time.Minute)
			var run *core.Run
			for key, record := range s.Records {
				if r, ok := record.(*core.Run); ok && r.Name == "f" {
					run = r
				} else if key.Table == test.deleted {
					s.Put(key, nil)
				}
			}
			if run == nil {
				t.Fatal("the event started no run")
			}
			exported, err := scenario.Export(t.Context(), stored{Sim: s}, catalog, s.Limits, run)
			_, steps, _ := strings.Cut(exported.Source, "steps:\n")
			if err != nil || exported.Failure != "" || !strings.Contains(steps, test.step) || strings.Count(steps, "send:") > 1 {
				t.Errorf("%v, %s\n%s", err, exported.Failure, exported.Source)
			}
		})
	}
}
