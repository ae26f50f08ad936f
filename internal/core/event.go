package core

import (
	"fmt"
	"strings"
)

// Event is something that happened, stored once under its source and id.
type Event struct {
	// Seq orders events by arrival. The core sets it.
	Seq    ID     `cbor:"1,keyasint"`
	Source string `cbor:"2,keyasint"`
	// ID is unique within Source. The core gives an event without one a fresh one.
	ID   string `cbor:"3,keyasint"`
	Type string `cbor:"4,keyasint"`
	// Time is when the sender says it happened, or else when it arrived.
	Time Time `cbor:"5,keyasint"`
	// Data is valid JSON, or empty for null.
	Data  []byte `cbor:"6,keyasint,omitempty"`
	Cause Cause  `cbor:"7,keyasint,omitzero"`
	// Runs lists the runs that it started. The core sets it.
	Runs []ID `cbor:"8,keyasint,omitempty"`
	// Keepers are the keys, as Bytes, of other records that need it.
	Keepers [][]byte `cbor:"9,keyasint,omitempty"`
	// Answer is set in an event that was sent to an entity directly.
	Answer *Answer `cbor:"10,keyasint,omitempty"`

	data parsed
}

// Key returns the event's address.
func (e *Event) Key() Key { return EventKey(e.Source, e.ID) }

// CheckType refuses white space around an event's type. It is hard to see, and the event would miss its rules.
func CheckType(eventType string) error {
	if strings.TrimSpace(eventType) != eventType {
		return fmt.Errorf("the type %q begins or ends with white space; remove it", eventType)
	}
	return nil
}

// Cause says how an event came about inside Baton, so that cycles end.
type Cause struct {
	// Run is the run that raised it.
	Run ID `cbor:"1,keyasint,omitempty"`
	// Hops counts the events that led to it.
	Hops int `cbor:"2,keyasint,omitempty"`
	// Echoes counts the announcements of trouble that led to it.
	Echoes int `cbor:"3,keyasint,omitempty"`
	// Root is the first run in the chain, and Trail has a bit for each flow on it.
	Root  ID     `cbor:"4,keyasint,omitempty"`
	Trail uint64 `cbor:"5,keyasint,omitempty"`
	// Span is where the chain began in a trace, unless its trace is derived from Root.
	Span *Span `cbor:"6,keyasint,omitempty"`
	// Alerted is true if an alert led to it. No alert measures such things.
	Alerted bool `cbor:"7,keyasint,omitempty"`
}

// DeadLetter is input that nothing could take. It holds either Event or Raw.
type DeadLetter struct {
	ID     ID     `cbor:"1,keyasint"`
	Reason string `cbor:"2,keyasint"`
	// Source and Type are the event's, or the broker and routing key of a raw message.
	Source string `cbor:"3,keyasint,omitempty"`
	Type   string `cbor:"4,keyasint,omitempty"`
	// Event is the id, within Source, of the stored event that Consumers missed.
	Event     string     `cbor:"5,keyasint,omitempty"`
	Consumers []Consumer `cbor:"6,keyasint,omitempty"`
	// Raw is a message that could not be read as an event.
	Raw *RawMessage `cbor:"7,keyasint,omitempty"`
	// Alerted is as in the Cause of the event.
	Alerted bool `cbor:"8,keyasint,omitempty"`
}

// Consumer is one taker of an event.
type Consumer struct {
	Kind ConsumerKind `cbor:"1,keyasint"`
	Name string       `cbor:"2,keyasint"`
}

// ConsumerKind says how a consumer takes events.
type ConsumerKind string

// The kinds of consumer.
const (
	// TriggerConsumer is a flow that the event may start.
	TriggerConsumer ConsumerKind = "flow"
	// NotificationConsumer is a notification that the event may start.
	NotificationConsumer ConsumerKind = "notification"
	// MachineConsumer is a machine that could not find the event's entity.
	MachineConsumer ConsumerKind = "machine"
	// EntityConsumer is one entity, named "machine/key".
	EntityConsumer ConsumerKind = "entity"
	// WaitConsumer is the waits of a flow.
	WaitConsumer ConsumerKind = "wait"
	// CancelConsumer is the cancel_on of a flow.
	CancelConsumer ConsumerKind = "cancel_on"
)

// RawMessage is a broker's message, kept whole so that it can be read again.
type RawMessage struct {
	Broker string `cbor:"1,keyasint"`
	// Envelope is JSON: the routing key, properties and headers.
	Envelope []byte `cbor:"2,keyasint,omitempty"`
	Body     []byte `cbor:"3,keyasint,omitempty"`
	// ID is the same whenever this message is offered, and no other message has it.
	ID string `cbor:"4,keyasint,omitempty"`
}

// Audit records one act of a person or a program with a token.
type Audit struct {
	At     Time
	By     string
	Action string
	// Target is the id or name of what was acted on.
	Target string
	Detail string
}

// Emitted reports whether an event of Baton's own went on the bus. Such a one has its id before it is stored.
func (e *Event) Emitted() bool { return e.ID != e.Seq.String() }
