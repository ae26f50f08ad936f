package worker_test

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"baton.example/baton/action"
	"baton.example/baton/internal/testenv"
	"baton.example/baton/worker"
)

func Example() {
	type user struct {
		Name string `json:"name"`
	}
	greet := action.New("greet", "Greet a user.", func(_ context.Context, _ action.Call, in user) (string, error) {
		return "Hello, " + in.Name, nil
	})
	options := worker.Options{URL: "http://127.0.0.1:8470", Token: os.Getenv("BATON_TOKEN")}
	if err := worker.Run(context.Background(), options, greet); err != nil {
		log.Fatal(err)
	}
}

type input struct {
	N json.Number `json:"n"`
}

// TestMain makes this program a worker like pythonWorker, if WORKER_URL is set.
func TestMain(m *testing.M) {
	if url := os.Getenv("WORKER_URL"); url != "" {
		job := action.New("job", "", func(_ context.Context, call action.Call, in input) (json.Number, error) {
			if fmt.Println(call.IdempotencyKey); !call.Repeat {
				select {}
			}
			return in.N, nil
		})
		log.Fatal(worker.Run(context.Background(), worker.Options{URL: url, Token: os.Getenv("WORKER_TOKEN"), Lease: 500 * time.Millisecond}, job))
	}
	m.Run()
}

// pythonWorker prints each task's key, and never finishes a task that nobody has had before.
const pythonWorker = `
import os, threading, baton_worker
def job(task):
    print(task["idempotency_key"], flush=True)
    if not task["repeat"]:
        threading.Event().wait()
    return task["with"]["n"]
baton_worker.serve(os.environ["WORKER_URL"], os.environ["WORKER_TOKEN"], "job", job, schema={"required": ["n"]}, lease=0.5)
`

func TestAKilledWorkerLosesNothing(t *testing.T) {
	for name, command := range map[string][]string{"go": {os.Args[0]}, "python": {"python3", "-B", "-c", pythonWorker}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, err := exec.LookPath(command[0])
			testenv.Need(t, "Python 3", err)
			s := serve(t, "")
			spawn := func() (*os.Process, *bufio.Reader) {
				cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
				cmd.Env, cmd.Stderr = append(os.Environ(), "WORKER_URL="+s.url, "WORKER_TOKEN="+s.token, "PYTHONPATH=python"), t.Output()
				out, _ := cmd.StdoutPipe()
				if err := cmd.Start(); err != nil {
					t.Fatal(err)
				}
				t.Cleanup(func() { _ = cmd.Wait() })
				return cmd.Process, bufio.NewReader(out)
			}
			first, keys := spawn()
			s.await("GET /actions", `"workers":[{`)
			s.flow(`timeout: 1m, retry: {attempts: 1}, with: {n: "${payload}"}`)
			run := s.start("12345678901234567890.10")
			key, _ := keys.ReadString('\n')
			if err := first.Kill(); err != nil {
				t.Fatal(err)
			}
			_, keys = spawn()
			s.expect(run, "succeeded 12345678901234567890.10")
			if again, _ := keys.ReadString('\n'); again != key || key == "" {
				t.Errorf("the idempotency key went from %q to %q", key, again)
			}
		})
	}
}

func TestTheGoWorker(t *testing.T) {
	t.Parallel()
	testenv.Databases(t, func(t *testing.T, dsn string) {
		var calls atomic.Int64
		began, finish := make(chan struct{}), make(chan struct{})
		job := action.New("job", "", func(_ context.Context, call action.Call, in input) (any, error) {
			switch in.N {
			case "-1":
				panic("oops")
			case "-2":
				if call.Attempt == 1 {
					return nil, action.Transient(errors.New("busy"))
				}
			case "-3":
				return strings.Repeat("x", 3<<20), nil
			case "-4":
				began <- struct{}{}
				<-finish
				return call.Repeat, nil
			default:
				calls.Add(1)
			}
			return in.N, nil
		})
		s := serve(t, dsn)
		if refusal, ok := errors.AsType[*worker.Refusal](worker.Run(t.Context(), worker.Options{URL: s.url, Token: "wrong"}, job)); !ok || refusal.Status != http.StatusUnauthorized {
			t.Errorf("with a wrong token: %v", refusal)
		}
		const lease = time.Second
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		stopped := make(chan error, 1)
		go func() {
			stopped <- worker.Run(ctx, worker.Options{URL: s.url, Token: s.token, Concurrency: 4, Lease: lease}, job)
		}()
		s.await("GET /actions", `"name":"job"`)
		s.flow(`timeout: 1m, retry: {backoff: 1ms}, with: {n: "${payload}"}`)

		slow := s.start("-4")
		<-began
		outlasted := time.After(lease * 3 / 2)
		want := map[string]string{s.start("-1"): "panicked: oops", s.start("-2"): "succeeded -2", s.start("-3"): "larger than the limit"}
		for n := range 20 {
			want[s.start(strconv.Itoa(n))] = fmt.Sprintf("succeeded %d ", n)
		}
		for run, text := range want {
			s.expect(run, text)
		}
		// The slow task outlasts its first lease, and the worker's stop.
		<-outlasted
		stop()
		close(finish)
		if err := <-stopped; err != nil || calls.Load() != 20 {
			t.Errorf("the worker ended with %v after %d calls", err, calls.Load())
		}
		s.expect(slow, "succeeded false")
	})
}
