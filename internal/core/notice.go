package core

import (
	"errors"
	"fmt"
	"slices"

	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/program"
)

// Notify sends a notification. Its reply is an Accepted.
type Notify struct {
	Name string
	// ID is unique within the notification, and may be empty.
	ID string
	// To is a receiver or a list of them. Nil asks for the notification's own "to".
	To   any
	Data []byte
	// Span is the sender's trace, if it has one.
	Span *Span
}

// Telling is the part of a run that only a notification has. The receiver is
// the Input of the run's first entry.
type Telling struct {
	// Notice names the cell that the run shares with others, if it has any to share with.
	Notice ID `cbor:"1,keyasint,omitempty"`
	// Fresh is the time from which its age is counted. Quiet hours move it on.
	Fresh Time `cbor:"2,keyasint,omitempty"`
	// LifeMS and Screened are set by the expiry and blocklist links, whose checks
	// are then repeated before each attempt.
	LifeMS   int64 `cbor:"3,keyasint,omitempty"`
	Screened bool  `cbor:"4,keyasint,omitempty"`
	// Held is the entry with its body while it waits for a digest, and Digest the entry with all the bodies.
	Held   Ref `cbor:"5,keyasint,omitzero"`
	Digest Ref `cbor:"6,keyasint,omitzero"`
	// Contents identifies its digest, and Began the one that it had before it gathered more.
	Contents Contents `cbor:"14,keyasint,omitempty"`
	Began    Contents `cbor:"15,keyasint,omitempty"`
	// Message and Route are the entries of the render and route links.
	Message Ref  `cbor:"7,keyasint,omitzero"`
	Route   Ref  `cbor:"8,keyasint,omitzero"`
	Sent    bool `cbor:"9,keyasint,omitempty"`
	// Resent marks a run that an operator asked for: it is not held, limited or escalated.
	Resent bool `cbor:"10,keyasint,omitempty"`
	// AckedBy is who acknowledged the notice.
	AckedBy string `cbor:"11,keyasint,omitempty"`
	// HasTurn is true while it is delayed by the limit, and Turn is its place in the line.
	HasTurn bool  `cbor:"13,keyasint,omitempty"`
	Turn    Place `cbor:"16,keyasint,omitempty"`
	// Doubted lists the channels that may have sent it and cannot tell a repeat. It is replaced, never changed.
	Doubted []string `cbor:"12,keyasint,omitempty"`
}

// Notice is the cell shared by the runs of one notification: its receivers and its escalations.
type Notice struct {
	// Runs are the unfinished ones.
	Runs []ID `cbor:"1,keyasint"`
	// Level is the latest escalation of its own message, and Digests has that of each digest.
	Level   int           `cbor:"2,keyasint,omitempty"`
	Digests []DigestLevel `cbor:"4,keyasint,omitempty"`
	Posts   []Post        `cbor:"3,keyasint,omitempty"`
}

func (n *Notice) clone() Record {
	return &Notice{slices.Clone(n.Runs), n.Level, slices.Clone(n.Digests), slices.Clone(n.Posts)}
}

func noticeKey(id ID) Key { return Key{Table: Notices, N: int64(id)} }

func (m Notify) apply(tx *tx) {
	if tx.offering(tx.current(), m.Name) == nil {
		tx.refuse(NotFound, "there is no notification %s", m.Name)
	}
	event := &Event{Source: m.source(), ID: m.ID, Type: notifyType, Data: m.Data, Cause: Cause{Span: m.Span}}
	if accepted, seen := tx.seen(event); seen {
		tx.change.Reply = accepted
		return
	}
	tx.store(event)
	d := delivery{tx: tx, event: event, to: m.To}
	d.choose(program.NotificationKind, m.Name)
	d.side = tx.offering(d.side, m.Name)
	if err := d.start(d.side.Notifications[m.Name].Levels[0]); err != nil {
		tx.refuse(Invalid, "%v", err)
	}
	event.Runs = d.started
	tx.change.Reply = Accepted{ID: event.ID, Runs: event.Runs}
}

const notifyType = "baton.notify"

func (m Notify) source() string { return "notification:" + m.Name }

// notify is the action.
func (r *runner) notify(v *evaluator, step *program.Step, op *program.Notify) {
	to, data := v.render("to", op.To), v.render("data", op.Data)
	json, cause := v.encode("data", data, r.Limits.eventSize()), v.nextCause()
	side := r.offering(r.side(), op.Name)
	if side == nil {
		v.check("name", fmt.Errorf("there is no notification %s", op.Name))
	}
	if op.To != nil && to == nil {
		v.check("to", errors.New("it is null"))
	}
	if v.err != nil {
		return
	}
	d := delivery{tx: r.tx, event: &Event{Source: Source, Type: notifyType, Data: json, Cause: cause, data: known(data)}, to: to, side: side}
	r.store(d.event)
	if v.check("notify", d.start(side.Notifications[op.Name].Levels[0])); v.err != nil {
		r.put(d.event.Key(), nil)
		return
	}
	d.event.Runs = d.started
	r.succeed(v.t, step, v.entry("notify", map[string]any{"runs": idValues(d.started)}))
}

func idValues(ids []ID) []any {
	values := make([]any, len(ids))
	for i, id := range ids {
		values[i] = id.String()
	}
	return values
}

// startNotice starts a run for each receiver.
func (d *delivery) startNotice(flow *program.Flow, key string) error {
	to, own := d.to, d.side.Notifications[flow.Name].To
	if to == nil && own != nil {
		var err error
		if to, err = own.Render(d.eventScope(d.side, d.event, own.Reads())); err != nil {
			return fmt.Errorf("to: %w", err)
		} else if to == nil {
			return errors.New("to: it is null")
		}
	}
	receivers, err := Receivers(d.Catalog, to, d.Limits.Region)
	if err != nil {
		return fmt.Errorf("to: %w", err)
	}
	var telling Telling
	if len(receivers) > 1 || flow.Escalation != nil {
		telling.Notice = d.newID()
		d.put(noticeKey(telling.Notice), &Notice{})
	}
	d.started = append(d.started, d.tell(flow, d.side.Revision, d.event, key, telling, receivers)...)
	return nil
}

func (tx *tx) tell(flow *program.Flow, revision int64, event *Event, key string, telling Telling, receivers []Receiver) []ID {
	runners, ids := make([]*runner, len(receivers)), make([]ID, len(receivers))
	telling.Fresh = tx.Now
	for i, receiver := range receivers {
		r := tx.create(flow, revision, event, key)
		r.Telling, r.Receiver = telling, receiver.Identity()
		opening := r.entry(firstEntry)
		opening.Input, opening.input = expr.Encode(map[string]any(receiver)), known(map[string]any(receiver))
		runners[i], ids[i] = r, r.ID
	}
	if telling.Notice != 0 {
		notice := tx.edit[Notice](noticeKey(telling.Notice))
		notice.Runs = append(notice.Runs, ids...)
	}
	tx.needForChain(flow, runners)
	for _, r := range runners {
		if flow.Enabled || telling.Resent {
			r.launch(flow)
		} else { // Switching a message off must not fail the flows that send it.
			r.end(Suppressed, "the notification is not enabled")
		}
	}
	return ids
}

// needForChain asks at once for the cells that the runs would otherwise ask for one by one.
func (tx *tx) needForChain(flow *program.Flow, runners []*runner) {
	var screens, limits bool
	for _, step := range flow.Steps {
		switch step.Op.(type) {
		case *program.Blocklist:
			screens = true
		case *program.Limit:
			limits = true
		}
	}
	var keys []Key
	for _, r := range runners {
		if r.overlap() != program.Allow {
			keys = append(keys, r.keyLine())
		}
		if screens {
			keys = append(keys, r.blocklistKeys()...)
		}
		if limits {
			keys = append(keys, r.windowKey())
		}
	}
	tx.need(keys)
}

// tellMore starts further runs for the event of this one, and for its digest.
func (r *runner) tellMore(flow *program.Flow, revision int64, telling Telling, receivers []Receiver) []ID {
	event := r.get[*Event](r.EventKey())
	runs := r.tell(flow, revision, event, r.Key, telling, receivers)
	for _, run := range runs {
		r.keep(event, RunKey(run))
		r.handDigest(r.open(run))
	}
	return runs
}

func (r *runner) leaveNotice() {
	if r.Telling.Notice != 0 {
		key := noticeKey(r.Telling.Notice)
		notice := r.edit[Notice](key)
		if notice.Runs = without(notice.Runs, r.ID); len(notice.Runs) == 0 {
			r.put(key, nil)
		}
	}
}

func (r *runner) receiver() Receiver {
	opening := r.entry(firstEntry)
	return opening.input.of(opening.Input).(map[string]any)
}
