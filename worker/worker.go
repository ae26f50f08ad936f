// Package worker performs actions for a Baton server, over HTTP, from another
// process. It needs only the standard library.
package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"sync"
	"time"

	"baton.example/baton/action"
)

// Options says where a worker connects. URL and Token are required.
type Options struct {
	// URL is the server's, such as http://127.0.0.1:8470, or that of a load balancer.
	URL string
	// Token needs the role worker, and must name each of the actions.
	Token string
	// Name is shown in the list of actions. It is the host's name and the process id if empty.
	Name string
	// Concurrency is the most tasks of each action at once. It is 64 if zero.
	Concurrency int
	// Lease is how soon this worker's tasks go to another if it dies. It is 5 seconds if zero.
	Lease time.Duration
	// Client makes the requests, if set. It must let one take a minute.
	Client *http.Client
	// Logger is slog.Default() if nil.
	Logger *slog.Logger
}

// Run announces actions and performs their tasks until ctx ends. It then takes
// no more, finishes and reports those in hand, and returns nil. It waits for a
// server that is down, and returns a *Refusal if the server turns it away.
func Run(ctx context.Context, options Options, actions ...action.Action) error {
	if err := options.complete(); err != nil {
		return err
	}
	if len(actions) == 0 {
		return errors.New("a worker needs at least one action")
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var all sync.WaitGroup
	for _, a := range actions {
		all.Go(func() { newLane(&options, a, stop).serve(ctx) })
	}
	all.Wait()
	if refusal, ok := errors.AsType[*Refusal](context.Cause(ctx)); ok {
		return refusal
	}
	return nil
}

func (o *Options) complete() error {
	host, _ := os.Hostname() // The process id will do.
	o.Name = cmp.Or(o.Name, fmt.Sprintf("%s:%d", host, os.Getpid()))
	o.Concurrency, o.Lease, o.Logger = cmp.Or(o.Concurrency, 64), cmp.Or(o.Lease, 5*time.Second), cmp.Or(o.Logger, slog.Default())
	if o.Client == nil {
		o.Client = &http.Client{Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: 64, IdleConnTimeout: time.Minute}}
	}
	if r, err := http.NewRequest(http.MethodGet, o.URL, nil); err != nil || r.URL.Scheme != "http" && r.URL.Scheme != "https" {
		return errors.New("a worker needs the server's URL, such as http://127.0.0.1:8470")
	}
	if o.Concurrency < 0 || o.Concurrency > maxBatch {
		return fmt.Errorf("a worker's Concurrency is from 1 to %d", maxBatch)
	}
	if o.Lease < 100*time.Millisecond || o.Lease > time.Hour {
		return errors.New("a worker's Lease is from 100ms to 1h")
	}
	return nil
}
