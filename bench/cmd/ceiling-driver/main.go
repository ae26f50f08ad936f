// Command ceiling-driver runs W1 and W2 with no storage, to show what HTTP and
// the harness alone allow on this machine.
package main

import (
	"context"
	"log"
	"sync"

	"baton.example/baton/bench/harness"
)

func main() {
	harness.Main(harness.Peer{Name: "ceiling", Workloads: harness.Standard(harness.LaunchApp), App: func(context.Context) error {
		m := &memory{
			runs:     map[string]bool{},
			entities: map[string]harness.Entity{},
			history:  map[string][]harness.HistoryEntry{},
			replies:  map[string]harness.Entity{},
		}
		return harness.Engine{Start: m.start, Apply: m.apply}.Serve()
	}})
}

type memory struct {
	mu       sync.Mutex
	runs     map[string]bool
	entities map[string]harness.Entity
	history  map[string][]harness.HistoryEntry
	replies  map[string]harness.Entity
}

func (m *memory) start(_ context.Context, order harness.Order) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.runs[order.ID] {
		m.runs[order.ID] = true
		go flow(order)
	}
	return nil
}

func flow(order harness.Order) {
	if !order.IsLarge() {
		return
	}
	for step := 1; step <= harness.Steps; step++ {
		if err := harness.CallSink(context.Background(), harness.Call{Run: order.ID, Step: step}); err != nil {
			log.Print(err)
			return
		}
	}
}

func (m *memory) apply(_ context.Context, t harness.Transition) (harness.Entity, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if reply, ok := m.replies[t.RequestID]; ok {
		return reply, nil
	}
	next, entry, err := m.entities[t.Entity].Apply(t)
	if err != nil {
		return next, err
	}
	m.entities[t.Entity], m.replies[t.RequestID] = next, next
	m.history[t.Entity] = append(m.history[t.Entity], entry)
	return next, nil
}
