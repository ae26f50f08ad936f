package main

import (
	"context"
	"errors"
	"strconv"
	"time"

	"baton.example/baton/bench/harness"
)

// cluster is W1 on several nodes, each held back by its limit of calls to a slow
// target. The first gets every event, so the rest help only by sharing its backlog.
func cluster(ctx context.Context, r *harness.Round) error {
	if !*onPostgres {
		return errors.New("nodes share only PostgreSQL; add -pg")
	}
	first, err := start(ctx, r, chosenSeed(), threeCalls)
	if err != nil {
		return err
	}
	for i := 2; i <= *nodeCount; i++ {
		if _, err := launch(ctx, r, "server"+strconv.Itoa(i), first.db); err != nil {
			return err
		}
	}
	return flows{calls: harness.Calls{Delay: 100 * time.Millisecond}}.measure(ctx, r, first)
}
