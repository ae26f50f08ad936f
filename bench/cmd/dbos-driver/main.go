// Command dbos-driver measures W1 on DBOS Transact with PostgreSQL. Workflows are
// started directly, not through a queue. No Conductor key is set, so DBOS
// connects to nothing but the database.
package main

import (
	"context"
	"log/slog"
	"os"

	"github.com/dbos-inc/dbos-transact-golang/dbos"

	"baton.example/baton/bench/harness"
)

func main() {
	harness.Main(harness.Peer{Name: "dbos", Workloads: harness.Standard(harness.LaunchOnPostgres), App: app})
}

func app(ctx context.Context) error {
	engine, err := dbos.NewContext(ctx, dbos.Config{
		AppName:            "bench",
		ApplicationVersion: "1",
		DatabaseURL:        harness.Store(),
		Logger:             slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})),
	})
	if err != nil {
		return err
	}
	dbos.RegisterWorkflow(engine, flow)
	if err := dbos.Launch(engine); err != nil {
		return err
	}
	return harness.Engine{Start: func(_ context.Context, order harness.Order) error {
		_, err := dbos.RunWorkflow(engine, flow, order, dbos.WithWorkflowID(order.ID))
		return err
	}}.Serve()
}

func flow(ctx dbos.Context, order harness.Order) (bool, error) {
	if !order.IsLarge() {
		return false, nil
	}
	for step := 1; step <= harness.Steps; step++ {
		_, err := dbos.RunAsStep(ctx, func(ctx context.Context) (bool, error) {
			return true, harness.CallSink(ctx, harness.Call{Run: order.ID, Step: step})
		}, dbos.WithStepName("call"))
		if err != nil {
			return false, err
		}
	}
	return true, nil
}
