package engine

import (
	"math/rand/v2"
	"time"

	"baton.example/baton/internal/core"
)

// host is all that the loop, the heart and the crews take from the machine, so
// that a simulation can stand in for it. Nor may they rely on the order of a map.
type host interface {
	// now is the time of day, which may jump.
	now() core.Time
	// steady is for measuring how long something took.
	steady() time.Time
	random(below core.ID) core.ID
	spawn(work func())
}

type machine struct{}

func (machine) now() core.Time               { return core.TimeOf(time.Now()) }
func (machine) steady() time.Time            { return time.Now() }
func (machine) random(below core.ID) core.ID { return rand.N(below) }
func (machine) spawn(work func())            { go work() }

// ids hands out ids that follow the clock and never go back. Each millisecond's
// ids begin at a random place, so nodes seldom pick the same one; when they do,
// the store reports a conflict and the batch is applied again with new ids.
type ids struct {
	host host
	last core.ID
}

func (s *ids) next(at core.Time) core.ID {
	if first := core.FirstID(at); s.last < first {
		s.last = first + s.host.random(core.IDSpread*7/8)
	}
	s.last++
	return s.last
}

// waitFor reports whether done was closed within d.
func waitFor(done <-chan struct{}, d time.Duration) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-done:
		return true
	case <-timer.C:
		return false
	}
}
