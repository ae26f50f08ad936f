package core

import (
	"fmt"
	"slices"

	"baton.example/baton/internal/program"
	"baton.example/baton/internal/topic"
)

// Mailbox is the cell in which events meet the runs that have their key. Both
// sides write it, so an event and a wait that race cannot miss each other.
type Mailbox struct {
	Members []Member `cbor:"1,keyasint,omitempty"`
	Letters []Letter `cbor:"2,keyasint,omitempty"`
	// Sweep is when the next letter becomes too old for a run yet to begin.
	Sweep Time `cbor:"3,keyasint,omitempty"`
}

// Member is an unfinished run with the mailbox's key.
type Member struct {
	Run   ID   `cbor:"1,keyasint"`
	Began Time `cbor:"2,keyasint"`
	// Reads is true if it may come to a wait, and Waiting if it may be at one.
	Reads   bool `cbor:"3,keyasint,omitempty"`
	Waiting bool `cbor:"4,keyasint,omitempty"`
}

// Letter is an event that some wait may want.
type Letter struct {
	// Event is the Name in the event's key.
	Event string `cbor:"1,keyasint"`
	Type  string `cbor:"2,keyasint"`
	// Via is the expression that led the event to this key.
	Via string `cbor:"3,keyasint"`
	At  Time   `cbor:"4,keyasint"`
	// UsedBy is replaced, never changed.
	UsedBy []ID `cbor:"5,keyasint,omitempty"`
}

func mailboxKey(key string) Key { return Key{Table: Mailboxes, Name: key} }

func (b *Mailbox) clone() Record {
	return &Mailbox{slices.Clone(b.Members), slices.Clone(b.Letters), b.Sweep}
}

func (b *Mailbox) member(run ID) int {
	return slices.IndexFunc(b.Members, func(m Member) bool { return m.Run == run })
}

func (m Member) mayUse(l Letter) bool {
	return m.Reads && l.At.Add(earlyWindow) >= m.Began && !slices.Contains(l.UsedBy, m.Run)
}

func (b *Mailbox) wanted(l Letter) bool {
	return slices.ContainsFunc(b.Members, func(m Member) bool { return m.mayUse(l) })
}

// sweep drops the letters that no run can use any more, and an empty mailbox.
func (tx *tx) sweep(key string) {
	box := edit[Mailbox](tx, mailboxKey(key))
	box.Sweep = 0
	box.Letters = slices.DeleteFunc(box.Letters, func(l Letter) bool {
		if stale := l.At.Add(earlyWindow) + 1; stale > tx.Now {
			if box.Sweep == 0 {
				box.Sweep = stale
			}
			return false
		}
		return !box.wanted(l)
	})
	if len(box.Members) == 0 && len(box.Letters) == 0 {
		tx.put(mailboxKey(key), nil)
	}
}

// enlist makes the run a member of its key's mailbox, and returns its entry there.
func (r *runner) enlist() (*Mailbox, *Member) {
	box := edit[Mailbox](r.tx, mailboxKey(r.Key))
	if !r.Listening {
		r.Listening = true
		box.Members = append(box.Members, Member{Run: r.ID, Began: r.ID.Time()})
		return box, &box.Members[len(box.Members)-1]
	}
	return box, &box.Members[box.member(r.ID)]
}

func (r *runner) delist() {
	if r.Listening {
		r.Listening = false
		box := edit[Mailbox](r.tx, mailboxKey(r.Key))
		i := box.member(r.ID)
		box.Members = slices.Delete(box.Members, i, i+1)
		r.sweep(r.Key)
	}
}

// toListeners cancels and wakes the live runs that the event concerns.
func (d *delivery) toListeners() {
	type audience struct {
		via    string
		cancel bool
	}
	var served []audience
	for _, l := range d.current().Listeners(d.event.Type) {
		consumer := Consumer{Kind: WaitConsumer}
		if l.Cancel {
			consumer.Kind = CancelConsumer
		}
		if l.Flow != nil {
			consumer.Name = l.Flow.Name
		}
		who := audience{l.Key.Source(), l.Cancel}
		if !d.wants(consumer) || slices.Contains(served, who) {
			continue
		}
		side := d.Catalog
		if l.OnTrial {
			side = side.Canary.Catalog
		}
		key, err := d.key(side, l.Key)
		if err == nil {
			served = append(served, who)
			if l.Cancel {
				d.cancelRuns(key, who.via)
			} else {
				err = d.post(key, who.via, l.Flow != nil)
			}
		}
		// A retired rule is not expected to understand today's events, nor one on trial everyone's.
		if err != nil && l.Flow != nil && !l.OnTrial && !d.missed(consumer) {
			d.miss(err, consumer)
		}
	}
}

func (d *delivery) missed(c Consumer) bool {
	return slices.ContainsFunc(d.misses, func(l *DeadLetter) bool { return l.Consumers[0] == c })
}

// members loads the runs in a mailbox that pass a test.
func (tx *tx) members(box *Mailbox, test func(Member) bool) []*Run {
	var keys []Key
	for _, m := range box.Members {
		if test(m) {
			keys = append(keys, RunKey(m.Run))
		}
	}
	tx.need(keys)
	runs := make([]*Run, len(keys))
	for i, key := range keys {
		runs[i] = get[*Run](tx, key)
	}
	return runs
}

// cancelRuns cancels the runs whose own version says that this event does.
func (d *delivery) cancelRuns(key, via string) {
	box := get[*Mailbox](d.tx, mailboxKey(key))
	if box == nil {
		return
	}
	var runs []Key
	for _, run := range d.members(box, func(Member) bool { return true }) {
		flow := d.catalogAt(run.Kind, run.Name, run.Revision).Flow(run.Kind, run.Name, 0)
		cancels := flow != nil && flow.Key != nil && flow.Key.Source() == via && matchesAny(flow.CancelOn, d.event.Type)
		if cancels && run.Goal == 0 && run.EventKey() != d.event.Key() {
			runs = append(runs, RunKey(run.ID))
		}
	}
	d.needForEnd(runs)
	for _, run := range runs {
		d.keep(d.event, run)
		d.resume(run.ID).interrupt(Cancelled, "cancelled by event "+d.event.Type)
	}
}

// post leaves the event in a key's mailbox and wakes the runs that wait for it.
// Unless keep is set, it does so only if the key has live runs.
func (d *delivery) post(key, via string, keep bool) error {
	found := get[*Mailbox](d.tx, mailboxKey(key))
	letter := Letter{Event: d.event.Key().Name, Type: d.event.Type, Via: via, At: d.Now}
	if found == nil && !keep || found != nil && slices.ContainsFunc(found.Letters, letter.same) {
		return nil
	}
	box := edit[Mailbox](d.tx, mailboxKey(key))
	if len(box.Letters) >= maxLetters {
		i := slices.IndexFunc(box.Letters, func(l Letter) bool { return !box.wanted(l) })
		if i < 0 {
			return fmt.Errorf("%d events with this key are already kept for runs that have not used them, which is the limit", maxLetters)
		}
		box.Letters = slices.Delete(box.Letters, i, i+1)
	}
	box.Letters = append(box.Letters, letter)
	d.keep(d.event, mailboxKey(key))
	for _, run := range d.members(box, func(m Member) bool { return m.Waiting }) {
		d.resume(run.ID).checkMail()
	}
	d.sweep(key)
	return nil
}

func (l Letter) same(other Letter) bool { return l.Event == other.Event && l.Via == other.Via }

// checkMail ends each of the run's waits for which there is a letter.
func (r *runner) checkMail() {
	box, member := r.enlist()
	member.Reads, member.Waiting = true, false
	for _, t := range r.Threads {
		if t.Wait != Listening || t.Halted {
			continue
		}
		step := r.step(t)
		wait := step.Op.(*program.Wait)
		i := slices.IndexFunc(box.Letters, func(l Letter) bool {
			return l.Via == wait.Key.Source() && l.Event != r.Event && member.mayUse(l) && matchesAny(wait.Patterns, l.Type)
		})
		if i < 0 {
			member.Waiting = true
			continue
		}
		letter := &box.Letters[i]
		letter.UsedBy = append(slices.Clip(letter.UsedBy), r.ID)
		event := get[*Event](r.tx, Key{Table: Events, Name: letter.Event})
		r.keep(event, RunKey(r.ID))
		r.follow(event.Cause)
		t.Spins = 0
		r.succeed(t, step, &Entry{Note: event.Type + " " + event.ID, Output: orNull(event.Data)})
	}
}

func matchesAny(patterns []string, eventType string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return topic.Match(pattern, eventType) })
}
