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

// session is one run of the benchmark.
type session struct {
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

func newSession(o options, jobs []job) (*session, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(o.dir, 0o755); err != nil {
		return nil, err
	}
	raw, err := os.Create(filepath.Join(o.dir, "results.jsonl"))
	return &session{
		options: o, bin: filepath.Dir(self), jobs: jobs, began: time.Now(), raw: raw,
		found: map[*need]finding{}, filled: map[job]error{}, results: map[job][]harness.Result{}, failed: map[job]error{},
	}, err
}

// prepare installs what the jobs need, and fills the big stores.
func (s *session) prepare(ctx context.Context) {
	for _, j := range s.jobs {
		for _, n := range needsOf(j) {
			if _, known := s.found[n]; !known {
				if s.found[n] = n.find(ctx, s.tools); s.found[n].err != nil {
					log.Printf("going on without %s: %v", n.name, s.found[n].err)
				}
			}
		}
	}
	for _, j := range s.jobs {
		if _, tried := s.filled[j.filler()]; j.filledBy != "" && !tried && s.lacks(j) == nil {
			log.Printf("filling a store: %s", s.label(j.filler()))
			_, s.filled[j.filler()] = s.drive(ctx, j.filler())
		}
	}
}

// filler is the job that fills the store that j starts on.
func (j job) filler() job {
	return job{peer: baton, args: "-workload " + j.filledBy, n: bigStore, filledBy: j.filledBy, store: j.store}
}

// lacks returns something that the job needs and that is not to be had, or nil.
func (s *session) lacks(j job) *need {
	for _, n := range needsOf(j) {
		if s.found[n].err != nil {
			return n
		}
	}
	return nil
}

// measure runs every job in each round, so that a drift in the machine's speed hits all alike.
func (s *session) measure(ctx context.Context) {
	for round := 1; round <= s.rounds; round++ {
		for _, j := range s.jobs {
			if ctx.Err() != nil {
				return
			}
			if s.lacks(j) != nil || s.failed[j] != nil || j.once && round > 1 {
				continue
			}
			if err := s.filled[j.filler()]; err != nil {
				s.failed[j] = fmt.Errorf("filling the store: %w", err)
				continue
			}
			log.Printf("%6s  round %d of %d: %s", time.Since(s.began).Round(time.Second), round, s.rounds, s.label(j))
			result, err := s.drive(ctx, j)
			switch {
			case err == nil:
				s.results[j] = append(s.results[j], result)
			case ctx.Err() == nil:
				s.failed[j] = err
			}
		}
	}
}

// arguments are those that set a job's figures, without any that name this session's files.
func (s *session) arguments(j job) []string {
	const least = 200 // Fewer would not fill a page of a list.
	n := max(int(float64(j.n)*s.scale), min(j.n, least))
	args := append(strings.Fields(j.args), "-n", strconv.Itoa(n))
	if j.store == postgres {
		args = append(args, "-pg")
	}
	return args
}

func (s *session) label(j job) string {
	label := j.peer + "-driver " + strings.Join(s.arguments(j), " ")
	if j.filledBy != "" {
		label += " -seed NAME"
	}
	return label
}

// drive runs one round of a job.
func (s *session) drive(ctx context.Context, j job) (result harness.Result, err error) {
	args := append(s.arguments(j), "-dir", s.dir, "-timeout", s.jobLimit.String())
	if j.filledBy != "" {
		args = append(args, "-seed", j.filledBy+strconv.Itoa(os.Getpid()))
	}
	for _, n := range needsOf(j) {
		if program := s.found[n].program; program != "" {
			args = append(args, "-server", program)
		}
	}
	var logs bytes.Buffer
	cmd := exec.CommandContext(ctx, filepath.Join(s.bin, j.peer+"-driver"), args...)
	cmd.Stderr, cmd.WaitDelay = &logs, cleanUpLimit
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	output, err := cmd.Output()
	if err != nil {
		last := tail(logs.String(), 20)
		log.Printf("%s: %v\n%s", s.label(j), err, last)
		return result, fmt.Errorf("%w: %.300s", err, tail(last, 1))
	}
	if _, err := s.raw.Write(output); err != nil {
		return result, err
	}
	return result, json.Unmarshal(output, &result)
}

func (s *session) close() {
	ctx, cancel := context.WithTimeout(context.Background(), cleanUpLimit)
	defer cancel()
	for j := range s.filled {
		j.args = "-workload drop"
		_, _ = s.drive(ctx, j) // It logs a failure.
	}
	s.raw.Close()
}

// tail returns the last n lines of text.
func tail(text string, n int) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(lines[max(len(lines)-n, 0):], "\n")
}
