package api

import (
	"context"
	"maps"
	"net/http"
	"sync"
	"time"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/spec"
	"baton.example/baton/internal/store"
)

// presenceLasts is how long a worker counts as connected, and presenceEvery how often that is stored.
const presenceLasts, presenceEvery = time.Minute, 15 * time.Second

// greet checks that an action exists, and notes that a worker serves it.
func (s *Server) greet(ctx context.Context, action, worker string) error {
	if s.Registry.Current().Actions[action] == nil { // Another node may have just saved it.
		if catalog, err := s.latest(ctx); err != nil {
			return err
		} else if catalog.Actions[action] == nil {
			return problemf(http.StatusNotFound, "there is no action %s; announce it first", spec.Quote(action))
		}
	}
	now := core.TimeOf(time.Now())
	if !s.presence.due(action, worker, now) {
		return nil
	}
	return s.Store.SeeWorker(ctx, store.Sighting{Action: action, Name: worker, Seen: now}, now.Add(-presenceLasts))
}

// presence remembers which sightings this node has stored lately.
type presence struct {
	mu     sync.Mutex
	stored map[[2]string]core.Time
}

func (p *presence) due(action, worker string, now core.Time) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	key, since := [2]string{action, worker}, now.Add(-presenceEvery)
	if p.stored[key] > since {
		return false
	}
	if p.stored == nil {
		p.stored = map[[2]string]core.Time{}
	}
	maps.DeleteFunc(p.stored, func(_ [2]string, at core.Time) bool { return at <= since })
	p.stored[key] = now
	return true
}
