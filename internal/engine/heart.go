package engine

import (
	"context"
	"slices"
	"time"

	"baton.example/baton/internal/core"
)

const (
	beatEvery = time.Second
	// lease is how long a silent node keeps its calls.
	lease = 10 * time.Second
)

// heart keeps the node's lease, and brings it news of the other nodes. It runs
// apart from the loop, so that a slow commit does not look like a death.
type heart struct {
	*Engine
	// wary is the time until which no node is taken for dead.
	wary time.Time
}

// pulse is what one heartbeat learned.
type pulse struct {
	lanes map[string]core.Time
	dead  []core.ID
}

func (h *heart) run() {
	for !waitFor(h.life.Done(), beatEvery) {
		h.step()
	}
}

func (h *heart) step() {
	ctx, cancel := context.WithTimeout(h.life, lease)
	err := h.beat(ctx)
	if err == nil {
		err = h.config.Catalogs.Refresh(ctx)
	} else {
		// In an outage every lease runs out. The others get time to renew theirs.
		h.wary = h.steady().Add(3 * beatEvery)
	}
	cancel()
	if err != nil {
		h.noteStorage(err)
	} else if h.storageErr.Load() != nil {
		h.probeStorage()
	}
}

func (h *heart) beat(ctx context.Context) error {
	// Lanes come first: a node that had claims by then had a lease by then too.
	lanes, err := h.config.Store.Lanes(ctx)
	if err != nil {
		return err
	}
	live, err := h.config.Store.Beat(ctx, h.node, lease)
	if err != nil {
		return err
	}
	p := &pulse{lanes: lanes}
	for name := range lanes {
		if node, ok := core.LaneNode(name); ok && !slices.Contains(live, node) && h.steady().After(h.wary) {
			p.dead = append(p.dead, node)
		}
	}
	slices.Sort(p.dead)
	h.inbox.addPulse(p)
	return nil
}

// probeStorage tries a write, so that an outage is seen to end even if health
// checks are keeping all traffic away.
func (h *heart) probeStorage() {
	probe := core.Task{Lane: core.TimerLane, Due: h.now(), Owner: core.RunKey(0)}
	h.noteStorage(h.config.Store.Commit(h.life, &Batch{Revision: -1, New: []core.Task{probe}}))
}
