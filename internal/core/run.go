package core

import (
	"cmp"
	"slices"

	"baton.example/baton/internal/program"
)

// Run is one execution of a flow. It holds only what is needed to go on:
// inputs and outputs are written once, in history, and named here by Ref.
type Run struct {
	ID   ID           `cbor:"1,keyasint"`
	Kind program.Kind `cbor:"2,keyasint,omitempty"`
	Name string       `cbor:"3,keyasint"`
	// Version is the definition's. Revision pins it, the flows it calls and the vars.
	Version  int64  `cbor:"4,keyasint"`
	Revision int64  `cbor:"5,keyasint"`
	Key      string `cbor:"6,keyasint,omitempty"`
	Status   Status `cbor:"7,keyasint"`
	// Reason says why the run failed or ended other than by succeeding.
	Reason string `cbor:"8,keyasint,omitempty"`
	// Event is the Name in the key of the event that started the run.
	Event   string `cbor:"9,keyasint"`
	Updated Time   `cbor:"10,keyasint"`
	// Output is the entry whose Output is the run's result.
	Output Ref `cbor:"11,keyasint,omitzero"`
	// Pages counts the pages of history, and Bytes the inputs and outputs in them.
	Pages int64 `cbor:"12,keyasint"`
	Bytes int64 `cbor:"23,keyasint,omitempty"`

	// Threads are the live ones, by id; the first is the root.
	Threads []*Thread `cbor:"13,keyasint,omitempty"`
	// Serial is the last number given to a thread, a join or an idempotency key.
	Serial int64 `cbor:"14,keyasint,omitempty"`
	Cause  Cause `cbor:"15,keyasint,omitzero"`
	// Undo is the newest entry that has something to undo.
	Undo Ref `cbor:"16,keyasint,omitzero"`
	// Renames lists the steps that migrations have renamed, oldest first. It is replaced, never changed.
	Renames []Rename `cbor:"41,keyasint,omitempty"`
	// Goal is the status in which a run that is stopping early will end, and Why the reason.
	Goal Status `cbor:"17,keyasint,omitempty"`
	Why  string `cbor:"22,keyasint,omitempty"`
	// CancelledBy is the Name in the key of the event that cancelled the run, if one did.
	CancelledBy string `cbor:"33,keyasint,omitempty"`
	// Unwinding is true once its threads have stopped and its undos are running.
	Unwinding bool `cbor:"18,keyasint,omitempty"`
	// Settles is when the last attempt that was cut off and given up on times out. No undo starts before.
	Settles Time `cbor:"40,keyasint,omitempty"`
	// KeyPlace and SlotPlace are its places in the lines for its key and for the flow's concurrency.
	KeyPlace  Place `cbor:"19,keyasint,omitempty"`
	SlotPlace Place `cbor:"20,keyasint,omitempty"`
	// Mail is its standing in its key's mailbox.
	Mail Membership `cbor:"21,keyasint,omitzero"`

	// Part is the row of a machine, or the level of a notification, whose steps it takes.
	Part int `cbor:"24,keyasint,omitempty"`
	// State is the entity's, as of the transition that started the run.
	State string `cbor:"25,keyasint,omitempty"`
	// Receiver is the Identity of a notification's receiver.
	Receiver string  `cbor:"26,keyasint,omitempty"`
	Telling  Telling `cbor:"27,keyasint,omitzero"`
	// Erasing is true while retention deletes a long history.
	Erasing bool `cbor:"28,keyasint,omitempty"`
	// Raised has the Seq of the first MaxRaised events that the run has raised.
	Raised []ID `cbor:"32,keyasint,omitempty"`
}

// EventKey addresses the event that started the run.
func (r *Run) EventKey() Key { return Key{Table: Events, Name: r.Event} }

// FromWithin reports whether the event that started the run is one of Baton's own.
func (r *Run) FromWithin() bool {
	_, source := unpair(r.Event)
	return source == Source
}

// Thread is one line of execution: a position, and one thing that it waits for.
type Thread struct {
	ID int64 `cbor:"1,keyasint,omitempty"`
	// Parent is meaningless in the root, whose ID is zero.
	Parent int64 `cbor:"2,keyasint,omitempty"`
	// Index is its place among its parent's branches or items.
	Index int `cbor:"3,keyasint,omitempty"`
	// Flow is the called flow that holds Step, or empty for the run's own.
	Flow string `cbor:"4,keyasint,omitempty"`
	// Step is empty once the thread's list has ended.
	Step string `cbor:"5,keyasint,omitempty"`
	Wait Wait   `cbor:"6,keyasint,omitempty"`
	// Due is when the wait ends at the latest, or for Queued the earliest time to call.
	Due Time `cbor:"7,keyasint,omitempty"`
	// Since is when the thread reached Step.
	Since Time `cbor:"8,keyasint,omitempty"`
	// Spins counts the steps since it last waited for time, an event or a person.
	Spins int `cbor:"9,keyasint,omitempty"`
	// Last is its latest output, unless a step has since failed or been skipped by hand.
	// Error is the latest failure that it caught.
	Last  Ref `cbor:"10,keyasint,omitzero"`
	Error Ref `cbor:"11,keyasint,omitzero"`
	// Halted is true when an ancestor is about to drop it.
	Halted bool    `cbor:"12,keyasint,omitempty"`
	Scope  *Scope  `cbor:"13,keyasint,omitempty"`
	Call   Attempt `cbor:"14,keyasint,omitzero"`
	Join   Join    `cbor:"15,keyasint,omitzero"`
	// Undoes is set in the thread that runs the undo of Step, to that step's entry.
	Undoes Ref `cbor:"16,keyasint,omitzero"`
	// Title is what an approval asks.
	Title string `cbor:"17,keyasint,omitempty"`
}

func (t *Thread) undoing() bool { return !t.Undoes.IsZero() }

// Wait is what a thread waits for. The numbers are stored.
type Wait uint8

// The things that a thread can wait for.
const (
	Ready     Wait = iota // its turn
	Sleeping              // Due
	Queued                // Due, and then room in its call's lane
	Calling               // its call's result
	Listening             // an event
	Asking                // a person's decision
	Joining               // its children
	Catching              // its halted children's calls, before it takes an error exit
	Stuck                 // a person's retry or skip
	PutOff                // Due, and then takes its step again
	Closing               // the calls of a called flow that has suppressed itself
)

func (w Wait) String() string {
	return [...]string{"turn", "timer", "lane", "call", "event", "approval", "children", "children", "operator", "timer", "children"}[w]
}

// Scope holds the names that the root, a loop item or a called flow adds for
// itself and its descendants. It is replaced, never changed.
type Scope struct {
	Steps []Binding `cbor:"1,keyasint,omitempty"`
	// Data is used only where names stop: in the root and in a called flow.
	Data []Binding `cbor:"2,keyasint,omitempty"`
	// Payload is the entry whose Input is a called flow's payload.
	Payload Ref `cbor:"3,keyasint,omitzero"`
	// Items is the entry whose Input lists a loop's items, and Index picks one.
	Items Ref `cbor:"4,keyasint,omitzero"`
	Index int `cbor:"5,keyasint,omitempty"`
}

// Binding gives a name to an entry's output.
type Binding struct {
	_    struct{} `cbor:",toarray"`
	Name string
	Ref  Ref
}

func (b Binding) compare(other Binding) int { return cmp.Compare(b.Name, other.Name) }

// Attempt is the state of a thread's call.
type Attempt struct {
	// Request is the entry that holds the request, which is fixed for all attempts.
	Request Ref    `cbor:"1,keyasint,omitzero"`
	Lane    string `cbor:"2,keyasint,omitempty"`
	// Failures counts the attempts spent.
	Failures int `cbor:"3,keyasint,omitempty"`
	// Excused is when attempts began to fail at no cost, if the latest did.
	Excused Time `cbor:"7,keyasint,omitempty"`
	// Unknown is true once any attempt may have taken effect.
	Unknown bool `cbor:"4,keyasint,omitempty"`
	// Settles is when the last attempt that was cut off times out.
	Settles Time `cbor:"13,keyasint,omitempty"`
	// Node is making the call. Only a result that bears Token counts.
	Node  ID `cbor:"5,keyasint,omitempty"`
	Token ID `cbor:"6,keyasint,omitempty"`
	// Once is true if an attempt whose outcome is unknown must not be repeated.
	Once bool `cbor:"8,keyasint,omitempty"`
	// Deadline is when the step times out, if a worker and not a node is making the call.
	Deadline Time `cbor:"12,keyasint,omitempty"`
	// Booked is the time that a channel's pace has given to the next attempt.
	Booked Time `cbor:"9,keyasint,omitempty"`
}

// Join is the state of a thread whose step has children.
type Join struct {
	// ID marks the entries that its children leave when they end.
	ID int64 `cbor:"1,keyasint,omitempty"`
	// Opened is the entry that began the step.
	Opened  Ref `cbor:"2,keyasint,omitzero"`
	Total   int `cbor:"3,keyasint,omitempty"`
	Spawned int `cbor:"4,keyasint,omitempty"`
	Ended   int `cbor:"5,keyasint,omitempty"`
	// Bytes is Run.Bytes when the step began.
	Bytes int64 `cbor:"6,keyasint,omitempty"`
	// Trouble gathers why the ways of a Send have failed.
	Trouble string `cbor:"7,keyasint,omitempty"`
	// Reason is why a called flow has suppressed itself.
	Reason string `cbor:"8,keyasint,omitempty"`
}

// clone copies what a change may write to.
func (r *Run) clone() *Run {
	run := *r
	threads := make([]Thread, len(r.Threads))
	run.Threads = make([]*Thread, len(r.Threads))
	for i, t := range r.Threads {
		threads[i] = *t
		run.Threads[i] = &threads[i]
	}
	return &run
}

// thread finds a live thread, or returns nil.
func (r *Run) thread(id int64) *Thread {
	i, ok := slices.BinarySearchFunc(r.Threads, id, func(t *Thread, id int64) int { return cmp.Compare(t.ID, id) })
	if !ok {
		return nil
	}
	return r.Threads[i]
}

// parent returns nil for the root.
func (r *Run) parent(t *Thread) *Thread {
	if t.ID == 0 {
		return nil
	}
	return r.thread(t.Parent)
}

// descendants lists the threads below t.
func (r *Run) descendants(t *Thread) []*Thread {
	var below []*Thread
	family := map[int64]bool{t.ID: true}
	for _, other := range r.Threads { // A parent comes before its children.
		if other.ID != 0 && family[other.Parent] {
			family[other.ID] = true
			below = append(below, other)
		}
	}
	return below
}

// InLine reports whether the run waits for its key or for a concurrency slot.
func (r *Run) InLine() bool { return r.KeyPlace.waiting() || r.SlotPlace.waiting() }

// frozen reports whether the run's threads must stay where they are.
// Calls in flight still report back.
func (r *Run) frozen() bool {
	return r.Status == Paused || r.Status == Failed || r.InLine() || r.Goal != 0 && !r.Unwinding
}

func (r *Run) next() int64 {
	r.Serial++
	return r.Serial
}
