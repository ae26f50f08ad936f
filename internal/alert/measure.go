package alert

import (
	"context"
	"time"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/program"
	"baton.example/baton/internal/store"
)

// maxBacklog is where the count of a lane stops, unless the threshold is higher.
const maxBacklog = 100_000

// sample is the value of a measure, and the number of things that it rests on.
type sample struct{ value, size float64 }

func counted[N int | int64](n N) sample { return sample{float64(n), float64(n)} }

// window ends with the last minute that every node has had a round to store.
func window(a *program.Alert, at core.Time) (since, until core.Time) {
	until = core.TimeOf(at.Go().Add(-Every).Truncate(time.Minute))
	return until.Add(-a.Window), until
}

func (w Watcher) measure(ctx context.Context, a *program.Alert, at core.Time) (sample, error) {
	since, until := window(a, at)
	switch {
	case a.Measure == program.Overdue:
		return w.overdue(ctx, a)
	case a.Measure == program.Backlog:
		return w.backlog(ctx, a, at)
	case a.State != "":
		return w.entries(ctx, a, since, until)
	}

	filter := store.StatsFilter{Since: since, Until: until, Unalerted: true}
	if a.Of != "" {
		filter.Subject = store.Subject(a.Kind.String(), a.Of)
	}
	sums, err := w.Store.StatsByTime(ctx, filter, int64(a.Window/time.Minute))
	if len(sums) == 0 {
		return sample{}, err
	}
	switch s := sums[0]; {
	case a.Measure == program.FailureRate:
		failures := float64(s.Failed + s.Undone + s.Expired)
		all := failures + float64(s.Succeeded)
		return sample{failures / max(all, 1), all}, err
	case a.Measure == program.DeadLetters:
		return counted(s.DeadLetters), err
	case a.Of != "":
		return counted(s.Started), err
	default:
		return counted(s.Events), err
	}
}

func (w Watcher) overdue(ctx context.Context, a *program.Alert) (sample, error) {
	var sum int64
	for name, m := range w.Catalog().Machines {
		if a.Of != "" && a.Of != name {
			continue
		}
		count, err := w.Store.Overdue(ctx, name, func(stored string) bool {
			state := core.In(m, stored)
			return a.State == "" || state != nil && state.Within(m.States[a.State])
		})
		if err != nil {
			return sample{}, err
		}
		sum += count
	}
	return counted(sum), nil
}

// backlog is that of the alert's lane, or else of the longest.
func (w Watcher) backlog(ctx context.Context, a *program.Alert, at core.Time) (sample, error) {
	limit := max(maxBacklog, int(a.Limit)+1)
	if a.Of != "" {
		count, err := w.Store.CountDue(ctx, a.Of, at, limit)
		return counted(count), err
	}
	backlogs, err := w.Store.Backlogs(ctx, at, limit)
	longest := 0
	for _, b := range backlogs {
		longest = max(longest, b.Tasks)
	}
	return counted(longest), err
}

func (w Watcher) entries(ctx context.Context, a *program.Alert, since, until core.Time) (sample, error) {
	m := w.Catalog().Machines[a.Of]
	tallies, err := w.Store.Tallies(ctx, a.Of, since, until, int64(a.Window/time.Minute))
	var sum int64
	for _, t := range tallies {
		if m != nil && m.States[t.State] == m.States[a.State] {
			sum += t.In
		}
	}
	return counted(sum), err
}
