// Package alert takes the readings for documents of kind alert. Any node may
// take one; the core keeps the first of each round, and decides when an alert
// fires and resolves.
package alert

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/engine"
	"baton.example/baton/internal/program"
	"baton.example/baton/internal/store"
)

const (
	// Every is the length of a round.
	Every = 15 * time.Second
	// learnFor is the longest that a new baseline is watched before it is used.
	learnFor = time.Hour
)

// Watcher looks at every alert in each round.
type Watcher struct {
	Store   *store.DB
	Catalog func() *program.Catalog
	Do      func(context.Context, ...core.Message) ([]engine.Reply, error)
	Logger  *slog.Logger
}

// Run watches until ctx ends.
func (w Watcher) Run(ctx context.Context) {
	for tick := time.Tick(Every); ; {
		select {
		case now := <-tick:
			if err := w.Look(ctx, now); err != nil && ctx.Err() == nil {
				w.Logger.Warn("alerts could not be evaluated", "error", err)
			}
		case <-ctx.Done():
			return
		}
	}
}

// Look takes the readings of the round that holds now, except those that another node has taken.
func (w Watcher) Look(ctx context.Context, now time.Time) error {
	alarms, err := w.Store.Alarms(ctx)
	if err != nil {
		return err
	}
	alerts, round := w.Catalog().Alerts, core.TimeOf(now.Truncate(Every))
	latest := map[string]core.Reading{}
	var judgements []core.Message
	for _, alarm := range alarms {
		if latest[alarm.Name] = alarm.Reading; alerts[alarm.Name] == nil {
			judgements = append(judgements, core.Judge{Alert: alarm.Name, Reading: core.Reading{At: round}, Gone: true})
		}
	}
	var failures error
	for _, name := range slices.Sorted(maps.Keys(alerts)) {
		if latest[name].At >= round {
			continue
		}
		if s, err := w.measure(ctx, alerts[name], round); err != nil {
			failures = errors.Join(failures, fmt.Errorf("alert %s: %w", name, err))
		} else {
			judgements = append(judgements, core.Judge{Alert: name, Reading: read(alerts[name], latest[name], s, round)})
		}
	}
	if len(judgements) > 0 {
		_, err = w.Do(ctx, judgements...)
	}
	return errors.Join(failures, err)
}

// read compares a sample with the alert's threshold, and lets the baseline learn from it.
func read(a *program.Alert, last core.Reading, s sample, at core.Time) core.Reading {
	r := core.Reading{At: at, Value: s.value, Threshold: a.Limit}
	r.Of = fmt.Sprint(a.Measure, "/", a.Kind, "/", a.Of, "/", a.State, "/", a.Window, "/", a.Baseline)
	breached := last.Breached
	if r.Of != last.Of {
		last = core.Reading{} // It was of something else.
	}
	r.Baseline, r.Rounds, r.First = last.Baseline, last.Rounds, cmp.Or(last.First, at)
	if a.Baseline != 0 {
		r.Threshold *= r.Baseline
	}
	crossed, size := s.value > r.Threshold, s.size
	if a.Measure == program.Inflow { // What is missing is no sample; what was expected is.
		// A window from before the alert may be from before its flow, or the database.
		since, _ := window(a, at)
		crossed, size = s.value < r.Threshold && (since >= r.First || breached), r.Baseline
	}
	learned := time.Duration(r.Rounds)*Every >= min(a.Baseline, learnFor)
	// A thin sample starts nothing, and neither does it end a breach.
	r.Breached = crossed && learned && (last.Breached || size >= float64(a.MinSample))

	// The baseline is a mean that fades. It stands still in a breach, so that a long outage does not become normal.
	if a.Baseline != 0 && !r.Breached && (a.Measure != program.FailureRate || s.size > 0) {
		r.Rounds = min(r.Rounds+1, int64((a.Baseline+Every-1)/Every))
		r.Baseline += (s.value - r.Baseline) / float64(r.Rounds)
	}
	return r
}
