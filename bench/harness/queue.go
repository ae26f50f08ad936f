package harness

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"strconv"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
)

// Topics is the number of topics that the messages of W3 are spread over.
const Topics = 100

var (
	// AMQPURL names a RabbitMQ server on this machine.
	AMQPURL = cmp.Or(os.Getenv("BENCH_AMQP"), "amqp://guest:guest@127.0.0.1:5672/")
	// Prefetch is the same for every consumer of W3. Its default is Baton's.
	Prefetch = flag.Int("prefetch", 256, "unacknowledged deliveries that the consumer of w3 may hold")
)

// Topic is the routing key with the given number. Message i has topic i % Topics.
func Topic(i int) string { return "order.kind" + strconv.Itoa(i) + ".created" }

// MessageID is the id of message i.
func MessageID(i int) string { return fmt.Sprintf("order-%012d", i) }

// Drain describes a consumer for W3.
type Drain struct {
	// Consume makes it start on a classic queue, which is bound to an exchange of the same name.
	Consume func(ctx context.Context, queue string) error
	// Check, if set, confirms what it made of the messages.
	Check func(context.Context) error
}

// MeasureDrain runs W3: it fills a queue with N persistent orders, starts the
// consumer, and times how the queue empties, as the broker reports it.
func (r *Round) MeasureDrain(ctx context.Context, d Drain) (err error) {
	conn, err := amqp.Dial(AMQPURL)
	if err != nil {
		return err
	}
	defer conn.Close()
	channel, err := conn.Channel()
	if err != nil {
		return err
	}
	q := queue{uniqueName(), channel}
	defer func() {
		r.stopProcesses() // A live consumer might declare the queue again.
		err = errors.Join(err, q.remove())
	}()
	// A broker that is short of memory or disk blocks publishers, whatever their context.
	defer context.AfterFunc(ctx, func() { _ = conn.CloseDeadline(time.Now().Add(stopLimit)) })()
	if err := q.fill(ctx, r.N); err != nil {
		return fmt.Errorf("filling the queue: %w", err)
	}
	if err := d.Consume(ctx, q.name); err != nil {
		return err
	}

	// The clock starts once the consumer is there, so connecting is not timed.
	first, err := q.await(ctx, func(s amqp.Queue) bool { return s.Consumers > 0 })
	if err != nil {
		return fmt.Errorf("waiting for the consumer: %w", err)
	}
	if first.Messages == 0 {
		return errors.New("the queue was empty before it could be timed: raise -n")
	}
	began := time.Now()
	stop := r.StartMeter()
	if _, err := q.await(ctx, func(s amqp.Queue) bool { return s.Messages == 0 }); err != nil {
		return fmt.Errorf("draining: %w", err)
	}
	stop(first.Messages, time.Since(began))

	time.Sleep(500 * time.Millisecond) // Let the last deliveries be acknowledged.
	if d.Check != nil {
		if err := d.Check(ctx); err != nil {
			return err
		}
	}
	// Whatever was not acknowledged returns to the queue when the consumer goes.
	r.stopProcesses()
	last, err := q.await(ctx, func(s amqp.Queue) bool { return s.Consumers == 0 })
	if err == nil && last.Messages > 0 {
		return fmt.Errorf("%d messages were never acknowledged", last.Messages)
	}
	return err
}

// RabbitMQVersion asks the broker for its version.
func RabbitMQVersion(context.Context) (string, error) {
	conn, err := amqp.Dial(AMQPURL)
	if err != nil {
		return "", err
	}
	defer conn.Close()
	return fmt.Sprint(conn.Properties["version"]), nil
}

type queue struct {
	name    string
	channel *amqp.Channel
}

func (q queue) fill(ctx context.Context, n int) error {
	if err := q.channel.ExchangeDeclare(q.name, amqp.ExchangeTopic, true, false, false, false, nil); err != nil {
		return err
	}
	classic := amqp.Table{amqp.QueueTypeArg: amqp.QueueTypeClassic}
	if _, err := q.channel.QueueDeclare(q.name, true, false, false, false, classic); err != nil {
		return err
	}
	if err := q.channel.QueueBind(q.name, "#", q.name, false, nil); err != nil {
		return err
	}
	for i := range n {
		order := NewOrder(MessageID(i))
		body, err := json.Marshal(order)
		if err != nil {
			return err
		}
		message := amqp.Publishing{MessageId: order.ID, ContentType: "application/json", DeliveryMode: amqp.Persistent, Body: body}
		if err := q.channel.PublishWithContext(ctx, q.name, Topic(i%Topics), false, false, message); err != nil {
			return err
		}
	}
	_, err := q.await(ctx, func(s amqp.Queue) bool { return s.Messages == n })
	return err
}

// await polls the queue until its state is as wanted.
func (q queue) await(ctx context.Context, wanted func(amqp.Queue) bool) (amqp.Queue, error) {
	for {
		state, err := q.channel.QueueDeclarePassive(q.name, true, false, false, false, nil)
		if err != nil || wanted(state) {
			return state, err
		}
		if err := Sleep(ctx, 10*time.Millisecond); err != nil {
			return state, fmt.Errorf("%w, with %d messages in the queue", err, state.Messages)
		}
	}
}

// remove has a connection of its own, since the round's may be closed by now.
func (q queue) remove() error {
	conn, err := amqp.Dial(AMQPURL)
	if err != nil {
		return err
	}
	defer conn.Close()
	channel, err := conn.Channel()
	if err != nil {
		return err
	}
	_, err = channel.QueueDelete(q.name, false, false, false)
	return errors.Join(err, channel.ExchangeDelete(q.name, false, false))
}
