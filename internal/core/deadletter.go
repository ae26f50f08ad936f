package core

import (
	"fmt"
	"strings"

	"baton.example/baton/internal/program"
)

// Rejection is the cell that says that a raw message is a dead letter. It goes when the letter does.
type Rejection struct{}

func (m *RawMessage) key() Key { return Key{Table: Rejections, Name: m.ID} }

func (m Reject) apply(tx *tx) {
	if tx.get[*Rejection](m.Raw.key()) != nil {
		return
	}
	tx.put(m.Raw.key(), &Rejection{})
	tx.deadLetter(&DeadLetter{Reason: m.Reason, Source: m.Source, Type: m.Type, Raw: &m.Raw}, Cause{})
}

// deadLetter stores a letter and announces it.
func (tx *tx) deadLetter(letter *DeadLetter, cause Cause) {
	letter.Alerted = cause.Alerted
	tx.fileLetter(letter)
	tx.announce("baton.dead_letter.added", map[string]any{
		"id": letter.ID.String(), "reason": letter.Reason, "source": letter.Source, "type": letter.Type,
	}, cause)
}

func (tx *tx) fileLetter(letter *DeadLetter) {
	letter.ID, letter.Reason = tx.newID(), shorten(letter.Reason)
	tx.put(DeadLetterKey(letter.ID), letter)
	// The reason may quote the payload, so it stays out of the log.
	tx.change.Logs = append(tx.change.Logs, Log{Level: "warn", Message: "dead letter added", Letter: letter.ID})
}

func (m Discard) apply(tx *tx) {
	letter := tx.takeLetter(m.Letter)
	// The reason may quote the payload, and the audit log outlives retention and erasure.
	tx.audit(m.By, "dead_letter.discard", m.Letter.String(), letter.subject())
}

// subject says which input a letter holds, with none of its data.
func (l *DeadLetter) subject() string {
	if l.Raw != nil {
		return fmt.Sprintf("%s (unread, from %s)", l.Type, l.Source)
	}
	return fmt.Sprintf("%s (id %s, from %s)", l.Type, l.Event, l.Source)
}

func (m Replay) apply(tx *tx) {
	letter := tx.takeLetter(m.Letter)
	tx.audit(m.By, "dead_letter.replay", m.Letter.String(), "")
	if letter.Raw != nil {
		if m.Event == nil {
			tx.refuse(Invalid, "dead letter %s is a message that has not been read as an event", m.Letter)
		}
		event := *m.Event
		tx.change.Reply = tx.receive(&event)
		return
	}

	d := delivery{tx: tx, event: tx.get[*Event](EventKey(letter.Source, letter.Event)), only: letter.Consumers}
	switch {
	case d.only != nil && d.only[0].Kind == EntityConsumer:
		name, key, _ := strings.Cut(d.only[0].Name, "/")
		tx.requireInForce(Consumer{MachineConsumer, name})
		d.toEntity(tx.Catalog.Machines[name], key)
	case d.only != nil && d.event.isTick():
		d.tick(d.only[0].Name)
	default:
		d.route()
	}
	for _, run := range d.started {
		tx.keep(d.event, RunKey(run))
	}
	for _, miss := range d.misses {
		if d.only != nil && miss.Consumers[0] == d.only[0] {
			tx.refuse(Conflict, "it still fails: %s", miss.Reason)
		}
	}
	if len(d.started) == 0 && len(d.misses) == 0 {
		for _, consumer := range d.only {
			tx.requireInForce(consumer)
		}
	}
	d.fileMisses()
	tx.change.Reply = Accepted{ID: d.event.ID, Runs: d.started}
}

// requireInForce refuses a replay to a consumer that is deleted or switched off.
// It has not judged the event, so the letter must stay.
func (tx *tx) requireInForce(c Consumer) {
	kind := program.FlowKind
	switch c.Kind {
	case TriggerConsumer:
	case NotificationConsumer:
		kind = program.NotificationKind
	case MachineConsumer:
		kind = program.MachineKind
	case WaitConsumer, CancelConsumer:
		// These serve live runs, so they need not be enabled. The name may be of either kind.
		if now := tx.current(); now.Flows[c.Name] == nil && now.Notifications[c.Name] == nil {
			tx.refuse(Conflict, "there is no %s %s any more", kind, c.Name)
		}
		return
	default:
		return // An entity's machine has been checked.
	}
	sides := []*program.Catalog{tx.current()}
	if canary := tx.Catalog.Canary; canary != nil {
		sides = append(sides, canary.Catalog)
	}
	defined := false
	for _, side := range sides {
		if _, ok := side.Header(kind, c.Name); !ok {
			continue
		}
		if kind == program.MachineKind || side.Flow(kind, c.Name, 0).Enabled {
			return
		}
		defined = true
	}
	if defined {
		tx.refuse(Conflict, "%s %s is not enabled", c.Kind, c.Name)
	}
	tx.refuse(Conflict, "there is no %s %s any more", c.Kind, c.Name)
}

func (tx *tx) takeLetter(id ID) *DeadLetter {
	letter := tx.get[*DeadLetter](DeadLetterKey(id))
	if letter == nil {
		tx.refuse(NotFound, "there is no dead letter %s", id)
	}
	tx.put(DeadLetterKey(id), nil)
	if letter.Raw != nil && tx.get[*Rejection](letter.Raw.key()) != nil {
		tx.put(letter.Raw.key(), nil)
	}
	return letter
}
