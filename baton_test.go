package baton_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"baton.example/baton"
	"baton.example/baton/internal/testenv"
)

func Example() {
	ctx := context.Background()
	dir, _ := os.MkdirTemp("", "baton")
	defer os.RemoveAll(dir)
	node, err := baton.Open(ctx, baton.Options{
		DB: filepath.Join(dir, "baton.db"), Dir: "examples/quickstart", Token: "secret", Logger: slog.New(slog.DiscardHandler),
	})
	if err != nil {
		panic(err)
	}
	defer node.Close(ctx)

	id := send(ctx, node, `{"type": "order.created", "data": {"orderId": 7, "amount": 6000}}`)
	fmt.Println(outcome(ctx, node, id))
	// Output: succeeded {"orderId":7,"total":5700}
}

func request(ctx context.Context, node *baton.Node, method, path, body string) *httptest.ResponseRecorder {
	r, w := httptest.NewRequestWithContext(ctx, method, path, strings.NewReader(body)), httptest.NewRecorder()
	r.Header.Set("Authorization", "Bearer secret")
	node.Handler().ServeHTTP(w, r)
	return w
}

// send returns the id of the run that an event starts.
func send(ctx context.Context, node *baton.Node, event string) string {
	var accepted struct{ Runs []string }
	w := request(ctx, node, http.MethodPost, "/api/v1/events", event)
	if json.Unmarshal(w.Body.Bytes(), &accepted) != nil || len(accepted.Runs) != 1 {
		panic(w.Body.String())
	}
	return accepted.Runs[0]
}

// outcome waits for a run, and returns its status and output.
func outcome(ctx context.Context, node *baton.Node, id string) string {
	var run struct {
		Status string
		Output json.RawMessage
	}
	if err := json.Unmarshal(request(ctx, node, http.MethodGet, "/api/v1/runs/"+id+"?wait=1m", "").Body.Bytes(), &run); err != nil {
		panic(err)
	}
	return fmt.Sprintf("%v %s", run.Status, run.Output)
}

// noticed is a context that tells when the handler of its request has begun to use it.
type noticed struct {
	context.Context
	used chan struct{}
}

func (n noticed) Done() <-chan struct{} {
	select {
	case n.used <- struct{}{}:
	default:
	}
	return n.Context.Done()
}

// slowTarget answers calls once it is released. Its options give a node a flow that calls it.
type slowTarget struct {
	keys    chan string
	release chan struct{}
	options baton.Options
}

func newSlowTarget(t *testing.T, dsn string) *slowTarget {
	target := &slowTarget{keys: make(chan string, 10), release: make(chan struct{})}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		target.keys <- r.Header.Get("Idempotency-Key")
		select {
		case <-target.release:
			_, _ = io.WriteString(w, "done")
		case <-r.Context().Done():
		}
	}))
	t.Cleanup(server.Close)
	target.options = baton.Options{DB: dsn, Dir: t.TempDir(), Token: "secret", Logger: slog.New(slog.NewTextHandler(t.Output(), nil))}
	flow := `{kind: flow, name: call, on: [{event: call}], output: "${steps.a.body}", steps: [{id: a, do: http, with: {url: "` + server.URL + `"}}]}`
	if err := os.WriteFile(filepath.Join(target.options.Dir, "call.yaml"), []byte(flow), 0o600); err != nil {
		t.Fatal(err)
	}
	return target
}

func (s *slowTarget) open(t *testing.T) *baton.Node {
	node, err := baton.Open(t.Context(), s.options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = node.Close(t.Context()) })
	return node
}

func TestCloseLetsCallsSettle(t *testing.T) {
	testenv.Databases(t, func(t *testing.T, dsn string) {
		target := newSlowTarget(t, dsn)
		node := target.open(t)
		id := send(t.Context(), node, `{"type": "call"}`)
		polled, closed := make(chan string), make(chan error)
		poll := noticed{t.Context(), make(chan struct{}, 1)}
		go func() { polled <- outcome(poll, node, id) }()
		<-poll.used
		<-target.keys
		go func() { closed <- node.Close(t.Context()) }()

		if got := <-polled; got != "running null" {
			t.Errorf("the long poll ended with %q", got)
		}
		for line, want := range map[string]int{"GET /readyz": 503, "POST /api/v1/events": 503, "GET /healthz": 200} {
			method, path, _ := strings.Cut(line, " ")
			if w := request(t.Context(), node, method, path, `{"type": "call"}`); w.Code != want || !strings.Contains(w.Body.String(), "stopping") {
				t.Errorf("%s while stopping: %d %s", line, w.Code, w.Body)
			}
		}
		close(target.release)
		if err := <-closed; err != nil {
			t.Fatal(err)
		}
		if got := outcome(t.Context(), target.open(t), id); got != `succeeded "done"` || len(target.keys) > 0 {
			t.Errorf("after a restart the run is %s, with %d more calls", got, len(target.keys))
		}
	})
}

func TestACallCutShortIsMadeAgain(t *testing.T) {
	testenv.Databases(t, func(t *testing.T, dsn string) {
		target := newSlowTarget(t, dsn)
		node := target.open(t)
		id := send(t.Context(), node, `{"type": "call"}`)
		key := <-target.keys
		over, cancel := context.WithCancel(t.Context())
		cancel()
		if err := node.Close(over); err != nil {
			t.Fatal(err)
		}
		close(target.release)
		if got := outcome(t.Context(), target.open(t), id); got != `succeeded "done"` {
			t.Fatalf("after a restart the run is %s", got)
		}
		if again := <-target.keys; again != key {
			t.Errorf("the idempotency key went from %q to %q", key, again)
		}
	})
}
