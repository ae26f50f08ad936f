package core

import "baton.example/baton/internal/program"

// Inbox is the cell that counts a receiver's in-app messages.
type Inbox struct {
	// Last numbers the newest message.
	Last   int64 `cbor:"1,keyasint"`
	Unread int64 `cbor:"2,keyasint,omitempty"`
	// ReadThrough makes every message up to that number read, whatever it says itself.
	ReadThrough int64 `cbor:"3,keyasint,omitempty"`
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

// InboxItemKey addresses a message. They are numbered from 1, with no gaps.
func InboxItemKey(receiver string, n int64) Key { return Key{Table: InboxItems, Name: receiver, N: n} }

// IsRead reports whether a message of this inbox has been read.
func (b *Inbox) IsRead(item *InboxItem) bool { return item.Read || item.N <= b.ReadThrough }

func (b *Inbox) clone() *Inbox {
	box := *b
	return &box
}

func (i *InboxItem) clone() *InboxItem {
	item := *i
	return &item
}

func (r *runner) toInbox(v *evaluator, step *program.Step) {
	op := step.Op.(*program.Call)
	with := r.addMessage(v.render("with", op.With), op)
	if v.err != nil {
		return
	}
	id, _ := r.receiver()["id"].(string)
	title, _ := with["title"].(string)
	body, _ := with["body"].(string)
	box := edit[Inbox](r.tx, InboxKey(id))
	box.Last, box.Unread = box.Last+1, box.Unread+1
	r.put(InboxItemKey(id, box.Last), &InboxItem{N: box.Last, At: r.Now, Run: r.ID, Notification: r.Name, Title: title, Body: body})
	r.succeed(v.t, step, &Entry{Output: orNull(nil)})
}

func (m MarkRead) apply(tx *tx) {
	if get[*Inbox](tx, InboxKey(m.Receiver)) == nil && m.N == 0 {
		tx.change.Reply = &Inbox{}
		return
	}
	box := edit[Inbox](tx, InboxKey(m.Receiver))
	if tx.change.Reply = box; m.N == 0 {
		box.Unread, box.ReadThrough = 0, box.Last
		return
	}
	key := InboxItemKey(m.Receiver, m.N)
	if item := get[*InboxItem](tx, key); item == nil {
		tx.refuse(NotFound, "the inbox of %s has no message %d", m.Receiver, m.N)
	} else if !box.IsRead(item) {
		edit[InboxItem](tx, key).Read = true
		box.Unread--
	}
}
