// Command restate-driver measures Restate: W1 as a workflow or a service, W2 as a virtual object.
//
// restate-server asks GitHub for its latest release at every start, even with
// telemetry off, so this command first moves into a network namespace of its
// own, and starts the server only where loopback is the sole network.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strconv"

	restate "github.com/restatedev/sdk-go"
	"github.com/restatedev/sdk-go/server"

	"baton.example/baton/bench/harness"
)

var (
	serverPath  = flag.String("server", "restate-server", "the restate-server program")
	partitions  = flag.Int("partitions", 24, "default-num-partitions")
	invocations = flag.Int("invocations", 1000, "worker.invoker.concurrent-invocations-limit")
	batchSize   = flag.Int("batch", 32, "worker.max-command-batch-size")
	retention   = flag.String("journal-retention", "1d", "default-journal-retention")
	asService   = flag.Bool("service", false, "run W1 as a service with an idempotency key, not as a workflow")
	lazyState   = flag.Bool("lazy-state", false, "fetch W2 state on demand instead of sending all of it")
)

// config leaves log-server.rocksdb-disable-wal-fsync at its default, false.
const config = `
base-dir = %q
disable-telemetry = true
disable-prometheus = true
log-filter = "error"
listen-mode = "tcp"
bind-ip = "127.0.0.1"
bind-address = %[2]q
advertised-host = "127.0.0.1"
advertised-address = "http://%[2]s/"
default-num-partitions = %d
default-journal-retention = %q
[admin]
bind-address = %q
disable-web-ui = true
[ingress]
bind-address = %q
[worker]
max-command-batch-size = %d
[worker.invoker]
concurrent-invocations-limit = %d
`

func main() {
	if err := isolate(); err != nil {
		log.Fatal(err)
	}
	harness.Main(harness.Peer{Name: "restate", Workloads: harness.Standard(launch), App: app})
}

func launch(ctx context.Context, r *harness.Round) (harness.Engine, error) {
	if err := requireLoopbackOnly(); err != nil {
		return harness.Engine{}, err
	}
	admin, ingress := harness.FreeAddr(), harness.FreeAddr()
	path := filepath.Join(r.Dir, "restate.toml")
	text := fmt.Sprintf(config, r.Dir, harness.FreeAddr(), *partitions, *retention, admin, ingress, *batchSize, *invocations)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		return harness.Engine{}, err
	}
	if err := r.Spawn("server", []string{"DO_NOT_TRACK=1"}, *serverPath, "--no-logo", "--config-file", path); err != nil {
		return harness.Engine{}, err
	}
	if _, err := r.StartApp(ctx); err != nil {
		return harness.Engine{}, err
	}
	deployment := map[string]string{"uri": "http://" + r.AppAddr}
	err := harness.Retry(ctx, func() error {
		return harness.Post(ctx, "http://"+admin+"/deployments", "", deployment, nil)
	})
	if err != nil {
		return harness.Engine{}, err
	}
	base := "http://" + ingress
	err = harness.Retry(ctx, func() error { // The ingress learns of the deployment a moment later.
		return harness.Post(ctx, base+"/FlowService/run", "", harness.Order{}, nil)
	})
	return client(base), err
}

func client(base string) harness.Engine {
	return harness.Engine{
		Start: func(ctx context.Context, order harness.Order) error {
			if *asService {
				return harness.Post(ctx, base+"/FlowService/run/send", order.ID, order, nil)
			}
			return harness.Post(ctx, base+"/FlowWorkflow/"+order.ID+"/run/send", "", order, nil)
		},
		Apply: func(ctx context.Context, t harness.Transition) (e harness.Entity, err error) {
			err = harness.Post(ctx, base+"/Entity/"+t.Entity+"/apply", t.RequestID, t, &e)
			return e, err
		},
	}
}

func app(ctx context.Context) error {
	workflow := func(ctx restate.WorkflowContext, order harness.Order) (restate.Void, error) {
		return flow(ctx, order)
	}
	return server.NewRestate().
		WithLogger(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}), true).
		Bind(restate.NewService("FlowService").Handler("run", restate.NewServiceHandler(flow))).
		Bind(restate.NewWorkflow("FlowWorkflow").Handler("run", restate.NewWorkflowHandler(workflow))).
		Bind(restate.NewObject("Entity", restate.WithEnableLazyState(*lazyState)).
			Handler("apply", restate.NewObjectHandler(apply))).
		Start(ctx, harness.AppAddr())
}

func flow(ctx restate.Context, order harness.Order) (restate.Void, error) {
	if !order.IsLarge() {
		return restate.Void{}, nil
	}
	for step := 1; step <= harness.Steps; step++ {
		err := restate.RunVoid(ctx, func(ctx restate.RunContext) error {
			return harness.CallSink(ctx, harness.Call{Run: order.ID, Step: step})
		})
		if err != nil {
			return restate.Void{}, err
		}
	}
	return restate.Void{}, nil
}

func apply(ctx restate.ObjectContext, t harness.Transition) (harness.Entity, error) {
	current, getErr := restate.Get[harness.Entity](ctx, "entity")
	if getErr != nil {
		return current, getErr
	}
	next, entry, err := current.Apply(t)
	if err != nil {
		return current, restate.ToTerminalError(err, restate.WithErrorCode(http.StatusConflict))
	}
	restate.Set(ctx, "entity", next)
	restate.Set(ctx, "history/"+strconv.Itoa(next.Version), entry)
	return next, nil
}
