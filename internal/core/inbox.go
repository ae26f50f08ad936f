package core

import (
	"cmp"
	"time"

	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/program"
)

// Inbox is the cell that counts a receiver's in-app messages.
type Inbox struct {
	// Last numbers the newest message.
	Last   int64 `cbor:"1,keyasint"`
	Unread int64 `cbor:"2,keyasint,omitempty"`
	// ReadThrough makes every message up to that number read, whatever it says itself.
	ReadThrough int64 `cbor:"3,keyasint,omitempty"`
	// Dropped numbers the newest message that retention has deleted, and Trim is when it looks again.
	Dropped int64 `cbor:"4,keyasint,omitempty"`
	Trim    Time  `cbor:"5,keyasint,omitempty"`
}

// InboxItem is the cell of one in-app message.
type InboxItem struct {
	N            int64  `cbor:"1,keyasint"`
	At           Time   `cbor:"2,keyasint"`
	Run          ID     `cbor:"3,keyasint"`
	Notification string `cbor:"4,keyasint"`
	// Title and Body may hold AckPlaceholder.
	Title string `cbor:"5,keyasint,omitempty"`
	Body  string `cbor:"6,keyasint,omitempty"`
	Read  bool   `cbor:"7,keyasint,omitempty"`
}

// MarkRead marks one in-app message as read, or with N zero all of them. Its reply is the *Inbox.
type MarkRead struct {
	Receiver string
	N        int64
}

// InboxKey addresses the Inbox of a receiver's id.
func InboxKey(receiver string) Key { return Key{Table: Inboxes, Name: receiver} }

// InboxItemKey addresses a message. Those after Inbox.Dropped are there, up to Inbox.Last.
func InboxItemKey(receiver string, n int64) Key { return Key{Table: InboxItems, Name: receiver, N: n} }

// IsRead reports whether a message of this inbox has been read.
func (b *Inbox) IsRead(item *InboxItem) bool { return item.Read || item.N <= b.ReadThrough }

func (b *Inbox) clone() Record {
	box := *b
	return &box
}

func (i *InboxItem) clone() Record {
	item := *i
	return &item
}

func (r *runner) toInbox(v *evaluator, step *program.Step) {
	op := step.Op.(*program.Call)
	with := r.addMessage(v.word("with", op.With), op)
	text := func(field string) string {
		text, err := expr.Text(with[field])
		v.check(field, err)
		return text
	}
	title, body := text("title"), text("body")
	if v.err != nil {
		return
	}
	id, _ := r.receiver()["id"].(string)
	box := r.edit[Inbox](InboxKey(id))
	box.Trim = cmp.Or(box.Trim, r.Now.Add(r.Limits.Retain))
	box.Last, box.Unread = box.Last+1, box.Unread+1
	r.put(InboxItemKey(id, box.Last), &InboxItem{N: box.Last, At: r.Now, Run: r.ID, Notification: r.Name, Title: title, Body: body})
	r.succeed(v.t, step, &Entry{Output: orNull(nil)})
}

func (m MarkRead) apply(tx *tx) {
	if tx.get[*Inbox](InboxKey(m.Receiver)) == nil && m.N == 0 {
		tx.change.Reply = &Inbox{}
		return
	}
	box := tx.edit[Inbox](InboxKey(m.Receiver))
	if tx.change.Reply = box; m.N == 0 {
		box.Unread, box.ReadThrough = 0, box.Last
		return
	}
	key := InboxItemKey(m.Receiver, m.N)
	if item := tx.get[*InboxItem](key); item == nil {
		tx.refuse(NotFound, "the inbox of %s has no message %d", m.Receiver, m.N)
	} else if !box.IsRead(item) {
		tx.edit[InboxItem](key).Read = true
		box.Unread--
	}
}

// itemsPerTrim bounds the messages that one change deletes.
const itemsPerTrim = 100

// trimInbox deletes the messages that have passed the age of retention, and at last the inbox.
func (tx *tx) trimInbox(receiver string) {
	if box := tx.get[*Inbox](InboxKey(receiver)); box == nil || box.Trim > tx.Now {
		return
	}
	box := tx.edit[Inbox](InboxKey(receiver))
	var keys []Key
	for n := box.Dropped + 1; n <= min(box.Last, box.Dropped+itemsPerTrim); n++ {
		keys = append(keys, InboxItemKey(receiver, n))
	}
	tx.need(keys)
	for _, key := range keys {
		item := tx.get[*InboxItem](key)
		if until := item.At.Add(tx.Limits.Retain); until > tx.Now {
			box.Trim = max(until, tx.Now.Add(time.Minute)) // A busy inbox is trimmed in batches.
			return
		}
		if box.Dropped = item.N; !box.IsRead(item) {
			box.Unread--
		}
		tx.put(key, nil)
	}
	if box.Trim = tx.Now; box.Dropped == box.Last {
		tx.put(InboxKey(receiver), nil)
	}
}
