package engine

import (
	"math/rand/v2"
	"time"

	"baton.example/baton/internal/core"
)

func now() core.Time { return core.TimeOf(time.Now()) }

// ids hands out ids that follow the clock and never go back. Each millisecond's
// ids begin at a random place, so nodes seldom pick the same one; when they do,
// the store reports a conflict and the batch is applied again with new ids.
type ids struct{ last core.ID }

func (s *ids) next(at core.Time) core.ID {
	if first := core.FirstID(at); s.last < first {
		s.last = first + rand.N[core.ID](core.IDSpread*7/8)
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
