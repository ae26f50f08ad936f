package rabbitmq_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"baton.example/baton/action"
	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/testenv"
)

// publish calls the action with these names and values, under a fresh key.
func (r *rig) publish(ctx context.Context, pairs ...any) error {
	with := map[string]any{"broker": "main", "body": map[string]any{}}
	for i := 0; i < len(pairs); i += 2 {
		with[pairs[i].(string)] = pairs[i+1]
	}
	_, err := r.Publish(ctx, action.Call{With: with, IdempotencyKey: rand.Text()})
	return err
}

func class(err error) string {
	failure, ok := errors.AsType[*action.Error](err)
	switch {
	case err == nil:
		return "ok"
	case !ok || !failure.Transient:
		return "permanent"
	case failure.Unknown:
		return "unknown"
	}
	return "transient"
}

func expectClass(t *testing.T, err error, want, text string) {
	t.Helper()
	if class(err) != want || !strings.Contains(fmt.Sprint(err), text) {
		t.Errorf("got %s (%v), want %s (%s)", class(err), err, want, text)
	}
}

func TestPublishedMessage(t *testing.T) {
	r := shared(t)
	r.start(usual + "    type: classic\n")()
	with, _ := expr.Decode([]byte(`{"broker":"main","routing_key":"order.paid","body":{"n":12345678901234567890},"headers":{"a":1,"b":1.5,"c":true,"d":null}}`))
	_, err := r.Publish(t.Context(), action.Call{With: with.(map[string]any), IdempotencyKey: "the-key"})
	r.check(err)

	d, _, err := r.channel().Get(r.name, true)
	r.check(err)
	got := fmt.Sprintf("%s %s %d %s %v %s", d.RoutingKey, d.MessageId, d.DeliveryMode, d.ContentType, d.Headers, d.Body)
	if want := `order.paid the-key 2 application/json map[a:1 b:1.5 c:true] {"n":12345678901234567890}`; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}

	expectClass(t, r.publish(t.Context(), "broker", "other"), "permanent", `no broker named "other"`)
	expectClass(t, r.publish(t.Context(), "routing_key", strings.Repeat("k", 256)), "permanent", "the limit is 255")
	expectClass(t, r.publish(t.Context(), "exchange", "", "routing_key", r.name), "ok", "")
	r.Close()
	expectClass(t, r.publish(t.Context(), "routing_key", "order.paid"), "transient", "stopping")
}

func TestEachOfManyPublishesGetsItsOwnAnswer(t *testing.T) {
	r := shared(t)
	r.start(usual)
	var calls sync.WaitGroup
	for i := range 100 {
		calls.Go(func() { expectClass(t, r.publish(t.Context(), "routing_key", "order.paid"), "ok", "") })
		calls.Go(func() {
			expectClass(t, r.publish(t.Context(), "routing_key", "unbound"), "permanent", "no queue is bound")
		})
		if i%10 == 0 {
			calls.Go(func() { expectClass(t, r.publish(t.Context(), "exchange", r.name+"-2"), "permanent", "no exchange") })
		}
	}
	calls.Wait()
	r.expectRuns(100)
}

func TestPublishToAnExchangeThatIsDeleted(t *testing.T) {
	r := shared(t)
	r.start(usual)
	other := r.name + "-2"
	r.check(r.channel().ExchangeDeclare(other, amqp.ExchangeTopic, true, false, false, false, nil))
	expectClass(t, r.publish(t.Context(), "exchange", other), "permanent", "no queue is bound")
	r.check(r.channel().ExchangeDelete(other, false, false))
	expectClass(t, r.publish(t.Context(), "exchange", other), "unknown", "no exchange")
	expectClass(t, r.publish(t.Context(), "exchange", other), "permanent", "no exchange")
	expectClass(t, r.publish(t.Context(), "routing_key", "order.paid"), "ok", "")
}

func TestPublishThroughAnOutage(t *testing.T) {
	r := shared(t)
	proxy := testenv.Proxy(t, r.address().Host)
	r.start(r.through(proxy.Addr()))
	publish := func(ctx context.Context) error { return r.publish(ctx, "routing_key", "order.paid") }
	r.check(publish(t.Context()))

	proxy.Stall()
	ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
	defer cancel()
	if err := publish(ctx); class(err) != "unknown" || !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("to a silent server: %s (%v)", class(err), err)
	}
	proxy.Down()
	r.until("a refusal that is certain", func() bool { return class(publish(t.Context())) == "transient" })
	proxy.Up()
	r.check(publish(t.Context()))
}
