package engine

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"baton.example/baton/internal/core"
)

// batch is one attempt at a transaction. Each message is applied over the
// uncommitted changes of those before it, so a record is written once however
// many messages touch it.
type batch struct {
	*loop
	overlay
	world core.World
	out   Batch
	// claims and logs wait for the commit.
	claims []*claim
	logs   []core.Log
}

type claim struct {
	core.Call
	lane *lane
	at   time.Time
	// poll is set if the call is lent to a worker.
	poll *poll
}

func (l *loop) newBatch(t *turn) *batch {
	b := &batch{loop: l, out: Batch{Revision: -1, At: l.now()}}
	messages := len(t.results)
	for _, request := range t.requests {
		messages += len(request.messages)
	}
	records := 3 * messages // Most touch an event, a run or an entity, and a page.
	b.overlay = overlay{cached: &l.cache, slots: make(map[core.Key]*slot, records), order: make([]*slot, 0, records)}
	b.world = core.World{Catalog: l.config.Catalogs.Current(), Limits: &l.config.Limits, View: &b.overlay, Now: b.out.At}
	b.out.Stamp = int64(l.ids.next(b.world.Now))
	l.lanes.follow(b.world.Catalog, b.world.Now)
	return b
}

// fill applies the turn's work. Results come first, because the room that they
// leave in their lanes decides how much backlog to take on.
func (b *batch) fill(t *turn) (err error) {
	if err := b.load(b.life, &b.config, t.contested); err != nil {
		return err
	}
	if err := b.applyAll(t.results); err != nil {
		return err
	}
	if err := b.applyAll(t.reports); err != nil {
		return err
	}
	if !t.pumped && !b.closing {
		if t.wakes, err = b.pump(b.world.Now); err != nil {
			return err
		}
		t.pumped = true
	}
	if err := b.applyAll(t.wakes); err != nil {
		return err
	}
	return b.applyAll(t.requests)
}

// applyAll applies jobs in rounds, loading between rounds all that they lacked.
func (b *batch) applyAll(jobs []*job) error {
	var needs []core.Key
	for _, j := range jobs {
		j.replies, j.loaded = make([]Reply, 0, len(j.messages)), 0
		needs = append(needs, j.foreseen...)
		for _, message := range j.messages {
			needs = core.Subjects(needs, message)
		}
	}
	if b.world.Now > b.wary {
		b.presumeNew(needs)
	}
	for len(jobs) > 0 {
		if err := b.load(b.life, &b.config, needs); err != nil {
			return err
		}
		needs = needs[:0]
		var waiting []*job
		for _, j := range jobs {
			if lacking := b.apply(j); lacking != nil {
				waiting, needs = append(waiting, j), append(needs, lacking...)
			}
		}
		jobs = waiting
	}
	return nil
}

// apply goes through a job's messages until one lacks a record, and returns what is lacking.
func (b *batch) apply(j *job) []core.Key {
	for i := len(j.replies); i < len(j.messages); i++ {
		if wake, ok := j.messages[i].(core.Wake); ok && len(b.slots) > maxBatchRecords {
			b.lanes.get(wake.Task.Lane).expect(wake.Task.Due) // It stays due, for a later batch.
			return nil
		}
		b.world.LastID = b.ids.last
		change := core.Apply(b.world, j.messages[i])
		if change.Needs != nil {
			return append(change.Needs, b.foresee(j, i+1)...)
		}
		b.ids.last = change.LastID
		b.keep(j, j.messages[i], &change)
	}
	return nil
}

// foresee tries the later messages of a job and drops their changes, only to
// learn what they lack: one load then serves them all, and their order holds.
func (b *batch) foresee(j *job, from int) (needs []core.Key) {
	if from < j.loaded {
		return nil
	}
	for _, message := range j.messages[from:] {
		needs = append(needs, core.Apply(b.world, message).Needs...)
	}
	if len(needs) == 0 {
		j.loaded = len(j.messages)
	}
	return needs
}

func (b *batch) keep(j *job, message core.Message, change *core.Change) {
	reply := Reply{Value: change.Reply}
	if change.Err != nil {
		reply.Err = change.Err
		if change.Err.Kind == core.Internal {
			b.config.Logger.Error("a message could not be applied", "error", change.Err)
		}
	}
	j.replies = append(j.replies, reply)
	if core.IsDuplicate(change.Reply) {
		b.wary = b.world.Now.Add(waryFor)
	}

	wake, woken := message.(core.Wake)
	if woken {
		b.woken = append(b.woken, wake.Task)
	}
	for _, offer := range change.Offers {
		// Only a call taken from the backlog, or one that follows on from a call
		// in the same lane, may go ahead of what waits there.
		lane := b.lanes.get(offer.Lane)
		entitled := woken && wake.Task.Lane == offer.Lane || j.ended.leadsTo(offer.Call)
		if lane.lends {
			b.lend(offer, lane, j, entitled)
		} else if !b.closing && lane.enter(b.world.Now, entitled, offer.Once) {
			b.claims = append(b.claims, &claim{offer.Claim(b.node, b.ids.next(b.world.Now)), lane, b.steady(), nil})
		}
	}
	for _, write := range change.Writes {
		b.write(write)
	}
	if change.Current {
		b.out.Revision = b.world.Catalog.Revision
	}
	b.out.Audits = append(b.out.Audits, change.Audits...)
	for _, count := range change.Counts {
		b.out.count(count)
	}
	b.logs = append(b.logs, change.Logs...)
}

// unawaited reports whether the batch does no more than end runs that nobody watches.
// Committing it at once would gain nothing, and would hold up whatever comes in meanwhile.
func (b *batch) unawaited() bool {
	return b.claims == nil && !slices.ContainsFunc(b.order, func(s *slot) bool {
		run, ok := s.record.(*core.Run)
		return ok && (!run.Status.Final() || b.watchers.has(run.ID))
	})
}

func (b *batch) store() error {
	b.collect(&b.out)
	if len(b.out.Writes)+len(b.out.Checks)+len(b.out.Done) == 0 && b.out.Revision < 0 {
		return nil
	}
	err := b.config.Store.Commit(b.life, &b.out)
	if err == nil {
		b.noteStorage(nil)
	}
	return err
}

// release does what had to wait for the commit.
func (b *batch) release() {
	for _, c := range b.claims {
		if c.poll != nil {
			c.poll.lent = append(c.poll.lent, c.Call)
		} else {
			b.dispatch(c)
		}
	}
	for _, task := range b.out.New {
		b.lanes.get(task.Lane).expect(task.Due)
	}
	b.cache.adopt(&b.out)
	b.watchers.notify(b.out.Writes)
	for _, line := range b.logs {
		b.log(line)
	}
}

// abandon gives up the batch's claims. If the commit may have gone through, so
// may they: a result for each hands it back, and is ignored if it did not.
func (b *batch) abandon(err error) {
	refused := errors.Is(err, ErrConflict) || errors.Is(err, ErrStaleCatalog)
	for _, c := range b.claims {
		if c.poll != nil {
			c.poll.room++
		}
		if refused {
			c.lane.withdraw(b.world.Now)
			continue
		}
		b.awaited++
		b.handBack(c)
	}
}

func (b *batch) log(line core.Log) {
	var level slog.Level
	_ = level.UnmarshalText([]byte(line.Level)) // The compiler has checked it.
	var attrs []slog.Attr
	if line.Run != 0 {
		attrs = append(attrs, slog.String("run", line.Run.String()), slog.String("name", line.Name), slog.String("step", line.Step),
			slog.String("trace_id", line.Span.TraceID()))
	}
	if line.Letter != 0 {
		attrs = append(attrs, slog.String("dead_letter", line.Letter.String()))
	}
	b.config.Logger.LogAttrs(context.Background(), level, line.Message, attrs...)
}
