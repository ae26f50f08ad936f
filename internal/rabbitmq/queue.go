package rabbitmq

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/engine"
	"baton.example/baton/internal/intake"
	"baton.example/baton/internal/program"
)

const (
	defaultPrefetch = 256
	// A batch ends at either bound, so that one queue cannot fill a commit by itself.
	maxBatch      = 1000
	maxBatchBytes = 4 << 20
	// settleTimeout is how long a commit under way may take once consuming has to stop.
	settleTimeout = 5 * time.Second
)

// An arrival is a delivery, and once it is read, its message for the engine.
type arrival struct {
	tag      uint64
	message  core.Message
	delivery intake.Delivery
}

// drain consumes one queue on a channel of its own. Closing that channel gives
// back whatever was not acknowledged.
func (c *consumer) drain(ctx context.Context, conn *connection, w *worker, exchange string, queue program.BrokerQueue) error {
	if err := conn.declareQueue(exchange, queue); err != nil {
		return err
	}
	return conn.briefly(func(channel *amqp.Channel) error {
		closes := channel.NotifyClose(make(chan *amqp.Error, 1))
		prefetch := cmp.Or(queue.Prefetch, defaultPrefetch)
		if err := channel.Qos(prefetch, 0, false); err != nil {
			return err
		}
		deliveries, err := channel.Consume(queue.Name, "", false, false, false, false, nil)
		if err != nil {
			return err
		}
		w.report(nil)

		// Once the channel is lost its deliveries will come again, so none is worth committing.
		ctx, end := context.WithCancelCause(ctx)
		defer end(nil)
		go func() {
			if err := <-closes; err != nil {
				end(err)
			}
		}()
		held := newHand(conn.inflow)
		unread, arrivals := make(chan *arrival, prefetch), make(chan *arrival, min(prefetch, maxBatch))
		go c.receive(ctx, deliveries, held, unread)
		go c.read(ctx, unread, arrivals)

		for {
			batch := gather(ctx, arrivals)
			if len(batch) == 0 || !c.commit(ctx, batch) {
				return cmp.Or(context.Cause(ctx), errors.New("the server ended the subscription"))
			}
			held.release(batch)
			if err := channel.Ack(batch[len(batch)-1].tag, true); err != nil {
				return err
			}
		}
	})
}

// receive weighs deliveries as soon as the client has them, since its own buffer has no bound.
func (c *consumer) receive(ctx context.Context, deliveries <-chan amqp.Delivery, held *hand, unread chan<- *arrival) {
	defer close(unread)
	for d := range deliveries {
		c.received.Add(1)
		select {
		case unread <- &arrival{tag: d.DeliveryTag, delivery: deliveryOf(&d)}:
			held.take(ctx, len(d.Body))
		case <-ctx.Done():
			return
		}
	}
}

// read decodes deliveries while the batch before them commits. The client hands
// them over one by one, so it is also the buffer of arrivals that lets a batch form.
func (c *consumer) read(ctx context.Context, unread <-chan *arrival, arrivals chan<- *arrival) {
	defer close(arrivals)
	for a := range unread {
		doc := c.doc.Load()
		if event, err := a.delivery.Event(doc.Broker, doc.vars, c.config.Limits); err != nil {
			c.reject(a, err)
		} else {
			if event.ID == "" {
				// Given here, so that a batch tried again after an unknown commit is recognised.
				event.ID = rand.Text()
				c.withoutID.Add(1)
			}
			a.message = core.Publish{Event: event}
		}
		select {
		case arrivals <- a:
		case <-ctx.Done():
			return
		}
	}
}

func (c *consumer) reject(a *arrival, reason error) {
	c.rejected.Add(1)
	a.message = a.delivery.Reject(c.doc.Load().Broker, reason, rand.Text())
}

// gather waits for one arrival and adds those that are waiting. It returns none when there will be no more.
func gather(ctx context.Context, arrivals <-chan *arrival) []*arrival {
	select {
	case first, open := <-arrivals:
		if !open || ctx.Err() != nil {
			return nil
		}
		batch := append(make([]*arrival, 0, 1+len(arrivals)), first)
		for size := len(first.delivery.Body); len(arrivals) > 0 && len(batch) < maxBatch && size < maxBatchBytes; {
			next := <-arrivals
			batch = append(batch, next)
			size += len(next.delivery.Body)
		}
		return batch
	case <-ctx.Done():
		return nil
	}
}

// commit stores every arrival, as an event or as a dead letter, however long
// the engine is busy or without storage. It returns false if ctx ends first.
func (c *consumer) commit(ctx context.Context, batch []*arrival) bool {
	pause := backoff{first: 10 * time.Millisecond, longest: 2 * time.Second}
	for warned := false; ; {
		replies, err := c.do(ctx, batch)
		if err == nil {
			var refused []*arrival
			for i, reply := range replies {
				if reply.Err != nil {
					if _, isEvent := batch[i].message.(core.Publish); isEvent {
						c.reject(batch[i], reply.Err)
					} else {
						err = reply.Err
					}
					refused = append(refused, batch[i])
				}
			}
			if batch = refused; len(batch) == 0 {
				return true
			}
		}
		if err != nil && !errors.Is(err, engine.ErrBusy) && !warned {
			warned = true
			c.log.Warn("holding deliveries until they can be stored", "count", len(batch), "error", err)
		}
		if err != nil && !pause.wait(ctx) {
			return false
		}
	}
}

// do is one try. It outlasts ctx a little, since a commit that is not
// acknowledged makes the server deliver its messages again.
func (c *consumer) do(ctx context.Context, batch []*arrival) ([]engine.Reply, error) {
	settling, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(settleTimeout, cancel) })()

	messages := make([]core.Message, len(batch))
	for i, a := range batch {
		messages[i] = a.message
	}
	return c.config.Engine.Do(settling, messages...)
}
