package main

import (
	"context"
	"errors"

	amqp "github.com/rabbitmq/amqp091-go"
)

const exchange, queue = "baton.events", "soak"

// publisher is one client's way to the broker.
type publisher struct {
	url     string
	conn    *amqp.Connection
	channel *amqp.Channel
}

// deliver publishes the events until the broker has confirmed them all.
func (p *publisher) deliver(ctx context.Context, events []event) error {
	return p.persist(ctx, func() error {
		confirms := make([]*amqp.DeferredConfirmation, len(events))
		for i, e := range events {
			message := amqp.Publishing{MessageId: e.ID, ContentType: "application/json", DeliveryMode: amqp.Persistent, Body: encode(e.Data)}
			var err error
			if confirms[i], err = p.channel.PublishWithDeferredConfirmWithContext(ctx, exchange, e.Type, false, false, message); err != nil {
				return err
			}
		}
		for _, confirm := range confirms {
			if acked, err := confirm.WaitContext(ctx); !acked {
				return errors.Join(errors.New("not confirmed"), err)
			}
		}
		return nil
	})
}

// awaitConsumers waits until the nodes have declared and bound the queue, and read from it.
func (p *publisher) awaitConsumers(ctx context.Context) error {
	return p.persist(ctx, func() error {
		q, err := p.channel.QueueDeclarePassive(queue, true, false, false, false, nil)
		if err == nil && q.Consumers == 0 {
			return errors.New("nobody consumes the queue")
		}
		return err
	})
}

// persist makes attempts, each after a failure on a new connection, until one succeeds.
func (p *publisher) persist(ctx context.Context, attempt func() error) error {
	var last error
	if err := until(ctx, func() bool {
		if last = p.connect(); last == nil {
			last = attempt()
		}
		if last != nil {
			p.close()
		}
		return last == nil
	}); err != nil {
		return errors.Join(err, last)
	}
	return nil
}

func (p *publisher) connect() (err error) {
	if p.conn != nil {
		return nil
	}
	conn, err := amqp.Dial(p.url)
	if err != nil {
		return err
	}
	p.conn = conn
	if p.channel, err = conn.Channel(); err != nil {
		return err
	}
	return p.channel.Confirm(false)
}

func (p *publisher) close() {
	if p.conn != nil {
		_ = p.conn.Close() // It may be broken already.
		p.conn = nil
	}
}
