// Package backtest replays stored events through the definitions in force and
// through a draft, side by side on two simulators, and reports how they differ.
// Calls get the answers that the real runs got, or none.
package backtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/history"
	"baton.example/baton/internal/program"
)

const (
	// leadIn is replayed before the window and not reported, for events that came before the runs that wanted them.
	leadIn = 10 * time.Minute
	// lookAhead is how much later than its replay a real run may have begun: real timers are a little late.
	lookAhead = 2 * time.Second
	// maxBytes bounds the unfinished runs and the entities of each simulator.
	maxBytes = 512 << 20
)

// ErrNothing says that a draft holds nothing that stored events can be replayed through.
var ErrNothing = errors.New("the draft changes no flow, machine or notification, and no var that one of them reads")

// Request describes a back-test.
type Request struct {
	InForce, Draft *program.Catalog
	Changed        []Subject
	Limits         core.Limits
	Since, Until   core.Time
	// Examples is the most that a group lists.
	Examples int
}

// The two sides of a back-test, as indexes.
const (
	before = iota
	after
)

// Backtest is a replay that is ready to run, once.
type Backtest struct {
	Request
	ctx      context.Context
	store    history.Store
	affected map[Subject]bool
	names    []string
	worlds   [2]*world
	// rerouted holds the channels on which no recorded answer counts for the draft.
	rerouted map[string]bool
	// first is the lowest id that is replayed.
	first core.ID
	err   error

	// coming holds real runs that have been read but not yet met, and nextRun is where reading goes on.
	coming  []*core.Run
	nextRun core.ID
	stories map[string]*story
	// realStories finds the story of a real run, and ripe holds the stories that may be over.
	realStories map[core.ID]*story
	ripe        []*story
	entities    map[core.Key]*entity
	// counted holds a hash of each entity in the totals, since a retired one may come back.
	counted map[uint64]bool
	// doubtedKeys says since when a run with a key has been undecided, and doubtedNames whether one with a name is.
	doubtedKeys  map[string]core.Time
	doubtedNames map[string]bool
	tally
}

// New works out what must be replayed. Its error is ErrNothing.
func New(ctx context.Context, store history.Store, request Request) (*Backtest, error) {
	changed, rerouted := slices.Clone(request.Changed), reroutedChannels(request.InForce, request.Draft)
	if len(rerouted) > 0 { // A var may have done it, and no notification reads that itself.
		for name := range request.Draft.Notifications {
			changed = append(changed, Subject{program.NotificationKind.String(), name})
		}
	}
	affected, replayed := scopeOf(changed, request.InForce, request.Draft)
	if len(affected) == 0 {
		if names := unjudged(request.InForce, request.Draft); len(names) > 0 {
			return nil, fmt.Errorf("%w; a back-test cannot judge the change to %s", ErrNothing, strings.Join(names, ", "))
		}
		return nil, ErrNothing
	}
	start := request.Since.Add(-leadIn)
	b := &Backtest{
		Request: request, ctx: ctx, store: store, affected: affected, rerouted: rerouted, first: core.FirstID(start), nextRun: core.FirstID(start),
		stories: map[string]*story{}, realStories: map[core.ID]*story{}, entities: map[core.Key]*entity{}, counted: map[uint64]bool{},
		doubtedKeys: map[string]core.Time{}, doubtedNames: map[string]bool{}, tally: newTally(request.Examples),
	}
	for subject := range replayed {
		b.names = append(b.names, subject.Name)
	}
	for side, catalog := range []*program.Catalog{request.InForce, request.Draft} {
		b.worlds[side] = b.newWorld(side, narrow(catalog, replayed), start)
	}
	return b, nil
}

// Run replays the window. It calls progress after each page of events.
func (b *Backtest) Run(progress func(Progress)) (*Findings, error) {
	report := &Findings{Since: b.Since.Go(), Until: b.Until.Go(), NotJudged: unjudged(b.InForce, b.Draft)}
	for from, end := b.first, core.FirstID(b.Until+1); ; {
		events, err := b.store.EventsBetween(b.ctx, from, end)
		if err != nil {
			return nil, err
		}
		if len(events) == 0 {
			break
		}
		from = events[len(events)-1].Seq + 1
		for _, event := range events {
			counts := event.Seq.Time() >= b.Since
			if counts {
				report.Events++
			}
			if b.concerns(event) {
				if b.replay(event, from.Time()); counts {
					report.Replayed++
				}
			}
		}
		if b.advance(from.Time(), from.Time()); b.failure() != nil {
			return nil, b.failure()
		}
		b.tidy()
		progress(Progress{Events: report.Events, At: from.Time().Go(), Held: b.worlds[before].Weight() + b.worlds[after].Weight()})
	}
	b.advance(b.Until, b.Until)
	for _, s := range b.stories {
		b.close(s)
	}
	for key, e := range b.entities {
		b.compareEntity(key, e)
	}
	report.DeadLetters = Letters{b.worlds[before].letters, b.worlds[after].letters}
	b.fill(report)
	return report, b.failure()
}

func (b *Backtest) failure() error {
	return cmp.Or(b.err, b.worlds[before].Err, b.worlds[after].Err)
}

// failed notes an error, and reports whether there has been any.
func (b *Backtest) failed(err error) bool {
	b.err = cmp.Or(b.err, err)
	return b.err != nil
}

// concerns reports whether an event is an input to what is replayed. The simulators raise Baton's own
// events afresh, but for those that a run from before the window put on the bus.
func (b *Backtest) concerns(e *core.Event) bool {
	if e.Source == core.Source && (!b.earlier(e.Cause.Run) || !e.Emitted()) {
		return false
	}
	return slices.ContainsFunc(b.worlds[:], func(w *world) bool {
		if entity, direct := strings.CutPrefix(e.Source, "machine:"); direct && e.Answer != nil {
			machine, _, _ := strings.Cut(entity, "/")
			return w.catalog.Machines[machine] != nil
		}
		name, direct := strings.CutPrefix(e.Source, "notification:")
		return direct && w.catalog.Notifications[name] != nil ||
			len(w.catalog.Triggers(e.Type))+len(w.catalog.Listeners(e.Type))+len(w.catalog.Takers(e.Type)) > 0
	})
}

// earlier reports whether a run began before the replay does.
func (b *Backtest) earlier(run core.ID) bool { return run != 0 && run < b.first }

func (b *Backtest) replay(e *core.Event, pageEnd core.Time) {
	b.advance(e.Seq.Time(), pageEnd)
	message, err := history.Input(b.ctx, b.store, e)
	if b.failed(err) {
		return
	}
	for _, w := range b.worlds {
		_, _ = w.Do(message) // A refusal shows as the run or the transition that did not come.
	}
}

// advance moves both clocks, meeting the real runs just ahead of them. It reads those up to a horizon at once.
func (b *Backtest) advance(to, horizon core.Time) {
	move := func(to core.Time) {
		for _, w := range b.worlds {
			w.AdvanceTo(to)
		}
	}
	for end := core.FirstID(horizon.Add(lookAhead)); b.failure() == nil; {
		if len(b.coming) == 0 && b.nextRun < end {
			b.tidy()
			runs, err := b.store.RunsBetween(b.ctx, b.names, b.nextRun, end)
			if b.coming, b.nextRun = runs, end; !b.failed(err) && len(runs) > 0 {
				b.nextRun = runs[len(runs)-1].ID + 1
			}
		}
		if len(b.coming) == 0 || b.coming[0].ID.Time() > to.Add(lookAhead) {
			break
		}
		move(b.coming[0].ID.Time().Add(-lookAhead))
		b.meet(b.coming[0])
		b.coming = b.coming[1:]
	}
	move(to)
}

// tidy reports on the stories and entities that are over, and lets go of them.
func (b *Backtest) tidy() {
	for _, s := range b.ripe {
		if b.over(s) {
			b.close(s)
		}
	}
	b.ripe = nil
	if slices.ContainsFunc(b.worlds[:], (*world).grown) {
		b.retire()
		for _, w := range b.worlds {
			w.forget()
		}
	}
}
