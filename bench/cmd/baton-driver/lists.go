package main

import (
	"context"
	"fmt"

	"baton.example/baton/bench/harness"
)

const listLimit = 100

// listQueries are timed on a filled store. Its finished runs lie behind all the
// sleeping ones, so a query that lacks an index has far to look.
var listQueries = []struct {
	name, query string
	items       int
}{
	{"newest", "", listLimit},
	{"name", "name=finished", listLimit},
	{"status", "status=succeeded", listLimit},
	{"key", "key=" + harness.Orders("finished", 0, 1)[0].ID, 1},
	{"none", "name=sleeping&status=succeeded", 0},
}

// lists times the first page of each query, on the seed or else on N runs of each kind.
func lists(ctx context.Context, r *harness.Round) error {
	s, err := start(ctx, r, chosenSeed(), fillDefinitions)
	if err == nil && *seed == "" {
		err = s.fill(ctx, max(r.N, listLimit))
	}
	if err != nil {
		return err
	}
	r.Result.P50 = map[string]float64{}
	for _, list := range listQueries {
		took, err := harness.FanOut(ctx, 1, r.Serial, func(ctx context.Context, _, _ int) error {
			items, err := s.firstPage(ctx, fmt.Sprintf("limit=%d&%s", listLimit, list.query))
			if err == nil && len(items) != list.items {
				return fmt.Errorf("runs?%s: want %d items, got %d", list.query, list.items, len(items))
			}
			return err
		})
		if err != nil {
			return err
		}
		r.Result.P50[list.name] = harness.PercentileMS(took, 50)
	}
	return s.timeConsole(ctx, r)
}

// timeConsole times what the console's pages ask for, beside the lists.
func (s server) timeConsole(ctx context.Context, r *harness.Round) error {
	newest, err := s.firstPage(ctx, "limit=1")
	if err != nil {
		return err
	}
	for name, path := range map[string]string{
		"overview": "/overview?since=15m", "run": "/runs/" + newest[0].ID, "search": "/search?q=" + harness.Orders("finished", 0, 1)[0].ID,
	} {
		took, err := harness.FanOut(ctx, 1, r.Serial, func(ctx context.Context, _, _ int) error {
			return harness.Get(ctx, s.api+path, new(struct{}))
		})
		if err != nil {
			return err
		}
		r.Result.P50[name] = harness.PercentileMS(took, 50)
	}
	return nil
}

func (s server) firstPage(ctx context.Context, query string) ([]run, error) {
	var page struct{ Items []run }
	err := harness.Get(ctx, s.api+"/runs?"+query, &page)
	return page.Items, err
}
