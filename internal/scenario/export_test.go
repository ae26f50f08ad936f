package scenario_test

import (
	"context"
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
