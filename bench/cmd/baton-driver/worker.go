package main

import (
	"context"
	"os"
	"strings"

	"baton.example/baton/action"
	"baton.example/baton/bench/harness"
	"baton.example/baton/worker"
)

const threeTasks = `
kind: action
name: sink
---` + flowHead + `
  - {id: one, do: sink, with: {run: "${payload.id}", step: 1}}
  - {id: two, do: sink, with: {run: "${payload.id}", step: 2}}
  - {id: three, do: sink, with: {run: "${payload.id}", step: 3}}
`

// startWorker starts the app, which inherits the server's address and token.
func startWorker(r *harness.Round, s server) error {
	for name, value := range map[string]string{"BENCH_BATON_URL": strings.TrimSuffix(s.api, "/api/v1"), "BENCH_BATON_TOKEN": harness.Token} {
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	return r.SpawnApp()
}

// work is the app: a worker that calls the sink, as the peers' apps do.
func work(ctx context.Context) error {
	sink := action.New("sink", "Call the sink.", func(ctx context.Context, _ action.Call, call harness.Call) (any, error) {
		return nil, harness.CallSink(ctx, call)
	})
	return worker.Run(ctx, worker.Options{URL: os.Getenv("BENCH_BATON_URL"), Token: os.Getenv("BENCH_BATON_TOKEN"), Concurrency: 256}, sink)
}
