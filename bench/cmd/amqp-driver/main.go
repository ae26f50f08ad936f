// Command amqp-driver measures W3 with a bare consumer, which acknowledges each
// delivery and does nothing else. It shows what the broker alone allows.
package main

import (
	"context"
	"errors"

	amqp "github.com/rabbitmq/amqp091-go"

	"baton.example/baton/bench/harness"
)

func main() {
	harness.Main(harness.Peer{Name: "amqp", Workloads: map[string]harness.Workload{"w3": drain}, App: app})
}

func drain(ctx context.Context, r *harness.Round) error {
	return r.MeasureDrain(ctx, harness.Drain{Consume: func(_ context.Context, queue string) error {
		r.Store = queue
		return r.SpawnApp()
	}})
}

func app(context.Context) error {
	conn, err := amqp.Dial(harness.AMQPURL)
	if err != nil {
		return err
	}
	channel, err := conn.Channel()
	if err != nil {
		return err
	}
	if err := channel.Qos(*harness.Prefetch, 0, false); err != nil {
		return err
	}
	deliveries, err := channel.Consume(harness.Store(), "", false, false, false, false, nil)
	if err != nil {
		return err
	}
	for delivery := range deliveries {
		if err := delivery.Ack(false); err != nil {
			return err
		}
	}
	return errors.New("the broker ended the deliveries")
}
