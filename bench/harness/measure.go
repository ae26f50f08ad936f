package harness

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// phases is the part of a round that differs between W1 and W2.
type phases interface {
	// one performs a single operation and returns its latency.
	one(ctx context.Context) (time.Duration, error)
	// warmUp prepares the engine for the timed phases.
	warmUp(ctx context.Context) error
	// load performs n operations from Clients goroutines. It returns the time
	// taken and each request's round trip (in W1, to the start's acknowledgement).
	load(ctx context.Context, n int) (time.Duration, []time.Duration, error)
	// verify checks deduplication and the results, and returns the operations done.
	verify(ctx context.Context) (int, error)
}

func (r *Round) measure(ctx context.Context, work phases) error {
	if _, err := work.one(ctx); err != nil {
		return fmt.Errorf("first operation: %w", err)
	}
	r.Result.Startup = milliseconds(time.Since(r.launched))
	time.Sleep(time.Second)
	r.Result.IdleMiB = r.memoryMiB("VmRSS:")
	diskBefore, err := r.diskBytes(ctx)
	if err != nil {
		return err
	}

	if err := work.warmUp(ctx); err != nil {
		return fmt.Errorf("warm-up: %w", err)
	}
	serial := make([]time.Duration, r.Serial)
	for i := range serial {
		if serial[i], err = work.one(ctx); err != nil {
			return fmt.Errorf("latency phase: %w", err)
		}
	}
	r.Result.SerialP50, r.Result.SerialP99 = PercentileMS(serial, 50), PercentileMS(serial, 99)

	stop := r.StartMeter()
	elapsed, loaded, err := work.load(ctx, r.N)
	if err != nil {
		return fmt.Errorf("throughput phase: %w", err)
	}
	stop(r.N, elapsed)
	r.Result.LoadedP50, r.Result.LoadedP99 = PercentileMS(loaded, 50), PercentileMS(loaded, 99)

	operations, err := work.verify(ctx)
	if err != nil {
		return err
	}
	r.stopProcesses()
	diskAfter, err := r.diskBytes(ctx)
	r.Result.DiskBytes = (diskAfter - diskBefore) / int64(operations)
	return err
}

// StartMeter begins the throughput phase. The function that it returns ends
// it, and records the rate, the CPU time per operation and the peak memory.
func (r *Round) StartMeter() (stop func(operations int, elapsed time.Duration)) {
	before := r.cpuMicros()
	return func(operations int, elapsed time.Duration) {
		r.Result.CPUMicros = r.cpuMicros()
		for name, micros := range r.Result.CPUMicros {
			r.Result.CPUMicros[name] = (micros - before[name]) / int64(operations)
		}
		r.Result.PeakMiB = r.memoryMiB("VmHWM:")
		r.Result.Seconds = elapsed.Seconds()
		r.Result.PerSecond = float64(operations) / elapsed.Seconds()
	}
}

// FanOut shares requests 0 to n-1 among the given number of goroutines, and times each.
func FanOut(ctx context.Context, clients, n int, request func(ctx context.Context, client, i int) error) ([]time.Duration, error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	took := make([]time.Duration, n)
	var claimed atomic.Int64
	var wg sync.WaitGroup
	for client := range clients {
		wg.Go(func() {
			for i := int(claimed.Add(1)) - 1; i < n; i = int(claimed.Add(1)) - 1 {
				began := time.Now()
				if err := request(ctx, client, i); err != nil {
					fail(err)
					return
				}
				took[i] = time.Since(began)
			}
		})
	}
	wg.Wait()
	return took, context.Cause(ctx)
}

// PercentileMS is the nearest-rank percentile in milliseconds, or 0 without samples.
func PercentileMS(samples []time.Duration, percent int) float64 {
	if len(samples) == 0 {
		return 0
	}
	slices.Sort(samples)
	return milliseconds(samples[(len(samples)*percent+99)/100-1])
}

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }
