package core

import (
	"fmt"
	"slices"

	"baton.example/baton/internal/expr"
)

// releaseHeld offers the waiting events again, oldest first, for as long as one of them moves the entity.
func (m *mover) releaseHeld() {
	m.need(m.heldEvents())
	for i := 0; i < len(m.Held); i++ {
		held, answer := m.Held[i], &Answer{}
		event := m.get[*Event](Key{Table: Events, Name: held.Event})
		m.try(event, held.Sender, answer)
		switch {
		case answer.Outcome == Moved:
			m.Held, i = slices.Delete(m.Held, i, i+1), -1
		case answer.Outcome == Deferred:
			if held.Until != 0 { // It came early, so the history does not have it yet.
				m.Held[i].Until = 0
				m.record(Deferred, event, held.Sender, "")
			}
		case answer.Refusal.Kind == Invalid || In(m.machine, m.State).Final:
			m.dropHeld(i, answer.Refusal.Message)
			i--
		}
	}
}

func (m *mover) dropHeld(i int, why string) {
	held := m.Held[i]
	m.Held = slices.Delete(m.Held, i, i+1)
	event := m.get[*Event](Key{Table: Events, Name: held.Event})
	m.reject(event, held.Sender, why)
	m.giveUp(event, why)
}

// dropEarly gives up on the early events whose time is over.
func (m *mover) dropEarly() {
	over := func(held Held) bool { return held.Until != 0 && held.Until <= m.Now }
	if slices.ContainsFunc(m.Held, over) {
		m.need(m.heldEvents())
	}
	for i := 0; i < len(m.Held); i++ {
		if held := m.Held[i]; over(held) {
			m.dropHeld(i, fmt.Sprintf("%s %s did not come to take %s within %s", m.Machine, m.Key, held.Type, expr.FormatDuration(earlyWindow)))
			i--
		}
	}
}

func (e *Entity) heldEvents() []Key {
	keys := make([]Key, len(e.Held))
	for i, held := range e.Held {
		keys[i] = Key{Table: Events, Name: held.Event}
	}
	return keys
}
