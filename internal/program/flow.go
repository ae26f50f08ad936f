// Package program holds definitions in compiled form: what the compiler makes
// and the core runs. Nothing here changes once it is built.
package program

import (
	"cmp"
	"time"

	"baton.example/baton/internal/expr"
)

// Header identifies one version of a definition.
type Header struct {
	Name string
	// Version counts the saves that changed this definition.
	Version int64
	// Revision is the revision of the catalog in which this version appeared.
	Revision int64
}

// Flow is a list of steps and the rules for starting it.
type Flow struct {
	Header
	// Kind and Part place a flow that was lowered from another kind of definition.
	Kind Kind
	Part int
	// Escalation is where a notification goes on when its receiver cannot be told. It may be nil.
	Escalation *Step

	Triggers  []Trigger
	Crons     []Cron
	Priority  int
	Exclusive bool
	Enabled   bool
	// Key gives the business key. It may be nil.
	Key     *expr.Expr
	Overlap Overlap
	// Concurrency bounds the runs in progress. Zero is no bound.
	Concurrency int
	// CancelOn holds topic patterns.
	CancelOn []string
	// Input checks a payload against the flow's schema. It may be nil.
	Input func(payload any) error
	// Start is the first step, or nil in a flow without steps.
	Start *Step
	// Steps holds every step by id, nested ones too.
	Steps map[string]*Step
	// Output gives the run's result. It may be nil.
	Output *expr.Template
	// Listens lists what this flow's own waits and cancel_on listen for.
	Listens []Listen
}

// Trigger starts a flow for an event.
type Trigger struct {
	Pattern string
	// When may be nil.
	When *expr.Expr
}

// Cron starts a flow on a schedule.
type Cron struct {
	// Text is the schedule and its zone; two that are equal tick together.
	Text string
	// Next returns the first tick after a time, or the zero time if there is none.
	Next func(after time.Time) time.Time
}

// Overlap says what a new run does while another with its key is unfinished.
type Overlap uint8

// The overlap policies.
const (
	Allow Overlap = iota
	Queue
	Skip
)

// Listen is an interest of live runs in later events: those that match Pattern
// go to the runs whose key Key gives.
type Listen struct {
	Pattern string
	Key     *expr.Expr
	// Cancel tells cancel_on from a wait.
	Cancel bool
}

// Compare gives the order in which flows meet an event. Notifications come
// first, so that no exclusive flow hides an event from them.
func (f *Flow) Compare(other *Flow) int {
	return cmp.Or(cmp.Compare(other.Kind, f.Kind), cmp.Compare(f.Priority, other.Priority), cmp.Compare(f.Name, other.Name))
}
