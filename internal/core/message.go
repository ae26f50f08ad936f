package core

import (
	"fmt"
	"time"
)

// Message is an input to Apply: one of the types below.
type Message interface{ apply(*tx) }

// Publish takes in an event. Its reply is an Accepted.
type Publish struct{ Event Event }

// Accepted is the reply to Publish and Replay.
type Accepted struct {
	ID        string
	Duplicate bool
	// Runs lists the runs that the event started, the first time it came.
	Runs []ID
	// Missed lists the dead letters that it has just become.
	Missed []*DeadLetter
}

// IsDuplicate reports whether a reply is to an event that had come before.
func IsDuplicate(reply any) bool {
	accepted, _ := reply.(Accepted)
	answer, _ := reply.(*Answer)
	return accepted.Duplicate || answer != nil && answer.Duplicate
}

// Reject keeps a broker's message that could not be read, as a dead letter, unless it is one already.
type Reject struct {
	Source, Type, Reason string
	Raw                  RawMessage
}

// Replay offers a dead letter again to the consumers that missed it. Its reply
// is an Accepted; if it fails again, the letter stays and the reply is a Refusal.
type Replay struct {
	Letter ID
	// Event is what a raw letter reads as now. Other letters leave it nil.
	Event *Event
	By    string
}

// Discard deletes a dead letter.
type Discard struct {
	Letter ID
	By     string
}

// Operate is a person's input to a run. Its reply is the *Run as it then stands.
type Operate struct {
	Run ID
	Op  Operation
	By  string
	// Comment goes into the history and the audit log.
	Comment string
	// Step picks among several waiting steps, for OpSkip and OpApprove.
	// OpSkip passes an approval only with Step or Waits.
	Step string
	// Waits holds the IDs of the waits that the person saw. The operation is refused
	// if one of them is over, and OpSkip and OpApprove touch no others.
	Waits []string
	// Output is the JSON that OpSkip gives as the step's output. It may be empty.
	Output []byte
	// Approved is the decision of OpApprove.
	Approved bool
	// Revision is the target of OpMigrate, or zero for the current one.
	Revision int64
	// Mapping renames steps in OpMigrate, from old id to new.
	Mapping map[string]string
}

// Operation is what a person can do to a run.
type Operation string

// The operations.
const (
	OpRetry   Operation = "retry"
	OpSkip    Operation = "skip"
	OpCancel  Operation = "cancel"
	OpPause   Operation = "pause"
	OpResume  Operation = "resume"
	OpApprove Operation = "approve"
	OpMigrate Operation = "migrate"
	// OpAck and OpResend are for notifications. The reply to OpResend is the new run.
	OpAck    Operation = "ack"
	OpResend Operation = "resend"
)

// Wake tells a record that one of its tasks has come up. It is harmless at any time.
type Wake struct {
	Task Task
	// Abandon gives up on the lane. The calls of a dead node are made again;
	// those that have waited a day behind an open breaker fail.
	Abandon bool
	// Room is the most queued calls to offer.
	Room int
}

// Arm brings a flow's cron timer into line with the catalog.
type Arm struct{ Flow string }

// Admit gives some of a flow's waiting runs the slots that a save has added. Its reply is true if more may fit.
type Admit struct{ Flow string }

// Result reports how an attempt at a call ended.
type Result struct {
	Run    ID
	Thread int64
	Token  ID
	// Lane is set if a worker reports. The result then counts only for a call
	// that was lent from that lane, and the reply is true if it did.
	Lane string
	// Secrets names those that a worker's result was scrubbed of. They must be the call's own,
	// or a worker could tell from the masks which of its guesses at other secrets are right.
	Secrets []string
	// Output is JSON. A failure may have one too.
	Output []byte
	// Failure is nil on success.
	Failure *Failure
}

// Failure is an attempt that did not succeed.
type Failure struct {
	Message   string
	Transient bool
	Timeout   bool
	// Unknown says that the call may have taken effect.
	Unknown bool
	// Unsettled says that the attempt was cut off before its timeout, so the target may still be at work.
	Unsettled bool
	// Excused spends no attempt: the lane's breaker is open, or the node is stopping.
	Excused    bool
	RetryAfter time.Duration
}

// Refusal is the answer to a message that changed nothing.
type Refusal struct {
	Kind    RefusalKind `cbor:"1,keyasint"`
	Message string      `cbor:"2,keyasint"`
}

// RefusalKind classes refusals for callers that must map them, to HTTP for one.
type RefusalKind uint8

// The kinds of refusal.
const (
	NotFound RefusalKind = iota + 1
	Conflict
	Invalid
	// Internal is a fault in Baton itself.
	Internal
	// Forbidden is a transition that needs a role which the sender lacks.
	Forbidden
)

func (r *Refusal) Error() string { return r.Message }

func refusal(kind RefusalKind, format string, args ...any) *Refusal {
	return &Refusal{kind, fmt.Sprintf(format, args...)}
}
