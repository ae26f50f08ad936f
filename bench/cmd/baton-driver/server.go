package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"baton.example/baton/bench/harness"
)

// pageSize is the most events in a request, and the most items in a page.
const pageSize = 1000

// server is the client of a running Baton.
type server struct{ api, db string }

type event struct {
	ID   string `json:"id"`
	Type string `json:"type"`
	Data any    `json:"data"`
}

type accepted struct {
	Duplicate bool
	Runs      []string
}

type run struct{ ID, Name, Status, Reason string }

// start runs Baton on an empty store or a copy of the seed, and saves the definitions.
func start(ctx context.Context, r *harness.Round, from harness.Seed, definitions string) (server, error) {
	db, err := prepareStore(ctx, r, from)
	if err != nil {
		return server{}, fmt.Errorf("preparing the store: %w", err)
	}
	harness.Token = rand.Text()
	s, err := launch(ctx, r, "server", db)
	if err != nil {
		return server{}, err
	}
	return s, s.save(ctx, strings.ReplaceAll(definitions, "SINK", r.Sink.URL))
}

// launch runs one node, and waits until it is ready.
func launch(ctx context.Context, r *harness.Round, name, db string) (server, error) {
	program := *serverPath
	if program == "" {
		self, err := os.Executable()
		if err != nil {
			return server{}, err
		}
		program = filepath.Join(filepath.Dir(self), "baton")
	}
	addr := harness.FreeAddr()
	env := []string{"BATON_TOKEN=" + harness.Token, "BATON_SECRET_AMQP_URL=" + harness.AMQPURL}
	if err := r.Spawn(name, env, program, "serve", "--listen", addr, "--db", db); err != nil {
		return server{}, err
	}
	if err := harness.Retry(ctx, func() error { return harness.Get(ctx, "http://"+addr+"/readyz", nil) }); err != nil {
		return server{}, err
	}
	return server{"http://" + addr + "/api/v1", db}, nil
}

func prepareStore(ctx context.Context, r *harness.Round, from harness.Seed) (db string, err error) {
	if *onPostgres {
		address, err := r.CreateDatabase(ctx, from)
		if err != nil {
			return "", err
		}
		return address.String(), nil
	}
	if from != "" {
		err = r.CopyFiles(from)
	}
	return filepath.Join(r.Dir, "baton.db"), err
}

// chosenSeed is empty without -seed.
func chosenSeed() harness.Seed { return harness.Seed(*seed) }

func (s server) save(ctx context.Context, definitions string) error {
	return harness.Send(ctx, http.MethodPut, s.api+"/definitions", "application/yaml", "", []byte(definitions), nil)
}

// send publishes one event as an object, or several as an array.
func (s server) send(ctx context.Context, events []event) error {
	if len(events) == 1 {
		return harness.Post(ctx, s.api+"/events", "", events[0], nil)
	}
	return harness.Post(ctx, s.api+"/events", "", events, nil)
}

// sendOrders publishes n orders in full batches, and checks that each starts one run.
func (s server) sendOrders(ctx context.Context, eventType string, n int) error {
	const senders = 4
	_, err := harness.FanOut(ctx, senders, (n+pageSize-1)/pageSize, func(ctx context.Context, _, i int) error {
		events := eventsOf(eventType, harness.Orders(eventType, i*pageSize, min((i+1)*pageSize, n)))
		var replies []accepted
		if err := harness.Post(ctx, s.api+"/events", "", events, &replies); err != nil {
			return err
		}
		if len(replies) != len(events) {
			return fmt.Errorf("%d events got %d replies", len(events), len(replies))
		}
		for j, reply := range replies {
			if reply.Duplicate || len(reply.Runs) != 1 {
				return fmt.Errorf("event %s: want one new run, got %+v", events[j].ID, reply)
			}
		}
		return nil
	})
	return err
}

func eventsOf(eventType string, orders []harness.Order) []event {
	events := make([]event, len(orders))
	for i, order := range orders {
		events[i] = event{order.ID, eventType, order}
	}
	return events
}

// eachRun visits the runs that a query such as "name=x" finds.
func (s server) eachRun(ctx context.Context, query string, visit func(run) error) error {
	for cursor := ""; ; {
		var page struct {
			Items []run
			Next  string
		}
		address := fmt.Sprintf("%s/runs?%s&limit=%d&cursor=%s", s.api, query, pageSize, url.QueryEscape(cursor))
		if err := harness.Get(ctx, address, &page); err != nil {
			return err
		}
		for _, item := range page.Items {
			if err := visit(item); err != nil {
				return err
			}
		}
		if cursor = page.Next; cursor == "" {
			return nil
		}
	}
}

// awaitSuccess waits for a run to end, unless it has, and checks that it succeeded.
func (s server) awaitSuccess(ctx context.Context, r run) error {
	for r.Status == "running" || r.Status == "waiting" {
		if err := harness.Get(ctx, s.api+"/runs/"+r.ID+"?wait=30s&limit=1", &r); err != nil {
			return err
		}
	}
	if r.Status != "succeeded" {
		return fmt.Errorf("run %s of %s is %s: %s", r.ID, r.Name, r.Status, r.Reason)
	}
	return nil
}

// countSucceeded counts the runs that a query finds, by flow. All of them must succeed.
func (s server) countSucceeded(ctx context.Context, query string) (map[string]int, error) {
	counts := map[string]int{}
	return counts, s.eachRun(ctx, query, func(r run) error {
		counts[r.Name]++
		return s.awaitSuccess(ctx, r)
	})
}
