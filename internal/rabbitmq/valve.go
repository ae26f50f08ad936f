package rabbitmq

import (
	"context"
	"net"
	"sync/atomic"
	"time"
)

const (
	// maxHeldBytes is how much of one queue's deliveries may wait for their commit.
	maxHeldBytes = 32 << 20
	// valvePatience is how long a queue may hold up its connection for one commit.
	valvePatience = time.Second
)

// A valve stops the reading of a socket while it holds a token, which leaves further deliveries with the server.
// Nothing else bounds their bytes: RabbitMQ ignores prefetch_size, and a new prefetch count applies only to a new subscription.
type valve chan struct{}

func newValve() valve { return make(valve, 1) }

func (v valve) shut() { v <- struct{}{} }
func (v valve) open() { <-v }

type valvedConn struct {
	net.Conn
	valve valve
}

func (c valvedConn) Read(p []byte) (int, error) {
	c.valve.shut()
	c.valve.open()
	return c.Conn.Read(p)
}

// A hand weighs the deliveries of one subscription that are not yet committed.
type hand struct {
	valve valve
	bytes atomic.Int64
	eased chan struct{}
	// stuck is true from a wait in vain until the next commit.
	stuck atomic.Bool
}

func newHand(v valve) *hand {
	return &hand{valve: v, eased: make(chan struct{}, 1)}
}

// take adds a delivery, and if the hand is then full, shuts the valve until the next commit. Heartbeats
// and the other queues share the socket, so a queue whose commits are stuck is left to its prefetch count.
func (h *hand) take(ctx context.Context, bytes int) {
	select {
	case <-h.eased: // An earlier commit, which the count already shows.
	default:
	}
	if h.bytes.Add(int64(bytes)) <= maxHeldBytes || h.stuck.Load() {
		return
	}
	h.valve.shut()
	defer h.valve.open()
	select {
	case <-h.eased:
	case <-time.After(valvePatience):
		h.stuck.Store(true)
	case <-ctx.Done():
	}
}

// release takes away a batch that has been committed.
func (h *hand) release(batch []*arrival) {
	for _, a := range batch {
		h.bytes.Add(-int64(len(a.delivery.Body)))
	}
	h.stuck.Store(false)
	select {
	case h.eased <- struct{}{}:
	default:
	}
}
