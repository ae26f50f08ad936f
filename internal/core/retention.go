package core

import (
	"slices"
	"time"
)

// Sweep looks once at each run or event that has passed the age of retention.
// What cannot go yet gets a Linger, so the sweep never has to come back to it.
type Sweep struct {
	// Table is Runs or Events.
	Table Table
	// Keys are the records whose ids lie in (From, To]. It does nothing unless From is where the last sweep ended.
	Keys     []Key
	From, To ID
}

// Cursor is the cell that says how far a table has been swept.
type Cursor struct {
	At ID `cbor:"1,keyasint"`
}

// CursorKey addresses a table's Cursor.
func CursorKey(table Table) Key { return Key{Table: Cursors, N: int64(table)} }

// Linger is the cell that brings retention back to one record.
type Linger struct {
	Due Time `cbor:"1,keyasint"`
}

// lingerFor is how soon to look again at a record that something still needs.
const lingerFor = 7 * 24 * time.Hour

func (m Sweep) apply(tx *tx) {
	if cursor := tx.get[*Cursor](CursorKey(m.Table)); cursor != nil && cursor.At != m.From {
		return
	}
	tx.put(CursorKey(m.Table), &Cursor{m.To})
	tx.expire(m.Table, m.Keys)
}

func (tx *tx) wakeLinger(key Key) {
	if linger := tx.get[*Linger](key); linger != nil && linger.Due <= tx.Now {
		tx.put(key, nil)
		subject := must(ParseKey([]byte(key.Name)))
		tx.expire(subject.Table, []Key{subject})
	}
}

func (tx *tx) linger(keys []Key, due func(Key) Time) {
	cells := make([]Key, len(keys))
	for i, key := range keys {
		cells[i] = Key{Table: Lingers, Name: string(key.Bytes())}
	}
	tx.need(cells)
	for i, cell := range cells {
		tx.put(cell, &Linger{due(keys[i])})
	}
}

func (tx *tx) expire(table Table, keys []Key) {
	if tx.need(keys); table == Events {
		tx.expireEvents(keys)
		return
	}
	var old, young []Key
	for _, key := range keys {
		switch run := tx.get[*Run](key); {
		case run == nil:
		case run.Status.Final() && (run.Erasing || run.Updated.Add(tx.Limits.Retain) <= tx.Now):
			old = append(old, key)
		default:
			young = append(young, key)
		}
	}
	tx.linger(young, func(key Key) Time {
		if run := tx.get[*Run](key); run.Status.Final() {
			return run.Updated.Add(tx.Limits.Retain)
		}
		return tx.Now.Add(max(tx.Limits.Retain, time.Minute))
	})
	tx.eraseRuns(old)
}

// eraseRuns deletes finished runs with their histories, a long one over several changes.
func (tx *tx) eraseRuns(keys []Key) {
	keys = slices.DeleteFunc(keys, func(key Key) bool { return tx.get[*Run](key) == nil })
	var pages, long []Key
	for _, key := range keys {
		pages = append(pages, lastPages(key.ID, tx.get[*Run](key).Pages, pagesPerErase)...)
	}
	tx.need(pages)
	for _, key := range keys {
		run := tx.get[*Run](key).clone()
		if tx.dropPages(run.ID, &run.Pages, pagesPerErase); run.Pages == 0 {
			tx.put(key, nil)
			continue
		}
		run.Erasing, run.Output = true, Ref{}
		tx.put(key, run)
		long = append(long, key)
	}
	tx.linger(long, func(Key) Time { return tx.Now })
}

// expireEvents deletes the events that nothing needs.
func (tx *tx) expireEvents(keys []Key) {
	var all, kept []Key
	for _, key := range keys {
		if event := tx.get[*Event](key); event != nil {
			all = append(all, event.KeptBy()...)
		}
	}
	tx.need(all)
	for _, key := range keys {
		event := tx.get[*Event](key)
		if event == nil {
			continue
		}
		live := slices.DeleteFunc(event.KeptBy(), func(k Key) bool { return !needsEvent(tx.get[Record](k), key.Name) })
		switch {
		case len(live) == 0:
			tx.put(key, nil)
		case !slices.ContainsFunc(live, func(k Key) bool { return k.Table == Pages }):
			kept = append(kept, key) // Otherwise an entity's history has it, and deletes it when it goes.
		}
	}
	tx.linger(kept, func(Key) Time { return tx.Now.Add(min(lingerFor, max(tx.Limits.Retain, time.Minute))) })
}

// needsEvent reports whether a record that once kept an event still does. A key
// can come back into use, so for some it is not enough that the record is there.
func needsEvent(keeper Record, event string) bool {
	switch keeper := keeper.(type) {
	case *Entity:
		return slices.ContainsFunc(keeper.Held, func(h Held) bool { return h.Event == event })
	case *Mailbox:
		return slices.ContainsFunc(keeper.Letters, func(l Letter) bool { return l.Event == event })
	}
	return keeper != nil
}

// keep notes that a record refers to the event, which must last as long as it does.
func (tx *tx) keep(event *Event, keeper Key) {
	key, name := event.Key(), keeper.Bytes()
	event = tx.get[*Event](key)
	// A keeper that is listed twice does no harm, so a crowd of them is not searched.
	if slices.ContainsFunc(event.Keepers[max(0, len(event.Keepers)-chunkSize):], func(k []byte) bool { return slices.Equal(k, name) }) {
		return
	}
	if _, own := tx.written(key); !own {
		again := *event
		event, again.Keepers = &again, slices.Clip(again.Keepers)
		tx.put(key, event)
	}
	event.Keepers = append(event.Keepers, name)
}

// KeptBy lists the runs that the event started, and the other records that have needed it.
func (e *Event) KeptBy() []Key {
	keys := make([]Key, 0, len(e.Runs)+len(e.Keepers))
	for _, run := range e.Runs {
		keys = append(keys, RunKey(run))
	}
	for _, keeper := range e.Keepers {
		keys = append(keys, must(ParseKey(keeper)))
	}
	return keys
}
