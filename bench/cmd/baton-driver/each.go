package main

import (
	"context"
	"fmt"
	"time"

	"baton.example/baton/bench/harness"
)

const loopDefinition = `
kind: flow
name: loop
on: [{event: loop.started}]
steps:
  - id: items
    each: payload.items
    concurrency: %d
    steps:
      - {id: one, do: http, with: {url: "SINK", body: {run: "${event.id}/${item}", step: 1}}}
`

// each times one run that calls the sink for each of N items, from its event to its end.
func each(ctx context.Context, r *harness.Round) error {
	const warmUp = 2 * harness.Clients
	r.Sink.Require(harness.Calls{Count: 1})
	s, err := start(ctx, r, chosenSeed(), fmt.Sprintf(loopDefinition, *concurrency))
	if err != nil {
		return err
	}
	if err := s.loop(ctx, "warm-up", warmUp); err != nil {
		return err
	}
	stop, began := r.StartMeter(), time.Now()
	if err := s.loop(ctx, "timed", r.N); err != nil {
		return err
	}
	stop(r.N, time.Since(began))
	return r.Sink.Verify(warmUp + r.N)
}

func (s server) loop(ctx context.Context, id string, n int) error {
	items := make([]int, n)
	for i := range items {
		items[i] = i
	}
	var reply accepted
	if err := harness.Post(ctx, s.api+"/events", "", event{id, "loop.started", map[string]any{"items": items}}, &reply); err != nil {
		return err
	}
	if len(reply.Runs) != 1 {
		return fmt.Errorf("want one run, got %+v", reply)
	}
	return s.awaitSuccess(ctx, run{ID: reply.Runs[0], Status: "running"})
}
