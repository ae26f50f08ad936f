// Package core is Baton's state machine. Apply takes one message and the
// records it concerns, and returns what must be written and done. It has no
// I/O, clock, randomness or goroutine, so a server, a test and a back-test all
// run this same code.
package core

import (
	"fmt"
	"slices"

	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/program"
)

// World is everything outside a message that Apply may depend on.
type World struct {
	Catalog *program.Catalog
	Limits  *Limits
	View    View
	Now     Time
	// LastID is the last id taken. Apply takes those that follow it.
	LastID ID
}

// View shows records. A change is valid only while all that it read is unchanged.
type View interface {
	// Get returns a record, or nil if it is absent. If the view cannot tell, known is false.
	Get(Key) (record Record, known bool)
}

// Change is the effect of one message, as plain data.
type Change struct {
	// Needs lists records that the view lacked. If it has any, nothing else is
	// set: load them and apply again.
	Needs []Key
	// Err says why the message changed nothing.
	Err   *Refusal
	Reply any

	Writes []Write
	Audits []Audit
	Counts []Count
	// Current is true if the change holds only while the catalog is the latest.
	Current bool
	LastID  ID

	// Offers are calls that could be made now. Claim them before storing Writes,
	// or leave them queued in their lanes.
	Offers []Offer
	// Logs are for after the commit.
	Logs []Log
}

// Write puts a record, or with nil deletes it. A record that was not read must be absent.
type Write struct {
	Key    Key
	Record Record
}

// Log is a line for the server's log.
type Log struct {
	Level, Message string
	Run            ID
	Name, Step     string
	Span           Span
	// Letter is the dead letter that the line is about, if any.
	Letter ID
}

// Apply returns the effect of a message. It changes nothing that it is given.
func Apply(world World, message Message) (change Change) {
	tx := &tx{World: world}
	defer func() {
		switch stop := recover().(type) {
		case nil:
		case missing:
			change = Change{Needs: stop}
		case *Refusal:
			change = Change{Err: stop, Current: tx.change.Current, LastID: world.LastID}
		default:
			change = contain(world, message, fmt.Sprint("internal error: ", stop))
		}
	}()
	message.apply(tx)
	tx.finish()
	return tx.change
}

// Subjects appends the records that a message is sure to read, so that they can
// be loaded beforehand.
func Subjects(keys []Key, message Message) []Key {
	event := func(source, id string) []Key {
		if id == "" {
			return keys
		}
		return append(keys, EventKey(source, id))
	}
	switch m := message.(type) {
	case Publish:
		return event(m.Event.Source, m.Event.ID)
	case Notify:
		return event(m.source(), m.ID)
	case Fire:
		return append(event(m.source(), m.ID), EntityKey(m.Machine, m.Key))
	case Reject:
		return append(keys, m.Raw.key())
	case Result:
		return append(keys, RunKey(m.Run))
	case Renew:
		return append(keys, RunKey(m.Run))
	case Operate:
		return append(keys, RunKey(m.Run))
	case Rehearse:
		return Subjects(keys, m.Operate)
	case Wake:
		return append(keys, m.Task.Owner)
	}
	return keys
}

// tx is a change in the making. Its methods give up by panicking, with missing
// or a *Refusal, which spares every caller an error path: nothing has been
// changed, so there is nothing to clean up.
type tx struct {
	World
	change Change
	// index finds a key in change.Writes, once there are too many to search.
	index map[Key]int

	// runners is keyed by the place of a run in change.Writes.
	runners map[int]*runner
	// agenda holds runs that may be able to move, and raised events yet to be routed.
	agenda []*runner
	raised []*Event
	steps  int
	env    expr.Env
}

type missing []Key

// finish lets the consequences of the message run their course.
func (tx *tx) finish() {
	for len(tx.agenda) > 0 || len(tx.raised) > 0 {
		if len(tx.agenda) > 0 {
			r := tx.agenda[0]
			tx.agenda = tx.agenda[1:]
			r.advance()
		} else {
			event := tx.raised[0]
			tx.raised = tx.raised[1:]
			tx.accept(event)
		}
	}
	for i := range tx.change.Writes {
		if r := tx.runners[i]; r != nil {
			r.seal()
		}
	}
	tx.change.LastID = tx.LastID
}

func (tx *tx) newID() ID {
	tx.LastID++
	return tx.LastID
}

// current returns the catalog, for decisions that must follow the latest save.
func (tx *tx) current() *program.Catalog {
	tx.change.Current = true
	return tx.Catalog
}

func (tx *tx) refuse(kind RefusalKind, format string, args ...any) {
	panic(refusal(kind, format, args...))
}

func (tx *tx) audit(by, action, target, detail string) {
	tx.change.Audits = append(tx.change.Audits, Audit{tx.Now, by, action, target, detail})
}

// need asks for many records at once, where reading them in turn would take a load each.
func (tx *tx) need(keys []Key) {
	var lacking missing
	for _, key := range keys {
		if _, written := tx.written(key); !written {
			if _, known := tx.View.Get(key); !known {
				lacking = append(lacking, key)
			}
		}
	}
	if lacking != nil {
		panic(lacking)
	}
}

func (tx *tx) put(key Key, record Record) {
	if i, ok := tx.written(key); ok {
		tx.change.Writes[i].Record = record
		return
	}
	if tx.change.Writes == nil {
		tx.change.Writes = make([]Write, 0, 3)
	}
	tx.change.Writes = append(tx.change.Writes, Write{key, record})
	if len(tx.change.Writes) > searchable {
		if tx.index == nil {
			tx.index = map[Key]int{}
		}
		for i := len(tx.index); i < len(tx.change.Writes); i++ {
			tx.index[tx.change.Writes[i].Key] = i
		}
	}
}

// searchable is the most writes that are quicker to search than to index.
const searchable = 8

// written finds a key among this change's writes.
func (tx *tx) written(key Key) (i int, ok bool) {
	if tx.index != nil {
		i, ok = tx.index[key]
		return i, ok
	}
	i = slices.IndexFunc(tx.change.Writes, func(w Write) bool { return w.Key == key })
	return i, i >= 0
}

// get returns a record for reading, or nil if it is absent.
func (tx *tx) get[R Record](key Key) R {
	var record Record
	if i, ok := tx.written(key); ok {
		record = tx.change.Writes[i].Record
	} else if record, ok = tx.View.Get(key); !ok {
		panic(missing{key})
	}
	typed, _ := record.(R)
	return typed
}

// editable is a record whose clone shares nothing that a change may write to.
type editable interface {
	Record
	clone() Record
}

// edit returns this change's own copy of a cell, which is blank if it was absent.
func (tx *tx) edit[C any, P interface {
	*C
	editable
}](key Key) P {
	cell := tx.get[P](key)
	if _, own := tx.written(key); cell == nil {
		cell = new(C)
	} else if !own {
		cell = cell.clone().(P)
	}
	tx.put(key, cell)
	return cell
}
