// Command river-driver measures W1 on River with PostgreSQL, as three chained jobs.
package main

import (
	"context"
	"flag"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"

	"baton.example/baton/bench/harness"
)

var (
	maxWorkers = flag.Int("workers", 100, "QueueConfig.MaxWorkers")
	cooldown   = flag.Duration("cooldown", 100*time.Millisecond, "Config.FetchCooldown")
	poll       = flag.Duration("poll", time.Second, "Config.FetchPollInterval")
)

func main() {
	harness.Main(harness.Peer{Name: "river", Workloads: harness.Standard(harness.LaunchOnPostgres), App: app})
}

func app(ctx context.Context) error {
	pool, err := harness.OpenPool(ctx)
	if err != nil {
		return err
	}
	driver := riverpgxv5.New(pool)
	migrator, err := rivermigrate.New(driver, nil)
	if err != nil {
		return err
	}
	if _, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return err
	}
	workers := river.NewWorkers()
	river.AddWorker(workers, &stepWorker{pool: pool})
	client, err := river.NewClient(driver, &river.Config{
		FetchCooldown:     *cooldown,
		FetchPollInterval: *poll,
		Queues:            map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: *maxWorkers}},
		Workers:           workers,
	})
	if err != nil {
		return err
	}
	if err := client.Start(ctx); err != nil {
		return err
	}
	return harness.Engine{Start: func(ctx context.Context, order harness.Order) error {
		unique := &river.InsertOpts{UniqueOpts: river.UniqueOpts{ByArgs: true}}
		_, err := client.Insert(ctx, stepArgs{Order: order, Step: 1}, unique)
		return err
	}}.Serve()
}

type stepArgs struct {
	harness.Order
	Step int `json:"step"`
}

func (stepArgs) Kind() string { return "step" }

type stepWorker struct {
	river.WorkerDefaults[stepArgs]
	pool *pgxpool.Pool
}

func (w *stepWorker) Work(ctx context.Context, job *river.Job[stepArgs]) error {
	order, step := job.Args.Order, job.Args.Step
	if step == 1 && !order.IsLarge() {
		return nil
	}
	if err := harness.CallSink(ctx, harness.Call{Run: order.ID, Step: step}); err != nil {
		return err
	}
	if step == harness.Steps {
		return nil // River's batching completer records it.
	}
	return pgx.BeginFunc(ctx, w.pool, func(tx pgx.Tx) error {
		if _, err := river.JobCompleteTx[*riverpgxv5.Driver](ctx, tx, job); err != nil {
			return err
		}
		_, err := river.ClientFromContext[pgx.Tx](ctx).InsertTx(ctx, tx, stepArgs{Order: order, Step: step + 1}, nil)
		return err
	})
}
