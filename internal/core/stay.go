package core

import (
	"fmt"
	"slices"

	"baton.example/baton/internal/program"
)

// staysAfter returns the entity's stays once it has entered a state. Those in
// states around the target go on, with their timers; the target's own begins afresh.
func (m *mover) staysAfter(to *program.State, event *Event, data map[string]any) (stays []Stay, err error) {
	if to == nil {
		return m.Stays, nil
	}
	after := func(field string, state *program.State, span *program.Duration) Time {
		if span == nil || err != nil {
			return 0
		}
		d, failure := span.Length(m.scope(event, span.Template.Reads(), data))
		if failure != nil {
			err = fmt.Errorf("%s of %s: %w", field, state.Name, failure)
		}
		// A timer of no length would let two states hand an entity back and forth in one change.
		return max(m.Now.Add(d), m.Now+1)
	}
	for state := to.Leaf(); state != nil; state = state.Parent {
		if i := m.stayIn(state); i >= 0 && to.Parent.Within(state) {
			stays = append(stays, m.Stays[i])
		} else {
			stays = append(stays, Stay{State: state.Name, Timeout: after("timeout", state, state.Timeout), SLA: after("sla", state, state.SLA)})
		}
	}
	slices.Reverse(stays)
	return stays, err
}

func (m *mover) stayIn(state *program.State) int {
	return slices.IndexFunc(m.Stays, func(s Stay) bool { return m.StateOf(m.machine, s) == state })
}

// move puts the entity in a state, or with nil in none, and counts what it leaves and enters.
func (m *mover) move(to *program.State, stays []Stay) {
	m.countSelf(-1)
	for _, stay := range m.Stays {
		if !slices.Contains(stays, stay) {
			m.count(Count{State: stay.State, Out: 1, SpentMS: int64(m.Now - stay.Since)})
		}
	}
	for i := range stays {
		if stays[i].Since == 0 {
			stays[i].Since = m.Now
			m.count(Count{State: stays[i].State, In: 1})
		}
	}
	m.Stays, m.State, m.Erase = stays, "", 0
	if to != nil {
		m.State = to.Leaf().Name
		m.Erase = m.retainedUntil()
	}
	m.countSelf(1)
}

func (m *mover) countSelf(n int64) {
	if m.IsOverdue() {
		m.count(Count{State: m.State, Entities: n, Overdue: n})
	} else if m.Exists() {
		m.count(Count{State: m.State, Entities: n})
	}
}

// wakeEntity serves the timers of an entity that are due.
func (tx *tx) wakeEntity(key Key) {
	e := tx.get[*Entity](key)
	if e == nil || e.due() == 0 || e.due() > tx.Now {
		return
	}
	m := tx.mover(tx.machineOf(e), e.Key)
	due := func(at Time) bool { return at != 0 && at <= tx.Now }
	m.dropEarly()
	// After an outage several may be due. They go in the order that they would have.
	for {
		first, at := -1, tx.Now+1
		for i, stay := range m.Stays {
			if next := earliest(stay.Timeout, stay.SLA); next != 0 && next <= min(at, tx.Now) {
				first, at = i, next
			}
		}
		if first < 0 {
			break
		}
		if stay := &m.Stays[first]; stay.SLA == at {
			m.fallOverdue(stay)
		} else {
			m.timeOut(stay)
		}
	}
	if due(m.Erase) && m.Exists() {
		m.Erase = m.retainedUntil() // A save may have changed the rule since.
	}
	if due(m.Erase) {
		m.erase()
		return
	}
	m.tidy()
}

// machineOf gives an entity whose machine has been deleted an empty one, so that its timers can run out.
func (tx *tx) machineOf(e *Entity) *program.Machine {
	if machine := tx.current().Machines[e.Machine]; machine != nil {
		return machine
	}
	return &program.Machine{Name: e.Machine}
}

func (m *mover) timeOut(stay *Stay) {
	stay.Timeout = 0
	if state := m.StateOf(m.machine, *stay); state != nil && state.Timeout != nil {
		event := &Event{Source: Source, Type: state.TimeoutEvent, Data: []byte("{}")}
		m.store(event)
		answer := m.receive(event, Sender{Name: "timeout of " + stay.State}, false)
		// A guard may well decline a timeout, but one that cannot be worked out needs a person.
		if answer.Refusal != nil && answer.Refusal.Kind == Invalid {
			m.giveUp(event, answer.Refusal.Message)
		}
	}
}

func (m *mover) fallOverdue(stay *Stay) {
	stay.SLA = 0
	if state := m.StateOf(m.machine, *stay); state == nil || state.SLA == nil {
		return
	}
	m.countSelf(-1)
	stay.Overdue = true
	m.countSelf(1)
	m.record(Overdue, nil, Sender{}, "in "+stay.State+" since "+stay.Since.String())
	m.announce("baton.entity.overdue", map[string]any{
		"machine": m.Machine, "key": m.Key, "state": stay.State, "since": stay.Since.String(), "data": m.values(),
	}, Cause{})
}
