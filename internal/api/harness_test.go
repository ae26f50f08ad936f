package api_test

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"baton.example/baton"
	"baton.example/baton/internal/api"
	"baton.example/baton/internal/testenv"
)

const (
	adminToken = "the-admin-token"
	// publicURL only begins links. No request goes to it.
	publicURL = "https://baton.example"
)

// client talks to a real node with one token.
type client struct {
	*testing.T
	node       *baton.Node
	url, token string
}

func open(t *testing.T, options baton.Options) client {
	t.Helper()
	if options.DB == "" {
		options.DB = filepath.Join(t.TempDir(), "baton.db")
	}
	options.Token, options.Logger = adminToken, cmp.Or(options.Logger, slog.New(slog.NewTextHandler(t.Output(), nil)))
	options.PublicURL = publicURL
	node, err := baton.Open(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(node.Handler())
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		defer cancel()
		if err := node.Close(ctx); err != nil {
			t.Error(err)
		}
		server.Close()
	})
	return client{t, node, server.URL, adminToken}
}

// onBoth runs a test against a new node on each kind of database.
func onBoth(t *testing.T, test func(c client)) {
	t.Parallel()
	testenv.Databases(t, func(t *testing.T, dsn string) { test(open(t, baton.Options{DB: dsn})) })
}

type response struct {
	status int
	header http.Header
	body   string
}

// do makes a request such as "GET runs", or at the root "GET /healthz". Headers are names and values.
func (c client) do(line, body string, headers ...string) response {
	c.Helper()
	method, path, _ := strings.Cut(line, " ")
	if !strings.HasPrefix(path, "/") {
		path = api.Prefix + "/" + path
	}
	request, err := http.NewRequestWithContext(c.Context(), method, c.url+path, strings.NewReader(body))
	if err != nil {
		c.Fatal(err)
	}
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	answer, err := http.DefaultClient.Do(request)
	if err != nil {
		c.Fatal(err)
	}
	defer answer.Body.Close()
	text, err := io.ReadAll(answer.Body)
	if err != nil {
		c.Fatal(err)
	}
	return response{answer.StatusCode, answer.Header, string(text)}
}

// ok makes a request that must succeed, and decodes the answer.
func ok[T any](c client, line, body string, headers ...string) (answer T) {
	c.Helper()
	r := c.do(line, body, headers...)
	if r.status >= 300 {
		c.Fatalf("%s: %d %s", line, r.status, r.body)
	}
	if r.status != http.StatusNoContent {
		if err := json.Unmarshal([]byte(r.body), &answer); err != nil {
			c.Fatalf("%s: %v in %s", line, err, r.body)
		}
	}
	return answer
}

// refused makes a request that must give a problem with a status, which mentions some text.
func (c client) refused(status int, mention, line, body string, headers ...string) (problem api.Problem) {
	c.Helper()
	r := c.do(line, body, headers...)
	err := json.Unmarshal([]byte(r.body), &problem)
	if err != nil || r.status != status || problem.Status != status || problem.Title == "" ||
		r.header.Get("Content-Type") != "application/problem+json" || !strings.Contains(r.body, mention) {
		c.Fatalf("%s: got %d %s %s, want a problem %d that mentions %q", line, r.status, r.header.Get("Content-Type"), r.body, status, mention)
	}
	return problem
}

func (c client) as(role string) client {
	c.Helper()
	var scope string
	if role == "worker" {
		scope = `, "actions": ["none"]`
	}
	c.token = ok[api.CreatedToken](c, "POST tokens", `{"name": "a `+role+`", "role": "`+role+`"`+scope+`}`).Secret
	return c
}

func (c client) save(yaml string) api.Saved {
	c.Helper()
	return ok[api.Saved](c, "PUT definitions", yaml)
}

// start sends an event that must start one run, and returns the run's id.
func (c client) start(eventType, data string) string {
	c.Helper()
	accepted := ok[api.Accepted](c, "POST events", `{"type": "`+eventType+`", "data": `+data+`}`)
	if len(accepted.Runs) != 1 {
		c.Fatalf("%s started %v, want one run", eventType, accepted.Runs)
	}
	return accepted.Runs[0]
}

// await waits for a run to settle in a status.
func (c client) await(id, status string) api.RunDetail {
	c.Helper()
	run := ok[api.RunDetail](c, "GET runs/"+id+"?wait=20s", "")
	if run.Status != status {
		c.Fatalf("run %s is %s (%s), want %s", id, run.Status, run.Reason, status)
	}
	return run
}

func (c client) equal(got, want any) {
	c.Helper()
	if !reflect.DeepEqual(got, want) {
		c.Fatalf("got %+v, want %+v", got, want)
	}
}

// eventually polls for what happens outside the node, where there is no signal to wait on.
func (c client) eventually(what string, done func() bool) {
	c.Helper()
	for deadline := time.Now().Add(20 * time.Second); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			c.Fatalf("timed out waiting until %s", what)
		}
	}
}

const (
	echoFlow = `
kind: flow
name: echo
key: payload.id
on: [{event: echo}]
steps: [{id: keep, set: {kept: "${payload}"}}]
output: ${data.kept}
`
	askFlow = `
kind: flow
name: ask
key: payload.id
overlap: queue
on: [{event: ask}]
steps: [{id: boss, approve: {title: May we}, timeout: 1d}]
`
)
