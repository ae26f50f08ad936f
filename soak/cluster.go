package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"

	"baton.example/baton/internal/testenv"
)

const (
	nodeCount = 3
	// Of the senders, the first ones use HTTP and the rest RabbitMQ.
	senders, httpSenders = 6, 4
	maxBatch             = 250
)

// cluster is the trial of three nodes under faults.
type cluster struct {
	*trial
	database                 *testenv.PrivatePostgres
	databaseBusy, brokerBusy sync.Mutex

	// The load is cut into one stage for each fault, so that neither outruns the other.
	// opened is the number of stages that may be sent, and posted the events accepted over HTTP.
	opened, posted atomic.Int64
}

func (s *soak) clusterTrial(ctx context.Context) (err error) {
	// A short log keeps recovery short.
	database, err := testenv.StartPostgres(ctx, "max_wal_size=256MB", "shared_buffers=512MB")
	if err != nil {
		return err
	}
	c := &cluster{trial: s.newTrial(s.events), database: database}
	defer func() { err = errors.Join(err, c.close(), database.Close()) }()
	for i := range nodeCount {
		toDatabase, err := testenv.NewProxy(database.Addr)
		if err != nil {
			return err
		}
		toBroker, err := testenv.NewProxy(s.broker.Addr)
		if err != nil {
			return err
		}
		n := s.newNode("node"+strconv.Itoa(i+1), database.URL(toDatabase.Addr()), s.broker.URL(toBroker.Addr()))
		n.links, c.nodes = []*testenv.TCPProxy{toDatabase, toBroker}, append(c.nodes, n)
	}
	if err := c.begin(ctx); err != nil {
		return err
	}

	work, ctx := newGroup(ctx)
	for i := range senders {
		work.start(func() error { return c.load(ctx, i) })
	}
	work.start(func() error { return c.injectFaults(ctx, work) })
	if work.Wait(); ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return c.judge(ctx, fmt.Sprintf("Three nodes, %d faults", s.faults))
}

// load sends one sender's share of the events.
func (c *cluster) load(ctx context.Context, number int) error {
	overHTTP := number < httpSenders
	var by sender = c.api(number)
	if !overHTTP {
		p := c.publisher()
		defer p.close()
		by = p
	}
	stream, share, stages := c.stream(number+1, overHTTP), (c.events+number)/senders, max(c.faults, 1)
	size := min(max(share/stages/4, 20), maxBatch)
	for stream.made < share {
		stage := int64(stream.made * stages / share)
		if err := until(ctx, func() bool { return stage < c.opened.Load() }); err != nil {
			return err
		}
		fresh, repeats := stream.batch(min(size, share-stream.made))
		if err := c.send(ctx, by, fresh, repeats); err != nil {
			return err
		}
		if overHTTP {
			c.posted.Add(int64(len(fresh)))
		}
	}
	return nil
}

// openStage lets a stage of the load go, and returns when a part of it has been accepted.
func (c *cluster) openStage(ctx context.Context, stage int, part float64) error {
	c.opened.Store(int64(stage + 1))
	due := (float64(stage) + part) / float64(c.faults) * float64(c.events/senders*httpSenders)
	return until(ctx, func() bool { return c.posted.Load() >= int64(due) })
}

// group runs functions together. The first error ends its context.
type group struct {
	sync.WaitGroup
	fail context.CancelCauseFunc
}

func newGroup(ctx context.Context) (*group, context.Context) {
	ctx, fail := context.WithCancelCause(ctx)
	return &group{fail: fail}, ctx
}

func (g *group) start(work func() error) {
	g.Go(func() {
		if err := work(); err != nil {
			g.fail(err)
		}
	})
}
