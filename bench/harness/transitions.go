package harness

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// MeasureTransitions runs W2 against an engine that has been started.
func (r *Round) MeasureTransitions(ctx context.Context, apply func(context.Context, Transition) (Entity, error)) error {
	return r.measure(ctx, &transitions{apply: apply})
}

// transitions is W2. Client c owns entities c, c+Clients, ... and visits them
// in turn, so no two requests contend for an entity and every reply is known.
type transitions struct {
	apply    func(context.Context, Transition) (Entity, error)
	versions [Entities]int
	visits   [Clients]int
}

// send requests the transition that takes an entity to the given version.
func (w *transitions) send(ctx context.Context, entity, version int) error {
	key, edge := EntityKey(entity), cycle[(version-1)%len(cycle)]
	got, err := w.apply(ctx, Transition{fmt.Sprintf("%s-%06d", key, version), key, edge.Event})
	if want := (Entity{edge.To, version}); err == nil && got != want {
		return fmt.Errorf("%s: got %+v, want %+v", key, got, want)
	}
	return err
}

func (w *transitions) advance(ctx context.Context, entity int) error {
	w.versions[entity]++
	return w.send(ctx, entity, w.versions[entity])
}

func (w *transitions) advanceOwned(ctx context.Context, client int) error {
	owned := (Entities - client + Clients - 1) / Clients
	w.visits[client]++
	return w.advance(ctx, client+w.visits[client]%owned*Clients)
}

func (w *transitions) one(ctx context.Context) (time.Duration, error) {
	began := time.Now()
	err := w.advanceOwned(ctx, 0)
	return time.Since(began), err
}

// warmUp gives every entity one transition, so that all exist before timing starts.
func (w *transitions) warmUp(ctx context.Context) error {
	_, err := FanOut(ctx, Clients, Entities, func(ctx context.Context, _, entity int) error {
		return w.advance(ctx, entity)
	})
	return err
}

func (w *transitions) load(ctx context.Context, n int) (time.Duration, []time.Duration, error) {
	began := time.Now()
	took, err := FanOut(ctx, Clients, n, func(ctx context.Context, client, _ int) error {
		return w.advanceOwned(ctx, client)
	})
	return time.Since(began), took, err
}

func (w *transitions) verify(ctx context.Context) (int, error) {
	if err := w.send(ctx, 0, 1); err != nil {
		return 0, fmt.Errorf("repeated request: %w", err)
	}
	if err := w.send(ctx, 0, w.versions[0]+2); !errors.Is(err, ErrRejected) {
		return 0, errors.Join(errors.New("a disallowed event was not rejected"), err)
	}
	applied := 0
	for _, version := range w.versions {
		applied += version
	}
	return applied, nil
}
