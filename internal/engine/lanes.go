package engine

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"baton.example/baton/action"
	"baton.example/baton/internal/core"
	"baton.example/baton/internal/program"
)

const (
	// maxWakes bounds the tasks of one lane in a batch, so that a burst of timers delays nothing else.
	maxWakes = 256
	// maxPumped bounds the lanes read for one batch. The others get the next turns.
	maxPumped = 8
	// surveyEvery is the least time between two looks at when each lane is next due.
	surveyEvery = core.Time(20)
	forever     = core.Time(math.MaxInt64)
)

// lanes decides when to read tasks from the store, and how many.
type lanes struct {
	byName map[string]*lane
	// all holds the same lanes, and turn is the one that the pump looked at last.
	all     []*lane
	turn    int
	catalog *program.Catalog
	// own holds the actions that this node performs itself.
	own map[string]action.Func
	// stale is true when some lane's due time is not known.
	stale    bool
	surveyed core.Time
	// clock is the time of the latest batch.
	clock core.Time
}

func (ls *lanes) get(name string) *lane {
	l := ls.byName[name]
	if l == nil {
		_, ofNode := core.LaneNode(name)
		l = &lane{name: name, calls: name != core.TimerLane && !ofNode}
		announced, ok := strings.CutPrefix(name, program.ActionLane)
		l.lends = ok && ls.own[announced] == nil
		if ls.catalog != nil {
			l.configure(ls.catalog.Targets[name])
		}
		ls.byName[name], ls.all = l, append(ls.all, l)
	}
	return l
}

// follow brings the lanes into line with a batch's catalog and time.
func (ls *lanes) follow(catalog *program.Catalog, at core.Time) {
	if at < ls.clock {
		for _, l := range ls.all {
			l.rewind(at)
		}
		ls.surveyed = 0
	}
	ls.clock = at
	if catalog != ls.catalog {
		ls.catalog = catalog
		for name, l := range ls.byName {
			l.configure(catalog.Targets[name])
		}
	}
}

// adopt takes in what the heartbeat saw, which is how work left by other nodes is found.
func (ls *lanes) adopt(p *pulse) {
	for name, l := range ls.byName {
		l.abandoned = false
		if _, busy := p.lanes[name]; !busy && l.due == 0 && l.claims == 0 && l.failures == 0 && l.target == nil && len(l.polls) == 0 {
			delete(ls.byName, name)
		}
	}
	ls.all = slices.DeleteFunc(ls.all, func(l *lane) bool { return ls.byName[l.name] == nil })
	ls.expect(p.lanes)
	for _, node := range p.dead {
		l := ls.get(core.NodeLane(node))
		l.abandoned, l.due = true, 1
	}
}

func (ls *lanes) expect(dues map[string]core.Time) {
	for _, name := range slices.Sorted(maps.Keys(dues)) {
		ls.get(name).expect(dues[name])
	}
}

// nextWork is when the pump will next have something to do, or zero for never.
func (ls *lanes) nextWork(at core.Time) core.Time {
	next := forever
	if ls.stale {
		next = ls.surveyed + surveyEvery
	}
	for _, l := range ls.all {
		if l.due == 0 {
			continue
		}
		if !l.calls {
			next = min(next, l.due)
		} else if room := l.roomAt(at); room != 0 {
			next = min(next, max(l.due, room))
		}
	}
	if next == forever {
		return 0
	}
	return next
}

func (ls *lanes) status(at core.Time) (status []LaneStatus) {
	for name, l := range ls.byName {
		if l.calls {
			status = append(status, LaneStatus{name, min(l.claims, l.limit()), l.limit(), l.backlogged(at), l.open()})
		}
	}
	slices.SortFunc(status, func(a, b LaneStatus) int { return cmp.Compare(a.Name, b.Name) })
	return status
}

// pump reads the tasks that are due and can be served, and returns a Wake for each.
func (l *loop) pump(at core.Time) (wakes []*job, err error) {
	if ls := &l.lanes; ls.stale && at >= ls.surveyed+surveyEvery {
		dues, err := l.config.Store.Lanes(l.life)
		if err != nil {
			return nil, err
		}
		ls.expect(dues)
		ls.stale, ls.surveyed = false, at
	}
	pumped := 0
	for range l.lanes.all {
		l.lanes.turn = (l.lanes.turn + 1) % len(l.lanes.all)
		lane := l.lanes.all[l.lanes.turn]
		wake, by, limit := lane.wanted(at)
		if limit == 0 {
			continue
		}
		tasks, err := l.config.Store.Due(l.life, lane.name, by, limit)
		if err != nil {
			return nil, err
		}
		for _, wake.Task = range tasks {
			wakes = append(wakes, &job{messages: []core.Message{wake}})
		}
		if len(tasks) < limit {
			lane.due, l.lanes.stale = 0, true
		}
		if pumped++; pumped == maxPumped {
			break
		}
	}
	return wakes, nil
}

// wanted says which of the lane's tasks to read now, if any, and how to wake them.
func (l *lane) wanted(at core.Time) (wake core.Wake, by core.Time, limit int) {
	impatient := at.Add(-core.LanePatience)
	switch {
	case !l.backlogged(at):
		return wake, 0, 0
	case l.abandoned:
		return core.Wake{Abandon: true}, forever, maxWakes
	case !l.calls:
		return wake, at, maxWakes
	case l.open() && l.due <= impatient:
		return core.Wake{Abandon: true}, impatient, maxWakes
	}
	room := l.room(at)
	return core.Wake{Room: room}, at, min(room, maxWakes)
}
