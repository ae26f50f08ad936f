// Command temporal-driver measures Temporal's development server on SQLite: W1 with
// activities or local activities, W2 by workflow update. The client shares a
// process with the worker, which eager workflow start requires.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"baton.example/baton/bench/harness"
)

var (
	serverPath = flag.String("server", "temporal", "the temporal program")
	serverGOGC = flag.String("server-gogc", "100", "GOGC of the server")
	local      = flag.Bool("local", false, "use local activities")
	eager      = flag.Bool("eager", false, "use eager workflow start and eager activities")
	pollers    = flag.Int("pollers", 2, "workflow task pollers, and activity task pollers")
	pollRate   = flag.Int("transfer-poll-rps", 20, "history.transferProcessorMaxPollRPS of the server's one shard")
	partitions = flag.Int("partitions", 4, "task queue partitions")
)

const (
	taskQueue    = "bench"
	updateName   = "apply"
	rejectedType = "Rejected"
	// patience keeps a backlog from timing tasks out, which would repeat sink calls.
	patience = time.Minute
)

func main() {
	harness.Main(harness.Peer{Name: "temporal", Workloads: harness.Standard(launch), App: app})
}

func launch(ctx context.Context, r *harness.Round) (harness.Engine, error) {
	r.Store = harness.FreeAddr()
	host, port, err := net.SplitHostPort(r.Store)
	if err != nil {
		return harness.Engine{}, err
	}
	args := []string{
		"server", "start-dev", "--headless", "--ip", host, "--port", port, "--log-level", "error",
		"--db-filename", filepath.Join(r.Dir, "temporal.db"),
		"--sqlite-pragma", "journal_mode=WAL", "--sqlite-pragma", "synchronous=FULL",
	}
	for key, value := range map[string]any{
		"frontend.enableServerVersionCheck":    false,
		"system.enableEagerWorkflowStart":      *eager,
		"system.enableActivityEagerExecution":  *eager,
		"history.transferProcessorMaxPollRPS":  *pollRate,
		"matching.numTaskqueueReadPartitions":  *partitions,
		"matching.numTaskqueueWritePartitions": *partitions,
	} {
		args = append(args, "--dynamic-config-value", fmt.Sprintf("%s=%v", key, value))
	}
	env := []string{"TEMPORAL_VERSION_CHECK_DISABLED=1", "GOGC=" + *serverGOGC}
	if err := r.Spawn("server", env, *serverPath, args...); err != nil {
		return harness.Engine{}, err
	}
	if err := harness.AwaitListener(ctx, r.Store); err != nil {
		return harness.Engine{}, err
	}
	return r.StartApp(ctx)
}

func app(ctx context.Context) error {
	logger := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	c, err := client.DialContext(ctx, client.Options{HostPort: harness.Store(), Logger: log.NewStructuredLogger(logger)})
	if err != nil {
		return err
	}
	w := worker.New(c, taskQueue, worker.Options{
		MaxConcurrentWorkflowTaskPollers: *pollers,
		MaxConcurrentActivityTaskPollers: *pollers,
		StickyScheduleToStartTimeout:     patience,
	})
	w.RegisterWorkflow(flow)
	w.RegisterWorkflow(entity)
	w.RegisterActivity(harness.CallSink)
	if err := w.Start(); err != nil {
		return err
	}
	f := &front{client: c}
	return harness.Engine{Start: f.start, Apply: f.apply}.Serve()
}

// front turns the harness's requests into Temporal client calls.
type front struct {
	client  client.Client
	started sync.Map // Keys of the entities whose workflow is running.
}

func (f *front) start(ctx context.Context, order harness.Order) error {
	_, err := f.client.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID:                    order.ID,
		TaskQueue:             taskQueue,
		WorkflowIDReusePolicy: enums.WORKFLOW_ID_REUSE_POLICY_REJECT_DUPLICATE,
		WorkflowTaskTimeout:   patience,
		EnableEagerStart:      *eager,
	}, flow, order)
	return err
}

func (f *front) apply(ctx context.Context, t harness.Transition) (e harness.Entity, err error) {
	if _, running := f.started.LoadOrStore(t.Entity, true); !running {
		options := client.StartWorkflowOptions{ID: t.Entity, TaskQueue: taskQueue, EnableEagerStart: *eager}
		if _, err := f.client.ExecuteWorkflow(ctx, options, entity); err != nil {
			return e, err
		}
	}
	update, err := f.client.UpdateWorkflow(ctx, client.UpdateWorkflowOptions{
		WorkflowID:   t.Entity,
		UpdateID:     t.RequestID,
		UpdateName:   updateName,
		Args:         []any{t},
		WaitForStage: client.WorkflowUpdateStageCompleted,
	})
	if err == nil {
		err = update.Get(ctx, &e)
	}
	if failure, ok := errors.AsType[*temporal.ApplicationError](err); ok && failure.Type() == rejectedType {
		err = harness.ErrRejected
	}
	return e, err
}

func flow(ctx workflow.Context, order harness.Order) error {
	if !order.IsLarge() {
		return nil
	}
	execute := workflow.ExecuteActivity
	if *local {
		execute = workflow.ExecuteLocalActivity
	}
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{StartToCloseTimeout: patience})
	ctx = workflow.WithLocalActivityOptions(ctx, workflow.LocalActivityOptions{StartToCloseTimeout: patience})
	for step := 1; step <= harness.Steps; step++ {
		if err := execute(ctx, harness.CallSink, harness.Call{Run: order.ID, Step: step}).Get(ctx, nil); err != nil {
			return err
		}
	}
	return nil
}

// entity holds one key's state. Its event history is the transition history.
func entity(ctx workflow.Context) error {
	var current harness.Entity
	err := workflow.SetUpdateHandler(ctx, updateName, func(_ workflow.Context, t harness.Transition) (harness.Entity, error) {
		next, _, err := current.Apply(t)
		if err != nil {
			return current, temporal.NewApplicationError(err.Error(), rejectedType)
		}
		current = next
		return current, nil
	})
	if err != nil {
		return err
	}
	return workflow.Await(ctx, func() bool { return false })
}
