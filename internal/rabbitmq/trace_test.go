package rabbitmq_test

import (
	"math"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"

	"baton.example/baton/action"
	"baton.example/baton/internal/store"
)

func TestATraceCrossesTheBroker(t *testing.T) {
	const trace = "4bf92f3577b34da6a3ce929d0e0e4736"
	const header = "00-" + trace + "-00f067aa0ba902b7-01"
	r := shared(t)
	r.start(usual)
	with := map[string]any{"broker": "main", "routing_key": "order.paid", "body": map[string]any{}}
	_, err := r.Publish(t.Context(), action.Call{With: with, IdempotencyKey: "the-key", Traceparent: header})
	r.check(err)
	r.send("order.created", amqp.Publishing{Body: []byte("{}"), Headers: amqp.Table{"TraceParent": []byte(header)}})
	r.expectRuns(2)

	runs, err := r.db.Runs(t.Context(), store.RunFilter{}, math.MaxInt64, 2)
	r.check(err)
	for _, run := range runs {
		if got := run.Span().TraceID(); got != trace {
			t.Errorf("run %s has the trace %s", run.ID, got)
		}
	}
}
