package core

import (
	"cmp"
	"fmt"
	"slices"

	"baton.example/baton/internal/program"
	"baton.example/baton/internal/topic"
)

// Mailbox is the cell in which events meet the runs that have their key. Both
// sides write it, so an event and a wait that race cannot miss each other.
type Mailbox struct {
	// Members are the unfinished runs with the key, and Waiters those that may be at a wait.
	// A Line keeps a crowd in chunks, so one run's step costs the same however many share its key.
	Members Line `cbor:"1,keyasint,omitempty"`
	Waiters Line `cbor:"4,keyasint,omitempty"`
	// Readers counts the members that may come to a wait.
	Readers int      `cbor:"5,keyasint,omitempty"`
	Letters []Letter `cbor:"2,keyasint,omitempty"`
	// Posted numbers the newest of Letters and Cancels.
	Posted int64 `cbor:"6,keyasint,omitempty"`
	// Sweep is when the next letter becomes too old for a run yet to begin.
	Sweep Time `cbor:"3,keyasint,omitempty"`

	// Waking goes through a crowd of Waiters, for an event whose type matches one of Sought.
	// Those are the patterns that the waiters in chunks have waited for, since there were none.
	Waking Round    `cbor:"7,keyasint,omitzero"`
	Sought []string `cbor:"8,keyasint,omitempty"`
	// Cancelling goes through a crowd of Members, with Cancels.
	Cancelling Round    `cbor:"9,keyasint,omitzero"`
	Cancels    []Letter `cbor:"10,keyasint,omitempty"`
}

// Membership is what a run knows of its standing in its key's mailbox.
type Membership struct {
	// Member and Waiter are its places in the mailbox's lines.
	Member Place `cbor:"1,keyasint,omitempty"`
	Waiter Place `cbor:"2,keyasint,omitempty"`
	// From numbers the first letter that it may use. It is zero if the run never comes to a wait.
	From int64 `cbor:"3,keyasint,omitempty"`
	// Used numbers the letters that it has used, in order. It is replaced, never changed.
	Used []int64 `cbor:"4,keyasint,omitempty"`
	// Heard is the mailbox's Posted when the run joined it, or last caught up.
	Heard int64 `cbor:"5,keyasint,omitempty"`
}

// Letter is an event that some wait may want, or that may cancel runs.
type Letter struct {
	N int64 `cbor:"5,keyasint"`
	// Event is the Name in the event's key.
	Event string `cbor:"1,keyasint"`
	Type  string `cbor:"2,keyasint"`
	// Via is the expression that led the event to this key.
	Via string `cbor:"3,keyasint"`
	At  Time   `cbor:"4,keyasint"`
	// Wanted counts the members that may still use it.
	Wanted int `cbor:"6,keyasint,omitempty"`
}

func mailboxKey(key string) Key { return Key{Table: Mailboxes, Name: key} }

// memberLine and waiterLine only name the chunks of a mailbox's lines.
func memberLine(key string) Key { return Key{Table: Lines, Name: "m" + key} }
func waiterLine(key string) Key { return Key{Table: Lines, Name: "w" + key} }

func (b *Mailbox) clone() Record {
	box := *b
	box.Members.Holders, box.Waiters.Holders = slices.Clone(b.Members.Holders), slices.Clone(b.Waiters.Holders)
	box.Letters, box.Cancels, box.Sought = slices.Clone(b.Letters), slices.Clone(b.Cancels), slices.Clone(b.Sought)
	return &box
}

// Listening reports whether the run is a member of its key's mailbox.
func (r *Run) Listening() bool { return r.Mail.Member != outside }

func (m Membership) mayUse(l Letter) bool {
	_, used := slices.BinarySearch(m.Used, l.N)
	return l.N >= m.From && !used
}

// countReader adds a reader to the counts, or with -1 takes one away.
func (b *Mailbox) countReader(m Membership, by int) {
	b.Readers += by
	for i, l := range b.Letters {
		if m.mayUse(l) {
			b.Letters[i].Wanted += by
		}
	}
}

// sweep drops the letters that no run can use any more, and an empty mailbox.
func (tx *tx) sweep(key string) {
	box := tx.edit[Mailbox](mailboxKey(key))
	box.Sweep = 0
	box.Letters = slices.DeleteFunc(box.Letters, func(l Letter) bool {
		if stale := l.At.Add(earlyWindow) + 1; stale > tx.Now {
			if box.Sweep == 0 {
				box.Sweep = stale
			}
			return false
		}
		return l.Wanted == 0
	})
	if len(box.Members.Holders)+box.Members.Waiting == 0 && len(box.Letters) == 0 {
		tx.put(mailboxKey(key), nil)
	}
}

// enlist makes the run a member of its key's mailbox, and a reader of it if it may come to a wait.
func (r *runner) enlist(reads bool) *Mailbox {
	box := r.edit[Mailbox](mailboxKey(r.Key))
	if !r.Listening() {
		r.Mail.Member, r.Mail.Heard = box.Members.enter(r.tx, memberLine(r.Key), r.ID, chunkSize), box.Posted
	}
	if reads && r.Mail.From == 0 {
		r.Mail.From = box.Posted + 1
		if i := slices.IndexFunc(box.Letters, func(l Letter) bool { return l.At.Add(earlyWindow) >= r.ID.Time() }); i >= 0 {
			r.Mail.From = box.Letters[i].N
		}
		box.countReader(r.Mail, +1)
	}
	return box
}

func (r *runner) delist() {
	if !r.Listening() {
		return
	}
	box := r.edit[Mailbox](mailboxKey(r.Key))
	box.Members.exit(r.tx, memberLine(r.Key), r.ID, &r.Mail.Member)
	box.Waiters.exit(r.tx, waiterLine(r.Key), r.ID, &r.Mail.Waiter)
	if r.Mail.From != 0 {
		box.countReader(r.Mail, -1)
	}
	r.Mail = Membership{}
	r.sweep(r.Key)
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
				err = d.cancelRuns(key, who.via)
			} else {
				err = d.post(key, who.via, l.Flow != nil)
			}
		}
		// A retired rule is not expected to understand today's events, nor one on trial everyone's.
		if err != nil && l.Flow != nil && !l.OnTrial && !d.missed(consumer) {
			d.miss(fmt.Errorf("version %d: %w", l.Flow.Version, err), consumer)
		}
	}
}

func (d *delivery) missed(c Consumer) bool {
	return slices.ContainsFunc(d.misses, func(l *DeadLetter) bool { return l.Consumers[0] == c })
}

func (d *delivery) letter(via string) Letter {
	return Letter{Event: d.event.Key().Name, Type: d.event.Type, Via: via, At: d.Now}
}

// cancelRuns cancels the key's runs: at once, or those of a crowd in instalments.
func (d *delivery) cancelRuns(key, via string) error {
	if d.get[*Mailbox](mailboxKey(key)) == nil {
		return nil
	}
	box, cancel := d.edit[Mailbox](mailboxKey(key)), d.letter(via)
	members := runKeys(box.Members.Holders)
	if !box.Members.crowded() {
		members = box.Members.runs(d.tx, memberLine(key))
	} else if err := d.cancelCrowd(box, cancel); err != nil {
		return err
	}
	for _, run := range d.pickRuns(members, func(run *Run) bool { return d.cancels(cancel, run) }) {
		if r := d.resume(run.ID); r.Goal == 0 { // It may have caught up with an earlier one.
			r.cancelBy(cancel)
		}
	}
	return nil
}

// cancels reports whether the run's own version says that an event cancels it.
func (tx *tx) cancels(l Letter, run *Run) bool {
	flow := tx.catalogAt(run.Kind, run.Name, run.Revision).Flow(run.Kind, run.Name, 0)
	return flow != nil && flow.Key != nil && flow.Key.Source() == l.Via && matchesAny(flow.CancelOn, l.Type) &&
		run.Goal == 0 && run.Event != l.Event
}

func (r *runner) cancelBy(l Letter) {
	if event := r.get[*Event](Key{Table: Events, Name: l.Event}); event != nil { // A round does not keep it from retention.
		r.reachedBy(event)
	}
	r.CancelledBy = l.Event
	r.interrupt(Cancelled, "cancelled by event "+l.Type)
}

// reachedBy lists the run in an event. The history has all that the run needs
// of it, so an event does not list a whole crowd, and get rewritten for each.
func (r *runner) reachedBy(event *Event) {
	if _, own := r.written(event.Key()); own || len(event.Keepers) < chunkSize {
		r.keep(event, RunKey(r.ID))
	}
}

// pickRuns returns the runs that pass a test, having asked for all that they need to end.
func (tx *tx) pickRuns(runs []Key, wanted func(*Run) bool) []Key {
	tx.need(runs)
	runs = slices.DeleteFunc(runs, func(key Key) bool { return !wanted(tx.get[*Run](key)) })
	tx.needForEnd(runs)
	return runs
}

// post leaves the event in a key's mailbox and wakes the runs that wait for it.
// Unless keep is set, it does so only if the key has live runs.
func (d *delivery) post(key, via string, keep bool) error {
	found := d.get[*Mailbox](mailboxKey(key))
	letter := d.letter(via)
	if found == nil && !keep || found != nil && slices.ContainsFunc(found.Letters, letter.same) {
		return nil
	}
	box := d.edit[Mailbox](mailboxKey(key))
	if len(box.Letters) >= maxLetters {
		i := slices.IndexFunc(box.Letters, func(l Letter) bool { return l.Wanted == 0 })
		if i < 0 {
			return fmt.Errorf("%d events with this key are already kept for runs that have not used them, which is the limit", maxLetters)
		}
		box.Letters = slices.Delete(box.Letters, i, i+1)
	}
	box.Posted++
	letter.N, letter.Wanted = box.Posted, box.Readers
	box.Letters = append(box.Letters, letter)
	d.keep(d.event, mailboxKey(key))
	waiters := runKeys(box.Waiters.Holders)
	switch {
	case !matchesAny(box.Sought, letter.Type):
	case box.Waiters.crowded():
		box.Waking.ask(&box.Waiters, letter.N, d.Now)
	default:
		waiters = box.Waiters.runs(d.tx, waiterLine(key))
	}
	// One whose waits have timed out is taken out of the line.
	concerned := func(run *Run) bool { return d.hasMail(run) || !slices.ContainsFunc(run.Threads, (*Thread).listens) }
	for _, run := range d.pickRuns(waiters, concerned) {
		d.resume(run.ID).checkMail()
	}
	d.sweep(key)
	return nil
}

func (l Letter) same(other Letter) bool { return l.Event == other.Event && l.Via == other.Via }

func (t *Thread) listens() bool { return t.Wait == Listening && !t.Halted }

// letterFor returns the first letter that would end a thread's wait, or nil. A run that is being cancelled takes none.
func (r *runner) letterFor(t *Thread, box *Mailbox) *Letter {
	if !t.listens() || r.Goal == Cancelled && !r.Unwinding {
		return nil
	}
	wait := r.step(t).Op.(*program.Wait)
	for i, l := range box.Letters {
		if l.Via == wait.Key.Source() && l.Event != r.Event && r.Mail.mayUse(l) && matchesAny(wait.Patterns, l.Type) {
			return &box.Letters[i]
		}
	}
	return nil
}

// hasMail reports, without writing to the run, whether there is a letter for one of its waits.
func (tx *tx) hasMail(run *Run) bool {
	reader, box := runner{tx: tx, Run: run}, tx.get[*Mailbox](mailboxKey(run.Key))
	return slices.ContainsFunc(run.Threads, func(t *Thread) bool { return reader.letterFor(t, box) != nil })
}

// checkMail ends each of the run's waits for which there is a letter, and has the others wait for one.
func (r *runner) checkMail() {
	box := r.enlist(true)
	r.takeMail(box.Posted)
	if !slices.ContainsFunc(r.Threads, (*Thread).listens) {
		box.Waiters.exit(r.tx, waiterLine(r.Key), r.ID, &r.Mail.Waiter)
		return
	}
	if box.Waiters.Waiting == 0 {
		box.Sought = nil
	}
	if r.Mail.Waiter == outside {
		r.Mail.Waiter = box.Waiters.enter(r.tx, waiterLine(r.Key), r.ID, chunkSize)
	}
	for _, t := range r.Threads {
		if t.listens() && r.Mail.Waiter.waiting() {
			box.Sought = slices.Compact(slices.Sorted(slices.Values(append(box.Sought, r.step(t).Op.(*program.Wait).Patterns...))))
		}
	}
}

// takeMail ends the waits that it can with the letters up to a number.
func (r *runner) takeMail(upTo int64) {
	box := r.edit[Mailbox](mailboxKey(r.Key))
	for _, t := range r.Threads {
		letter := r.letterFor(t, box)
		if letter == nil || letter.N > upTo {
			continue
		}
		letter.Wanted--
		r.Mail.Used = append(box.stillHas(r.Mail.Used), letter.N)
		slices.Sort(r.Mail.Used)
		event := r.get[*Event](Key{Table: Events, Name: letter.Event})
		r.reachedBy(event)
		r.follow(event.Cause)
		t.Spins = 0
		r.succeed(t, r.step(t), &Entry{Note: event.Type + " " + event.ID, Event: letter.Event, Output: orNull(event.Data)})
	}
}

// stillHas returns a copy of some letters' numbers, less those that have been dropped.
func (b *Mailbox) stillHas(numbers []int64) []int64 {
	return slices.DeleteFunc(slices.Clone(numbers), func(n int64) bool {
		_, found := slices.BinarySearchFunc(b.Letters, n, func(l Letter, n int64) int { return cmp.Compare(l.N, n) })
		return !found
	})
}

func matchesAny(patterns []string, eventType string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return topic.Match(pattern, eventType) })
}
