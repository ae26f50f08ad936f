package worker_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"baton.example/baton/internal/api"
	"baton.example/baton/internal/testenv"
)

func (s *server) poll(format string, args ...any) (answer api.Polled) {
	s.t.Helper()
	s.ask(s.token, "POST /actions/job/poll", "{"+fmt.Sprintf(format, args...)+"}", &answer)
	return answer
}

func (s *server) take(leaseMS int) api.Task {
	s.t.Helper()
	tasks := s.poll(`"max": 1, "wait_ms": 30000, "lease_ms": %d`, leaseMS).Tasks
	if len(tasks) != 1 {
		s.t.Fatalf("got %d tasks", len(tasks))
	}
	return tasks[0]
}

func (s *server) announce(name string) { s.ask(s.token, "PUT /actions/"+name, "{}", &struct{}{}) }

func TestALeaseBelongsToNoNode(t *testing.T) {
	t.Setenv("BATON_SECRET_PIN", "s3same")
	dsn := testenv.Postgres(t)
	a, b := serve(t, dsn), serve(t, dsn)
	a.announce("job")
	b.flow(`timeout: 1m, retry: {attempts: 1}, with: {pin: "${secrets.PIN}"}`)
	run := a.start("{}")
	a.await("GET /runs/"+run, `"lane":"action:job"`)

	first, second := b.take(100), a.take(60_000)
	if string(first.With) != `{"pin":"s3same"}` || second.IdempotencyKey != first.IdempotencyKey || second.Attempt != 1 || first.Repeat || !second.Repeat {
		t.Errorf("the tasks are %+v and %+v", first, second)
	}
	b.await("GET /actions", `"name":"w"`)
	_ = a.Close(t.Context())
	late := b.poll(`"extend": [%q, %q], "results": [{"id": %[1]q, "output": "late"}]`, first.ID, second.ID)
	if fmt.Sprint(late.Stale) != fmt.Sprint([]string{first.ID, first.ID}) {
		t.Errorf("stale: %v", late.Stale)
	}
	b.poll(`"results": [{"id": %q, "output": ["s3same", 12345678901234567890.10]}]`, second.ID)
	b.expect(run, `succeeded ["${secrets.PIN}",12345678901234567890.10]`)
	if _, history := b.ask(admin, "GET /runs/"+run, "", nil); strings.Contains(history, "s3same") {
		t.Errorf("the secret is stored: %s", history)
	}
}

func TestResultsAreTradedForTasks(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.announce("job")
	s.flow(`timeout: 1m, retry: {backoff: 1ms}}, {id: b, do: job, timeout: 1m`)
	runs := []string{s.start("1"), s.start("2"), s.start("3")}
	tasks := s.poll(`"max": 2, "lease_ms": 60000`).Tasks
	if len(tasks) != 2 {
		t.Fatalf("got %d tasks", len(tasks))
	}
	next := s.poll(`"max": 1, "results": [{"id": %q, "output": 7}, {"id": %q, "error": {"message": "no stock"}}]`, tasks[0].ID, tasks[1].ID).Tasks
	if len(next) != 1 || next[0].Run != runs[0] || next[0].Step != "b" {
		t.Fatalf("the result led to %+v", next)
	}
	s.expect(runs[1], "no stock")

	// A result counts only at the action that lent the task.
	s.announce("other")
	var crossed api.Polled
	if s.ask(s.token, "POST /actions/other/poll", `{"results": [{"id": "`+next[0].ID+`"}]}`, &crossed); len(crossed.Stale) != 1 {
		t.Errorf("another action's result counted")
	}
	s.poll(`"results": [{"id": %q}, {"id": %q, "error": {"message": "busy", "transient": true}}]`, next[0].ID, s.take(60_000).ID)
	s.expect(runs[0], "succeeded 7")
	if again := s.take(60_000); again.Run != runs[2] || again.Attempt != 2 {
		t.Errorf("the retry is %+v", again)
	}
}

func TestNoLeaseOutlastsTheTimeout(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.announce("job")
	s.flow(`timeout: 200ms, retry: {attempts: 1}`)
	run := s.start("{}")
	s.poll(`"extend": [%q], "lease_ms": 3600000`, s.take(3_600_000).ID)
	s.expect(run, "timed out after 200ms")
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.announce("job")
	s.flow(`with: {a: 1}`)
	for _, c := range []struct {
		line, body string
		want       int
	}{
		{"PUT /actions/http", `{}`, http.StatusConflict},
		{"PUT /actions/channel", `{}`, http.StatusConflict},
		{"POST /actions/sql/poll", `{}`, http.StatusConflict},
		{"PUT /actions/job", `{"kind": "flow"}`, http.StatusUnprocessableEntity},
		{"PUT /actions/job", `{"with": {"type": "thing"}}`, http.StatusUnprocessableEntity},
		{"PUT /actions/job", `{"with": {"required": ["b"], "description": "${not} # a template"}}`, http.StatusOK},
		{"PUT /definitions", `{kind: action, name: job}`, http.StatusForbidden},
		{"POST /actions/none/poll", `{}`, http.StatusNotFound},
		{"POST /actions/job/poll", `{"max": 1001}`, http.StatusUnprocessableEntity},
		{"POST /actions/job/poll", `{"extend": ["x"]}`, http.StatusUnprocessableEntity},
		{"POST /actions/job/poll", `{"results": [{"eror": {}}]}`, http.StatusUnprocessableEntity},
	} {
		if got, text := s.ask(s.token, c.line, c.body, nil); got != c.want {
			t.Errorf("%s %s: %d %s", c.line, c.body, got, text)
		}
	}
	run := s.start("{}")
	s.poll(`"max": 1`)
	s.expect(run, "with.b is missing")
}

func TestOnlyAnAdminSendsASecretSomewhereNew(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.announce("job")
	s.announce("other")
	var editor struct{ Token string }
	s.ask(admin, "POST /tokens", `{"name": "e", "role": "editor"}`, &editor)
	const steps = `{kind: flow, name: f, steps: [{id: a, do: job, with: {key: "${secrets.KEY}"}}, {id: b, do: sql, with: {url: "${secrets.DB}", statement: SELECT 1}}]}`
	s.ask(admin, "PUT /definitions", steps, &struct{}{})
	for edit, want := range map[[2]string]int{
		{"job", "other"}: http.StatusForbidden,
		{"DB", "HR"}:     http.StatusForbidden,
		{"SELECT 1", `SELECT 1, params: ["${secrets.KEY}"]`}: http.StatusForbidden,
		{"SELECT 1", "SELECT 2"}:                             http.StatusOK,
	} {
		if got, text := s.ask(editor.Token, "PUT /definitions", strings.Replace(steps, edit[0], edit[1], 1), nil); got != want {
			t.Errorf("%v: %d %s", edit, got, text)
		}
	}
}
