package rabbitmq

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"baton.example/baton/internal/program"
)

// A consumer is the receiving side of one broker: a link, a worker for each
// queue, and a keeper for what belongs to no queue.
type consumer struct {
	config *Config
	log    *slog.Logger
	stop   context.CancelFunc
	// doc is read for each delivery, so new mappings need no new subscription.
	doc atomic.Pointer[document]

	received, withoutID, rejected atomic.Int64

	// These belong to run. dropped is lent to the keeper while there is one.
	url     string
	link    *link
	applied *program.Broker
	dropped []binding // of earlier documents, and perhaps still on the server

	// mu guards what status reads. Only run writes these.
	mu      sync.Mutex
	version int64
	workers map[string]*worker // by queue
}

// keeperName is the keeper's place among the workers. No queue has this name.
const keeperName = ""

// defaultRedeclare bounds how long messages are lost once a binding is gone.
const defaultRedeclare = 5 * time.Second

func newConsumer(config *Config, doc document, stop context.CancelFunc) *consumer {
	c := &consumer{
		config: config, log: config.Logger.With("broker", doc.Name), stop: stop,
		applied: &program.Broker{}, workers: map[string]*worker{},
	}
	c.doc.Store(&doc)
	return c
}

func (c *consumer) run(ctx context.Context) {
	defer c.disconnect()
	for ctx.Err() == nil {
		changed := c.config.Catalogs.Changed()
		catalog := c.config.Catalogs.Current()
		if broker := catalog.Brokers[c.doc.Load().Name]; broker != nil {
			c.apply(ctx, document{broker, catalog.Vars})
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// apply restarts only the workers that doc concerns.
func (c *consumer) apply(ctx context.Context, doc document) {
	// A URL that does not render is for the next dial to report.
	if url, _ := c.config.url(doc); c.link == nil || url != c.url {
		c.disconnect()
		c.url = url
		c.link = newLink("baton consumer", func() (string, error) { return c.config.url(*c.doc.Load()) })
	}
	c.doc.Store(&doc)

	if before := c.applied; before.Exchange != doc.Exchange || !reflect.DeepEqual(before.Queues, doc.Queues) {
		outdated := []string{keeperName}
		for _, queue := range before.Queues {
			same := func(q program.BrokerQueue) bool { return reflect.DeepEqual(q, queue) }
			if before.Exchange != doc.Exchange || !slices.ContainsFunc(doc.Queues, same) {
				outdated = append(outdated, queue.Name)
			}
		}
		c.retire(outdated)
		c.dropped = append(c.dropped, bindingsOf(before)...)
	}
	c.applied = doc.Broker

	c.mu.Lock()
	defer c.mu.Unlock()
	c.version = doc.Version
	if c.workers[keeperName] == nil {
		c.workers[keeperName] = c.start(ctx, keeperName, func(ctx context.Context, conn *connection, w *worker) error {
			return c.keep(ctx, conn, w, doc.Broker)
		})
	}
	for _, queue := range doc.Queues {
		if c.workers[queue.Name] == nil {
			c.workers[queue.Name] = c.start(ctx, queue.Name, func(ctx context.Context, conn *connection, w *worker) error {
				return c.drain(ctx, conn, w, doc.Exchange, queue)
			})
		}
	}
}

// retire stops workers and waits for them.
func (c *consumer) retire(names []string) {
	var retiring []*worker
	c.mu.Lock()
	for _, name := range names {
		if w := c.workers[name]; w != nil {
			w.stop()
			retiring = append(retiring, w)
			delete(c.workers, name)
		}
	}
	c.mu.Unlock()
	if len(retiring) == 0 {
		return
	}
	// A worker that waits on a silent server is freed by losing the connection.
	defer time.AfterFunc(settleTimeout+closeTimeout, c.link.drop).Stop()
	for _, w := range retiring {
		<-w.done
	}
}

func (c *consumer) disconnect() {
	if c.link != nil {
		c.retire(slices.Collect(maps.Keys(c.workers)))
		c.link.close()
	}
}

// keep declares the exchange, removes dropped bindings, and then watches the
// connection, so that even a broker with no queues shows its health.
// A deleted exchange takes its bindings along and tells no consumer, so keep also renews them.
func (c *consumer) keep(ctx context.Context, conn *connection, w *worker, broker *program.Broker) error {
	// At first the queues' own workers bind them. After a failure they may have noticed nothing.
	var queues []program.BrokerQueue
	if !errors.Is(w.trouble(), errStarting) {
		queues = broker.Queues
	}
	if err := conn.declare(broker.Exchange, queues); err != nil {
		return err
	}
	if err := c.unbindDropped(conn, broker); err != nil {
		return err
	}
	w.report(nil)
	for {
		select {
		case <-time.After(cmp.Or(c.config.Redeclare, defaultRedeclare)):
			if err := conn.declare(broker.Exchange, broker.Queues); err != nil {
				return err
			}
		case <-conn.lost:
			return conn.reason
		case <-ctx.Done():
			return nil
		}
	}
}

func (c *consumer) unbindDropped(conn *connection, broker *program.Broker) error {
	// A binding may have moved to another document for the same server.
	for _, other := range c.config.Catalogs.Current().Brokers {
		wanted := bindingsOf(other)
		c.dropped = slices.DeleteFunc(c.dropped, func(b binding) bool { return slices.Contains(wanted, b) })
	}
	if len(c.dropped) == 0 {
		return nil
	}
	// What replaces them must be in place first, or messages would fall between the two.
	if err := conn.declare(broker.Exchange, broker.Queues); err != nil {
		return err
	}
	for ; len(c.dropped) > 0; c.dropped = c.dropped[1:] {
		if err := conn.unbind(c.dropped[0]); err != nil {
			return err
		}
	}
	return nil
}

func (c *consumer) status() Status {
	c.mu.Lock()
	defer c.mu.Unlock()
	doc := *c.doc.Load()
	status := Status{
		Name: doc.Name, Version: c.version, Connected: c.workers[keeperName] != nil,
		Received: c.received.Load(), WithoutID: c.withoutID.Load(), Rejected: c.rejected.Load(),
	}
	for _, name := range slices.Sorted(maps.Keys(c.workers)) {
		err := c.workers[name].trouble()
		status.Connected = status.Connected && err == nil
		if err != nil && status.Error == "" && !errors.Is(err, errStarting) {
			if name != keeperName {
				err = fmt.Errorf("queue %s: %w", name, err)
			}
			status.Error = c.config.explain(doc, err)
		}
	}
	return status
}
