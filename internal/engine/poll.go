package engine

import (
	"slices"
	"sync/atomic"
	"time"

	"baton.example/baton/internal/core"
)

// poll is a worker's request while the loop holds it. A worker's lane has as
// much room as its polls ask for, and keeps nothing about a call once it is lent.
type poll struct {
	// job holds the results and renewals that came with it.
	job
	lane  string
	lease time.Duration
	room  int
	// lent holds the committed calls. It is the worker's to read once done has answered.
	lent []core.Call
	// leaving asks the loop to answer at the end of its turn, with calls or without.
	leaving atomic.Bool
}

func (in *inbox) addPoll(p *poll) (err error) {
	in.leave(func() {
		if in.closed {
			err = ErrStopped
		} else {
			in.polls = append(in.polls, p)
		}
	})
	return err
}

// seat gives new polls their places, and returns their jobs.
func (l *loop) seat(polls []*poll) (reports []*job) {
	for _, p := range polls {
		lane := l.lanes.get(p.lane)
		lane.polls, l.polls = append(lane.polls, p), append(l.polls, p)
		reports = append(reports, &p.job)
	}
	return reports
}

// answer ends the polls that have calls, or no more time.
func (l *loop) answer(err error) {
	l.polls = slices.DeleteFunc(l.polls, func(p *poll) bool {
		if len(p.lent) == 0 && !p.leaving.Load() && !l.closing && err == nil {
			return false
		}
		lane := l.lanes.get(p.lane)
		lane.polls = slices.DeleteFunc(lane.polls, func(other *poll) bool { return other == p })
		p.done <- err
		return true
	})
}

// asked is the room in a worker's lane.
func (l *lane) asked() (room int) {
	for _, p := range l.polls {
		room += p.room
	}
	return room
}

// lend gives a call to a poll that has room: the one whose result led to it, or
// else the oldest. As in any lane, a new call does not pass the backlog.
func (b *batch) lend(offer core.Offer, lane *lane, from *job, entitled bool) {
	i := slices.IndexFunc(lane.polls, func(p *poll) bool { return &p.job == from && p.room > 0 })
	if i < 0 && (entitled || !lane.backlogged(b.world.Now)) {
		i = slices.IndexFunc(lane.polls, func(p *poll) bool { return p.room > 0 })
	}
	if i >= 0 && !b.closing {
		p := lane.polls[i]
		p.room--
		b.out.Revision = b.world.Catalog.Revision // The call is checked against its action's schema, which must be the latest.
		b.claims = append(b.claims, &claim{Call: offer.Lend(b.ids.next(b.world.Now), p.lease), lane: lane, poll: p})
	}
}
