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

// FlushEvery is how far the statistics may lag, and how much of them a crash loses.
const FlushEvery = 3 * time.Second

// Config is what a Recorder is made from.
type Config struct {
	Store   *store.DB
	Catalog func() *program.Catalog
	Logger  *slog.Logger
	// Getenv reads the variables of OpenTelemetry.
	Getenv func(string) string
}

// Recorder observes one node.
type Recorder struct {
	Config
	metrics *metrics
	// spans is nil unless a collector is configured.
	spans *exporter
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
	r := &Recorder{Config: config, metrics: newMetrics(), runs: map[core.ID]*core.Run{}, pending: map[tallyKey]*store.Stats{}}
	// The variables may be meant for a program that embeds Baton, so those that it cannot follow do not stop it.
	if otlp, err := readOTLP(config.Getenv); err != nil {
		r.Logger.Error("no spans will be exported", "error", err)
	} else if otlp != nil {
		r.spans = newExporter(otlp, r.Logger, r.metrics.droppedSpans)
	}
	return r
}

// Observe is the engine's hook.
func (r *Recorder) Observe(c engine.Committed) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.messages(c)
	for i := range c.Counts {
		r.metrics.count(&c.Counts[i])
	}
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
			r.metrics.deadLetters.Inc()
		}
	}
	clear(r.runs)
}

func (r *Recorder) messages(c engine.Committed) {
	count := 0
	for message, reply := range c.Messages() {
		count++
		if wake, ok := message.(core.Wake); ok && wake.Task.Lane == core.TimerLane {
			r.metrics.timerLag.Observe(seconds(c.At - wake.Task.Due))
		} else if core.IsDuplicate(reply.Value) {
			r.tally(c.At, definition{}, false).Duplicates++
			r.metrics.duplicates.Inc()
		}
	}
	if len(c.Writes) > 0 {
		r.metrics.commitSeconds.Observe(c.Took.Seconds())
		r.metrics.batchSize.Observe(float64(count))
	}
}

func (r *Recorder) event(at core.Time, e *core.Event) {
	r.tally(at, definition{}, false).Events++
	r.metrics.events.Inc()
	if len(e.Runs)+len(e.Keepers) == 0 && e.Answer == nil && len(r.Catalog().Listeners(e.Type)) == 0 {
		r.metrics.unmatched.Inc()
	}
}

// page reads what happened from the history, since a run may go through several statuses in one batch.
func (r *Recorder) page(run *core.Run, n int64, page *core.Page) {
	of := definition{run.Kind, run.Name}
	for i, e := range page.Entries {
		switch e.Outcome {
		case core.RunStarted:
			r.tally(page.At, of, run.Cause.Alerted).Started++
			r.metrics.runs.of(of).started.Inc()
		case core.RunFailed:
			r.settled(run, core.Failed, page.At)
		case core.RunEnded:
			r.settled(run, run.Status, page.At)
		default:
			if r.metrics.step(of, e); endsStep(e) && r.traces(run) {
				r.spans.add(stepSpan(run, core.Ref{Page: n, Index: i}, e, page.At))
			}
		}
	}
}

func (r *Recorder) traces(run *core.Run) bool { return r.spans != nil && r.spans.samples(run) }

func (r *Recorder) settled(run *core.Run, status core.Status, at core.Time) {
	of, took := definition{run.Kind, run.Name}, int64(max(at-run.ID.Time(), 0))
	series := r.metrics.runs.of(of)
	if series.settled[status].Inc(); r.traces(run) {
		r.spans.add(runSpan(run, status, at))
	}
	switch s := r.tally(at, of, run.Cause.Alerted); status {
	case core.Succeeded:
		s.Succeeded, s.TookMS = s.Succeeded+1, s.TookMS+took
		series.seconds.Observe(seconds(took))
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

// lastFlush is how long a node that is stopping goes on handing over what it has.
const lastFlush = time.Second

// Start begins to hand on what is observed. Call stop once the engine has stopped.
func (r *Recorder) Start() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	stopping := make(chan struct{})
	var work sync.WaitGroup
	work.Go(func() { r.keepStats(ctx, stopping) })
	if r.spans != nil {
		work.Go(func() { r.spans.run(ctx, stopping) })
	}
	return func() {
		defer cancel()
		defer time.AfterFunc(lastFlush, cancel).Stop()
		close(stopping)
		work.Wait()
	}
}

func (r *Recorder) keepStats(ctx context.Context, stop <-chan struct{}) {
	flush := time.Tick(FlushEvery)
	for stopped := false; !stopped; {
		var err error
		select {
		case <-flush:
			err = r.Flush(ctx)
		case <-stop:
			stopped, err = true, r.Flush(ctx)
		}
		if err != nil {
			r.Logger.Debug("the statistics could not be stored", "error", err) // The engine reports an outage.
		}
	}
}
