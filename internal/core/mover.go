package core

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/program"
)

// mover is an entity that the current change is writing to. Every event reaches
// an entity through receive, whether it comes from a caller, the bus, a timer or a step.
type mover struct {
	*tx
	*Entity
	machine *program.Machine
}

func (tx *tx) mover(machine *program.Machine, key string) *mover {
	e := tx.edit[Entity](EntityKey(machine.Name, key))
	e.Machine, e.Key, e.Updated = machine.Name, key, tx.Now
	return &mover{tx, e, machine}
}

func (m *mover) address() Key { return EntityKey(m.Machine, m.Key) }

func (m *mover) consumer() Consumer { return Consumer{EntityConsumer, m.Machine + "/" + m.Key} }

// receive offers an event to the entity. If early is set, the event may wait for it to be created.
func (m *mover) receive(event *Event, from Sender, early bool) *Answer {
	answer := &Answer{}
	if m.erasing() {
		answer.Outcome, answer.Refusal = Rejected, refusal(Conflict, "%s %s is being deleted", m.Machine, m.Key)
		return answer
	}
	held := Held{Event: event.Key().Name, Type: event.Type, Sender: from}
	if m.try(event, from, answer); !m.Exists() && early && answer.Refusal.Kind == Conflict {
		answer.Outcome, answer.Refusal, held.Until = Deferred, nil, m.Now.Add(earlyWindow)
	}
	if answer.Outcome == Deferred && len(m.Held) >= maxLetters {
		answer.Outcome, answer.Refusal = Rejected, refusal(Conflict, "%d events are waiting already, which is the limit", maxLetters)
	}
	switch answer.Outcome {
	case Moved:
		m.releaseHeld()
	case Deferred:
		m.Held = append(m.Held, held)
		m.keep(event, m.address())
		m.record(Deferred, event, from, "")
	default:
		m.reject(event, from, answer.Refusal.Message)
	}
	answer.Entity, answer.State, answer.Data = m.ID, m.stateName(), m.Data
	m.tidy()
	return answer
}

// tidy deletes a record that stands for nothing.
func (m *mover) tidy() {
	if !m.Exists() && len(m.Held) == 0 && !m.erasing() {
		m.put(m.address(), nil)
	}
}

// cannotTake marks the one refusal that may quote an entity's data, as part of an expression's error.
const cannotTake = " cannot take "

// QuotesEntity reports whether an entry is of a fire step that failed with that refusal.
func (e *Entry) QuotesEntity() bool {
	return e.Outcome == StepFailed && strings.Contains(e.Note, cannotTake)
}

// try takes the first row that accepts the event, and otherwise says why none does.
func (m *mover) try(event *Event, from Sender, answer *Answer) {
	state := In(m.machine, m.State)
	answer.Outcome = Rejected
	if m.Exists() && state == nil {
		answer.Refusal = refusal(Conflict, "%s %s is in state %s, which the machine no longer has", m.Machine, m.Key, m.State)
		return
	}
	var unmet []string
	var role string
	for table, owner := range m.machine.Tables(state) {
		for _, row := range table[event.Type] {
			if row.Role != "" && !slices.Contains(from.Roles, row.Role) {
				role = row.Role
				continue
			}
			holds, err := true, error(nil)
			if row.When != nil {
				holds, err = row.When.Bool(m.scope(event, row.When.Reads(), m.values()))
			}
			if holds && err == nil {
				err = m.take(row, event, from, answer)
			}
			if err != nil {
				answer.Refusal = refusal(Invalid, "%s %s"+cannotTake+"%s: %v", m.Machine, m.Key, event.Type, err)
			}
			if holds || err != nil {
				return
			}
			unmet = append(unmet, row.When.Source())
		}
		if slices.Contains(owner.Deferred(), event.Type) {
			answer.Outcome = Deferred
			return
		}
	}
	answer.Refusal = m.explain(event, role, unmet)
}

func (m *mover) explain(event *Event, role string, unmet []string) *Refusal {
	where := "does not exist yet and"
	if m.Exists() {
		where = "is " + m.stateName() + " and"
	}
	text := fmt.Sprintf("%s %s %s does not take %s", m.Machine, m.Key, where, event.Type)
	switch {
	case role != "":
		return refusal(Forbidden, "%s without the role %s", text, role)
	case unmet != nil:
		return refusal(Conflict, "%s unless %s", text, strings.Join(unmet, ", or "))
	}
	return refusal(Conflict, "%s", text)
}

// take makes a transition. All that can fail is worked out before anything changes.
func (m *mover) take(row *program.Row, event *Event, from Sender, answer *Answer) error {
	data, json := m.values(), m.Data
	var set []byte
	if row.Set != nil {
		values, err := row.Set.Render(m.scope(event, row.Set.Reads(), data))
		if err != nil {
			return fmt.Errorf("set: %w", err)
		}
		data = maps.Clone(data)
		maps.Copy(data, values.(map[string]any))
		if json, err = m.Limits.encode(data, m.Limits.eventSize()); err != nil {
			return fmt.Errorf("set: %w", err)
		}
		set = expr.Encode(values)
	}
	stays, err := m.staysAfter(row.To, event, data)
	if err != nil {
		return err
	}

	if !m.Exists() {
		m.ID = m.newID()
	}
	before := m.State
	m.Data, m.data = json, known(data)
	if row.To != nil {
		m.move(row.To, stays)
	}
	e := m.record(Moved, event, from, "")
	e.Move.From, e.Move.To, e.Move.Row, e.Output = before, m.State, row, set
	if row.Steps != nil {
		e.Move.Run = m.beginOutbox(row.Steps, event)
	}
	if row.Role != "" {
		m.audit(from.Name, "entity."+event.Type, m.consumer().Name, before+" to "+m.State)
	}
	answer.Outcome, answer.Run = Moved, e.Move.Run
	return nil
}

// scope adds the entity to what an expression sees of the event.
func (m *mover) scope(event *Event, reads []expr.Read, data map[string]any) *expr.Env {
	env := m.eventScope(m.Catalog.For(m.Key), event, reads)
	env[expr.Data] = data
	if slices.ContainsFunc(reads, func(r expr.Read) bool { return r.Root == expr.Entity }) {
		env[expr.Entity] = map[string]any{"key": m.Key, "state": m.stateName()}
	}
	return env
}

// stateName is what the current table calls the entity's state.
func (m *mover) stateName() string {
	if state := In(m.machine, m.State); state != nil {
		return state.Name
	}
	return m.State
}

// record adds an entry about an event. What comes before the entity has no history to go in.
func (m *mover) record(outcome Outcome, event *Event, from Sender, note string) *Entry {
	e := &Entry{Outcome: outcome, By: from.Name, Note: note, Move: &Move{From: m.State}}
	if event != nil {
		e.Move.Event, e.Move.Source, e.Move.ID = event.Type, event.Source, event.ID
	}
	if m.Exists() {
		if ref := m.write(m.ID, &m.Pages, e); event != nil {
			m.keep(event, PageKey(m.ID, ref.Page))
		}
	}
	return e
}

func (m *mover) reject(event *Event, from Sender, why string) {
	if m.record(Rejected, event, from, why); m.Exists() {
		m.count(Count{State: m.State, Rejected: 1})
	}
}

// giveUp makes a dead letter of an event whose sender cannot be told.
func (m *mover) giveUp(event *Event, why string) {
	d := delivery{tx: m.tx, event: event}
	d.miss(refusal(Conflict, "%s", why), m.consumer())
	d.fileMisses()
}

func (m *mover) count(c Count) {
	c.Machine = m.Machine
	m.change.Counts = append(m.change.Counts, c)
}
