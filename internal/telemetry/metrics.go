package telemetry

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"baton.example/baton/internal/core"
)

// Label sets are capped, because definitions come and go and runs may choose
// hosts. What comes after a cap is counted under overflow, which is no valid name.
const (
	maxDefinitions = 500
	maxSteps       = 1000
	maxStates      = 1000
	maxLanes       = 100
	overflow       = "(other)"
)

var (
	quickBuckets = []float64{.0005, .001, .0025, .005, .01, .025, .05, .1, .25, 1, 5}
	longBuckets  = []float64{.005, .025, .1, .25, 1, 2.5, 10, 60, 600, 3600, 86400}
)

// metrics are what one node has counted since it started.
type metrics struct {
	registry *prometheus.Registry

	events, duplicates, unmatched, deadLetters, droppedSpans prometheus.Counter
	commitSeconds, batchSize, timerLag                       prometheus.Histogram

	runs   capped[definition, *runMetrics]
	steps  capped[step, *stepMetrics]
	states capped[state, *stateMetrics]
}

type runMetrics struct {
	started prometheus.Counter
	settled [core.Expired + 1]prometheus.Counter
	seconds prometheus.Observer
}

// step is a step of a definition, or of a flow that it calls.
type step struct {
	definition
	flow, id string
}

type stepMetrics struct {
	seconds  prometheus.Observer
	failures *prometheus.CounterVec
}

type state struct{ machine, name string }

type stateMetrics struct{ entered, exited, seconds, rejected prometheus.Counter }

// capped binds each set of labels once, which keeps hashing and allocation out of the commit loop.
type capped[K comparable, V any] struct {
	limit int
	// labels spells a key, and bind makes its series.
	labels func(K) []string
	bind   func(labels []string) V
	bound  map[K]V
	rest   *V
}

func (c *capped[K, V]) of(key K) V {
	if series, ok := c.bound[key]; ok {
		return series
	}
	if len(c.bound) < c.limit {
		if c.bound == nil {
			c.bound = map[K]V{}
		}
		c.bound[key] = c.bind(c.labels(key))
		return c.bound[key]
	}
	if c.rest == nil {
		labels := c.labels(key)
		for i := range labels {
			labels[i] = overflow
		}
		c.rest = new(c.bind(labels))
	}
	return *c.rest
}

func newMetrics() *metrics {
	m := &metrics{registry: prometheus.NewRegistry()}
	m.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	auto := promauto.With(m.registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return auto.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	histogram := func(name, help string, buckets []float64, labels ...string) *prometheus.HistogramVec {
		return auto.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets}, labels)
	}
	only := func(name, help string) prometheus.Counter { return counter(name, help).WithLabelValues() }
	spread := func(name, help string, buckets []float64) prometheus.Histogram {
		return auto.NewHistogram(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets})
	}

	m.events = only("baton_events_total", "Events taken in, without duplicates.")
	m.duplicates = only("baton_duplicate_events_total", "Events that had come before.")
	m.unmatched = only("baton_unmatched_events_total", "Events that nothing wanted.")
	m.deadLetters = only("baton_dead_letters_total", "Dead letters added.")
	m.droppedSpans = only("baton_dropped_spans_total", "Spans that the collector did not get.")
	m.commitSeconds = spread("baton_commit_duration_seconds", "Time to store a batch.", quickBuckets)
	m.batchSize = spread("baton_commit_messages", "Messages in a batch.", prometheus.ExponentialBuckets(1, 2, 11))
	m.timerLag = spread("baton_timer_lag_seconds", "How late timers were served.", longBuckets)

	started := counter("baton_runs_started_total", "Runs started.", "kind", "name")
	settled := counter("baton_runs_settled_total", "Runs that ended or failed.", "kind", "name", "status")
	runSeconds := histogram("baton_run_duration_seconds", "Time from start to end of runs that succeeded.", longBuckets, "kind", "name")
	m.runs = capped[definition, *runMetrics]{
		limit: maxDefinitions, labels: func(d definition) []string { return []string{d.kind.String(), d.name} },
		bind: func(l []string) *runMetrics {
			series := &runMetrics{started: started.WithLabelValues(l...), seconds: runSeconds.WithLabelValues(l...)}
			for status := core.Failed; status <= core.Expired; status++ {
				series.settled[status] = settled.WithLabelValues(l[0], l[1], status.String())
			}
			return series
		},
	}

	stepSeconds := histogram("baton_step_duration_seconds", "Time of steps, with their retries and waits.", longBuckets, "kind", "name", "step")
	failures := counter("baton_step_failures_total", "Attempts and steps that failed.", "kind", "name", "step", "reason")
	m.steps = capped[step, *stepMetrics]{
		limit: maxSteps, labels: func(s step) []string { return []string{s.kind.String(), s.name, core.StepName(s.flow, s.id, nil)} },
		bind: func(l []string) *stepMetrics {
			return &stepMetrics{stepSeconds.WithLabelValues(l...), failures.MustCurryWith(prometheus.Labels{"kind": l[0], "name": l[1], "step": l[2]})}
		},
	}

	entered := counter("baton_state_entered_total", "Entries into a state.", "machine", "state")
	exited := counter("baton_state_exited_total", "Exits from a state.", "machine", "state")
	spent := counter("baton_state_spent_seconds_total", "Time spent in a state by those that left it.", "machine", "state")
	rejected := counter("baton_state_rejected_total", "Events that an entity in a state did not take.", "machine", "state")
	m.states = capped[state, *stateMetrics]{
		limit: maxStates, labels: func(s state) []string { return []string{s.machine, s.name} },
		bind: func(l []string) *stateMetrics {
			return &stateMetrics{entered.WithLabelValues(l...), exited.WithLabelValues(l...), spent.WithLabelValues(l...), rejected.WithLabelValues(l...)}
		},
	}
	return m
}

// seconds converts milliseconds. The clocks of two nodes can make them negative.
func seconds[T ~int64](ms T) float64 { return float64(max(ms, 0)) / 1000 }

func (m *metrics) count(c *core.Count) {
	s := m.states.of(state{c.Machine, c.State})
	s.entered.Add(float64(max(c.In, 0)))
	s.exited.Add(float64(max(c.Out, 0)))
	s.seconds.Add(seconds(c.SpentMS))
	s.rejected.Add(float64(max(c.Rejected, 0)))
}

// failureReason is empty for an entry that records no failure.
func failureReason(e *core.Entry) string {
	switch {
	case e.Outcome == core.StepRetrying:
		return "retried"
	case e.Outcome == core.StepTimedOut:
		return "timeout"
	case e.Outcome == core.StepFailed && e.Attempt > 0:
		return "call"
	case e.Outcome == core.StepFailed:
		return "error"
	}
	return ""
}

func endsStep(e *core.Entry) bool {
	return e.Outcome == core.StepSucceeded || e.Outcome == core.StepFailed || e.Outcome == core.StepTimedOut || e.Outcome == core.StepStopped
}

func (m *metrics) step(of definition, e *core.Entry) {
	if endsStep(e) {
		m.steps.of(step{of, e.Flow, e.Step}).seconds.Observe(seconds(e.Took))
	}
	if reason := failureReason(e); reason != "" {
		m.steps.of(step{of, e.Flow, e.Step}).failures.WithLabelValues(reason).Inc()
	}
}
