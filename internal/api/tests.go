package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"baton.example/baton/internal/auth"
	"baton.example/baton/internal/core"
	"baton.example/baton/internal/expr"
	runhistory "baton.example/baton/internal/history"
	"baton.example/baton/internal/registry"
	"baton.example/baton/internal/scenario"
	"baton.example/baton/internal/spec"
)

const (
	// testTime bounds the tests of one request, a trial and an export.
	testTime = 20 * time.Second
	// maxSimulations leaves the node to its real work.
	maxSimulations = 2
	// maxTrialRuns bounds the answer to a trial.
	maxTrialRuns = 200
)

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

func (s *Server) testRoutes() {
	tests := s.plain(route{pattern: "POST " + Prefix + "/tests", needs: auth.Edit, id: "runTests", summary: "Run tests, on drafts and the definitions in force"},
		schemaOf[scenario.TestReport](s), s.runTests)
	tests.RequestBody = draftBody()
	typed(s, route{pattern: "POST " + Prefix + "/trial", needs: auth.Edit, id: "runTrial", summary: "Try one event on a draft"}, s.trial)
	typed(s, route{pattern: "GET " + Prefix + "/runs/{id}/test", needs: auth.Read, id: "exportRun", summary: "Get a run as a test"}, s.exportRun)
}

func draftBody() *huma.RequestBody {
	return &huma.RequestBody{Required: true, Description: "Documents, as for a save.", Content: content(textSchema, "application/yaml", "multipart/form-data")}
}

func (s *Server) readDraft(r *http.Request) (*registry.Draft, error) {
	body, err := readBody(r, s.RequestBytes, "--max-request-size")
	if err != nil {
		return nil, err
	}
	files, err := filesOf(r.Header.Get("Content-Type"), body)
	if err != nil {
		return nil, problemf(http.StatusBadRequest, "the multipart body cannot be read: %v", err)
	}
	return s.Registry.Draft(r.Context(), files)
}

// simulate makes room for a simulation. Its context ends after a time, or when the server stops.
func (s *Server) simulate(ctx context.Context, limit time.Duration) (_ context.Context, done func(), err error) {
	if s.simulating.Add(1) > maxSimulations {
		s.simulating.Add(-1)
		return nil, nil, problemf(http.StatusTooManyRequests, "%d tests or back-tests are under way, which is the limit", maxSimulations)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		select {
		case <-ctx.Done():
		case <-s.stopping:
			cancel(problemf(http.StatusServiceUnavailable, "the server is stopping"))
		case <-time.After(limit):
			cancel(problemf(http.StatusUnprocessableEntity, "the simulation took more than %s, which is the limit", expr.FormatDuration(limit)))
		}
	}()
	return ctx, func() {
		cancel(nil)
		s.simulating.Add(-1)
	}, nil
}

func (s *Server) runTests(r *http.Request, _ auth.Caller) (any, error) {
	draft, err := s.readDraft(r)
	if err != nil {
		return nil, err
	}
	if len(draft.Tests) == 0 {
		return nil, problemf(http.StatusUnprocessableEntity, "there is no document of kind test")
	}
	ctx, done, err := s.simulate(r.Context(), testTime)
	if err != nil {
		return nil, err
	}
	defer done()
	return scenario.Run(ctx, draft.Catalog, s.Limits, draft.Tests), nil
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

func (s *Server) exportRun(ctx context.Context, in *ByID) (exported scenario.Exported, err error) {
	if s.masks(callerOf(ctx)) { // A test is text, and holds the data of other runs too.
		return exported, problemf(http.StatusForbidden, "a test needs the run's real data, so with --mask a viewer may not export one")
	}
	id, err := in.parse()
	if err != nil {
		return exported, err
	}
	run, err := s.awaitRun(ctx, id, 0)
	if err != nil {
		return exported, err
	}
	draft, err := s.Registry.Draft(ctx, nil)
	if err != nil {
		return exported, err
	}
	ctx, done, err := s.simulate(ctx, testTime)
	if err != nil {
		return exported, err
	}
	defer done()
	exported, err = scenario.Export(ctx, s.Store, draft.Catalog, s.Limits, run)
	if errors.Is(err, scenario.ErrTooLong) || errors.Is(err, runhistory.ErrDeleted) {
		err = problemf(http.StatusConflict, "cannot export run %s: %v", id, err)
	}
	return exported, err
}
