package main

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"baton.example/baton/bench/harness"
)

const flowHead = `
kind: flow
name: order
key: payload.id
on: [{event: order.created, when: payload.amount > 5000}]
steps:`

const threeCalls = flowHead + `
  - {id: one, do: http, with: {url: "SINK", body: {run: "${payload.id}", step: 1}}}
  - {id: two, do: http, with: {url: "SINK", body: {run: "${payload.id}", step: 2}}}
  - {id: three, do: http, with: {url: "SINK", body: {run: "${payload.id}", step: 3}}}
`

const threeBranches = flowHead + `
  - id: calls
    parallel:
      first: [{id: one, do: http, with: {url: "SINK", body: {run: "${payload.id}", step: 1}}}]
      second: [{id: two, do: http, with: {url: "SINK", body: {run: "${payload.id}", step: 2}}}]
      third: [{id: three, do: http, with: {url: "SINK", body: {run: "${payload.id}", step: 3}}}]
`

const waitThenCall = flowHead + `
  - {id: paid, wait: {event: order.paid}, timeout: 1h}
  - {id: one, do: http, with: {url: "SINK", body: {run: "${payload.id}", step: 1}}}
`

// flows is W1, or a variation on it.
type flows struct {
	definition string
	calls      harness.Calls
	// batch is the number of events in a request.
	batch int
	// data, if set, makes an event's data from its order.
	data func(harness.Order) any
	// then, if set, is the type of a second event, sent once the first is stored.
	then string
	// check, if set, is a last check, after that of the runs.
	check func(server, context.Context) error
	// worker starts a process that performs the action named sink.
	worker bool
}

func (f flows) run(ctx context.Context, r *harness.Round) error {
	s, err := start(ctx, r, chosenSeed(), f.definition)
	if err == nil && f.worker {
		err = startWorker(r, s)
	}
	if err != nil {
		return err
	}
	return f.measure(ctx, r, s)
}

func (f flows) measure(ctx context.Context, r *harness.Round, s server) error {
	return r.MeasureFlows(ctx, harness.Flows{
		Batch: f.batch,
		Calls: f.calls,
		Start: func(ctx context.Context, orders []harness.Order) error { return f.send(ctx, s, orders) },
		Check: func(ctx context.Context, runs int) error {
			counts, err := s.countSucceeded(ctx, "name=order")
			if err == nil && counts["order"] != runs {
				return fmt.Errorf("want %d succeeded runs, found %d", runs, counts["order"])
			}
			if err == nil && f.check != nil {
				return f.check(s, ctx)
			}
			return err
		},
	})
}

func (f flows) send(ctx context.Context, s server, orders []harness.Order) error {
	events := eventsOf("order.created", orders)
	if f.data != nil {
		for i, order := range orders {
			events[i].Data = f.data(order)
		}
	}
	if err := s.send(ctx, events); err != nil || f.then == "" {
		return err
	}
	for i := range events {
		events[i].ID, events[i].Type = events[i].ID+"/"+f.then, f.then
	}
	return s.send(ctx, events)
}

// withLines pads an order with about this many bytes of order lines.
func withLines(bytes int) func(harness.Order) any {
	var text strings.Builder
	for i := 0; text.Len() < bytes; i++ {
		fmt.Fprintf(&text, `,{"sku":"SKU-%05d","title":"Article %d","count":%d,"price":%d.%02d}`, i*7919%100_000, i, 1+i%5, 5+i%90, i%100)
	}
	lines := json.RawMessage("[" + text.String()[1:] + "]")
	return func(order harness.Order) any {
		return struct {
			harness.Order
			Lines json.RawMessage `json:"lines"`
		}{order, lines}
	}
}
