package cli

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"baton.example/baton/internal/api"
)

func TestTroubleIsExplained(t *testing.T) {
	s := newShell(t)
	release := make(chan struct{})
	slow := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-release }))
	refusing := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "no such SKU", http.StatusBadRequest)
	}))
	dead := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }))
	defer slow.Close()
	defer refusing.Close()
	defer dead.Close()
	defer close(release)
	rules := `{kind: flow, name: miss, on: [{event: miss, when: payload.absent > 1}], steps: [{id: a, set: {b: 1}}]}
---
{kind: target, name: slow, concurrency: 1, host: "` + strings.TrimPrefix(slow.URL, "http://") + `"}`
	for name, url := range map[string]string{"slow": slow.URL, "refused": refusing.URL, "dead": dead.URL} {
		rules += fmt.Sprintf("\n---\n{kind: flow, name: %s, on: [{event: %[1]s}], steps: [{id: a, do: http, timeout: 1m, with: {url: %q}}]}", name, url)
	}
	s.serve("--retain", "90d")
	s.exits(exitOK, "apply", s.write("rules.yaml", rules))

	s.prints(`^Event m became dead letter \w{13}: .*absent`, "send", "miss", "{}", "--id", "m")
	s.fails(exitRunUnsuccessful, "event n became a dead letter", "send", "miss", "{}", "--id", "n", "--wait")
	if out, _ := s.exits(exitOK, "send", "slow", "--json"); strings.Contains(out, "dead_letters") {
		t.Errorf("an event that was taken got %s", out)
	}

	out, _ := s.exits(exitRunUnsuccessful, "send", "refused", "--wait")
	s.matches(out, `400.*answer: "no such SKU`)

	s.prints(`Waiting: +a: lane \S+, for room\n`, "runs", "show", jsonOf[api.Accepted](s, "send", "slow").Runs[0])
	s.exits(exitOK, "apply", s.write("idle.yaml", "{kind: action, name: idle}\n---\n{kind: flow, name: idle, on: idle, steps: [{id: a, do: idle}]}"))
	s.prints(`Waiting: +a: lane action:idle, for a worker\n`, "runs", "show", jsonOf[api.Accepted](s, "send", "idle").Runs[0])
	s.exits(exitOK, "send", "--file", s.write("dead.jsonl", strings.Repeat(`{"type": "dead"}`+"\n", 100)))
	for deadline := time.Now().Add(30 * time.Second); !strings.Contains(out, "for its open breaker"); time.Sleep(100 * time.Millisecond) {
		if out, _ = s.exits(exitOK, "runs", "list", "--name", "dead"); time.Now().After(deadline) {
			t.Fatalf("no run waits for the breaker:\n%s", out)
		}
	}

	s.fails(exitFailed, "exists already", "backup", s.env["BATON_DB"])
	s.prints("^SQLite format 3", "backup", "-")
	s.fails(exitUsage, "at least 1m", "serve", "--retain", "30")
	s.fails(exitUsage, "is negative", "serve", "--stop-timeout", "-5s")
	s.fails(exitUsage, "needs a unit", "send", "dead", "--wait", "--timeout", "30")
}
