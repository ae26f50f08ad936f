package rabbitmq

import (
	"errors"
	"fmt"
	"math"

	amqp "github.com/rabbitmq/amqp091-go"

	"baton.example/baton/internal/program"
)

// A binding routes what matches pattern from an exchange to a queue.
type binding struct{ exchange, queue, pattern string }

func bindingsOf(broker *program.Broker) (bindings []binding) {
	for _, queue := range broker.Queues {
		for _, pattern := range queue.Bind {
			bindings = append(bindings, binding{broker.Exchange, queue.Name, pattern})
		}
	}
	return bindings
}

func hasCode(err error, code int) bool {
	failure, ok := errors.AsType[*amqp.Error](err)
	return ok && failure.Code == code
}

// briefly runs do on a channel of its own, since the server answers a refusal by closing it.
func (c *connection) briefly(do func(*amqp.Channel) error) error {
	channel, err := c.Channel()
	if err != nil {
		return err
	}
	defer func() { _ = channel.Close() }()
	return do(channel)
}

// ensure creates only what it does not find. So what exists is used as it is,
// whatever its arguments, and without the permission to configure it.
func (c *connection) ensure(find, create func(*amqp.Channel) error) error {
	err := c.briefly(find)
	if !hasCode(err, amqp.NotFound) {
		return err
	}
	if err = c.briefly(create); hasCode(err, amqp.PreconditionFailed) && c.briefly(find) == nil {
		return nil // somebody else was quicker
	}
	return err
}

func findExchange(name string) func(*amqp.Channel) error {
	return func(channel *amqp.Channel) error {
		return channel.ExchangeDeclarePassive(name, amqp.ExchangeTopic, true, false, false, false, nil)
	}
}

func (c *connection) declareExchange(name string) error {
	err := c.ensure(findExchange(name), func(channel *amqp.Channel) error {
		return channel.ExchangeDeclare(name, amqp.ExchangeTopic, true, false, false, false, nil)
	})
	if err != nil {
		return fmt.Errorf("cannot declare the exchange %s: %w", name, err)
	}
	return nil
}

// declareQueue declares a queue and its bindings, and the exchange if they need it.
func (c *connection) declareQueue(exchange string, queue program.BrokerQueue) error {
	// From 4.0 a quorum queue drops a message after 20 deliveries, and every
	// lost connection counts as one. Only 4.x reads -1 as "no limit".
	arguments := amqp.Table{amqp.QueueTypeArg: amqp.QueueTypeQuorum, "x-delivery-limit": int32(math.MaxInt32)}
	if queue.Classic {
		arguments = amqp.Table{amqp.QueueTypeArg: amqp.QueueTypeClassic}
	}
	err := c.ensure(func(channel *amqp.Channel) error {
		_, err := channel.QueueDeclarePassive(queue.Name, true, false, false, false, nil)
		return err
	}, func(channel *amqp.Channel) error {
		_, err := channel.QueueDeclare(queue.Name, true, false, false, false, arguments)
		return err
	})
	if err != nil || len(queue.Bind) == 0 {
		return err
	}
	if err := c.declareExchange(exchange); err != nil {
		return err
	}
	return c.briefly(func(channel *amqp.Channel) error {
		for _, pattern := range queue.Bind {
			if err := channel.QueueBind(queue.Name, pattern, exchange, false, nil); err != nil {
				return fmt.Errorf("cannot bind %s: %w", pattern, err)
			}
		}
		return nil
	})
}

// declare declares an exchange, and queues with their bindings to it.
func (c *connection) declare(exchange string, queues []program.BrokerQueue) error {
	if err := c.declareExchange(exchange); err != nil {
		return err
	}
	for _, queue := range queues {
		if err := c.declareQueue(exchange, queue); err != nil {
			return fmt.Errorf("queue %s: %w", queue.Name, err)
		}
	}
	return nil
}

func (c *connection) unbind(b binding) error {
	err := c.briefly(func(channel *amqp.Channel) error { return channel.QueueUnbind(b.queue, b.pattern, b.exchange, nil) })
	if err != nil && !hasCode(err, amqp.NotFound) {
		return fmt.Errorf("cannot unbind %s from the queue %s: %w", b.pattern, b.queue, err)
	}
	return nil
}
