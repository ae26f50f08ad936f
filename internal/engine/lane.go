package engine

import (
	"cmp"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/program"
)

const (
	// DefaultConcurrency is the calls that a node makes at once on a lane with no target document.
	DefaultConcurrency = 64
	// sqlConcurrency is lower, since each call holds one of a database's few connections.
	sqlConcurrency = 8

	// tripAfter failures in a row open a lane's breaker. It is well above one
	// call's retries, so that a single bad call does not hold up the others.
	tripAfter = 20
	// An open breaker lets one call through after a pause that doubles up to the last.
	firstPause, lastPause = time.Second, 4 * time.Second
	// trialEvery spaces the new calls that an open breaker lets through.
	trialEvery = 200 * time.Millisecond

	// A lane claims ahead of its limit what it can start within lookahead, up to
	// maxAhead times the limit. Anything more waits in the database, at the cost of a commit.
	lookahead = 100 * time.Millisecond
	maxAhead  = 7
)

// lane is this node's share of the traffic to one target, or a lane of timers.
// What waits in it is in the database; here is only when to look.
type lane struct {
	name string
	// due is when its earliest task is believed to fall due, or zero if it has none.
	due core.Time
	// calls is false in the lanes of timers and of nodes, which have no limits.
	calls bool
	// lends is true if workers make its calls, and polls holds those that are asking for some.
	lends bool
	polls []*poll
	// abandoned marks the lane of a dead node.
	abandoned bool

	target  *program.Target
	limiter *rate.Limiter
	crew    crew
	// claims counts the calls whose results the loop has not seen.
	claims int
	// latency is a moving average of the target's answers, or zero if they are not to be relied on.
	latency time.Duration
	// once is true if its calls cannot be repeated. A crash leaves each claim in doubt, so none is made ahead.
	once bool

	failures         int
	pause            time.Duration
	probeAt, trialAt core.Time
}

// LaneStatus is the state of a lane on one node.
type LaneStatus struct {
	Name            string
	InFlight, Limit int
	// Backlog is true if calls are due and waiting. Open is the breaker's state.
	Backlog, Open bool
}

func (l *lane) configure(target *program.Target) {
	old := l.target
	// A new limiter starts full, which would let each save add a call.
	if l.target = target; old != nil && target != nil && old.PerSecond == target.PerSecond {
		return
	}
	l.limiter = nil
	if target != nil && target.PerSecond > 0 {
		// A burst of a twentieth of a second keeps the pace even and the commits shared.
		l.limiter = rate.NewLimiter(rate.Limit(target.PerSecond), max(1, int(target.PerSecond/20)))
	}
}

func (l *lane) limit() int {
	switch {
	case l.lends:
		return l.asked()
	case l.target != nil && l.target.Concurrency != 0:
		return l.target.Concurrency
	case strings.HasPrefix(l.name, program.SQLLane):
		return sqlConcurrency
	}
	return DefaultConcurrency
}

// capacity is the most calls to have claimed.
func (l *lane) capacity() int {
	limit := l.limit()
	if l.latency == 0 || l.limiter != nil || l.once {
		return limit
	}
	return limit + min(int(time.Duration(limit)*lookahead/l.latency), limit*maxAhead)
}

func (l *lane) open() bool { return l.failures >= tripAfter }

func (l *lane) backlogged(at core.Time) bool { return l.due != 0 && l.due <= at }

func (l *lane) expect(due core.Time) {
	if l.due == 0 || due < l.due {
		l.due = due
	}
}

// room is the number of calls that may start at a time.
func (l *lane) room(at core.Time) int {
	room := l.capacity() - l.claims
	if l.open() {
		if at < l.probeAt {
			return 0
		}
		room = 1 - l.claims
	}
	if l.limiter != nil {
		room = min(room, int(l.limiter.TokensAt(at.Go())))
	}
	return max(room, 0)
}

// roomAt is when there will next be room, or zero if that depends on a result.
func (l *lane) roomAt(at core.Time) core.Time {
	if l.claims >= l.capacity() || l.open() && l.claims > 0 {
		return 0
	}
	next := at
	if l.limiter != nil {
		if short := 1 - l.limiter.TokensAt(at.Go()); short > 0 {
			next += core.Time(short/l.target.PerSecond*1000) + 1
		}
	}
	if l.open() {
		next = max(next, l.probeAt)
	}
	return next
}

// enter takes room for a call, if there is any. Unless entitled, it does not pass the backlog.
func (l *lane) enter(at core.Time, entitled, once bool) bool {
	l.once = l.once || once
	switch {
	case l.open() && !entitled && at >= l.trialAt && l.claims < l.limit():
		// The backlog may be all calls that one bad path refuses. A new call tells whether the target is down.
		l.trialAt = at.Add(trialEvery)
	case l.room(at) == 0 || !entitled && l.backlogged(at):
		return false
	}
	if l.limiter != nil && !l.limiter.AllowN(at.Go(), 1) {
		return false
	}
	l.claims++
	return true
}

func (l *lane) leave() {
	if !l.lends {
		l.claims--
	}
}

// withdraw undoes enter. Were the rate not refunded, nodes whose first attempts
// always conflict would spend it all on calls that they never make.
func (l *lane) withdraw(at core.Time) {
	if l.leave(); l.limiter != nil {
		l.limiter.AllowN(at.Go(), -1)
	}
}

// rewind follows a clock that has been set back, which the breaker and the rate would otherwise wait out.
func (l *lane) rewind(to core.Time) {
	l.probeAt, l.trialAt = min(l.probeAt, to.Add(l.pause)), min(l.trialAt, to)
	if l.limiter != nil {
		l.limiter.AllowN(to.Go(), 0)
	}
}

// observe feeds the breaker with how the target answered a call.
func (l *lane) observe(available bool, took time.Duration, at core.Time) {
	if available {
		l.failures, l.pause = 0, 0
		l.latency = max((15*cmp.Or(l.latency, took)+took)/16, 1)
		return
	}
	l.latency = 0
	if l.failures++; l.open() && at >= l.probeAt {
		l.pause = min(max(2*l.pause, firstPause), lastPause)
		l.probeAt = at.Add(l.pause)
	}
}
