package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"baton.example/baton/bench/harness"
)

// cleanUpLimit is how long a driver may take to stop its server and remove its store.
const cleanUpLimit = time.Minute

// benchmark takes some jobs through their rounds, and keeps what became of each.
type benchmark struct {
	options
	bin   string
	jobs  []job
	began time.Time
	raw   *os.File

	// found holds what became of each need, and filled of each job that fills a store.
	found   map[*need]finding
	filled  map[job]error
	results map[job][]harness.Result
	failed  map[job]error
}

func newBenchmark(o options, jobs []job) (*benchmark, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(o.dir, 0o755); err != nil {
		return nil, err
	}
	raw, err := os.Create(filepath.Join(o.dir, "results.jsonl"))
	return &benchmark{
		options: o, bin: filepath.Dir(self), jobs: jobs, began: time.Now(), raw: raw,
		found: map[*need]finding{}, filled: map[job]error{}, results: map[job][]harness.Result{}, failed: map[job]error{},
	}, err
}

// prepare installs what the jobs need, and fills the big stores.
func (b *benchmark) prepare(ctx context.Context) {
	for _, j := range b.jobs {
		for _, n := range needsOf(j) {
			if _, known := b.found[n]; !known {
				if b.found[n] = n.find(ctx, b.tools); b.found[n].err != nil {
					log.Printf("going on without %s: %v", n.name, b.found[n].err)
				}
			}
		}
	}
	for _, j := range b.jobs {
		if _, tried := b.filled[j.filler()]; j.filledBy != "" && !tried && b.lacks(j) == nil {
			log.Printf("filling a store: %s", b.label(j.filler()))
			_, b.filled[j.filler()] = b.drive(ctx, j.filler())
		}
	}
}

// filler is the job that fills the store that j starts on.
func (j job) filler() job {
	return job{peer: baton, args: "-workload " + j.filledBy, n: bigStore, filledBy: j.filledBy, store: j.store}
}

// lacks returns something that the job needs and that is not to be had, or nil.
func (b *benchmark) lacks(j job) *need {
	for _, n := range needsOf(j) {
		if b.found[n].err != nil {
			return n
		}
	}
	return nil
}

// measure runs every job in each round, so that a drift in the machine's speed hits all alike.
func (b *benchmark) measure(ctx context.Context) {
	for round := 1; round <= b.rounds; round++ {
		for _, j := range b.jobs {
			if ctx.Err() != nil {
				return
			}
			if b.lacks(j) != nil || b.failed[j] != nil || j.once && round > 1 {
				continue
			}
			if err := b.filled[j.filler()]; err != nil {
				b.failed[j] = fmt.Errorf("filling the store: %w", err)
				continue
			}
			log.Printf("%6s  round %d of %d: %s", time.Since(b.began).Round(time.Second), round, b.rounds, b.label(j))
			result, err := b.drive(ctx, j)
			switch {
			case err == nil:
				b.results[j] = append(b.results[j], result)
			case ctx.Err() == nil:
				b.failed[j] = err
			}
		}
	}
}

// arguments are those that decide a job's figures. The ones that say where files go are left to drive.
func (b *benchmark) arguments(j job) []string {
	const least = 200 // Fewer would not fill a page of a list.
	n := max(int(float64(j.n)*b.scale), min(j.n, least))
	args := append(strings.Fields(j.args), "-n", strconv.Itoa(n))
	if j.store == postgres {
		args = append(args, "-pg")
	}
	return args
}

func (b *benchmark) label(j job) string {
	label := j.peer + "-driver " + strings.Join(b.arguments(j), " ")
	if j.filledBy != "" {
		label += " -seed NAME"
	}
	return label
}

// drive runs one round of a job.
func (b *benchmark) drive(ctx context.Context, j job) (result harness.Result, err error) {
	args := append(b.arguments(j), "-dir", b.dir, "-timeout", b.jobLimit.String())
	if j.filledBy != "" {
		args = append(args, "-seed", j.filledBy+strconv.Itoa(os.Getpid()))
	}
	for _, n := range needsOf(j) {
		if program := b.found[n].program; program != "" {
			args = append(args, "-server", program)
		}
	}
	var logs bytes.Buffer
	cmd := exec.CommandContext(ctx, filepath.Join(b.bin, j.peer+"-driver"), args...)
	cmd.Stderr, cmd.WaitDelay = &logs, cleanUpLimit
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	output, err := cmd.Output()
	if err != nil {
		last := tail(logs.String(), 20)
		log.Printf("%s: %v\n%s", b.label(j), err, last)
		return result, fmt.Errorf("%w: %.300s", err, tail(last, 1))
	}
	if _, err := b.raw.Write(output); err != nil {
		return result, err
	}
	return result, json.Unmarshal(output, &result)
}

func (b *benchmark) close() {
	ctx, cancel := context.WithTimeout(context.Background(), cleanUpLimit)
	defer cancel()
	for j := range b.filled {
		j.args = "-workload drop"
		_, _ = b.drive(ctx, j) // It logs a failure.
	}
	b.raw.Close()
}

// tail returns the last n lines of text.
func tail(text string, n int) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(lines[max(len(lines)-n, 0):], "\n")
}
