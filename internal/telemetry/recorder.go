// Package telemetry turns what the engine commits into statistics for the whole
// cluster, Prometheus metrics and OpenTelemetry spans. It only watches: nothing
// that a run does depends on it, and it never makes a commit wait for I/O.
package telemetry

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/engine"
	"baton.example/baton/internal/program"
	"baton.example/baton/internal/store"
)

const (
	// FlushEvery is how far the statistics may lag, and how much of them a crash loses.
	FlushEvery = 3 * time.Second
	// Retain is how long statistics are kept.
	Retain = 31 * 24 * time.Hour
	// Old statistics are dropped this often, and at most so many rows at a time.
	dropEvery, dropRows = time.Minute, 5000
)

// Config is what a Recorder is made from.
type Config struct {
	Store   *store.DB
	Catalog func() *program.Catalog
	Logger  *slog.Logger
}

// Recorder observes one node.
type Recorder struct {
	Config
	// runs finds the runs of the batch in hand by their ids.
	runs map[core.ID]*core.Run

	mu      sync.Mutex
	pending map[tallyKey]*store.Stats
	// flushing makes one Flush wait for the numbers that another has taken.
	flushing sync.Mutex
}

// tallyKey is a store.StatsKey that costs no allocation. Intake has no name.
type tallyKey struct {
	minute int64
	definition
	alerted bool
}

type definition struct {
	kind program.Kind
	name string
}

// New returns a recorder that has seen nothing.
func New(config Config) *Recorder {
	return &Recorder{Config: config, runs: map[core.ID]*core.Run{}, pending: map[tallyKey]*store.Stats{}}
}

// Observe is the engine's hook.
func (r *Recorder) Observe(c engine.Committed) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.messages(c)
	for i := range c.Writes {
		if run, ok := c.Writes[i].Record.(*core.Run); ok {
			r.runs[run.ID] = run
		}
	}
	for i := range c.Writes {
		switch w := &c.Writes[i]; record := w.Record.(type) {
		case *core.Page:
			if run := r.runs[w.Key.ID]; run != nil {
				r.page(run, w.Key.N, record)
			}
		case *core.Event:
			if w.Before == nil && record.Source != core.Source {
				r.event(c.At, record)
			}
		case *core.DeadLetter:
			r.tally(c.At, definition{}, record.Alerted).DeadLetters++
		}
	}
	clear(r.runs)
}

func (r *Recorder) messages(c engine.Committed) {
	for _, reply := range c.Messages() {
		if core.IsDuplicate(reply.Value) {
			r.tally(c.At, definition{}, false).Duplicates++
		}
	}
}

func (r *Recorder) event(at core.Time, _ *core.Event) {
	r.tally(at, definition{}, false).Events++
}

// page reads what happened from the history, since a run may go through several statuses in one batch.
func (r *Recorder) page(run *core.Run, _ int64, page *core.Page) {
	of := definition{run.Kind, run.Name}
	for _, e := range page.Entries {
		switch e.Outcome {
		case core.RunStarted:
			r.tally(page.At, of, run.Cause.Alerted).Started++
		case core.RunFailed:
			r.settled(run, core.Failed, page.At)
		case core.RunEnded:
			r.settled(run, run.Status, page.At)
		}
	}
}

func (r *Recorder) settled(run *core.Run, status core.Status, at core.Time) {
	took := int64(max(at-run.ID.Time(), 0))
	switch s := r.tally(at, definition{run.Kind, run.Name}, run.Cause.Alerted); status {
	case core.Succeeded:
		s.Succeeded, s.TookMS = s.Succeeded+1, s.TookMS+took
	case core.Failed:
		s.Failed++
	case core.Undone:
		s.Undone++
	case core.Cancelled:
		s.Cancelled++
	case core.Suppressed:
		s.Suppressed++
	case core.Expired:
		s.Expired++
	}
}

func (r *Recorder) tally(at core.Time, of definition, alerted bool) *store.Stats {
	return r.tallyOf(tallyKey{int64(at) / time.Minute.Milliseconds(), of, alerted})
}

func (r *Recorder) tallyOf(key tallyKey) *store.Stats {
	stats := r.pending[key]
	if stats == nil {
		stats = &store.Stats{}
		r.pending[key] = stats
	}
	return stats
}

// Flush adds what this node has counted to the cluster's statistics. After an error it is kept for the next time.
func (r *Recorder) Flush(ctx context.Context) error {
	r.flushing.Lock()
	defer r.flushing.Unlock()
	r.mu.Lock()
	taken := r.pending
	r.pending = map[tallyKey]*store.Stats{}
	r.mu.Unlock()
	if len(taken) == 0 {
		return nil
	}
	additions := make(map[store.StatsKey]*store.Stats, len(taken))
	for key, stats := range taken {
		stored := store.StatsKey{Minute: key.minute, Alerted: key.alerted}
		if key.name != "" {
			stored.Subject = store.Subject(key.kind.String(), key.name)
		}
		additions[stored] = stats
	}
	err := r.Store.AddStats(ctx, additions)
	if err != nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		for key, stats := range taken {
			r.tallyOf(key).Add(*stats)
		}
	}
	return err
}

// lastFlush bounds the flush of a node that is stopping.
const lastFlush = time.Second

// Start begins to hand on what is observed. Call stop once the engine has stopped.
func (r *Recorder) Start() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var work sync.WaitGroup
	work.Go(func() { r.keepStats(ctx) })
	return func() {
		cancel()
		work.Wait()
	}
}

// keepStats keeps the statistics current until ctx ends, and then flushes once more.
func (r *Recorder) keepStats(ctx context.Context) {
	// A flush that is cut short may have been stored all the same, so one under way gets time to end.
	lasting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	context.AfterFunc(ctx, func() { time.AfterFunc(lastFlush, cancel) })
	flush, drop := time.Tick(FlushEvery), time.Tick(dropEvery)
	for stopping := false; !stopping; {
		var err error
		select {
		case <-flush:
			err = r.Flush(lasting)
		case now := <-drop:
			err = r.Store.DropStats(lasting, core.TimeOf(now.Add(-Retain)), dropRows)
		case <-ctx.Done():
			stopping, err = true, r.Flush(lasting)
		}
		if err != nil {
			r.Logger.Debug("the statistics could not be stored", "error", err) // The engine reports an outage.
		}
	}
}
