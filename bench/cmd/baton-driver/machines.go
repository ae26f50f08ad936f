package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"baton.example/baton/bench/harness"
)

const entityDefinition = `
kind: machine
name: entity
states: {created: {}, paid: {}, shipped: {}}
transitions:
  - {from: start, event: pay, to: paid, set: {version: 1}}
  - {from: created, event: pay, to: paid, set: {version: "${data.version + 1}"}}
  - {from: paid, event: ship, to: shipped, set: {version: "${data.version + 1}"}}
  - {from: shipped, event: reopen, to: created, set: {version: "${data.version + 1}"}}
`

// toggleDefinition takes its one event in every state, so that clients who race all succeed.
const toggleDefinition = `
kind: machine
name: entity
states: {odd: {}, even: {}}
transitions:
  - {from: start, event: flip, to: odd, set: {version: 1}}
  - {from: odd, event: flip, to: even, set: {version: "${data.version + 1}"}}
  - {from: even, event: flip, to: odd, set: {version: "${data.version + 1}"}}
`

// transitions is W2.
func transitions(ctx context.Context, r *harness.Round) error {
	s, err := start(ctx, r, chosenSeed(), entityDefinition)
	if err != nil {
		return err
	}
	return r.MeasureTransitions(ctx, s.apply)
}

// hotEntity has all clients make N transitions of one entity. Then it times
// single transitions of that entity and of new ones, turn about.
func hotEntity(ctx context.Context, r *harness.Round) error {
	s, err := start(ctx, r, chosenSeed(), toggleDefinition)
	if err != nil {
		return err
	}
	versions := make([]int, r.N)
	stop, began := r.StartMeter(), time.Now()
	_, err = harness.FanOut(ctx, harness.Clients, r.N, func(ctx context.Context, _, i int) (err error) {
		versions[i], err = s.flip(ctx, "hot", i+1)
		return err
	})
	if err != nil {
		return err
	}
	stop(r.N, time.Since(began))
	slices.Sort(versions)
	for i, version := range versions {
		if version != i+1 {
			return fmt.Errorf("want each version from 1 to %d once, got %d in place %d", r.N, version, i+1)
		}
	}

	old, fresh := make([]time.Duration, r.Serial), make([]time.Duration, r.Serial)
	for i := range r.Serial {
		if old[i], err = s.timeFlip(ctx, "hot", r.N+i+1); err != nil {
			return err
		}
		for version := 1; version <= 2; version++ { // The first creates the entity, and the second counts.
			if fresh[i], err = s.timeFlip(ctx, harness.EntityKey(i), version); err != nil {
				return err
			}
		}
	}
	r.Result.P50 = map[string]float64{"old": harness.PercentileMS(old, 50), "new": harness.PercentileMS(fresh, 50)}
	return nil
}

// timeFlip times the transition that takes an entity to the given version.
func (s server) timeFlip(ctx context.Context, entity string, want int) (time.Duration, error) {
	began := time.Now()
	got, err := s.flip(ctx, entity, want)
	if err == nil && got != want {
		return 0, fmt.Errorf("%s: got version %d, want %d", entity, got, want)
	}
	return time.Since(began), err
}

func (s server) flip(ctx context.Context, entity string, request int) (version int, err error) {
	reply, err := s.apply(ctx, harness.Transition{RequestID: entity + "-" + strconv.Itoa(request), Entity: entity, Event: "flip"})
	return reply.Version, err
}

func (s server) apply(ctx context.Context, t harness.Transition) (harness.Entity, error) {
	var reply struct {
		State string
		Data  struct{ Version int }
	}
	err := harness.Post(ctx, s.api+"/machines/entity/"+t.Entity, "", event{t.RequestID, t.Event, struct{}{}}, &reply)
	return harness.Entity{State: reply.State, Version: reply.Data.Version}, err
}
