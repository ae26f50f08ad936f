package engine

import (
	"sync"
	"time"
)

// crew makes one lane's committed calls, in order and a bounded number at once.
// A worker goes from one call to the next without waiting for the loop, which
// is what keeps a fast target busy between commits.
type crew struct {
	mu      sync.Mutex
	queue   []*claim
	workers int
	limit   int
}

// add queues a call, and reports whether to start another worker.
func (c *crew) add(call *claim, limit int) (hire bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.queue, c.limit = append(c.queue, call), limit
	if hire = c.workers < limit; hire {
		c.workers++
	}
	return hire
}

// next gives a worker its next call, or lets it go.
func (c *crew) next() (call *claim, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.queue) == 0 || c.workers > c.limit {
		c.workers--
		return nil, false
	}
	call, c.queue[0] = c.queue[0], nil
	c.queue = c.queue[1:]
	return call, true
}

// recall takes back the calls that were claimed before a time and have not begun.
func (c *crew) recall(before time.Time) (calls []*claim) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for len(c.queue) > 0 && !c.queue[0].at.After(before) {
		calls, c.queue = append(calls, c.queue[0]), c.queue[1:]
	}
	return calls
}

// dispatch hands a committed call to its lane's crew.
func (l *loop) dispatch(c *claim) {
	l.awaited++
	if crew := &c.lane.crew; crew.add(c, c.lane.limit()) {
		l.spawn(func() {
			for call, ok := crew.next(); ok; call, ok = crew.next() {
				// After a long pause of this process, another node may have made the call.
				if l.steady().Sub(call.at) > lease/2 {
					l.handBack(call)
				} else {
					l.call(call)
				}
			}
		})
	}
}

// recall sends back to the database the claimed calls that have not begun by
// now, because their target has slowed down or the node is stopping.
func (l *loop) recall(before time.Time) {
	for _, lane := range l.lanes.all {
		for _, c := range lane.crew.recall(before) {
			lane.latency = 0
			l.handBack(c)
		}
	}
}

// handBack answers for a call that was never made.
func (e *Engine) handBack(c *claim) {
	e.inbox.addResult(&job{ended: &ended{claim: c, result: c.result(unmade)}})
}
