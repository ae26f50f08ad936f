package worker_test

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"baton.example/baton"
)

const admin = "admin-token"

// server is a node on loopback, with a token of the role worker.
type server struct {
	*baton.Node
	t          *testing.T
	url, token string
}

func serve(t *testing.T, dsn string) *server {
	if dsn == "" {
		dsn = filepath.Join(t.TempDir(), "baton.db")
	}
	node, err := baton.Open(t.Context(), baton.Options{DB: dsn, Token: admin, Logger: slog.New(slog.DiscardHandler), Limits: baton.Limits{RequestBytes: 2 << 20}})
	if err != nil {
		t.Fatal(err)
	}
	listener := httptest.NewServer(node.Handler())
	t.Cleanup(func() {
		_ = node.Close(context.Background())
		listener.Close()
	})
	s := &server{Node: node, t: t, url: listener.URL}
	var made struct{ Token string }
	s.ask(admin, "POST /tokens", `{"name": "w", "role": "worker", "actions": ["job", "other", "none"]}`, &made)
	s.token = made.Token
	return s
}

// ask returns the status and the body of an answer, and reads it into out if that is set.
func (s *server) ask(token, line, body string, out any) (int, string) {
	s.t.Helper()
	method, path, _ := strings.Cut(line, " ")
	request, _ := http.NewRequestWithContext(s.t.Context(), method, s.url+"/api/v1"+path, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	if out != nil && (response.StatusCode >= 300 || json.Unmarshal(text, out) != nil) {
		s.t.Fatalf("%s: %d %s", line, response.StatusCode, text)
	}
	return response.StatusCode, string(text)
}

// await repeats a request until its answer holds a text.
func (s *server) await(line, want string) {
	s.t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		if _, got := s.ask(admin, line, "", nil); strings.Contains(got, want) {
			return
		} else if time.Now().After(deadline) {
			s.t.Fatalf("%s lacks %s: %s", line, want, got)
		}
	}
}

// flow saves a flow of one step that does the action job, with more fields.
func (s *server) flow(fields string) {
	s.t.Helper()
	if err := s.Load(s.t.Context(), `{kind: flow, name: f, on: go, output: "${steps.a}", steps: [{id: a, do: job, `+fields+`}]}`); err != nil {
		s.t.Fatal(err)
	}
}

func (s *server) start(data string) (run string) {
	s.t.Helper()
	accepted, err := s.Publish(s.t.Context(), baton.Event{Type: "go", Data: json.RawMessage(data)})
	if err != nil || len(accepted.Runs) != 1 {
		s.t.Fatal(accepted, err)
	}
	return accepted.Runs[0]
}

// expect waits for a run, whose status, output and reason must hold a text.
func (s *server) expect(id, want string) {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), time.Minute)
	defer cancel()
	run, err := s.Wait(ctx, id)
	if got := run.Status + " " + string(run.Output) + " " + run.Reason; err != nil || !strings.Contains(got, want) {
		s.t.Errorf("the run is %.300s (%v), want %s", got, err, want)
	}
}
