package core

import (
	"strconv"

	"baton.example/baton/internal/expr"
)

// Page is the history that one change added to one run or entity. It is written once.
type Page struct {
	At      Time     `cbor:"1,keyasint"`
	Entries []*Entry `cbor:"2,keyasint"`
}

// Ref names an entry in the history of its run. The zero Ref names none.
type Ref struct {
	_     struct{} `cbor:",toarray"`
	Page  int64
	Index int
}

// firstEntry is the entry that begins a run.
var firstEntry = Ref{Page: 1}

// IsZero reports whether r names no entry.
func (r Ref) IsZero() bool { return r.Page == 0 }

func (r Ref) before(other Ref) bool {
	return r.Page < other.Page || r.Page == other.Page && r.Index < other.Index
}

// Entry is one fact in a run's history.
type Entry struct {
	// Step is empty in an entry about the run as a whole.
	Step    string  `cbor:"1,keyasint,omitempty"`
	Outcome Outcome `cbor:"2,keyasint"`
	// Flow is the called flow that holds Step, if any.
	Flow string `cbor:"3,keyasint,omitempty"`
	// Item is the index of the innermost loop item, plus one.
	Item int `cbor:"4,keyasint,omitempty"`
	// Undoing marks the entries of a step's undo.
	Undoing bool `cbor:"5,keyasint,omitempty"`
	// Note is the reason, the error, or the condition that decided.
	Note string `cbor:"6,keyasint,omitempty"`
	// Input and Output are JSON. Secrets stand in Input as placeholders.
	Input  []byte `cbor:"7,keyasint,omitempty"`
	Output []byte `cbor:"8,keyasint,omitempty"`
	// Attempt counts from 1.
	Attempt int `cbor:"9,keyasint,omitempty"`
	// Took is the milliseconds since the step began.
	Took int64 `cbor:"10,keyasint,omitempty"`
	// By is the operator.
	By string `cbor:"11,keyasint,omitempty"`
	// Event is the Name in the key of the event that ended a wait.
	Event string `cbor:"17,keyasint,omitempty"`
	// Gathered lists the other runs whose bodies are in a digest, or the run from which it was copied.
	Gathered []ID `cbor:"18,keyasint,omitempty"`

	Request *Request `cbor:"12,keyasint,omitempty"`
	Undo    *Undo    `cbor:"13,keyasint,omitempty"`
	Part    *Part    `cbor:"14,keyasint,omitempty"`
	Whole   *Whole   `cbor:"15,keyasint,omitempty"`
	Move    *Move    `cbor:"16,keyasint,omitempty"`

	input, output parsed
	// call is the request of the step, if it made one. It is not stored.
	call Ref
}

// Request completes the entry whose Input is a call's "with".
type Request struct {
	Action string `cbor:"1,keyasint"`
	// The idempotency key is Key if the step sets its own, and else made from Serial.
	Key       string        `cbor:"2,keyasint,omitempty"`
	Serial    int64         `cbor:"3,keyasint,omitempty"`
	TimeoutMS int64         `cbor:"4,keyasint"`
	Splices   []expr.Splice `cbor:"5,keyasint,omitempty"`
}

// IdempotencyKey returns the key of the entry's request, if it has one.
func (e *Entry) IdempotencyKey(run ID) string {
	if e.Request == nil {
		return ""
	}
	return e.Request.key(run)
}

func (q *Request) key(run ID) string {
	if q.Key != "" {
		return q.Key
	}
	return run.String() + "-" + strconv.FormatInt(q.Serial, 10)
}

// Undo completes the entry of a step that may have to be undone. These entries
// form a stack whose top is Run.Undo.
type Undo struct {
	Below Ref `cbor:"1,keyasint,omitzero"`
	// Revision and Part are the run's at the time, in case a migration removes the step.
	Revision int64 `cbor:"2,keyasint"`
	Part     int   `cbor:"4,keyasint,omitempty"`
	// Scope is every name that the step could see.
	Scope *Scope `cbor:"3,keyasint"`
}

// Part completes the entry of a branch or item that has ended.
type Part struct {
	_      struct{} `cbor:",toarray"`
	Join   int64
	Index  int
	Output Ref
}

// Whole completes the entry of a parallel or each step that has ended. The
// step's output is put together from its Parts only if something reads it.
type Whole struct {
	Join int64 `cbor:"1,keyasint"`
	// From is the page on which the step began.
	From  int64 `cbor:"2,keyasint"`
	Total int   `cbor:"3,keyasint,omitempty"`
	// Branches names the parts of a parallel step.
	Branches []string `cbor:"4,keyasint,omitempty"`
	// Bytes is the size of the history that holds the parts.
	Bytes int64 `cbor:"5,keyasint,omitempty"`
}

// Outcome says what an entry records. The numbers are stored.
type Outcome uint8

// The outcomes. Those of steps come first, then those of the run as a whole, then those of entities.
const (
	StepStarted Outcome = iota + 1
	StepSucceeded
	StepSkipped
	StepRetrying
	StepFailed
	StepTimedOut
	StepStopped
	StepInDoubt
	PartEnded
	RunStarted
	RunQueued
	RunAdmitted
	RunStopping
	RunFailed
	RunEnded
	Operated
	Moved
	Rejected
	Deferred
	Overdue
)

func (o Outcome) String() string {
	return [...]string{
		"started", "succeeded", "skipped", "retrying", "failed", "timed_out", "stopped", "unknown", "joined",
		"triggered", "queued", "admitted", "stopping", "held", "ended", "operated",
		"moved", "rejected", "deferred", "overdue",
	}[o-1]
}

// write adds an entry to the history of a run or an entity, on this change's page.
func (tx *tx) write(owner ID, pages *int64, e *Entry) Ref {
	if _, open := tx.written(PageKey(owner, *pages)); !open {
		*pages++
		tx.put(PageKey(owner, *pages), &Page{At: tx.Now, Entries: make([]*Entry, 0, 2)})
	}
	page := tx.get[*Page](PageKey(owner, *pages))
	e.Note = shorten(e.Note)
	page.Entries = append(page.Entries, e)
	return Ref{Page: *pages, Index: len(page.Entries) - 1}
}

// parsed remembers the value of some JSON, so that a loop does not parse its
// list once per item. It makes records unsafe to share between concurrent Applies.
type parsed struct {
	value any
	ok    bool
}

func known(value any) parsed { return parsed{value, true} }

// upTo is like of, but may leave out the fields that a path does not begin with:
// most rules read a few small fields of a payload, however large the rest is.
func (p *parsed) upTo(path []string, json []byte) any {
	if p.ok || len(path) == 0 {
		return p.of(json)
	}
	fields, _ := p.value.(map[string]any)
	if _, have := fields[path[0]]; !have {
		value, found := expr.DecodeField(json, path[0])
		if !found {
			return p.of(json) // The error can then suggest what was meant.
		}
		if fields == nil {
			fields = map[string]any{}
		}
		fields[path[0]], p.value = value, fields
	}
	return fields
}

func (p *parsed) of(json []byte) any {
	if !p.ok && len(json) > 0 {
		*p = known(must(expr.Decode(json)))
	}
	return p.value
}

// ItemIndex gives the index that an [Entry]'s Item stands for, or nil outside a loop.
func ItemIndex(item int) *int {
	if item == 0 {
		return nil
	}
	return new(item - 1)
}

// StepName spells a step as people see it, with its called flow and its item if it has them: flow/step[2].
func StepName(flow, step string, item *int) string {
	if flow != "" {
		step = flow + "/" + step
	}
	if item != nil {
		step += "[" + strconv.Itoa(*item) + "]"
	}
	return step
}
