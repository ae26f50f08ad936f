package api

import (
	"slices"
	"time"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/engine"
)

// What can hold up a call that is due.
const (
	HeldByRoom     = "room"
	HeldByBreaker  = "breaker"
	HeldByOperator = "operator"
)

// explainLanes replaces the due time of a call that has passed it with what holds the call up.
func (s *Server) explainLanes(run *core.Run, waits []Wait) {
	for i, wait := range waits {
		if wait.For != core.Queued.String() || time.Until(wait.Until) > 0 {
			continue
		}
		open := func(lane engine.LaneStatus) bool { return lane.Name == wait.Lane && lane.Open }
		switch waits[i].Until = (time.Time{}); {
		case run.Status == core.Paused || run.Status == core.Failed:
			waits[i].HeldBy = HeldByOperator
		case slices.ContainsFunc(s.Engine.Status().Lanes, open):
			waits[i].HeldBy = HeldByBreaker
		default:
			waits[i].HeldBy = HeldByRoom
		}
	}
}
