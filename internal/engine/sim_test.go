package engine

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"iter"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"testing"
	"time"

	"baton.example/baton/internal/core"
)

var (
	seeds    = flag.Uint64("seeds", 80, "how many seeds to simulate")
	onlySeed = flag.Uint64("seed", 0, "the one seed to simulate, with its trace")
)

// simulation is a cluster of real engines in a world that one seed decides.
type simulation struct {
	rand *rand.Rand
	// time is the true time since the start. Clocks read epoch later, give or take their skew.
	time  time.Duration
	epoch time.Time

	fibers  []*fiber
	running *fiber

	nodes []*simNode
	db    *simDatabase
	judge *judge
	simTraffic
	simFaults

	log   io.Writer
	tally map[string]int
	// failure is the first promise to be broken.
	failure *violation
}

// fiber stands for a goroutine. Only one runs at a time, until it sleeps.
type fiber struct {
	// node is nil in what neither crashes nor pauses.
	node   *simNode
	wakeAt time.Duration
	// signal, if it holds something, cuts the sleep short.
	signal <-chan struct{}
	resume func() (struct{}, bool)
	yield  func(struct{}) bool
}

// simulate plays one seed. It adds what happened to tally, and traces it to log unless that is nil.
func simulate(seed uint64, rules []revision, flaw flaw, log io.Writer, tally map[string]int) *violation {
	s := &simulation{rand: rand.New(rand.NewPCG(seed, 0)), epoch: time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC), log: log, tally: tally}
	s.rules, s.flaw, s.db, s.judge = rules, flaw, newSimDatabase(s), newJudge(s)
	over := false
	s.start(nil, func() {
		s.play()
		over = true
	})
	for idle := 0; !over && s.failure == nil; idle++ {
		before := s.time
		if s.switchFiber(); s.time > before {
			idle = 0
		} else if idle > 10_000 {
			s.violate(everythingEnds, "the loop spins without waiting for anything")
		}
	}
	failure := s.failure
	for _, n := range s.nodes {
		n.crashed = true
	}
	for s.stopping = true; len(s.fibers) > 0; {
		s.switchFiber()
	}
	return failure
}

func (s *simulation) start(node *simNode, work func()) {
	f := &fiber{node: node, wakeAt: s.time}
	f.resume, _ = iter.Pull(func(yield func(struct{}) bool) {
		defer func() {
			if p := recover(); p != nil {
				s.violate(nothingPanics, "%v\n%s", p, debug.Stack())
			}
		}()
		f.yield = yield
		work()
	})
	s.fibers = append(s.fibers, f)
}

// switchFiber moves time on to the first fiber that can run, and runs it.
func (s *simulation) switchFiber() {
	var next *fiber
	var first time.Duration
	for _, f := range s.fibers {
		at := f.wakeAt
		if len(f.signal) > 0 {
			at = s.time
		}
		if f.node != nil {
			if at = max(at, f.node.pausedUntil); f.node.crashed {
				at = s.time
			}
		}
		if next == nil || at < first {
			next, first = f, at
		}
	}
	s.running, s.time = next, max(s.time, first)
	if _, more := next.resume(); !more {
		s.fibers = slices.DeleteFunc(s.fibers, func(f *fiber) bool { return f == next })
	}
}

// sleep lets the others run. It reports false if the sleeper has no world to wake to.
func (s *simulation) sleep(d time.Duration) bool {
	f := s.running
	f.wakeAt = s.time + min(d, time.Hour)
	f.yield(struct{}{})
	return !s.stopping && (f.node == nil || !f.node.crashed)
}

// await reports whether something comes true in time.
func (s *simulation) await(within time.Duration, done func() bool) bool {
	for deadline := s.time + within; !done(); {
		if s.time > deadline || !s.sleep(100*time.Millisecond) {
			return false
		}
	}
	return true
}

func (s *simulation) now() core.Time          { return core.TimeOf(s.epoch.Add(s.time)) }
func (s *simulation) chance(percent int) bool { return s.rand.IntN(100) < percent }
func (s *simulation) upTo(d time.Duration) time.Duration {
	return time.Duration(s.rand.Int64N(int64(d)))
}

func oneOf[T any](s *simulation, options ...T) T { return options[s.rand.IntN(len(options))] }

// note counts something that has happened, and traces it.
func (s *simulation) note(what string, details ...any) {
	if s.stopping {
		return
	}
	if s.tally[what]++; s.log != nil {
		who := "-"
		if n := s.running.node; n != nil {
			who = n.String()
		}
		fmt.Fprintf(s.log, "%9.4f %s %s: %s", s.time.Seconds(), who, what, fmt.Sprintln(details...))
	}
}

func TestSimulation(t *testing.T) {
	t.Setenv(simSecretVariable, simSecret)
	first, last, log := uint64(1), *seeds, io.Writer(nil)
	if *onlySeed != 0 {
		first, last, log = *onlySeed, *onlySeed, t.Output()
	}
	var workers sync.WaitGroup
	tallies := make([]map[string]int, runtime.GOMAXPROCS(0))
	for i := range tallies {
		tallies[i] = map[string]int{}
		workers.Go(func() {
			var rules []revision
			for seed := first; seed <= last; seed++ {
				if seed/seedsPerRules%uint64(len(tallies)) != uint64(i) {
					continue
				}
				if rules == nil || seed%seedsPerRules == 0 {
					rules = drawRules(seed)
				}
				if v := simulate(seed, rules, flaw{}, log, tallies[i]); v != nil {
					t.Errorf("seed %d breaks %q: %s\nreplay: go test ./internal/engine -run 'TestSimulation$' -seed %[1]d", seed, v.promise, v.detail)
				}
			}
		})
	}
	workers.Wait()
	tally := map[string]int{}
	for _, part := range tallies {
		for what, n := range part {
			tally[what] += n
		}
	}
	t.Log(last-first+1, "seeds:", tally)
	if *onlySeed != 0 || t.Failed() {
		return
	}
	for _, what := range []string{
		"commit", "conflict", "stale catalog", "alone", "failed commit", "lost reply", "late commit", "crash before commit",
		"crash after commit", "takeover", "open breaker", "duplicate event", "duplicate result", "stale result", "transition", "tick", "deletion",
	} {
		if tally[what] == 0 {
			t.Errorf("no seed came to any %s", what)
		}
	}
}

func TestSimulationRepeatsItself(t *testing.T) {
	t.Setenv(simSecretVariable, simSecret)
	trace := func(seed uint64) []byte {
		var log bytes.Buffer
		simulate(seed, drawRules(seed), flaw{}, &log, map[string]int{})
		return log.Bytes()
	}
	var previous []byte
	for seed := uint64(1); seed <= min(*seeds/20, 200); seed++ {
		first := trace(seed)
		if !bytes.Equal(first, trace(seed)) {
			t.Errorf("seed %d gave two traces", seed)
		}
		if bytes.Equal(first, previous) {
			t.Errorf("seed %d gave the trace of the seed before", seed)
		}
		previous = first
	}
}
