package core

import "time"

// Erase deletes an entity with its history, its runs and the events that only it
// needs. It is gone at once; a long history is cleared away in the background.
type Erase struct {
	Machine, Key string
	By           string
}

const (
	// pagesPerErase bounds the history that one change deletes.
	pagesPerErase = 200
	// eraseRetry is how soon an entity past its retention looks again for its runs to have ended.
	eraseRetry = time.Hour
)

func (msg Erase) apply(tx *tx) {
	e := tx.get[*Entity](EntityKey(msg.Machine, msg.Key))
	if !e.Exists() {
		tx.refuse(NotFound, "there is no %s %s", msg.Machine, msg.Key)
	}
	if line := tx.get[*Line](e.OutboxKey()); line != nil {
		tx.refuse(Conflict, "%s %s has unfinished steps: let run %s end, or cancel it", msg.Machine, msg.Key, line.Holders[0])
	}
	m := tx.mover(tx.machineOf(e), e.Key)
	tx.audit(msg.By, "entity.delete", m.consumer().Name, "")
	m.erase()
}

// retainedUntil is when the current table wants the entity deleted, or zero for never.
func (m *mover) retainedUntil() Time {
	if state := In(m.machine, m.State); state == nil || !state.Final || m.machine.Retain == 0 {
		return 0
	}
	return m.Stays[len(m.Stays)-1].Since.Add(m.machine.Retain)
}

func (e *Entity) erasing() bool { return e.State == "" && e.Erase != 0 }

// erase deletes the entity's newest pages and what they refer to, and at last the entity.
func (m *mover) erase() {
	var runs, events []Key
	if m.Exists() {
		if m.get[*Line](m.OutboxKey()) != nil {
			m.Erase = m.Now.Add(eraseRetry)
			return
		}
		events = m.heldEvents()
		m.move(nil, nil)
		m.Data, m.data, m.Held = nil, parsed{}, nil
	}
	m.Erase = m.Now

	for _, page := range m.dropPages(m.ID, &m.Pages, pagesPerErase) {
		for _, e := range page.Entries {
			if e.Move.Run != 0 {
				runs = append(runs, RunKey(e.Move.Run))
			}
			if e.Move.ID != "" {
				events = append(events, EventKey(e.Move.Source, e.Move.ID))
			}
		}
	}
	m.need(runs)
	m.need(events)
	m.eraseRuns(runs)
	if m.Pages == 0 {
		m.put(m.address(), nil)
	}
	m.expireEvents(events)
}

// dropPages deletes and returns up to limit of the last pages of a history.
func (tx *tx) dropPages(owner ID, pages *int64, limit int64) []*Page {
	keys := lastPages(owner, *pages, limit)
	tx.need(keys)
	dropped := make([]*Page, len(keys))
	for i, key := range keys {
		dropped[i] = tx.get[*Page](key)
		tx.put(key, nil)
	}
	*pages -= int64(len(keys))
	return dropped
}

func lastPages(owner ID, pages, limit int64) (keys []Key) {
	for n := pages; n > max(0, pages-limit); n-- {
		keys = append(keys, PageKey(owner, n))
	}
	return keys
}
