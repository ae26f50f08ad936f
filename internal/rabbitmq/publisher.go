package rabbitmq

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	amqp "github.com/rabbitmq/amqp091-go"

	"baton.example/baton/action"
	"baton.example/baton/internal/program"
)

// maxInFlight bounds the messages that wait for one broker's confirmation.
const maxInFlight = 1024

// A publisher is the sending side of one broker.
type publisher struct {
	// url is what the document gave in catalog. Brokers.mu guards both.
	url     string
	catalog *program.Catalog

	doc   atomic.Pointer[document]
	link  *link
	slots chan struct{}

	mu      sync.Mutex
	outlets map[string]*outlet // by exchange
}

func newPublisher(config *Config, url string) *publisher {
	p := &publisher{url: url, slots: make(chan struct{}, maxInFlight), outlets: map[string]*outlet{}}
	p.link = newLink("baton publisher", func() (string, error) { return config.url(*p.doc.Load()) })
	return p
}

func unavailable(err error) *action.Error {
	return &action.Error{Err: err, Transient: true, Unavailable: true}
}

// publish sends out and waits for the server's word. own says that the exchange is the broker's, to be declared.
func (p *publisher) publish(ctx context.Context, out *outgoing, own bool) *action.Error {
	conn, err := p.link.connect(ctx)
	if _, hopeless := errors.AsType[setupError](err); hopeless {
		return &action.Error{Err: err}
	} else if err != nil {
		return unavailable(err)
	}
	unblocked := conn.unblocked()
	if unblocked.Err() != nil {
		return unavailable(context.Cause(unblocked))
	}
	select {
	case p.slots <- struct{}{}:
	case <-ctx.Done():
		return unavailable(ctx.Err())
	}

	// No call of the client can be interrupted, so they are made where they can
	// be left behind. Whoever claims first decides whether the message leaves.
	var claimed atomic.Bool
	result := make(chan *action.Error, 1)
	go func() {
		defer func() { <-p.slots }()
		o, failure := p.outlet(conn, out.exchange, own)
		if failure == nil && claimed.CompareAndSwap(false, true) {
			failure = o.send(out)
		}
		result <- failure
	}()

	var failure *action.Error
	select {
	case failure = <-result:
		return failure
	case <-ctx.Done():
		failure = unavailable(fmt.Errorf("no confirmation: %w", ctx.Err()))
	case <-unblocked.Done():
		failure = unavailable(context.Cause(unblocked))
	}
	failure.Unknown = claimed.Swap(true)
	return failure
}

// An outlet is the channel for one exchange. The server answers a missing or
// forbidden exchange by closing the channel, which so harms no other's messages.
type outlet struct {
	conn    *connection
	channel *amqp.Channel
	closes  chan *amqp.Error
	// returns has room for every message in flight, as the client drops what does not fit.
	returns chan amqp.Return

	mu       sync.Mutex
	returned map[returnKey]int
	closed   error
}

// A returnKey tells which message came back, as far as the server lets one tell.
type returnKey struct{ id, key string }

func (p *publisher) outlet(conn *connection, exchange string, own bool) (*outlet, *action.Error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if o := p.outlets[exchange]; o != nil && !o.channel.IsClosed() {
		return o, nil
	}
	delete(p.outlets, exchange)

	var err error
	if own {
		err = conn.declareExchange(exchange)
	} else if exchange != amqp.DefaultExchange {
		err = conn.briefly(findExchange(exchange))
	}
	if hasCode(err, amqp.NotFound) || hasCode(err, amqp.AccessRefused) {
		return nil, &action.Error{Err: err}
	} else if err != nil {
		return nil, unavailable(err)
	}
	channel, err := conn.Channel()
	if err == nil {
		err = channel.Confirm(false)
	}
	if err != nil {
		return nil, unavailable(err)
	}
	p.outlets[exchange] = &outlet{
		conn: conn, channel: channel, returned: map[returnKey]int{},
		closes:  channel.NotifyClose(make(chan *amqp.Error, 1)),
		returns: channel.NotifyReturn(make(chan amqp.Return, maxInFlight)),
	}
	return p.outlets[exchange], nil
}

func (o *outlet) send(out *outgoing) *action.Error {
	const mandatory, immediate = true, false
	confirmation, err := o.channel.PublishWithDeferredConfirm(out.exchange, out.key, mandatory, immediate, out.Publishing)
	confirmed := err == nil && confirmation.Wait()
	switch {
	case o.cameBack(out):
		return &action.Error{Err: fmt.Errorf("no queue is bound to the exchange %q for the routing key %q", out.exchange, out.key)}
	case confirmed:
		return nil
	case err != nil || o.channel.IsClosed():
		return &action.Error{
			Err:       fmt.Errorf("no confirmation: %w", o.whyClosed()),
			Transient: true, Unknown: true, Unavailable: o.conn.IsClosed(),
		}
	}
	// Of several queues, some may have taken it.
	return &action.Error{Err: errors.New("a queue refused the message; it may be full"), Transient: true, Unknown: true}
}

// cameBack reports whether the server returned out. A return precedes its
// message's confirmation, so by now it is in the buffer or has been noted.
func (o *outlet) cameBack(out *outgoing) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	for len(o.returns) > 0 {
		r := <-o.returns
		o.returned[returnKey{r.MessageId, r.RoutingKey}]++
	}
	key := returnKey{out.MessageId, out.key}
	count := o.returned[key]
	if count > 1 {
		o.returned[key]--
	} else {
		delete(o.returned, key)
	}
	return count > 0
}

func (o *outlet) whyClosed() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.closes) > 0 {
		o.closed = <-o.closes
	}
	if o.closed == nil {
		return errors.New("the connection was lost")
	}
	return o.closed
}
