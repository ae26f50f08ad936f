package backtest

import (
	"errors"
	"slices"
	"time"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/history"
	"baton.example/baton/internal/program"
)

// story is all the runs that one outside event or timer led to: really, and on each side.
// Ids differ between the three, so runs are paired within a story, by role and then in order.
type story struct {
	origin string
	roles  map[role]*cast
	// live counts the replayed runs that may still move, and until is when the last real one stopped.
	live  int
	until core.Time
	// moved lists the entities that its events moved.
	moved []*entity
	// stuck is true once one of its runs is undecided, and doubt is set if that run could have led to more.
	stuck bool
	doubt *doubt
}

type role struct {
	Subject
	key, receiver string
}

func roleOf(run *core.Run) role {
	return role{Subject{run.Kind.String(), run.Name}, run.Key, run.Receiver}
}

type cast struct {
	real     []*recording
	replayed [2][]*replay
}

type doubt struct {
	at   core.Time
	hops int
}

// storyOf finds the story of a run, given that of the run that caused it, if any.
func (b *Backtest) storyOf(run *core.Run, cause *story) (*story, *cast) {
	s := cause
	if s == nil {
		origin := run.Event
		switch {
		case !run.FromWithin() || b.earlier(run.Cause.Run):
		case run.Kind == program.MachineKind: // A state has timed out.
			origin = "\x00" + core.EntityKey(run.Name, run.Key).Name
		default: // A cron has ticked, or something is announced.
			origin = "\x00" + run.ID.Time().Go().Truncate(time.Minute).String()
		}
		if s = b.stories[origin]; s == nil {
			s = &story{origin: origin, roles: map[role]*cast{}}
			b.stories[origin] = s
		}
	}
	c := s.roles[roleOf(run)]
	if c == nil {
		c = &cast{}
		s.roles[roleOf(run)] = c
	}
	return s, c
}

// meet takes in a real run, with what its calls were answered and what people decided.
func (b *Backtest) meet(run *core.Run) {
	var pages history.Pages
	if run.Pages > 1 || !run.Status.Final() { // One that ended at once asked nothing of anyone.
		var err error
		if pages, err = history.Read(b.ctx, b.store, run.ID, run.Pages); errors.Is(err, history.ErrDeleted) || b.failed(err) {
			return
		}
	}
	s, c := b.storyOf(run, b.realStories[run.Cause.Run])
	c.real, b.realStories[run.ID] = append(c.real, b.record(run.ID, pages)), s
	s.until = max(s.until, run.Updated)
	b.worlds[after].At(s.until+1, func() { b.ripe = append(b.ripe, s) })
}

// over reports whether nothing more can happen in a story. While the sides disagree about
// an entity, one of them may yet take a transition that the other has taken already.
func (b *Backtest) over(s *story) bool {
	if b.stories[s.origin] != s || s.live > 0 || s.until >= b.worlds[after].Now {
		return false
	}
	for r := range s.roles {
		if r.Kind == program.MachineKind.String() && s.doubt == nil {
			if e := b.entities[core.EntityKey(r.Name, r.key)]; e != nil && e.sides[before].state() != e.sides[after].state() {
				return false
			}
		}
	}
	return true
}

// close compares the runs of a story, and forgets it.
func (b *Backtest) close(s *story) {
	delete(b.stories, s.origin)
	for _, e := range s.moved {
		e.doubted = e.doubted || s.doubt != nil
	}
	for r, c := range s.roles {
		for i := range max(len(c.replayed[before]), len(c.replayed[after])) {
			if b.affected[r.Subject] {
				b.compareRuns(s, r, nth(c.real, i), nth(c.replayed[before], i), nth(c.replayed[after], i))
			}
		}
		for _, real := range c.real {
			delete(b.realStories, real.id)
		}
		for side, runs := range c.replayed {
			for _, run := range runs {
				delete(b.worlds[side].runs, run.ID)
			}
		}
	}
}

func nth[T any](items []*T, i int) *T {
	if i < len(items) {
		return items[i]
	}
	return nil
}

func (b *Backtest) compareRuns(s *story, r role, real *recording, old, draft *replay) {
	pair := slices.DeleteFunc([]*replay{old, draft}, func(run *replay) bool { return run == nil })
	if pair[0].ID.Time() < b.Since {
		return
	}
	f := finding{Subject: r.Subject, unit: "runs", before: old.outcome(), after: draft.outcome(), example: Example{Key: r.key, At: pair[0].ID.Time().Go()}}
	if real != nil {
		f.example.Run = real.id.String()
	}
	if event := pair[0].event; event != nil {
		f.example.Event = *event
	}
	switch {
	case draft != nil && slices.ContainsFunc(pair, func(run *replay) bool { return run.undecided != "" }):
		f.verdict = undecided
	case len(pair) == 2 && b.same(old, draft):
	case slices.ContainsFunc(pair, func(run *replay) bool { return b.inShadow(s, run) }):
		f.verdict = undecided
	default:
		f.verdict = changed
	}
	b.add(f)
}

// inShadow reports whether a run may differ only because another is undecided.
func (b *Backtest) inShadow(s *story, run *replay) bool {
	byKey, keyed := b.doubtedKeys[run.Key]
	return s.doubt != nil && (run.Cause.Hops > s.doubt.hops || run.Updated > s.doubt.at) ||
		keyed && run.Updated > byKey || b.doubtedNames[run.Name] && run.InLine() || s.stuck && run.Cause.Echoes > 0
}

// same reports whether two runs took the same steps with the same values.
func (b *Backtest) same(old, draft *replay) bool {
	return old.Status == draft.Status && slices.Equal(old.pages.Path(), draft.pages.Path()) &&
		slices.EqualFunc(old.values, draft.values, b.alike)
}
