package harness

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"
)

var (
	loadSize   = flag.Int("n", 1000, "operations in the throughput phase")
	serialSize = flag.Int("serial", 200, "operations in the one-at-a-time latency phase")
	rounds     = flag.Int("rounds", 1, "rounds, each on fresh processes and storage")
	roundLimit = flag.Duration("timeout", 10*time.Minute, "time limit of one round")
	workDir    = flag.String("dir", os.TempDir(), "where each round makes its directory")
	appGOGC    = flag.String("app-gogc", "100", "GOGC of the app process")

	extraEnv []string
)

// Peer is one product under measurement.
type Peer struct {
	Name string
	// Workloads are what -workload chooses from. They run in the driver.
	Workloads map[string]Workload
	// App runs in the app process, if a workload starts one, until that is ended.
	App func(context.Context) error
}

// Workload starts a product, loads it, checks the outcome and fills in the round's Result.
type Workload func(context.Context, *Round) error

// Launch starts a peer's processes and returns its client.
type Launch func(context.Context, *Round) (Engine, error)

// LaunchApp is the Launch of a peer that has nothing to start but its app.
func LaunchApp(ctx context.Context, r *Round) (Engine, error) { return r.StartApp(ctx) }

// Standard returns the workloads w1 and w2 of the peer that launch starts.
func Standard(launch Launch) map[string]Workload {
	return map[string]Workload{
		"w1": func(ctx context.Context, r *Round) error {
			engine, err := launch(ctx, r)
			if err != nil {
				return fmt.Errorf("launch: %w", err)
			}
			return r.MeasureFlows(ctx, Flows{Start: func(ctx context.Context, orders []Order) error {
				return engine.Start(ctx, orders[0])
			}})
		},
		"w2": func(ctx context.Context, r *Round) error {
			engine, err := launch(ctx, r)
			if err != nil {
				return fmt.Errorf("launch: %w", err)
			}
			return r.MeasureTransitions(ctx, engine.Apply)
		},
	}
}

// Result is one round's measurements, printed as a line of JSON. What a
// workload does not measure is left out.
type Result struct {
	Peer      string  `json:"peer"`
	Args      string  `json:"args"`
	Seconds   float64 `json:"seconds,omitzero"`
	PerSecond float64 `json:"per_second,omitzero"`
	// Serial latencies are of one operation at a time.
	SerialP50 float64 `json:"serial_p50_ms,omitzero"`
	SerialP99 float64 `json:"serial_p99_ms,omitzero"`
	// Loaded latencies are request round trips during the throughput phase.
	LoadedP50 float64 `json:"loaded_p50_ms,omitzero"`
	LoadedP99 float64 `json:"loaded_p99_ms,omitzero"`
	// P50 holds the serial latencies of a workload that times several kinds of request.
	P50 map[string]float64 `json:"p50_ms,omitempty"`
	// Startup runs from the first process's launch to the first finished operation.
	Startup float64 `json:"startup_ms,omitzero"`
	// Memory is by process. PostgreSQL's is PSS, and its peak is read as the load ends.
	IdleMiB map[string]float64 `json:"idle_mib,omitempty"`
	PeakMiB map[string]float64 `json:"peak_mib,omitempty"`
	// CPUMicros is CPU time per operation in the throughput phase, by process.
	CPUMicros map[string]int64 `json:"cpu_us_per_op,omitempty"`
	DiskBytes int64            `json:"disk_bytes_per_op,omitzero"`
	// Throttled counts the requests that were told to come back later.
	Throttled int64 `json:"throttled,omitzero"`
}

// Main runs the peer's program, as the driver or as the app.
func Main(peer Peer) {
	names := slices.Sorted(maps.Keys(peer.Workloads))
	name := flag.String("workload", "w1", "one of "+strings.Join(names, ", "))
	flag.Func("env", "NAME=VALUE for the measured processes but not the driver; may be repeated", func(setting string) error {
		if !strings.Contains(setting, "=") {
			return errors.New("give NAME=VALUE")
		}
		extraEnv = append(extraEnv, setting)
		return nil
	})
	flag.Parse()
	log.SetFlags(0)
	if AppAddr() != "" {
		log.Fatal(peer.App(context.Background()))
	}
	workload := peer.Workloads[*name]
	if workload == nil {
		log.Fatalf("-workload is one of %s, not %q", strings.Join(names, ", "), *name)
	}
	if *loadSize < 1 || *serialSize < 0 {
		log.Fatal("-n is at least 1, and -serial at least 0")
	}
	for range *rounds {
		result, err := runRound(workload)
		if err != nil {
			log.Fatalf("%s: %v", peer.Name, err)
		}
		result.Peer, result.Args = peer.Name, strings.Join(os.Args[1:], " ")
		if err := json.NewEncoder(os.Stdout).Encode(result); err != nil {
			log.Fatal(err)
		}
	}
}

func runRound(workload Workload) (Result, error) {
	// A signal ends the round in good order, so that its database and queue are removed.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, *roundLimit)
	defer cancel()
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)

	round, err := newRound(abort)
	if err != nil {
		return Result{}, err
	}
	defer round.close()
	err = workload(ctx, round)
	if cause := context.Cause(ctx); cause != nil && !errors.Is(err, cause) {
		err = errors.Join(cause, err)
	}
	round.Result.Throttled = throttled.Swap(0)
	return round.Result, err
}
