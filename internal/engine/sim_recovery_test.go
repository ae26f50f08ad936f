package engine

import (
	"slices"
	"time"

	"baton.example/baton/internal/core"
)

// heal ends every fault but a dead target, and sees the cluster recover.
func (s *simulation) heal() {
	s.note("heal")
	s.odds, s.flaky, s.latency = 0, false, time.Millisecond
	for _, n := range s.nodes {
		n.pausedUntil, n.cutUntil, n.skew = 0, 0, s.upTo(time.Second)
		n.crashed = n.crashed || n.engine.inbox.closed
	}
	s.replaceCrashed(100)
	if !s.await(15*time.Second, func() bool { return !s.orphans() }) {
		s.violate(deadNodesAreRelieved, "a dead node still has calls 15 s on")
	}
	if s.dead {
		s.send(s.publication("knock", "{}"))
		s.sleep(2 * time.Second)
	}
	echo := s.publication("echo", awkward)
	s.send(echo)
	if !s.await(simHold+3*time.Second, func() bool { return s.judge.succeeded(echo.Event.Key()) }) {
		s.violate(troubleStays, "a call to a healthy target is held up")
	}
}

// orphans reports whether any call is still claimed by a node that is gone.
func (s *simulation) orphans() bool {
	for task := range s.db.allTasks {
		if id, ok := core.LaneNode(task.Lane); ok && !slices.ContainsFunc(s.nodes, func(n *simNode) bool { return n.engine.node == id }) {
			return true
		}
	}
	return false
}

// finish plays a person who deals with what waits for one, and skips the time in which nothing is due.
func (s *simulation) finish() {
	s.dead = false
	for len(s.db.catalogs) <= len(s.rules) {
		s.save()
	}
	for deadline := s.time + 5*time.Minute; s.sleep(beatEvery); {
		unfinished := s.judge.unfinished()
		if len(unfinished) == 0 && len(s.waiting) == 0 {
			s.judge.closeBooks()
			return
		}
		if s.time > deadline {
			s.violate(everythingEnds, "run %s is %s, waiting for %+v at %d", unfinished[0].ID, unfinished[0].Status, unfinished[0].Waits(), s.now())
		}
		for _, run := range unfinished {
			switch {
			case run.Status == core.Paused:
				s.send(s.operation(run.ID, core.OpResume))
			case run.Status == core.Failed && run.Unwinding:
				s.send(s.operation(run.ID, core.OpRetry))
			case run.Status == core.Failed:
				s.send(s.operation(run.ID, core.OpCancel))
			}
		}
		next := forever
		for task := range s.db.allTasks {
			next = min(next, task.Due)
		}
		if next != forever && next > s.now() && len(s.waiting) == 0 {
			s.epoch = s.epoch.Add(next.Go().Sub(s.now().Go()))
		}
	}
}
