package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/expr"
	runhistory "baton.example/baton/internal/history"
	"baton.example/baton/internal/scenario"
	"baton.example/baton/internal/spec"
)

// maxTrialRuns bounds the answer to a trial.
const maxTrialRuns = 200

// Trial asks what one event would do.
type Trial struct {
	Source  string          `json:"source,omitempty" doc:"Draft documents, in place of or beside those in force."`
	Event   Event           `json:"event"`
	Mocks   json.RawMessage `json:"mocks,omitempty" doc:"A list of mocks, as in a test."`
	Advance string          `json:"advance,omitempty" example:"30m" doc:"How far the clock moves after the event."`
}

// Tried is what an event would do.
type Tried struct {
	Runs        []TriedRun    `json:"runs"`
	Entities    []TriedEntity `json:"entities"`
	Unmocked    []TriedCall   `json:"unmocked" doc:"The calls at which runs have stopped."`
	DeadLetters []string      `json:"dead_letters" doc:"The reason of each."`
}

// TriedRun is a run of a trial. Its id means nothing elsewhere.
type TriedRun struct {
	Run
	Path    []string `json:"path"`
	History []Entry  `json:"history"`
}

// TriedEntity is an entity of a trial.
type TriedEntity struct {
	Machine string          `json:"machine"`
	Key     string          `json:"key"`
	State   string          `json:"state"`
	Path    []string        `json:"path" doc:"The states that it has entered."`
	Data    json.RawMessage `json:"data,omitempty"`
}

// TriedCall is a call that no mock fits.
type TriedCall struct {
	Run    string          `json:"run"`
	Step   string          `json:"step"`
	Action string          `json:"action"`
	With   json.RawMessage `json:"with"`
}

// asTest writes a trial as a test, so that one parser checks both.
func (t Trial) asTest() spec.File {
	send := map[string]any{"send": t.Event.Type, "data": t.Event.Data}
	if !t.Event.Time.IsZero() {
		send["time"] = t.Event.Time
	}
	for name, text := range map[string]string{"id": t.Event.ID, "source": t.Event.Source} {
		if text != "" {
			send[name] = text
		}
	}
	steps := []any{send}
	if t.Advance != "" {
		steps = append(steps, map[string]any{"advance": t.Advance})
	}
	test := map[string]any{"kind": "test", "name": "(trial)", "start": time.Now(), "steps": append(steps, json.RawMessage(`{"expect": {"settled": true}}`))}
	if t.Mocks != nil {
		test["mocks"] = t.Mocks
	}
	text, _ := json.Marshal(test) // It has just been read from JSON.
	return spec.File{Name: "trial.json", Text: text}
}

func (s *Server) trial(ctx context.Context, in *struct{ Body Trial }) (tried Tried, err error) {
	draft, err := s.Registry.Draft(ctx, []spec.File{in.Body.asTest(), {Name: "source", Text: []byte(in.Body.Source)}})
	if err != nil {
		return tried, err
	}
	ctx, done, err := s.simulate(ctx, testTime)
	if err != nil {
		return tried, err
	}
	defer done()
	test := draft.Tests[0]
	stage := scenario.NewStage(ctx, draft.Catalog, s.Limits, test)
	for _, act := range test.Steps[:len(test.Steps)-1] { // A trial expects nothing.
		err = errors.Join(err, stage.Take(act))
	}
	if len(stage.Runs) > maxTrialRuns {
		err = fmt.Errorf("the trial starts more than %d runs, which is the limit", maxTrialRuns)
	}
	if stage.Err != nil {
		err = stage.Err
	}
	if err != nil {
		return tried, problemf(http.StatusUnprocessableEntity, "%v", err)
	}
	return triedOf(stage), nil
}

func triedOf(stage *scenario.Stage) Tried {
	return Tried{
		Runs: each(stage.Runs, func(id core.ID) TriedRun {
			pages := runhistory.Pages(stage.History(id))
			run := TriedRun{Run: runOf(stage.Run(id)), Path: pages.Path()}
			run.Output = pages.Output(stage.Run(id))
			for at, e := range pages.Entries() {
				run.History = append(run.History, entryOf(id, at, e))
			}
			return run
		}),
		Entities: each(stage.Existing(), func(e *core.Entity) TriedEntity {
			return TriedEntity{e.Machine, e.Key, e.State, runhistory.Pages(stage.History(e.ID)).Path(), e.Data}
		}),
		Unmocked: each(stage.Unmocked, func(call core.Call) TriedCall {
			return TriedCall{call.Run.String(), call.Step, call.Action, expr.Encode(call.With)}
		}),
		DeadLetters: each(stage.Letters, func(letter *core.DeadLetter) string { return letter.Reason }),
	}
}
