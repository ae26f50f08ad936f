package engine

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"baton.example/baton/action"
	"baton.example/baton/internal/core"
	"baton.example/baton/internal/program"
	"baton.example/baton/internal/secret"
)

// simRetain is short, so that retention races with the traffic.
const simRetain = 20 * time.Second

// simNode is one process, from its start to its end, and the host of its engine.
type simNode struct {
	sim     *simulation
	engine  *Engine
	catalog *program.Catalog
	skew    time.Duration

	crashed               bool
	pausedUntil, cutUntil time.Duration
}

func (n *simNode) String() string               { return n.engine.node.String() }
func (n *simNode) now() core.Time               { return n.sim.now().Add(n.skew) }
func (n *simNode) steady() time.Time            { return time.Time{}.Add(time.Hour + n.sim.time) }
func (n *simNode) random(below core.ID) core.ID { return core.ID(n.sim.rand.Int64N(int64(below))) }
func (n *simNode) spawn(work func())            { n.sim.start(n, work) }

func (n *simNode) pause() { n.pausedUntil = n.sim.time + n.sim.upTo(2*lease) }

// boot does what Start does, with fibers for goroutines.
func (s *simulation) boot() *simNode {
	n := &simNode{sim: s, catalog: s.db.catalog(), skew: s.upTo(2*time.Second) - time.Second}
	connection, do := simStore{n, s.db}, action.Func(n.serve)
	config := Config{Store: connection, Catalogs: connection, Secrets: secret.FromEnv(), Limits: core.DefaultLimits(), Logger: slog.New(slog.DiscardHandler)}
	config.Limits.Hops, config.Limits.Retain = 4, simRetain
	if s.flaw.store != nil {
		config.Store = s.flaw.store(connection)
	}
	if s.flaw.action != nil {
		do = s.flaw.action(do)
	}
	config.Actions = map[string]action.Func{"http": do, "channel": do}
	n.engine = newOn(n, config)
	n.spawn(func() {
		h := &heart{Engine: n.engine}
		if h.beat(context.Background()) != nil {
			n.crashed = true
			return
		}
		for n.spawn(n.runLoop); s.sleep(beatEvery); {
			h.step()
		}
	})
	return n
}

// runLoop does what loop.run does, in simulated time.
func (n *simNode) runLoop() {
	s, l := n.sim, newLoop(n.engine)
	for alive := true; alive; {
		n.meddle()
		rest, done, err := l.step()
		s.hearReplies(n)
		if slices.ContainsFunc(l.lanes.all, (*lane).open) {
			s.tally["open breaker"]++
		}
		switch {
		case done || n.crashed:
			_, _ = l.config.Store.Beat(context.Background(), l.node, 0) // Or else the lease runs out.
			n.crashed, alive = true, false
		case err != nil:
			alive = s.sleep(outagePause)
		default:
			s.running.signal = l.inbox.signal
			alive = s.sleep(max(rest, 0))
			if s.running.signal = nil; rest > 0 && len(l.inbox.signal) > 0 {
				<-l.inbox.signal
			}
		}
	}
}

// meddle reorders the results that the loop is about to take, and keeps copies to deliver again.
func (n *simNode) meddle() {
	s, results := n.sim, n.engine.inbox.results
	s.rand.Shuffle(len(results), func(i, j int) { results[i], results[j] = results[j], results[i] })
	for _, j := range results {
		result := &j.ended.result
		if s.judge.token(result) != result.Token {
			s.note("stale result", result.Run, result.Token)
		}
		if s.flaw.result != nil {
			s.flaw.result(s, result)
		}
		s.results = append(s.results, *result)
	}
}
