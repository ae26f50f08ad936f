// Command soak runs real Baton processes under faults, on loopback, and fails
// unless an independent checker finds that every promise was kept.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"baton.example/baton/internal/testenv"
)

// soak holds the flags, and what the trials share.
type soak struct {
	server, only   string
	events, faults int
	seed           uint64
	limit          time.Duration

	// dir holds the nodes' logs.
	dir    string
	broker *testenv.PrivateRabbitMQ
}

func main() {
	var s soak
	flag.StringVar(&s.server, "server", "bin/baton", "the baton program")
	flag.StringVar(&s.only, "only", "", "run one trial: cluster or disk")
	flag.IntVar(&s.events, "events", 1_000_000, "distinct events to send to the cluster")
	flag.IntVar(&s.faults, "faults", 200, "faults to inject; each 15 hold every kind")
	flag.Uint64Var(&s.seed, "seed", 0, "decides the events and the faults (default: a random one)")
	flag.DurationVar(&s.limit, "limit", 20*time.Minute, "time after which the soak fails")
	flag.Parse()
	log.SetFlags(log.Ltime)
	if err := s.run(); err != nil {
		log.Fatal(err)
	}
}

func (s *soak) run() (err error) {
	if flag.NArg() > 0 || s.events < 1 || s.faults < 0 || s.only != "" && s.only != "cluster" && s.only != "disk" {
		return errors.New("-events is at least 1, -faults at least 0, and -only is cluster or disk; there are no other arguments")
	}
	if _, err := exec.LookPath(s.server); err != nil {
		return err
	}
	if s.seed == 0 {
		s.seed = rand.Uint64()
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	ctx, cancel := context.WithTimeoutCause(ctx, s.limit, fmt.Errorf("the soak reached its -limit of %s", s.limit))
	defer cancel()
	if s.dir, err = os.MkdirTemp("", "baton-soak-"); err != nil {
		return err
	}
	log.Printf("seed %d, logs in %s", s.seed, s.dir)
	began := time.Now()
	if err := s.trials(ctx); err != nil {
		return fmt.Errorf("%w\nThe seed was %d, and the nodes' logs are in %s", err, s.seed, s.dir)
	}
	fmt.Printf("Passed in %s with seed %d.\n", time.Since(began).Round(time.Second), s.seed)
	return os.RemoveAll(s.dir)
}

// trials runs one after the other. A trial that passes leaves the queue empty for the next.
func (s *soak) trials(ctx context.Context) (err error) {
	if s.broker, err = testenv.StartRabbitMQ(ctx); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.broker.Close()) }()
	if s.only != "cluster" {
		err = s.diskTrial(ctx)
	}
	if s.only != "disk" && err == nil {
		err = s.clusterTrial(ctx)
	}
	return err
}
