package api

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"baton.example/baton/internal/auth"
	"baton.example/baton/internal/core"
	"baton.example/baton/internal/program"
	"baton.example/baton/internal/store"
)

const (
	// countLimit is where the overview stops counting, so that its cost is bounded.
	countLimit = 1000
	// firstFew is how many of each kind of thing it shows.
	firstFew = 5
	// usualPoints is the most points in a series whose bucket is not given.
	usualPoints = 120
)

// Overview is the state of the whole cluster.
type Overview struct {
	Since       time.Time            `json:"since"`
	Until       time.Time            `json:"until"`
	BucketMS    int64                `json:"bucket_ms"`
	Total       Activity             `json:"total"`
	Series      []Point              `json:"series" doc:"One point for every bucket, oldest first."`
	Definitions []DefinitionActivity `json:"definitions" doc:"Those with runs in the range, by kind and name."`
	Alerts      []FiringAlert        `json:"alerts"`
	Backlogs    []LaneBacklog        `json:"backlogs" doc:"The lanes with work that is due, the furthest behind first."`
	NeedsPerson NeedsPerson          `json:"needs_person"`
}

// Activity is what happened during some time.
type Activity struct {
	Started     int64 `json:"started"`
	Succeeded   int64 `json:"succeeded"`
	Failed      int64 `json:"failed" doc:"A run that is retried and fails again counts again."`
	Undone      int64 `json:"undone"`
	Cancelled   int64 `json:"cancelled"`
	Suppressed  int64 `json:"suppressed"`
	Expired     int64 `json:"expired"`
	MeanMS      int64 `json:"mean_ms" doc:"The mean time from start to end of the runs that succeeded."`
	Events      int64 `json:"events" doc:"Events taken in. This and the next two are zero for a single definition."`
	Duplicates  int64 `json:"duplicates"`
	DeadLetters int64 `json:"dead_letters"`
}

// Point is the activity from some time on.
type Point struct {
	At time.Time `json:"at"`
	Activity
}

// DefinitionActivity is the activity of one definition.
type DefinitionActivity struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
	Activity
}

// FiringAlert is an alert whose threshold has been crossed for long enough.
type FiringAlert struct {
	Name      string    `json:"name"`
	Summary   string    `json:"summary,omitempty"`
	Measure   string    `json:"measure"`
	Of        string    `json:"of,omitempty"`
	Since     time.Time `json:"since"`
	Value     float64   `json:"value"`
	Threshold float64   `json:"threshold"`
}

// Amount is a count that may have been cut short.
type Amount struct {
	Count int  `json:"count"`
	More  bool `json:"more" doc:"There are more than count."`
}

// LaneBacklog is the work that is due in one lane.
type LaneBacklog struct {
	Lane   string    `json:"lane"`
	Oldest time.Time `json:"oldest"`
	Amount
}

// Pile is how many things there are of one kind, and the newest few.
type Pile[T any] struct {
	Amount
	Items []T `json:"items"`
}

// NeedsPerson is all that will not move on by itself.
type NeedsPerson struct {
	Failed      Pile[Run]           `json:"failed"`
	DeadLetters Pile[DeadLetter]    `json:"dead_letters"`
	Approvals   Pile[Run]           `json:"approvals"`
	Overdue     Pile[MachineEntity] `json:"overdue"`
	Unanswered  Pile[Run]           `json:"unanswered" doc:"Notifications that escalate and have not been acknowledged."`
}

// MachineEntity is an entity with the name of its machine.
type MachineEntity struct {
	Machine string `json:"machine"`
	Entity
}

type overviewInput struct {
	Since  string `query:"since" default:"1h" doc:"A time, or a duration before until."`
	Until  string `query:"until" doc:"A time; now unless given."`
	Bucket string `query:"bucket" example:"5m" doc:"Whole minutes. The default gives up to 120 points."`
	Kind   string `query:"kind" default:"flow" enum:"flow,machine,notification" doc:"The kind of the definition in name."`
	Name   string `query:"name" doc:"Narrows total, series and definitions to one definition."`
}

func (s *Server) observingRoutes() {
	s.typed(route{pattern: "GET " + Prefix + "/overview", needs: auth.Read, id: "getOverview", summary: "Get the state of the cluster"}, s.getOverview)
	s.typed(route{pattern: "GET " + Prefix + "/search", needs: auth.Read, id: "search", summary: "Get the story of a key, an event or a run"}, s.search)
}

func amountOf(count int) Amount { return Amount{min(count, countLimit), count > countLimit} }

func activityOf(s store.Stats) Activity {
	return Activity{
		s.Started, s.Succeeded, s.Failed, s.Undone, s.Cancelled, s.Suppressed, s.Expired,
		s.TookMS / max(s.Succeeded, 1), s.Events, s.Duplicates, s.DeadLetters,
	}
}

func (s *Server) getOverview(ctx context.Context, in *overviewInput) (o Overview, err error) {
	// This node's latest numbers are kept for later if they cannot be stored.
	_ = s.Telemetry.Flush(context.WithoutCancel(ctx))
	if o, err = s.activity(ctx, in); err != nil {
		return o, err
	}
	if o.Alerts, err = s.firingAlerts(ctx); err != nil {
		return o, err
	}
	backlogs, err := s.Store.Backlogs(ctx, core.TimeOf(time.Now()), countLimit+1)
	if err != nil {
		return o, err
	}
	o.Backlogs = each(backlogs, func(b store.Backlog) LaneBacklog { return LaneBacklog{b.Lane, b.Oldest.Go(), amountOf(b.Tasks)} })
	o.NeedsPerson, err = s.needsPerson(ctx)
	return o, err
}

func (s *Server) activity(ctx context.Context, in *overviewInput) (o Overview, err error) {
	since, until, bucket, err := (&countsInput{Since: in.Since, Until: in.Until, Bucket: in.Bucket}).span(time.Now())
	if err != nil {
		return o, err
	}
	if until.Sub(since) > 366*24*time.Hour {
		return o, problemf(http.StatusUnprocessableEntity, "the range is longer than the limit of 366d")
	}
	if in.Bucket == "" {
		bucket = (bucket/usualPoints + time.Minute - 1).Truncate(time.Minute)
	}
	filter := store.StatsFilter{Since: core.TimeOf(since), Until: core.TimeOf(until)}
	if in.Name != "" {
		filter.Subject = store.Subject(in.Kind, in.Name)
	}
	byTime, err := s.Store.StatsByTime(ctx, filter, int64(bucket/time.Minute))
	if err != nil {
		return o, err
	}
	o = Overview{Since: since, Until: until, BucketMS: bucket.Milliseconds(), Definitions: []DefinitionActivity{}}
	for at := since; at.Before(until); at = at.Add(bucket) {
		o.Series = append(o.Series, Point{At: at})
	}
	var total store.Stats
	for _, sum := range byTime {
		o.Series[sum.Bucket].Activity = activityOf(sum.Stats)
		total.Add(sum.Stats)
	}
	o.Total = activityOf(total)
	bySubject, err := s.Store.StatsBySubject(ctx, filter)
	for _, sum := range bySubject {
		if kind, name, ok := strings.Cut(sum.Subject, "/"); ok {
			o.Definitions = append(o.Definitions, DefinitionActivity{kind, name, activityOf(sum.Stats)})
		}
	}
	return o, err
}

func (s *Server) firingAlerts(ctx context.Context) ([]FiringAlert, error) {
	alarms, err := s.Store.Alarms(ctx)
	firing := []FiringAlert{}
	for _, a := range alarms {
		if alert := s.Registry.Current().Alerts[a.Name]; alert != nil && a.Fired != 0 {
			firing = append(firing, FiringAlert{a.Name, alert.Summary, string(alert.Measure), alert.Of, a.Since.Go(), a.Reading.Value, a.Reading.Threshold})
		}
	}
	return firing, err
}

func (s *Server) needsPerson(ctx context.Context) (needs NeedsPerson, err error) {
	for pile, filter := range map[*Pile[Run]]store.RunFilter{
		&needs.Failed: {Status: core.Failed}, &needs.Approvals: {Awaits: core.Approval}, &needs.Unanswered: {Awaits: core.Acknowledgement},
	} {
		if *pile, err = s.pileOfRuns(ctx, filter); err != nil {
			return needs, err
		}
	}
	if needs.Overdue, err = s.pileOfOverdue(ctx); err != nil {
		return needs, err
	}
	letters, err := s.Store.DeadLetters(ctx, 0, firstFew)
	count := len(letters)
	if count == firstFew {
		count, err = s.Store.CountDeadLetters(ctx, countLimit+1)
	}
	needs.DeadLetters = Pile[DeadLetter]{amountOf(count), each(letters, deadLetterOf)}
	return needs, err
}

func (s *Server) pileOfRuns(ctx context.Context, filter store.RunFilter) (Pile[Run], error) {
	runs, err := s.Store.Runs(ctx, filter, 0, firstFew)
	count := len(runs)
	if count == firstFew {
		count, err = s.Store.CountRuns(ctx, filter, countLimit+1)
	}
	return Pile[Run]{amountOf(count), each(runs, runOf)}, err
}

func (s *Server) pileOfOverdue(ctx context.Context) (Pile[MachineEntity], error) {
	pile := Pile[MachineEntity]{Items: []MachineEntity{}}
	for _, machine := range s.Registry.Current().Machines {
		count, err := s.Store.Overdue(ctx, machine.Name, func(string) bool { return true })
		if err != nil {
			return pile, err
		}
		if count == 0 {
			continue
		}
		filter := store.EntityFilter{Machine: machine.Name, States: slices.Collect(maps.Keys(machine.States)), Overdue: new(true)}
		entities, err := s.Store.Entities(ctx, filter, 0, firstFew)
		if err != nil {
			return pile, err
		}
		pile.Count += int(count)
		for _, e := range entities {
			pile.Items = append(pile.Items, machineEntityOf(machine, e))
		}
	}
	slices.SortFunc(pile.Items, func(a, b MachineEntity) int {
		return cmp.Or(b.Created.Compare(a.Created), cmp.Compare(a.Machine, b.Machine), cmp.Compare(a.Key, b.Key))
	})
	pile.Items = pile.Items[:min(len(pile.Items), firstFew)]
	return pile, nil
}

func machineEntityOf(machine *program.Machine, e *core.Entity) MachineEntity {
	return MachineEntity{machine.Name, entityOf(machine, e)}
}
