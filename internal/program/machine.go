package program

import (
	"iter"
	"time"

	"baton.example/baton/internal/expr"
)

// Machine is a table of transitions that moves one entity per key.
type Machine struct {
	Header
	// Key finds the entity of an event from the bus. If it is nil, the machine takes none.
	Key *expr.Expr
	// States holds every state by name, at any level, and by each name that it replaces.
	States map[string]*State
	// Top lists the outermost states in file order.
	Top []*State
	// Rows lists every row in file order. Start and Any hold those whose "from" says so.
	Rows       []*Row
	Start, Any Table
	// Retain is how long an entity is kept in a final state. Zero is forever.
	Retain time.Duration
}

// Table holds rows by event type, in file order.
type Table map[string][]*Row

// State is one state of a machine. An entity is always in one without children.
type State struct {
	Name, Label string
	Parent      *State
	// Initial is one of Children, if there are any.
	Initial  *State
	Children []*State
	Final    bool
	// Timeout and SLA may be nil.
	Timeout, SLA *Duration
	TimeoutEvent string
	Defer        []string
	// Views holds this state's own names for other audiences. Children inherit them.
	Views map[string]string
	// Rows holds those that name this state in their "from".
	Rows Table
}

// Row is one transition.
type Row struct {
	// From is as the document gives it: states, "any" or "start".
	From   []string
	Events []string
	// When, To, Set and Steps may be nil.
	When *expr.Expr
	To   *State
	// Set renders to an object.
	Set *expr.Template
	// Steps is the outbox: a flow whose Part is this row's index, and whose Overlap is Queue.
	Steps           *Flow
	OnDone, OnError string
	// Role, if set, is what the sender must have.
	Role string
}

// Tables yields the rows that apply in a state without children, in the order in which
// they are tried, each with the state that has them. That is nil for Start and Any.
// A nil leaf stands for an entity yet to be created.
func (m *Machine) Tables(leaf *State) iter.Seq2[Table, *State] {
	return func(yield func(Table, *State) bool) {
		if leaf == nil {
			yield(m.Start, nil)
			return
		}
		for s := leaf; s != nil; s = s.Parent {
			if !yield(s.Rows, s) {
				return
			}
		}
		if !leaf.Final {
			yield(m.Any, nil)
		}
	}
}

// Deferred lists the event types that s itself defers. A nil s defers none.
func (s *State) Deferred() []string {
	if s == nil {
		return nil
	}
	return s.Defer
}

// Leaf returns the state in which an entity lands when it enters s.
func (s *State) Leaf() *State {
	for s.Initial != nil {
		s = s.Initial
	}
	return s
}

// Within reports whether s is ancestor or lies inside it. A nil s lies nowhere.
func (s *State) Within(ancestor *State) bool {
	for s != nil && s != ancestor {
		s = s.Parent
	}
	return s != nil
}

// Path lists the names from the outermost state down to s.
func (s *State) Path() []string {
	if s == nil {
		return nil
	}
	return append(s.Parent.Path(), s.Name)
}

// View returns the state's name for an audience, or "" if it has none.
func (s *State) View(audience string) string {
	for ; s != nil; s = s.Parent {
		if name, ok := s.Views[audience]; ok {
			return name
		}
	}
	return ""
}
