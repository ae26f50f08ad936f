package api

import (
	"cmp"
	"context"
	"slices"
	"time"

	"baton.example/baton/internal/auth"
	"baton.example/baton/internal/core"
	"baton.example/baton/internal/registry"
	"baton.example/baton/internal/store"
)

const (
	// canarySample is the most runs that a canary's status reads, shared among the definitions that it touches.
	canarySample = 20_000
	// clockSlack allows for nodes whose clocks are behind that of the one which began the canary.
	clockSlack = time.Minute
)

// Canary is the new versions that a share of the keys use, and how they fare.
type Canary struct {
	Mark        string          `json:"mark" doc:"Changes with the versions on trial and with the share."`
	Share       int             `json:"share" doc:"A percentage of the keys."`
	By          string          `json:"by"`
	At          time.Time       `json:"at"`
	Definitions []CanaryMember  `json:"definitions"`
	Outcomes    []CanaryOutcome `json:"outcomes" doc:"The runs begun since at, for each definition that the canary touches."`
	Sampled     bool            `json:"sampled" doc:"There are too many runs to read, so outcomes counts the newest."`
}

// CanaryMember is a definition under a canary.
type CanaryMember struct {
	Kind   string `json:"kind"`
	Name   string `json:"name"`
	Stable int64  `json:"stable" doc:"The version that the other keys use, or 0 if there is none."`
	Canary int64  `json:"canary"`
}

// CanaryOutcome counts the runs of one version on one side.
type CanaryOutcome struct {
	Kind     string         `json:"kind"`
	Name     string         `json:"name"`
	Side     string         `json:"side" enum:"stable,canary"`
	Version  int64          `json:"version"`
	Runs     int            `json:"runs"`
	Statuses map[string]int `json:"statuses"`
}

// SeenCanary is the body that ends a canary.
type SeenCanary struct {
	Mark string `json:"mark,omitempty" doc:"The canary's mark when you looked. If it has another now, the answer is 409."`
}

func (c *SeenCanary) mark() string {
	if c == nil {
		return ""
	}
	return c.Mark
}

// Share is the body that resizes a canary.
type Share struct {
	SeenCanary
	Share int `json:"share" minimum:"1" maximum:"100" doc:"A percentage of the keys."`
}

// Rollback is the body of a rollback.
type Rollback struct {
	Version int64 `json:"version" minimum:"1" doc:"The version whose text to save again."`
}

type rollbackInput struct {
	ByName
	OrDryRun
	Body Rollback
}

func (s *Server) rolloutRoutes() {
	const canary = Prefix + "/canary"
	s.typed(route{
		pattern: "POST " + Prefix + "/definitions/{kind}/{name}/rollback", needs: auth.Edit, id: "rollBack", summary: "Save an earlier version's text again",
	}, s.rollBack)
	s.typed(route{pattern: "GET " + canary, needs: auth.Read, id: "getCanary", summary: "Compare the canary with the stable versions"}, s.getCanary)
	s.typed(route{pattern: "PUT " + canary, needs: auth.Edit, id: "shareCanary", summary: "Give the canary another share of the keys"},
		func(ctx context.Context, in *struct{ Body Share }) (noContent, error) {
			return noContent{}, s.Registry.SetShare(ctx, callerOf(ctx).Name, in.Body.Mark, in.Body.Share)
		})
	s.typed(route{pattern: "POST " + canary + "/promote", needs: auth.Edit, id: "promoteCanary", summary: "Give all keys the canary's versions"},
		func(ctx context.Context, in *struct{ Body *SeenCanary }) (noContent, error) {
			return noContent{}, s.Registry.Promote(ctx, callerOf(ctx).Name, in.Body.mark())
		})
	s.typed(route{pattern: "POST " + canary + "/abort", needs: auth.Edit, id: "abortCanary", summary: "Give all keys the stable texts again"},
		func(ctx context.Context, in *struct{ Body *SeenCanary }) (noContent, error) {
			return noContent{}, s.Registry.Abort(ctx, callerOf(ctx).Name, in.Body.mark())
		})
}

func (s *Server) rollBack(ctx context.Context, in *rollbackInput) (Saved, error) {
	caller := callerOf(ctx)
	saved, err := s.Registry.Rollback(ctx, registry.Ref{Kind: in.Kind, Name: in.Name}, in.Body.Version,
		registry.SaveRequest{By: caller.Name, Admin: caller.Role.May(auth.Administer), DryRun: in.DryRun})
	if err != nil {
		return Saved{}, err
	}
	return s.describeSave(ctx, saved, in.DryRun)
}

// getCanary reads the runs themselves, so that nothing is counted as they go.
func (s *Server) getCanary(ctx context.Context, _ *struct{}) (Canary, error) {
	trial, err := s.Registry.Trial(ctx)
	if err != nil {
		return Canary{}, err
	}
	canary := Canary{Mark: trial.Mark, Share: trial.Share, By: trial.By, At: trial.At.Go(), Outcomes: []CanaryOutcome{}}
	for i, stable := range trial.Stable {
		if stable.Deleted {
			stable.Version = 0
		}
		canary.Definitions = append(canary.Definitions, CanaryMember{stable.Kind, stable.Name, stable.Version, trial.Newest[i].Version})
	}
	for _, ref := range trial.Touched {
		limit := max(canarySample/len(trial.Touched), 1)
		runs, err := s.Store.Runs(ctx, store.RunFilter{Name: ref.Name, Since: trial.At.Add(-clockSlack)}, 0, limit)
		if err != nil {
			return canary, err
		}
		canary.Sampled = canary.Sampled || len(runs) == limit
		canary.Outcomes = append(canary.Outcomes, outcomesOf(&trial.Canary, ref, runs)...)
	}
	return canary, nil
}

func outcomesOf(canary *registry.Canary, ref registry.Ref, runs []*core.Run) (outcomes []CanaryOutcome) {
	for _, run := range runs {
		onTrial, either := canary.Side(run.Revision)
		if !either || run.Kind.String() != ref.Kind {
			continue
		}
		side := "stable"
		if onTrial {
			side = "canary"
		}
		i := slices.IndexFunc(outcomes, func(o CanaryOutcome) bool { return o.Side == side && o.Version == run.Version })
		if i < 0 {
			i, outcomes = len(outcomes), append(outcomes, CanaryOutcome{ref.Kind, ref.Name, side, run.Version, 0, map[string]int{}})
		}
		outcomes[i].Runs++
		outcomes[i].Statuses[run.Status.String()]++
	}
	slices.SortFunc(outcomes, func(a, b CanaryOutcome) int {
		return cmp.Or(cmp.Compare(b.Side, a.Side), cmp.Compare(a.Version, b.Version))
	})
	return outcomes
}
