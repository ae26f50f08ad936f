package engine

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"baton.example/baton/internal/core"
)

const (
	// stopGrace is how long Stop waits for cancelled calls to report back.
	stopGrace = 3 * time.Second
	// outagePause spaces the attempts to commit while storage is failing.
	outagePause = 250 * time.Millisecond
	// maxConflicts is how often a batch is tried beside other nodes, and then alone.
	maxConflicts = 3
	// waryFor is how long a duplicate or a conflict makes others seem likely.
	waryFor = time.Second
	// lingerFor is how long a commit that nobody waits for may be put off, to share the next.
	lingerFor = time.Millisecond
)

// errLinger says that a batch was dropped, so that its work can share the next commit.
var errLinger = errors.New("the commit was put off")

// loop is the state that only the engine's one committing goroutine touches.
type loop struct {
	*Engine
	ids   ids
	cache cache
	lanes lanes
	// unsettled holds results whose commit failed or was put off.
	unsettled []*job
	// polls holds the workers' requests that have not been answered.
	polls []*poll
	// awaited counts the calls whose results have not been taken from the inbox.
	awaited int
	closing bool
	// wary is the time until which each event is looked up before it is taken for new.
	wary core.Time
}

func newLoop(e *Engine) *loop {
	return &loop{Engine: e, ids: ids{host: e.host}, lanes: lanes{byName: map[string]*lane{}, own: e.config.Actions}}
}

func (l *loop) run() {
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		switch rest, done, err := l.step(); {
		case done:
			return
		case err != nil:
			waitFor(l.life.Done(), outagePause)
		case rest > 0:
			timer.Reset(rest)
			select {
			case <-l.inbox.signal:
			case <-timer.C:
			case <-l.life.Done():
			}
		}
	}
}

// step takes one turn, and says how long the loop may rest if the inbox stays silent.
func (l *loop) step() (rest time.Duration, done bool, err error) {
	m := l.inbox.take()
	l.closing = m.closing
	err = l.turn(m)
	switch {
	case m.more:
		return 0, false, nil
	case l.life.Err() != nil || l.closing && l.awaited == 0 && l.unsettled == nil:
		return 0, true, err
	}
	rest = math.MaxInt64
	if l.unsettled != nil {
		rest = lingerFor
	}
	at := l.now()
	if next := l.lanes.nextWork(at); next != 0 && !l.closing {
		rest = min(rest, next.Go().Sub(at.Go()))
	}
	return rest, false, err
}

// turn commits one batch: the results that are in, then what has come due, then new requests.
func (l *loop) turn(m mail) error {
	if m.closing {
		l.recall(l.steady())
	}
	if m.pulse != nil {
		l.recall(l.steady().Add(-beatEvery))
		l.lanes.adopt(m.pulse)
		status := l.lanes.status(l.now())
		l.laneStatus.Store(&status)
	}
	for _, result := range m.results {
		l.awaited--
		result.ended.leaveLane(l.now())
		result.messages = []core.Message{result.ended.result}
	}
	t := turn{results: slices.Concat(l.unsettled, m.results), reports: l.seat(m.polls), requests: m.requests}
	t.lone = len(m.results) == 1 && len(l.unsettled)+len(m.polls)+len(m.requests) == 0 && !m.closing
	l.unsettled = nil

	err := l.commit(&t)
	if errors.Is(err, errLinger) {
		l.unsettled, err = t.results, nil
	} else if err != nil {
		l.cache, l.unsettled, l.lanes.stale = cache{}, t.results, true
		if errors.Is(err, ErrConflict) {
			err = ErrBusy
		} else {
			l.noteStorage(err)
			err = fmt.Errorf("%w: %w", ErrUnavailable, err)
		}
	}
	for _, request := range t.requests {
		request.done <- err
	}
	l.answer(err)
	return err
}

// turn is the work of one batch, kept over its conflicts.
type turn struct {
	// results come from this node's calls, and reports from workers.
	results, reports, wakes, requests []*job
	pumped                            bool
	// lone is true if one fresh result is all that came in.
	lone bool
	// contested lists what the last attempt read, to be loaded afresh.
	contested []core.Key
}

// commit applies and stores a turn's work, again if other nodes get in the way.
// A node with a warm cache would win every race for a hot record, so the loser
// soon asks the others to stand still.
func (l *loop) commit(t *turn) error {
	err := l.attempts(t, false)
	if errors.Is(err, ErrConflict) {
		err = l.config.Store.Alone(l.life, func() error { return l.attempts(t, true) })
	}
	return err
}

func (l *loop) attempts(t *turn, alone bool) error {
	for conflicts := 0; ; {
		b := l.newBatch(t)
		b.out.Alone = alone
		err := b.fill(t)
		if err == nil && t.lone && t.wakes == nil && b.unawaited() {
			return errLinger
		}
		began := l.steady()
		if err == nil {
			err = b.store()
		}
		if err == nil {
			took := l.steady().Sub(began)
			if b.release(); l.config.Observe != nil {
				l.config.Observe(Committed{&b.out, took, t})
			}
			return nil
		}
		b.abandon(err)
		switch {
		case errors.Is(err, ErrStaleCatalog):
			if err := l.config.Catalogs.Refresh(l.life); err != nil {
				return err
			}
		case errors.Is(err, ErrConflict):
			t.contested, l.wary = b.forget(), l.now().Add(waryFor)
			if conflicts++; conflicts == maxConflicts {
				return err
			}
		default:
			return err
		}
	}
}
