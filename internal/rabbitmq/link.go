package rabbitmq

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"baton.example/baton/internal/expr"
)

const (
	dialTimeout = 10 * time.Second
	// closeTimeout is how long a server has to answer a goodbye.
	closeTimeout = time.Second
)

var errLinkClosed = errors.New("the connection was closed by this node")

// A link is the way to one server. It dials when asked for a connection and
// there is none. Those who ask meanwhile share the attempt.
type link struct {
	// name labels the connection in the server's own lists.
	name string
	// url is called for each attempt, so that a rotated secret is picked up.
	url func() (string, error)
	// ctx ends when the link is closed, and takes the socket with it.
	ctx    context.Context
	cancel context.CancelFunc

	mu     sync.Mutex
	latest *attempt
}

// An attempt has a connection or an error once done is closed.
type attempt struct {
	done chan struct{}
	conn *connection
	err  error
}

func newLink(name string, url func() (string, error)) *link {
	ctx, cancel := context.WithCancel(context.Background())
	return &link{name: name, url: url, ctx: ctx, cancel: cancel}
}

// current returns the open connection, if any, and whether one is being dialled.
// The caller holds mu.
func (l *link) current() (conn *connection, dialling bool) {
	if l.latest == nil {
		return nil, false
	}
	select {
	case <-l.latest.done:
		if l.latest.err != nil || l.latest.conn.IsClosed() {
			return nil, false
		}
		return l.latest.conn, false
	default:
		return nil, true
	}
}

func (l *link) connect(ctx context.Context) (*connection, error) {
	l.mu.Lock()
	if conn, dialling := l.current(); conn == nil && !dialling {
		a := &attempt{done: make(chan struct{})}
		l.latest = a
		go func() {
			defer close(a.done)
			a.conn, a.err = l.dial()
		}()
	}
	a := l.latest
	l.mu.Unlock()

	select {
	case <-a.done:
		return a.conn, a.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (l *link) dial() (*connection, error) {
	if l.ctx.Err() != nil {
		return nil, errLinkClosed
	}
	address, err := l.url()
	if err == nil {
		address = strings.TrimSpace(address)
		err = checkURL(address)
	}
	if err != nil {
		return nil, setupError{err}
	}

	// The client cannot shut down while a write is stuck, so the socket is closed under it.
	ctx, hangUp := context.WithCancel(l.ctx)
	inflow := newValve()
	properties := amqp.NewConnectionProperties()
	properties.SetClientConnectionName(l.name)
	client, err := amqp.DialConfig(address, amqp.Config{Properties: properties, Dial: func(network, addr string) (net.Conn, error) {
		socket, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, network, addr)
		if err != nil {
			return nil, err
		}
		context.AfterFunc(ctx, func() { _ = socket.Close() })
		return valvedConn{socket, inflow}, socket.SetDeadline(time.Now().Add(dialTimeout)) // the client lifts it after the handshake
	}})
	if err != nil {
		hangUp()
		return nil, fmt.Errorf("cannot connect: %w", err)
	}
	return watch(client, inflow, hangUp), nil
}

// A setupError is a fault in the broker's URL or its secrets, which no retry will mend.
type setupError struct{ error }

// checkURL words its own error, since the parser's quotes the URL.
func checkURL(address string) error {
	parsed, err := url.Parse(address)
	if _, uriErr := amqp.ParseURI(address); err != nil || uriErr != nil || parsed.Opaque != "" || expr.CheckURL(address) != nil {
		return errors.New("url must look like amqp://user:password@host:5672/vhost or amqps://..., with any / ? # @ % or space in its parts percent-encoded")
	}
	return nil
}

// blocked returns the reason for which the server holds back publishers, or "".
func (l *link) blocked() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	if conn, _ := l.current(); conn != nil {
		if err := context.Cause(conn.unblocked()); err != nil {
			return err.Error()
		}
	}
	return ""
}

// close ends the link for good.
func (l *link) close() {
	l.drop()
	l.cancel()
}

// drop ends the open connection: with a goodbye, or after closeTimeout without one.
func (l *link) drop() {
	l.mu.Lock()
	conn, _ := l.current()
	l.mu.Unlock()
	if conn != nil {
		defer time.AfterFunc(closeTimeout, conn.hangUp).Stop()
		_ = conn.Close()
	}
}

// A connection is a client, and what the server has said about it.
type connection struct {
	*amqp.Connection
	// lost is closed when the connection is, and reason then says why.
	lost   chan struct{}
	reason error
	inflow valve
	hangUp func()
	calm   atomic.Pointer[context.Context]
}

// unblocked returns a context that ends when the server blocks the connection.
func (c *connection) unblocked() context.Context { return *c.calm.Load() }

func watch(client *amqp.Connection, inflow valve, hangUp func()) *connection {
	c := &connection{Connection: client, lost: make(chan struct{}), reason: errLinkClosed, inflow: inflow, hangUp: hangUp}
	closes := client.NotifyClose(make(chan *amqp.Error, 1))
	blocks := client.NotifyBlocked(make(chan amqp.Blocking, 1))
	renew := func() context.CancelCauseFunc {
		calm, block := context.WithCancelCause(context.Background())
		c.calm.Store(&calm)
		return block
	}
	block := renew()
	go func() {
		defer close(c.lost)
		defer hangUp()
		for {
			select {
			case err := <-closes:
				if err != nil {
					c.reason = fmt.Errorf("the connection was lost: %w", err)
				}
				return
			case notice, open := <-blocks:
				switch {
				case !open:
					blocks = nil
				case notice.Active:
					block(fmt.Errorf("the server blocks publishers: %s", notice.Reason))
				case c.unblocked().Err() != nil:
					block = renew()
				}
			}
		}
	}()
	return c
}
