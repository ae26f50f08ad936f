package program

import (
	"time"

	"baton.example/baton/internal/expr"
)

// Notification is a kind of message, lowered to flows.
type Notification struct {
	Header
	// To gives the receivers when a trigger starts it. It may be nil.
	To *expr.Template
	// Levels[0] has the triggers, key, overlap and cancel_on, and tells one receiver.
	// Levels[n] tells one receiver of the nth escalation. Each one's Part is its index.
	//
	// The steps of a level are the links of the chain. With escalation, those of
	// Levels[0] go on: a Sleep and a Tell for each level, a last Sleep, and a Fail.
	Levels []*Flow
}

// Expiry ends a notification that is too old, here and before each later attempt.
type Expiry struct{ After *Duration }

// Blocklist ends a notification to a blocked receiver, here and before each later attempt.
type Blocklist struct{}

// Quiet holds a notification during some hours of the day.
type Quiet struct {
	// Until returns the end of the quiet hours that a time is in, or else that time.
	Until func(time.Time) time.Time
}

// Limit bounds the notifications to one receiver in any window of time.
type Limit struct {
	Count int
	Per   *Duration
	Over  Over
	// Wording is the notification's, for a digest.
	Wording *Render
}

// Over says what becomes of a notification beyond its limit.
type Over uint8

// The choices.
const (
	Drop Over = iota
	Delay
	Digest
)

// Render fixes the title and the body, either of which may be nil.
type Render struct{ Title, Body *expr.Template }

// Route picks the channels on which the receiver has an address.
type Route struct{ Channels []string }

// Send tries the routed channels in turn until one works, or with Fanout all at once.
type Send struct {
	Fanout bool
	// Ways has a step for each channel, in order: Within the Send, in its flow's Steps
	// under the id "send/<channel>", with no edges, and with a Call that names the Channel.
	Ways []*Step
}

// Tell starts the runs of an escalation, unless another receiver's run has.
type Tell struct {
	Level int
	To    *expr.Template
}

// Notify starts a notification within the same transaction.
type Notify struct {
	Name string
	// To may be nil.
	To, Data *expr.Template
	// Undo is as in Call.
	Undo *Step
}

func (*Expiry) op()    {}
func (*Blocklist) op() {}
func (*Quiet) op()     {}
func (*Limit) op()     {}
func (*Render) op()    {}
func (*Route) op()     {}
func (*Send) op()      {}
func (*Tell) op()      {}
func (*Notify) op()    {}

// Channel is a way to reach people.
type Channel struct {
	Header
	// Type names the provider.
	Type string
	// Settings renders to the provider's settings. It reads only vars and secrets.
	Settings *expr.Template
	// Address is the field of a receiver that the channel sends to, or "" if it needs none.
	Address string
	// Group is true for a chat, which gets one post however many receivers there are.
	Group bool
	// Repeatable is true if a send with an unknown outcome may be made again.
	Repeatable bool
	// Pace is the least time between two sends, across all nodes. Zero is no limit.
	Pace time.Duration
}

// Inbox is the type of the in-app channel, and the name of the one that always exists.
const Inbox = "inbox"

// Contact is a receiver with a name.
type Contact struct {
	Header
	// Fields holds id, phone, email and the ids that providers know the person by.
	Fields map[string]any
}

// EscalationPrefix begins the id of each step at which a notification waits to be acknowledged.
const EscalationPrefix = "escalate/"
