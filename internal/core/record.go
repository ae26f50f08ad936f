package core

import (
	"encoding/binary"
	"fmt"

	"github.com/fxamacker/cbor/v2"
)

// Table is a family of records. The numbers are stored.
type Table uint8

// The tables, and the fields of Key that each one uses.
const (
	Events      Table = 1 // Name: see EventKey
	Runs        Table = 2 // ID
	Pages       Table = 3 // ID of the run, N from 1
	DeadLetters Table = 4 // ID
	// Programs is never written: the engine compiles stored definitions.
	Programs Table = 5 // see Definition
	Entities Table = 6 // Name: see EntityKey

	// Tables from here on hold cells: small keyed state that needs no columns of its own.
	Mailboxes  Table = 16 // Name: a business key
	Lines      Table = 17 // Name
	Chunks     Table = 18 // Name of the line, N
	Schedules  Table = 19 // Name of the flow
	Cursors    Table = 20 // N: a table
	Lingers    Table = 21 // Name: a key's Bytes
	Notices    Table = 22 // N
	Windows    Table = 23 // Name
	Paces      Table = 24 // Name of the channel
	Blocklist  Table = 25 // Name: an address
	Inboxes    Table = 26 // Name: a receiver's id
	InboxItems Table = 27 // Name as in Inboxes, N from 1
	Cycles     Table = 28 // N: a run
	Alarms     Table = 32 // Name of the alert
	Rejections Table = 33 // Name: the ID of a RawMessage
)

// IsCell reports whether the table holds cells.
func (t Table) IsCell() bool { return t >= Mailboxes }

// Advisory reports whether a change holds even if a record that it only read has
// changed since, provided that the read was fresh. Such records must not be cached.
func (t Table) Advisory() bool { return t == Blocklist }

// Immutable reports whether a record is written only once.
func (t Table) Immutable() bool { return t == Pages || t == Programs }

// Stable reports whether a record, once present, changes in no way that matters to those who only read it.
func (t Table) Stable() bool { return t == Events || t.Immutable() }

// Key is the address of a record. Its numbers lie together, so that a map hashes them in one go.
type Key struct {
	Name  string
	ID    ID
	N     int64
	Table Table
}

// EventKey addresses an event by its identity. The id comes first, so that an index finds it without the source.
func EventKey(source, id string) Key { return Key{Table: Events, Name: pair(id, source)} }

// RunKey addresses a run.
func RunKey(id ID) Key { return Key{Table: Runs, ID: id} }

// PageKey addresses a page of a run's history.
func PageKey(run ID, n int64) Key { return Key{Table: Pages, ID: run, N: n} }

// DeadLetterKey addresses a dead letter.
func DeadLetterKey(id ID) Key { return Key{Table: DeadLetters, ID: id} }

// pair joins two strings so that no other two give the same result.
func pair(first, second string) string {
	var size [binary.MaxVarintLen64]byte
	return string(binary.AppendUvarint(size[:0], uint64(len(first)))) + first + second
}

// unpair is the inverse of pair.
func unpair(joined string) (first, second string) {
	size, n := binary.Uvarint([]byte(joined))
	return joined[n : n+int(size)], joined[n+int(size):]
}

// Bytes is a compact form of the key. Keys of runs sort by id.
func (k Key) Bytes() []byte {
	b := make([]byte, 0, 11+len(k.Name))
	b = binary.BigEndian.AppendUint64(append(b, byte(k.Table)), uint64(k.ID))
	return append(binary.AppendVarint(b, k.N), k.Name...)
}

// ParseKey reads what Bytes wrote.
func ParseKey(b []byte) (Key, error) {
	if len(b) > 9 {
		if n, size := binary.Varint(b[9:]); size > 0 {
			return Key{Table: Table(b[0]), ID: ID(binary.BigEndian.Uint64(b[1:])), N: n, Name: string(b[9+size:])}, nil
		}
	}
	return Key{}, fmt.Errorf("malformed record key %x", b)
}

// Record is a pointer to one of the stored types. A record that a View has
// returned is shared and must not be changed.
type Record interface{ record() }

func (*Event) record()      {}
func (*Run) record()        {}
func (*Page) record()       {}
func (*DeadLetter) record() {}
func (*Rejection) record()  {}
func (*Pinned) record()     {}
func (*Mailbox) record()    {}
func (*Line) record()       {}
func (*Chunk) record()      {}
func (*Schedule) record()   {}
func (*Entity) record()     {}
func (*Cursor) record()     {}
func (*Linger) record()     {}
func (*Notice) record()     {}
func (*Window) record()     {}
func (*Pace) record()       {}
func (*Cycle) record()      {}
func (*Blocked) record()    {}
func (*Inbox) record()      {}
func (*InboxItem) record()  {}

var blank = map[Table]func() Record{
	Events:      func() Record { return new(Event) },
	Runs:        func() Record { return new(Run) },
	Pages:       func() Record { return new(Page) },
	DeadLetters: func() Record { return new(DeadLetter) },
	Rejections:  func() Record { return new(Rejection) },
	Mailboxes:   func() Record { return new(Mailbox) },
	Lines:       func() Record { return new(Line) },
	Chunks:      func() Record { return new(Chunk) },
	Schedules:   func() Record { return new(Schedule) },
	Entities:    func() Record { return new(Entity) },
	Cursors:     func() Record { return new(Cursor) },
	Lingers:     func() Record { return new(Linger) },
	Notices:     func() Record { return new(Notice) },
	Windows:     func() Record { return new(Window) },
	Cycles:      func() Record { return new(Cycle) },
	Alarms:      func() Record { return new(Alarm) },
	Paces:       func() Record { return new(Pace) },
	Blocklist:   func() Record { return new(Blocked) },
	Inboxes:     func() Record { return new(Inbox) },
	InboxItems:  func() Record { return new(InboxItem) },
}

// Records are stored as CBOR with numbered fields, so a field can be added or
// renamed freely, but its number must never be reused.
var decoder = must(cbor.DecOptions{
	UTF8:             cbor.UTF8DecodeInvalid, // users' text is kept as it came
	MaxArrayElements: 1<<31 - 1,
}.DecMode())

// Marshal returns the stored form of a record.
func Marshal(r Record) []byte { return must(cbor.Marshal(r)) }

// Unmarshal reads a record of the given table.
func Unmarshal(table Table, stored []byte) (Record, error) {
	newRecord, ok := blank[table]
	if !ok {
		return nil, fmt.Errorf("unknown table %d", table)
	}
	r := newRecord()
	if err := decoder.Unmarshal(stored, r); err != nil {
		return nil, fmt.Errorf("record of table %d: %w", table, err)
	}
	return r, nil
}

// must is for errors that only a mistake in this package can cause.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
