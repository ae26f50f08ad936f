package api

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"baton.example/baton/internal/auth"
	"baton.example/baton/internal/backtest"
	"baton.example/baton/internal/core"
	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/registry"
	"baton.example/baton/internal/sim"
)

const (
	backtestTime     = 30 * time.Minute
	progressInterval = 250 * time.Millisecond
	maxExamples      = 1000
)

// BacktestLine is one line of a back-test's answer. The last has the report, or else a problem.
type BacktestLine struct {
	Progress *backtest.Progress `json:"progress,omitempty"`
	Report   *backtest.Findings `json:"report,omitempty"`
	Problem  *Problem           `json:"problem,omitempty"`
}

const linesType = "application/x-ndjson"

func (s *Server) backtestRoutes() {
	op := s.plain(route{pattern: "POST " + Prefix + "/backtests", needs: auth.Edit, id: "runBacktest", summary: "Replay stored events through a draft"},
		s.schemaOf[BacktestLine](), s.backtest)
	op.RequestBody, op.Responses["200"].Content = draftBody(), content(s.schemaOf[BacktestLine](), linesType)
	op.Parameters = []*huma.Param{
		{Name: "since", In: "query", Schema: textSchema, Description: "A duration before now, or a time. The default is 7d."},
		{Name: "examples", In: "query", Schema: &huma.Schema{Type: huma.TypeInteger}, Description: "The most examples in a group. The default is 5."},
		{Name: "progress", In: "query", Schema: &huma.Schema{Type: huma.TypeBoolean}, Description: "With false, the answer is only its last line."},
	}
}

func backtestOf(query url.Values) (request backtest.Request, progress bool, err error) {
	for name := range query {
		if name != "since" && name != "examples" && name != "progress" {
			return request, false, problemf(http.StatusUnprocessableEntity, "there is no parameter %.80q: use since, examples and progress", name)
		}
	}
	now, text := time.Now(), cmp.Or(query.Get("since"), "7d")
	since, err := expr.Time(text)
	if ago, notDuration := expr.Duration(text); notDuration == nil {
		since, err = now.Add(-ago), nil
	}
	if err != nil || !since.Before(now) || since.Year() <= 1970 {
		return request, false, problemf(http.StatusUnprocessableEntity, "since is a duration such as 7d, or a past time such as 2027-01-04T08:00:00Z")
	}
	request.Since, request.Until = core.TimeOf(since), core.TimeOf(now)
	if request.Examples, err = strconv.Atoi(cmp.Or(query.Get("examples"), "5")); err != nil || request.Examples < 0 || request.Examples > maxExamples {
		return request, false, problemf(http.StatusUnprocessableEntity, "examples is a number from 0 to %d", maxExamples)
	}
	if progress, err = strconv.ParseBool(cmp.Or(query.Get("progress"), "true")); err != nil {
		return request, false, problemf(http.StatusUnprocessableEntity, "progress is true or false")
	}
	return request, progress, nil
}

func (s *Server) backtest(r *http.Request, _ auth.Caller) (any, error) {
	request, progress, err := backtestOf(r.URL.Query())
	if err != nil {
		return nil, err
	}
	draft, err := s.readDraft(r)
	if err != nil {
		return nil, err
	}
	request.InForce, request.Draft, request.Limits = draft.InForce, draft.Catalog, s.Limits
	request.Changed = each(draft.Changed, func(ref registry.Ref) backtest.Subject { return backtest.Subject(ref) })
	ctx, done, err := s.simulate(r.Context(), backtestTime)
	if err != nil {
		return nil, err
	}
	replay, err := backtest.New(ctx, s.Store, request)
	if err != nil {
		done()
		return nil, problemf(http.StatusUnprocessableEntity, "%v", err)
	}
	return ownAnswer(func(w http.ResponseWriter) {
		defer done()
		w.Header().Set("Content-Type", linesType)
		// These fail only where there are no deadlines, or when the client has gone, which ends ctx.
		connection, deadline := http.NewResponseController(w), time.Now().Add(backtestTime+bodyTimeout)
		_, _ = connection.SetReadDeadline(deadline), connection.SetWriteDeadline(deadline)
		send := func(line BacktestLine) { _, _ = json.NewEncoder(w).Encode(line), connection.Flush() }
		var told time.Time
		report, err := replay.Run(func(p backtest.Progress) {
			if progress && time.Since(told) >= progressInterval {
				told = time.Now()
				send(BacktestLine{Progress: &p})
			}
		})
		switch {
		case errors.Is(err, sim.ErrTooLarge):
			send(BacktestLine{Problem: problemf(http.StatusUnprocessableEntity, "%v; choose a shorter window", err)})
		case err != nil:
			send(BacktestLine{Problem: s.explain(cmp.Or(context.Cause(ctx), err))})
		default:
			send(BacktestLine{Report: report})
		}
	}), nil
}
