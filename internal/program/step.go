package program

import (
	"time"

	"baton.example/baton/internal/expr"
)

// Step is one node of a flow's graph.
type Step struct {
	ID string
	// Within is the parallel or each step that holds this one, or nil.
	Within *Step
	// If may be nil.
	If *expr.Expr
	Op Op
	// Timeout is never nil for Call, Wait and Approve.
	Timeout *Duration
	// Next is nil where the step's list ends.
	Next *Step
	// OnTimeout is already OnError where the document left it out.
	OnError, OnTimeout Exit
}

// Exit is where a step goes when it does not succeed.
type Exit struct {
	Kind ExitKind
	// To is the target of a Jump, or nil for the end of the list.
	To *Step
}

// ExitKind tells the ways out of a failed step apart.
type ExitKind uint8

// The kinds of exit.
const (
	// Raise hands the failure to the enclosing step, and at last to the run.
	Raise ExitKind = iota
	// Jump goes on at another step.
	Jump
	// Hold fails the run without undoing anything.
	Hold
)

// Op is what a step does: a pointer to one of the types below.
type Op interface{ op() }

// Call runs an action outside the engine.
type Call struct {
	Action string
	// With renders to an object, and may hold secrets.
	With *expr.Template
	// Channel is set in a way of a Send. With then holds only the notification's
	// overrides, and the core adds the message.
	Channel string
	// Lane checks a rendered With and names the lane that the call takes,
	// such as "http:shop.example.com" or "broker:main".
	Lane  func(with any) (string, error)
	Retry Retry
	// OkWhen, RetryWhen and IdempotencyKey may be nil.
	OkWhen, RetryWhen *expr.Expr
	IdempotencyKey    *expr.Template
	// Undo may be nil. Its ID is that of the step it undoes, its Op is an
	// action, and it has no edges.
	Undo *Step
}

// Retry is a call's policy for transient errors.
type Retry struct {
	// Attempts includes the first.
	Attempts            int
	Backoff, MaxBackoff *Duration
}

// DefaultTimeout bounds one attempt of a call whose step sets no timeout.
const DefaultTimeout = 10 * time.Second

// Emit raises an event within the same transaction.
type Emit struct {
	Type, Data *expr.Template
	// Undo is as in Call.
	Undo *Step
}

// Log writes a line to the server's log.
type Log struct {
	// Level is debug, info, warn or error.
	Level   string
	Message *expr.Template
	// Undo is as in Call.
	Undo *Step
}

// Fire sends an event to an entity within the same transaction.
type Fire struct {
	Machine            string
	Entity, Type, Data *expr.Template
	// Undo is as in Call.
	Undo *Step
}

// Switch jumps at the first case that holds.
type Switch struct{ Cases []Case }

// Case is one entry of a Switch.
type Case struct {
	// When is nil in the default case.
	When *expr.Expr
	// To is nil for the end of the list.
	To *Step
}

// Set writes the fields of an object to data.
type Set struct{ Values *expr.Template }

// Sleep waits for a duration or until a time. Exactly one field is set.
type Sleep struct {
	For   *Duration
	Until *expr.Template
}

// Wait waits for an event.
type Wait struct {
	Patterns []string
	// Key is the step's own expression or else the flow's.
	Key *expr.Expr
}

// Approve waits for a person's decision.
type Approve struct{ Title *expr.Template }

// Parallel runs its branches at once.
type Parallel struct{ Branches []Branch }

// Branch is one list of steps in a Parallel.
type Branch struct {
	Name  string
	Start *Step
}

// Each runs a list of steps once per item.
type Each struct {
	Items       *expr.Expr
	Concurrency int
	Start       *Step
}

// Invoke runs another flow's steps, with With as their payload.
type Invoke struct {
	Flow string
	With *expr.Template
}

// Fail fails the step.
type Fail struct{ Message *expr.Template }

// Suppress ends the run, or a called flow, on purpose.
type Suppress struct{ Reason *expr.Template }

func (*Call) op()     {}
func (*Emit) op()     {}
func (*Log) op()      {}
func (*Fire) op()     {}
func (*Switch) op()   {}
func (*Set) op()      {}
func (*Sleep) op()    {}
func (*Wait) op()     {}
func (*Approve) op()  {}
func (*Parallel) op() {}
func (*Each) op()     {}
func (*Invoke) op()   {}
func (*Fail) op()     {}
func (*Suppress) op() {}

// Undo returns the step that undoes s, or nil.
func (s *Step) Undo() *Step {
	switch op := s.Op.(type) {
	case *Call:
		return op.Undo
	case *Emit:
		return op.Undo
	case *Log:
		return op.Undo
	case *Fire:
		return op.Undo
	case *Notify:
		return op.Undo
	}
	return nil
}
