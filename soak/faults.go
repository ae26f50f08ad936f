package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"sync"
	"syscall"
	"time"

	"baton.example/baton/internal/testenv"
)

// lease is how long Baton lets a silent node keep its calls.
const lease = 10 * time.Second

// fault is harm that mends itself. Faults overlap, unless they need the same lock.
type fault struct {
	name   string
	lock   *sync.Mutex
	inject func(context.Context) error
}

// deck returns each kind of fault in its usual proportion, shuffled.
func (c *cluster) deck(rng *rand.Rand, edition int) []fault {
	pick := func() *node { return c.nodes[rng.IntN(len(c.nodes))] }
	upTo := func(d time.Duration) time.Duration {
		return time.Duration(rng.Int64N(int64(d))).Round(time.Millisecond)
	}
	deck := []fault{
		kill(pick(), 0), kill(pick(), upTo(time.Second)), kill(pick(), upTo(3*time.Second)),
		pause(pick(), upTo(time.Second)), pause(pick(), upTo(3*time.Second)), pause(pick(), lease+2*time.Second+upTo(2*time.Second)),
		cut(pick(), "cut", (*testenv.TCPProxy).Cut, 0),
		cut(pick(), "refuse", (*testenv.TCPProxy).Down, upTo(2*time.Second)),
		cut(pick(), "silence", (*testenv.TCPProxy).Stall, upTo(2*time.Second)),
		restart("restart the broker", &c.brokerBusy, &c.broker.Process, syscall.SIGTERM),
		restart("restart the database", &c.databaseBusy, &c.database.Process, testenv.FastStop),
		restart("restart the database in immediate mode", &c.databaseBusy, &c.database.Process, testenv.ImmediateStop),
		{"restart each node in turn", new(sync.Mutex), c.roll},
		c.saveRules(edition + 1), c.saveRules(edition + 2),
	}
	rng.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
	return deck
}

// injectFaults starts one fault in the midst of each stage of the load.
func (c *cluster) injectFaults(ctx context.Context, work *group) error {
	defer c.opened.Store(int64(c.faults + 1))
	rng := rand.New(rand.NewPCG(c.seed, senders+1))
	var deck []fault
	for stage := range c.faults {
		if len(deck) == 0 {
			deck = c.deck(rng, stage)
		}
		f := deck[0]
		deck = deck[1:]
		f.lock.Lock()
		if err := c.openStage(ctx, stage, rng.Float64()/2); err != nil {
			f.lock.Unlock()
			return err
		}
		log.Printf("fault %d of %d: %s", stage+1, c.faults, f.name)
		work.start(func() error {
			defer f.lock.Unlock()
			if err := f.inject(ctx); err != nil {
				return fmt.Errorf("%s: %w", f.name, err)
			}
			return nil
		})
	}
	return nil
}

func kill(n *node, down time.Duration) fault {
	return fault{fmt.Sprintf("kill %s for %s", n.name, down), &n.busy, func(ctx context.Context) error {
		return n.restart(ctx, os.Kill, down)
	}}
}

func pause(n *node, d time.Duration) fault {
	return fault{fmt.Sprintf("pause %s for %s", n.name, d), &n.busy, func(ctx context.Context) error {
		return errors.Join(n.Signal(syscall.SIGSTOP), sleep(ctx, d), n.Signal(syscall.SIGCONT))
	}}
}

func cut(n *node, verb string, harm func(*testenv.TCPProxy), d time.Duration) fault {
	return fault{fmt.Sprintf("%s the connections of %s for %s", verb, n.name, d), &n.busy, func(ctx context.Context) error {
		for _, link := range n.links {
			harm(link)
			defer link.Up()
		}
		return sleep(ctx, d)
	}}
}

func restart(name string, lock *sync.Mutex, server *testenv.Process, signal os.Signal) fault {
	return fault{name, lock, func(ctx context.Context) error {
		if err := server.Stop(signal); err != nil {
			return err
		}
		return server.Start(ctx)
	}}
}

func (c *cluster) roll(ctx context.Context) error {
	for _, n := range c.nodes {
		n.busy.Lock()
		err := n.restart(ctx, syscall.SIGTERM, 0)
		n.busy.Unlock()
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *cluster) saveRules(edition int) fault {
	return fault{"save new rules", new(sync.Mutex), func(ctx context.Context) error {
		return c.api(edition).save(ctx, rules(c.target.URL, edition, true))
	}}
}

// restart acts as a supervisor does, for a node that finds no database at its start exits.
func (n *node) restart(ctx context.Context, signal os.Signal, down time.Duration) error {
	if err := errors.Join(n.Stop(signal), sleep(ctx, down)); err != nil {
		return err
	}
	for {
		err := n.Start(ctx)
		if err == nil {
			return nil
		}
		if ended := sleep(ctx, 500*time.Millisecond); ended != nil {
			return errors.Join(ended, err)
		}
	}
}
