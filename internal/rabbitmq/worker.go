package rabbitmq

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync/atomic"
	"time"
)

var errStarting = errors.New("starting")

// A worker does one job over a connection, and starts it again whenever it fails.
type worker struct {
	stop  context.CancelFunc
	done  chan struct{}
	state atomic.Pointer[error]
	// up is called when the job reports that it works.
	up func()
}

// A job runs until ctx ends or it fails. It reports nil to its worker once it is under way.
type job func(ctx context.Context, conn *connection, w *worker) error

func (w *worker) report(err error) {
	if w.state.Store(&err); err == nil {
		w.up()
	}
}

func (w *worker) trouble() error { return *w.state.Load() }

// start runs a job for a queue, or for the whole broker if queue is keeperName.
func (c *consumer) start(ctx context.Context, queue string, do job) *worker {
	log, link := c.log, c.link
	if queue != keeperName {
		log = log.With("queue", queue)
	}
	// An outage is logged once for each reason, not once for each attempt.
	var logged string
	ctx, stop := context.WithCancel(ctx)
	w := &worker{stop: stop, done: make(chan struct{}), up: func() {
		logged = ""
		log.Info("broker ready")
	}}
	w.report(errStarting)

	go func() {
		defer close(w.done)
		pause := backoff{first: 100 * time.Millisecond, longest: 10 * time.Second}
		for {
			began := time.Now()
			conn, err := link.connect(ctx)
			if err == nil {
				err = do(ctx, conn, w)
			}
			if ctx.Err() != nil {
				return
			}
			if w.trouble() == nil && time.Since(began) > pause.last {
				pause.last = 0 // it held for a while, so this is a new outage
			}
			w.report(err)
			if reason := c.config.explain(*c.doc.Load(), err); reason != logged {
				logged = reason
				log.Warn("broker unavailable; trying again", "error", reason)
			}
			if !pause.wait(ctx) {
				return
			}
		}
	}()
	return w
}

// A backoff doubles its pause each time, with jitter so that nodes spread out.
type backoff struct{ first, longest, last time.Duration }

// wait returns false if ctx ends first.
func (b *backoff) wait(ctx context.Context) bool {
	b.last = min(max(2*b.last, b.first), b.longest)
	select {
	case <-time.After(b.last/2 + rand.N(b.last/2)):
		return true
	case <-ctx.Done():
		return false
	}
}
