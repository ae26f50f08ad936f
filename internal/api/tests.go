package api

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"baton.example/baton/internal/auth"
	"baton.example/baton/internal/expr"
	runhistory "baton.example/baton/internal/history"
	"baton.example/baton/internal/registry"
	"baton.example/baton/internal/scenario"
)

const (
	// testTime bounds the tests of one request, a trial and an export.
	testTime = 20 * time.Second
	// maxSimulations leaves the node to its real work.
	maxSimulations = 2
)

func (s *Server) testRoutes() {
	tests := s.plain(route{pattern: "POST " + Prefix + "/tests", needs: auth.Edit, id: "runTests", summary: "Run tests, on drafts and the definitions in force"},
		s.schemaOf[scenario.TestReport](), s.runTests)
	tests.RequestBody = draftBody()
	s.typed(route{pattern: "POST " + Prefix + "/trial", needs: auth.Edit, id: "runTrial", summary: "Try one event on a draft"}, s.trial)
	s.typed(route{pattern: "GET " + Prefix + "/runs/{id}/test", needs: auth.Read, id: "exportRun", summary: "Get a run as a test"}, s.exportRun)
}

func draftBody() *huma.RequestBody {
	return &huma.RequestBody{Required: true, Description: "Documents, as for a save.", Content: content(textSchema, "application/yaml", "multipart/form-data")}
}

func (s *Server) readDraft(r *http.Request) (*registry.Draft, error) {
	files, err := s.readFiles(r)
	if err != nil {
		return nil, err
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
