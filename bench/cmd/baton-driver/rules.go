package main

import (
	"context"
	"fmt"
	"maps"
	"strings"

	"baton.example/baton/bench/harness"
)

// leastAmount is the threshold of the first rule. Each has its own, or they would share one compiled condition.
const leastAmount = 5000

const ruleDefinition = `---
kind: flow
name: %s
on: [{event: %s, when: payload.amount > %d}]
steps:
  - {id: note, set: {amount: "${payload.amount}"}}
`

const brokerDefinition = `
kind: broker
name: main
url: ${secrets.AMQP_URL}
exchange: %[1]s
queues: [{name: %[1]s, bind: ["#"], type: classic, prefetch: %d}]
`

// drain is W3. Each rule has a topic of its own, and messages come on the first harness.Topics.
func drain(ctx context.Context, r *harness.Round) error {
	const perSave = 5000 // To stay within the limit on a definition's size.
	if *ruleCount < harness.Topics {
		return fmt.Errorf("-rules is at least %d", harness.Topics)
	}
	s, err := start(ctx, r, "", rules(0, harness.Topics))
	for first := harness.Topics; err == nil && first < *ruleCount; first += perSave {
		err = s.save(ctx, rules(first, min(first+perSave, *ruleCount)))
	}
	if err != nil {
		return err
	}
	return r.MeasureDrain(ctx, harness.Drain{
		Consume: func(ctx context.Context, queue string) error {
			return s.save(ctx, fmt.Sprintf(brokerDefinition, queue, *harness.Prefetch))
		},
		Check: func(ctx context.Context) error {
			want := map[string]int{}
			for i := range r.N {
				want[ruleName(i%harness.Topics)]++
			}
			got, err := s.countSucceeded(ctx, "")
			if err == nil && !maps.Equal(got, want) {
				return fmt.Errorf("want one run for each of %d messages, found these by rule: %v", r.N, got)
			}
			return err
		},
	})
}

func ruleName(i int) string { return fmt.Sprintf("rule-%d", i) }

func rules(first, end int) string {
	var text strings.Builder
	for i := first; i < end; i++ {
		fmt.Fprintf(&text, ruleDefinition, ruleName(i), harness.Topic(i), leastAmount+i)
	}
	return text.String()
}
