package program

import "time"

// Alert watches one measure of the whole cluster.
type Alert struct {
	Header
	Summary string
	Measure Measure
	// Of narrows the measure to a definition of kind Kind, or to a lane. State narrows a machine.
	Of, State string
	Kind      Kind
	// The alert is breached above Limit, or for Inflow below it. If Baseline is not
	// zero, Limit is a multiple of the measure's mean over about that much time.
	Limit                 float64
	Baseline, Window, For time.Duration
	// MinSample is the least number of things that a breach must rest on.
	MinSample int64
}

// Measure is what an alert watches.
type Measure string

// The measures.
const (
	FailureRate Measure = "failure_rate"
	Overdue     Measure = "overdue"
	Backlog     Measure = "backlog"
	Inflow      Measure = "inflow"
	DeadLetters Measure = "dead_letters"
)
