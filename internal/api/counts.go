package api

import (
	"context"
	"net/http"
	"time"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/program"
	"baton.example/baton/internal/store"
)

// maxBuckets leaves room for a day by the minute.
const maxBuckets = 1500

// Counts is how many entities a machine has in each state, and how they have moved.
type Counts struct {
	Since  time.Time    `json:"since"`
	Until  time.Time    `json:"until"`
	States []StateCount `json:"states" doc:"In file order, each parent before its children."`
}

// StateCount is the numbers of one state, its children included.
type StateCount struct {
	State    string   `json:"state"`
	Path     []string `json:"path"`
	Label    string   `json:"label,omitempty"`
	Entities int64    `json:"entities" doc:"Those in the state now."`
	Overdue  int64    `json:"overdue" doc:"Those of them that are overdue."`
	Traffic
	Buckets []Bucket `json:"buckets,omitempty" doc:"Oldest first, without those in which nothing happened."`
}

// Traffic is what happened in a state during some time.
type Traffic struct {
	In       int64 `json:"in"`
	Out      int64 `json:"out"`
	MeanMS   int64 `json:"mean_ms" doc:"The mean time spent in the state by those that left it."`
	Rejected int64 `json:"rejected"`
}

// Bucket is the traffic from some time on.
type Bucket struct {
	At time.Time `json:"at"`
	Traffic
}

type countsInput struct {
	Named
	Since  string `query:"since" default:"24h" doc:"A time, or a duration before until."`
	Until  string `query:"until" doc:"A time; now unless given."`
	Bucket string `query:"bucket" example:"1h" doc:"Also give the traffic in buckets of this many whole minutes."`
}

func trafficOf(c core.Count) Traffic {
	return Traffic{c.In, c.Out, c.SpentMS / max(c.Out, 1), c.Rejected}
}

// span widens the range to whole minutes, in which counts are kept.
func (in *countsInput) span(now time.Time) (since, until time.Time, bucket time.Duration, err error) {
	refuse := func(format string, args ...any) (time.Time, time.Time, time.Duration, error) {
		return since, until, 0, problemf(http.StatusUnprocessableEntity, format, args...)
	}
	if until = now; in.Until != "" {
		if until, err = expr.Time(in.Until); err != nil {
			return refuse("until is a time such as 2027-01-02T15:04:05Z")
		}
	}
	if ago, err := expr.Duration(in.Since); err == nil {
		since = until.Add(-ago)
	} else if since, err = expr.Time(in.Since); err != nil {
		return refuse("since is a time such as 2027-01-02T15:04:05Z, or a duration such as 7d")
	}
	since, until = since.UTC().Truncate(time.Minute), until.UTC().Add(time.Minute-1).Truncate(time.Minute)
	if !since.Before(until) || since.Unix() <= 0 {
		return refuse("since must be before until, and after 1970 began")
	}
	if in.Bucket == "" {
		return since, until, until.Sub(since), nil
	}
	if bucket, err = expr.Duration(in.Bucket); err != nil || bucket <= 0 || bucket%time.Minute != 0 {
		return refuse("bucket is a duration of whole minutes, such as 5m or 1d")
	}
	if until.Sub(since)/bucket >= maxBuckets {
		return refuse("the range has more than the limit of %d buckets: make them longer", maxBuckets)
	}
	return since, until, bucket, nil
}

func (s *Server) getCounts(ctx context.Context, in *countsInput) (counts Counts, err error) {
	machine, err := s.findMachine(ctx, in.Name)
	if err != nil {
		return counts, err
	}
	since, until, bucket, err := in.span(time.Now())
	if err != nil {
		return counts, err
	}
	totals, err := s.Store.Totals(ctx, in.Name)
	if err != nil {
		return counts, err
	}
	tallies, err := s.Store.Tallies(ctx, in.Name, core.TimeOf(since), core.TimeOf(until), int64(bucket/time.Minute))
	if err != nil {
		return counts, err
	}
	present, past := rollUp(machine, totals), rollUp(machine, tallies)
	return Counts{since, until, each(withChildren(machine.Top), func(state *program.State) StateCount {
		count := StateCount{State: state.Name, Path: state.Path(), Label: state.Label}
		for _, total := range present[state] {
			count.Entities, count.Overdue = total.Entities, total.Overdue
		}
		var sum core.Count
		for _, tally := range past[state] {
			sum.Add(tally.Count)
			if traffic := trafficOf(tally.Count); in.Bucket != "" && traffic != (Traffic{}) {
				count.Buckets = append(count.Buckets, Bucket{since.Add(time.Duration(tally.Bucket) * bucket), traffic})
			}
		}
		count.Traffic = trafficOf(sum)
		return count
	})}, nil
}

// rollUp turns tallies by stored name, in order of time, into those of the current table's states.
func rollUp(machine *program.Machine, tallies []store.Tally) map[*program.State][]store.Tally {
	byState := map[*program.State][]store.Tally{}
	for _, t := range tallies {
		add := func(state *program.State, c core.Count) {
			series := byState[state]
			if len(series) == 0 || series[len(series)-1].Bucket != t.Bucket {
				series = append(series, store.Tally{Bucket: t.Bucket})
			}
			series[len(series)-1].Add(c)
			byState[state] = series
		}
		// Entries and exits are counted at every level already.
		add(machine.States[t.State], core.Count{In: t.In, Out: t.Out, SpentMS: t.SpentMS})
		for state := core.In(machine, t.State); state != nil; state = state.Parent {
			add(state, core.Count{Entities: t.Entities, Overdue: t.Overdue, Rejected: t.Rejected})
		}
	}
	return byState
}
