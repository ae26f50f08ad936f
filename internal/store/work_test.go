package store_test

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"baton.example/baton"
	"baton.example/baton/internal/api"
	"baton.example/baton/internal/cli"
	"baton.example/baton/internal/core"
	"baton.example/baton/internal/testenv"
)

// These tests leave work unfinished, carry the database elsewhere, and finish the work there.

const (
	token   = "the-admin-token"
	century = 100 * 365 * 24 * time.Hour
	// exact is a value that any detour through a float or a text column would change.
	exact = `[12345678901234567890,"a\u0000订单"]`
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// site is a node, and the target that its flow calls.
type site struct {
	*testing.T
	url string
	// keys has the idempotency key of each call, and answers lets them return.
	keys    chan string
	answers func()
	stop    func()
}

func serve(t *testing.T, dsn string) site {
	s, release := site{T: t, keys: make(chan string, 10)}, make(chan struct{})
	target := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		s.keys <- r.Header.Get("Idempotency-Key")
		<-release
	}))
	t.Setenv("BATON_SECRET_TARGET", target.URL)
	node, err := baton.Open(t.Context(), baton.Options{DB: dsn, Token: token, Retain: century, Logger: slog.New(slog.DiscardHandler)})
	check(t, err)
	server := httptest.NewServer(node.Handler())
	s.url, s.answers = server.URL, sync.OnceFunc(func() { close(release) })
	s.stop = sync.OnceFunc(func() {
		s.answers()
		check(t, node.Close(context.Background()))
		server.Close()
		target.Close()
	})
	t.Cleanup(s.stop)
	return s
}

// baton runs a command that must succeed, and returns what it prints.
func (s site) baton(args ...string) string {
	s.Helper()
	var out, notes strings.Builder
	env := map[string]string{"BATON_URL": s.url, "BATON_TOKEN": token}
	if cli.Run(s.Context(), args, cli.System{Out: &out, Err: &notes, Getenv: func(name string) string { return env[name] }}) != 0 {
		s.Fatalf("baton %s:\n%s%s", strings.Join(args, " "), &out, &notes)
	}
	return out.String()
}

func (s site) shows(want string, args ...string) {
	s.Helper()
	if out := s.baton(args...); !strings.Contains(out, want) {
		s.Fatalf("baton %s: want %q in:\n%s", strings.Join(args, " "), want, out)
	}
}

func (s site) get(path string, answer any) {
	s.Helper()
	request, _ := http.NewRequestWithContext(s.Context(), http.MethodGet, s.url+api.Prefix+path, nil)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	check(s.T, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		s.Fatalf("GET %s: %v %s", path, err, body)
	}
	check(s.T, json.Unmarshal(body, answer))
}

func (s site) runs(query string) []api.Run {
	var list api.List[api.Run]
	s.get("/runs?"+query, &list)
	return list.Items
}

// settled waits for a run to end or fail.
func (s site) settled(id string) (run api.RunDetail) {
	s.get("/runs/"+id+"?wait=30s", &run)
	return run
}

// begin leaves runs in every status, and returns the path of a backup taken then.
func (s site) begin() string {
	s.baton("apply", "testdata/work.yaml")
	for _, event := range []string{"call", "fail", "done", "quiet", "undo", "miss", "page", "late"} {
		s.baton("send", event, "{}", "--id", event)
	}
	for _, id := range []string{"1", "1", "2", "3"} {
		s.baton("send", "ask", `{"id": `+id+`, "n": `+exact+`}`)
	}
	s.baton("runs", "pause", "--key", "2")
	s.baton("runs", "cancel", "--key", "3")
	s.baton("send", "early", `{"id": 4}`)
	s.baton("send", "paid", `{"id": 4}`)
	s.baton("entities", "send", "order", "7", "create", `{"n": `+exact+`}`)
	s.baton("entities", "send", "order", "7", "rate")
	s.baton("blocklist", "add", "carl")
	s.settled(s.runs("name=late")[0].ID)
	s.nextKey()
	path := filepath.Join(s.TempDir(), "backup.db")
	s.shows("Saved", "backup", path)
	return path
}

// nextKey waits for a call, and returns its idempotency key.
func (s site) nextKey() string {
	select {
	case key := <-s.keys:
		return key
	case <-time.After(time.Minute):
		s.Fatal("no call was made")
		return ""
	}
}

// finish ends all that begin left.
func (s site) finish() {
	if key, want := s.nextKey(), `"`+s.runs("name=call")[0].ID+`-1"`; key != want {
		s.Errorf("the call was made again with the key %q, want %q", key, want)
	}
	for _, status := range core.Statuses {
		if len(s.runs("status="+status.String())) == 0 {
			s.Errorf("no run is %s", status)
		}
	}
	s.answers()
	s.shows("duplicate", "send", "done", "--id", "done")
	s.baton("runs", "resume", "--status", "paused")
	s.baton("runs", "skip", "--name", "fail")
	s.baton("runs", "approve", "--name", "early")
	s.baton("runs", "ack", "--name", "page")
	for _, id := range []string{"1", "1", "2"} {
		s.baton("send", "go", `{"id": `+id+`}`)
	}
	s.baton("send", "page", "{}")
	var got []string
	for _, run := range s.runs("") {
		run := s.settled(run.ID)
		if got = append(got, run.Name+" "+run.Status); run.Name == "ask" && run.Key != "3" && string(run.Output) != exact {
			s.Errorf("an output is %s", run.Output)
		}
	}
	const want = "page suppressed, early succeeded, ask cancelled, ask succeeded, ask succeeded, ask succeeded, late expired, " +
		"page succeeded, undo undone, quiet suppressed, done succeeded, fail succeeded, call succeeded"
	if got := strings.Join(got, ", "); got != want {
		s.Errorf("the runs, newest first:\n got %s\nwant %s", got, want)
	}
	s.baton("entities", "send", "order", "7", "close")
	s.shows("7 ", "entities", "list", "order", "--state", "rated")
	s.shows("12345678901234567890", "entities", "show", "order", "7")
	s.shows("Look", "inbox", "list", "ann")
	s.shows("carl", "blocklist", "list")
	s.shows("absent", "dead-letters", "list")
	s.shows("cancel", "audit")
}

func TestABackupIsRestoredAndCopiedToPostgres(t *testing.T) {
	original := serve(t, filepath.Join(t.TempDir(), "baton.db"))
	backup := original.begin()
	original.shows("backup", "audit")
	original.stop()
	if info, err := os.Stat(backup); err != nil || info.Mode().Perm() != 0o600 {
		t.Fatalf("the backup is %v, %v", info, err)
	}
	t.Run("copied", func(t *testing.T) {
		dsn := testenv.Postgres(t)
		site{T: t}.shows("entities", "copy", "--from", backup, "--to", dsn)
		serve(t, dsn).finish()
	})
	t.Run("restored", func(t *testing.T) { serve(t, backup).finish() })
}
