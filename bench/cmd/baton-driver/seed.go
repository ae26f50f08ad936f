package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"baton.example/baton/bench/harness"
)

const fillDefinitions = `
kind: flow
name: finished
key: payload.id
on: [{event: finished}]
steps:
  - {id: note, set: {amount: "${payload.amount}"}}
---
kind: flow
name: sleeping
key: payload.id
on: [{event: sleeping}]
steps:
  - {id: rest, sleep: 20d}
`

var errNoSeed = errors.New("name the store with -seed")

// fill stores n finished runs and then n sleeping ones.
func (s server) fill(ctx context.Context, n int) error {
	for _, kind := range []struct{ flow, status string }{{"finished", "succeeded"}, {"sleeping", "waiting"}} {
		if err := s.sendOrders(ctx, kind.flow, n); err != nil {
			return err
		}
		// Runs of one flow all go the same way, so the newest speaks for them.
		newest, err := s.firstPage(ctx, "limit=1&name="+kind.flow)
		if err != nil {
			return err
		}
		if len(newest) != 1 || newest[0].Status != kind.status {
			return fmt.Errorf("want the newest run of %s to be %s, got %+v", kind.flow, kind.status, newest)
		}
	}
	return nil
}

// keepSeed is a workload that fills a store, and keeps it under the name in -seed.
func keepSeed(definitions string, fill func(s server, ctx context.Context, n int) error) harness.Workload {
	return func(ctx context.Context, r *harness.Round) error {
		if err := dropSeed(ctx, r); err != nil {
			return err
		}
		s, err := start(ctx, r, "", definitions)
		if err != nil {
			return err
		}
		stop, began := r.StartMeter(), time.Now()
		if err := fill(s, ctx, r.N); err != nil {
			return err
		}
		stop(r.N, time.Since(began))
		return r.Keep(ctx, chosenSeed())
	}
}

func dropSeed(ctx context.Context, _ *harness.Round) error {
	switch {
	case *seed == "":
		return errNoSeed
	case *onPostgres:
		return chosenSeed().DropDatabase(ctx)
	}
	return chosenSeed().DropFiles()
}
