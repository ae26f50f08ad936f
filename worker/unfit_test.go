package worker_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"strings"
	"testing"

	"baton.example/baton/action"
	"baton.example/baton/internal/testenv"
	"baton.example/baton/worker"
)

// unfitWorker gives results that cannot be stored, and tells if it is asked twice.
const unfitWorker = `
import os, baton_worker
def job(task):
    kind = task["with"]["kind"]
    if task["repeat"]:
        return "repeated"
    if kind == "loud":
        raise Exception("x" * 20000000)
    deep = []
    for _ in range({"deep": 200, "deeper": 9999}.get(kind, 0)):
        deep = [deep]
    return {"huge": "x" * 20000000, "nan": float("nan"), "surrogate": "\udcff", "fine": 1}.get(kind, deep)
baton_worker.serve(os.environ["WORKER_URL"], os.environ["WORKER_TOKEN"], "job", job)
`

func unfit(_ context.Context, call action.Call, in struct {
	Kind string `json:"kind"`
}) (any, error) {
	nested := func(n int) any { return json.RawMessage(strings.Repeat("[", n) + strings.Repeat("]", n)) }
	switch {
	case call.Repeat:
		return "repeated", nil
	case in.Kind == "loud":
		return nil, fmt.Errorf("%s", strings.Repeat("x", 20_000_000))
	case in.Kind == "huge":
		return strings.Repeat("x", 20_000_000), nil
	}
	return map[string]any{"nan": math.NaN(), "surrogate": json.RawMessage(`"\udcff"`), "fine": 1, "deep": nested(200), "deeper": nested(9999)}[in.Kind], nil
}

func TestAnUnfitResultFailsOnce(t *testing.T) {
	for name, work := range map[string]func(*testing.T, *server){
		"go": func(t *testing.T, s *server) {
			stopped := make(chan struct{})
			go func() {
				defer close(stopped)
				if err := worker.Run(t.Context(), worker.Options{URL: s.url, Token: s.token}, action.New("job", "", unfit)); err != nil {
					t.Errorf("the worker stopped: %v", err)
				}
			}()
			t.Cleanup(func() { <-stopped })
		},
		"python": func(t *testing.T, s *server) {
			cmd := exec.CommandContext(t.Context(), "python3", "-B", "-c", unfitWorker)
			cmd.Env = append(os.Environ(), "WORKER_URL="+s.url, "WORKER_TOKEN="+s.token, "PYTHONPATH=python")
			testenv.Need(t, "Python 3", cmd.Start())
			t.Cleanup(func() { _ = cmd.Wait() })
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := serve(t, "")
			work(t, s)
			s.await("GET /actions", `"workers":[{`)
			s.flow(`with: {kind: "${payload}"}`)
			for _, c := range [][2]string{
				{"huge", "limit of 2097152 bytes (--max-request-size)"},
				{"loud", "limit of 2097152 bytes (--max-request-size)"},
				{"nan", "the output is not JSON"},
				{"surrogate", "surrogate"},
				{"deep", "deep"},
				{"deeper", "depth"},
				{"fine", "succeeded 1"},
			} {
				if s.expect(s.start(`"`+c[0]+`"`), c[1]); t.Failed() {
					t.Fatalf("with a result that is %s", c[0])
				}
			}
		})
	}
}
