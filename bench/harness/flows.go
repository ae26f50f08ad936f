package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"
)

// Flows describes W1, or a variation on it. Only Start is required.
type Flows struct {
	// Start begins a run for each order, and returns once the starts are durable.
	Start func(context.Context, []Order) error
	// Batch is how many orders Start gets at a time under load. The default is one.
	Batch int
	// Calls is what the sink expects of a run.
	Calls Calls
	// Check, if set, confirms that the engine has recorded this many finished runs.
	Check func(ctx context.Context, runs int) error
}

// MeasureFlows runs W1 against an engine that has been started.
func (r *Round) MeasureFlows(ctx context.Context, f Flows) error {
	r.Sink.Require(f.Calls)
	f.Batch = cmp.Or(f.Batch, 1)
	return r.measure(ctx, &flows{Flows: f, sink: r.Sink})
}

type flows struct {
	Flows
	sink    *Sink
	started int
}

// Orders returns the orders numbered from first up to, but not including, end.
func Orders(prefix string, first, end int) []Order {
	orders := make([]Order, end-first)
	for i := range orders {
		orders[i] = NewOrder(fmt.Sprintf("%s-%012d", prefix, first+i))
	}
	return orders
}

func (f *flows) one(ctx context.Context) (time.Duration, error) {
	elapsed, _, err := f.run(ctx, 1, 1)
	return elapsed, err
}

func (f *flows) warmUp(ctx context.Context) error {
	_, _, err := f.load(ctx, 2*Clients)
	time.Sleep(time.Second) // Let the runs record their completion.
	return err
}

func (f *flows) load(ctx context.Context, n int) (time.Duration, []time.Duration, error) {
	return f.run(ctx, Clients, n)
}

// run starts n more runs, and times them up to the last one's last call.
func (f *flows) run(ctx context.Context, clients, n int) (time.Duration, []time.Duration, error) {
	first, end := f.started, f.started+n
	f.started = end
	finished, began := f.sink.expect(n), time.Now()
	acks, err := FanOut(ctx, clients, (n+f.Batch-1)/f.Batch, func(ctx context.Context, _, i int) error {
		from := first + i*f.Batch
		return f.Start(ctx, Orders("order", from, min(from+f.Batch, end)))
	})
	if err != nil {
		return 0, nil, err
	}
	select {
	case at := <-finished:
		return at.Sub(began), acks, nil
	case <-ctx.Done():
		return 0, nil, errors.Join(context.Cause(ctx), f.sink.Verify(f.started))
	}
}

func (f *flows) verify(ctx context.Context) (int, error) {
	// A repeated start may be accepted or rejected, but must not reach the sink.
	if err := f.Start(ctx, Orders("order", 0, 1)); err != nil && !errors.Is(err, ErrRejected) {
		return 0, fmt.Errorf("repeated start: %w", err)
	}
	time.Sleep(500 * time.Millisecond)
	if f.Check != nil {
		if err := f.Check(ctx, f.started); err != nil {
			return 0, err
		}
	}
	return f.started, f.sink.Verify(f.started)
}
