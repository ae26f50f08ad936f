package core

import (
	"slices"

	"baton.example/baton/internal/program"
)

// Entity is one order, ticket or the like: the state of a machine for one key.
type Entity struct {
	// ID names its history. Like State, it is unset while the record only holds
	// events that have come before the entity.
	ID      ID     `cbor:"1,keyasint,omitempty"`
	Machine string `cbor:"2,keyasint"`
	Key     string `cbor:"3,keyasint"`
	// State is named as it was when entered. See In.
	State string `cbor:"4,keyasint,omitempty"`
	// Data is a JSON object, or empty.
	Data    []byte `cbor:"5,keyasint,omitempty"`
	Updated Time   `cbor:"6,keyasint"`
	Pages   int64  `cbor:"7,keyasint,omitempty"`
	// Stays has State and each state around it, outermost first.
	Stays []Stay `cbor:"8,keyasint,omitempty"`
	Held  []Held `cbor:"9,keyasint,omitempty"`
	// Erase is when the entity is to be deleted. If State is empty too, that has begun.
	Erase Time `cbor:"10,keyasint,omitempty"`

	data parsed
}

// Stay is an entity's time in one state, with that state's timers.
type Stay struct {
	State   string `cbor:"1,keyasint"`
	Since   Time   `cbor:"2,keyasint"`
	Timeout Time   `cbor:"3,keyasint,omitempty"`
	SLA     Time   `cbor:"4,keyasint,omitempty"`
	Overdue bool   `cbor:"5,keyasint,omitempty"`
}

// Held is an event that waits for a state that takes it.
type Held struct {
	// Event is the Name in the event's key.
	Event string `cbor:"1,keyasint"`
	Type  string `cbor:"2,keyasint"`
	// Until is when an early event is given up. A deferred one has no limit.
	Until  Time   `cbor:"3,keyasint,omitempty"`
	Sender Sender `cbor:"4,keyasint,omitzero"`
}

// Sender is who sent an event to an entity directly.
type Sender struct {
	Name string `cbor:"1,keyasint,omitempty"`
	// Roles lists every role whose rights the sender has.
	Roles []string `cbor:"2,keyasint,omitempty"`
}

// Move completes an entry in the history of an entity.
type Move struct {
	// Event is a type, and Source and ID the event's identity.
	Event  string `cbor:"1,keyasint,omitempty"`
	Source string `cbor:"2,keyasint,omitempty"`
	ID     string `cbor:"3,keyasint,omitempty"`
	From   string `cbor:"4,keyasint,omitempty"`
	To     string `cbor:"5,keyasint,omitempty"`
	// Run is the run of the transition's steps.
	Run ID `cbor:"6,keyasint,omitempty"`
	// Row is the row that was taken. It is not stored.
	Row *program.Row `cbor:"-"`
}

// Count is an addition to the statistics of one state of a machine. Counts
// commute, so they never make two changes conflict.
type Count struct {
	Machine, State string
	// In and Out count entries and exits, at any level, and SpentMS the time of the stays that ended.
	In, Out, SpentMS int64
	// Entities, Overdue and Rejected are counted only in the state that an entity is stored with.
	Entities, Overdue, Rejected int64
}

// Add adds the numbers of another count.
func (c *Count) Add(other Count) {
	c.In, c.Out, c.SpentMS = c.In+other.In, c.Out+other.Out, c.SpentMS+other.SpentMS
	c.Entities, c.Overdue, c.Rejected = c.Entities+other.Entities, c.Overdue+other.Overdue, c.Rejected+other.Rejected
}

// EntityKey addresses an entity.
func EntityKey(machine, key string) Key { return Key{Table: Entities, Name: pair(machine, key)} }

// OutboxKey addresses the Line of the entity's unfinished runs, whose holder is the one under way.
func (e *Entity) OutboxKey() Key {
	return (&Run{Kind: program.MachineKind, Name: e.Machine, Key: e.Key}).keyLine()
}

// Exists is false for a record that only holds early events, or is being deleted.
func (e *Entity) Exists() bool { return e != nil && e.State != "" }

// IsOverdue reports whether the entity has outstayed the sla of a state that it is in.
func (e *Entity) IsOverdue() bool {
	return slices.ContainsFunc(e.Stays, func(s Stay) bool { return s.Overdue })
}

// In returns the state of the current table that a stored name stands for, or nil.
// It may have replaced that name, or be the initial child of a state that had none.
func In(m *program.Machine, name string) *program.State {
	if state := m.States[name]; state != nil {
		return state.Leaf()
	}
	return nil
}

// StateOf returns the state of the current table that a stay is in. It is nil if
// a save has removed that state, or moved the entity's own out of it.
func (e *Entity) StateOf(m *program.Machine, stay Stay) *program.State {
	if state := m.States[stay.State]; In(m, e.State).Within(state) {
		return state
	}
	return nil
}

// Allowed lists the event types that a state has rows for or defers, whatever
// their guards may say. A nil state is that of an entity yet to be created.
func Allowed(m *program.Machine, state *program.State) []string {
	events := []string{}
	for table, owner := range m.Tables(state) {
		for event := range table {
			events = append(events, event)
		}
		events = append(events, owner.Deferred()...)
	}
	slices.Sort(events)
	return slices.Compact(events)
}

func (e *Entity) clone() Record {
	entity := *e
	entity.Stays, entity.Held = slices.Clone(e.Stays), slices.Clone(e.Held)
	return &entity
}

// due is the entity's earliest timer.
func (e *Entity) due() (due Time) {
	due = e.Erase
	for _, stay := range e.Stays {
		due = earliest(earliest(due, stay.Timeout), stay.SLA)
	}
	for _, held := range e.Held {
		due = earliest(due, held.Until)
	}
	return due
}

func (e *Entity) values() map[string]any {
	if values, ok := e.data.of(e.Data).(map[string]any); ok {
		return values
	}
	return map[string]any{}
}
