package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"baton.example/baton/internal/testenv"
)

// The cases mostly wait for a lease to run out, so they all run at once, whatever -parallel says.
func TestCluster(t *testing.T) {
	t.Parallel()
	var cases sync.WaitGroup
	for name, test := range map[string]func(*testing.T){
		"a killed node's call is taken over":     killedNode,
		"a paused node's result does not count":  pausedNode,
		"a cron tick starts one run":             cronOnThreeNodes,
		"behind PgBouncer":                       behindPgBouncer,
		"a follow-up survives a kill (postgres)": func(t *testing.T) { followUp(t, testenv.Postgres(t)) },
		"a follow-up survives a kill (sqlite)":   func(t *testing.T) { followUp(t, filepath.Join(t.TempDir(), "baton.db")) },
	} {
		cases.Go(func() { t.Run(name, test) })
	}
	cases.Wait()
}

// heldCall is a request that waits for the test to answer it.
type heldCall struct {
	key, body string
	answer    chan<- string
}

// heldTarget returns the URL of a target, and a function that waits for its next call.
func heldTarget(t *testing.T) (url string, next func() heldCall) {
	calls := make(chan heldCall, 100)
	target := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		answer := make(chan string, 1)
		calls <- heldCall{r.Header.Get("Idempotency-Key"), string(body), answer}
		select {
		case text := <-answer:
			_, _ = io.WriteString(w, text)
		case <-r.Context().Done():
		}
	}))
	t.Cleanup(target.Close)
	return target.URL, func() heldCall {
		t.Helper()
		eventually(t, "a call", func() bool { return len(calls) > 0 })
		return <-calls
	}
}

const quoteRules = `
kind: flow
name: quote
on: [{event: quote}]
steps: [{id: ask, do: http, with: {url: "%s", body: {at: "${now}"}}, timeout: 5m}]
output: ${steps.ask.body}
`

// takeover is a call that one node was making when a signal hit it, and that another node now repeats.
type takeover struct {
	victim, heir *server
	run          string
	first, again heldCall
	took         time.Duration
}

func takeOver(t *testing.T, signal syscall.Signal) (o takeover) {
	dsn := testenv.Postgres(t)
	url, nextCall := heldTarget(t)
	rules := fmt.Sprintf(quoteRules, url)
	o.victim, o.heir = serve(t, dsn, rules), serve(t, dsn, rules)
	var accepted struct{ Runs []string }
	o.victim.api("POST", "/events", `{"type": "quote"}`, &accepted)
	o.run, o.first = accepted.Runs[0], nextCall()

	if err := o.victim.cmd.Process.Signal(signal); err != nil {
		t.Fatal(err)
	}
	hit := time.Now()
	o.again = nextCall()
	o.took = time.Since(hit)
	if o.first.key == "" || o.again.key != o.first.key || o.again.body != o.first.body {
		t.Errorf("the call was %+v, and then %+v", o.first, o.again)
	}
	return o
}

// finish answers the repeated call, and expects the run to end with that answer.
func (o takeover) finish(t *testing.T) {
	o.again.answer <- "fresh"
	var r struct{ Status, Output string }
	text := o.heir.api("GET", "/runs/"+o.run+"?wait=30s", "", &r)
	if r.Status != "succeeded" || r.Output != "fresh" || strings.Contains(text, "stale") {
		t.Errorf("the run: %s", text)
	}
}

func killedNode(t *testing.T) {
	o := takeOver(t, syscall.SIGKILL)
	if o.took > 15*time.Second {
		t.Errorf("the takeover took %s", o.took)
	}
	o.finish(t)
}

func pausedNode(t *testing.T) {
	o := takeOver(t, syscall.SIGSTOP)
	o.first.answer <- "stale"
	if err := o.victim.cmd.Process.Signal(syscall.SIGCONT); err != nil {
		t.Fatal(err)
	}
	// A node that stops in good order has first tried to commit its results.
	if err := o.victim.signal(syscall.SIGTERM); err != nil {
		t.Errorf("a graceful stop: %v", err)
	}
	o.finish(t)
}

func cronOnThreeNodes(t *testing.T) {
	const rules = `{kind: flow, name: tick, key: string(event.time), on: [{cron: "@every 1s"}], steps: [{id: note, set: {a: 1}}]}`
	dsn := testenv.Postgres(t)
	var s *server
	for range 3 {
		s = serve(t, dsn, rules)
	}
	before := len(s.runs(""))
	eventually(t, "five more ticks", func() bool { return len(s.runs("")) >= before+5 })
	ticked := map[string]bool{}
	for _, r := range s.runs("") {
		if ticked[r.Key] {
			t.Errorf("the tick of %s ran twice", r.Key)
		}
		ticked[r.Key] = true
	}
}

const refundRules = `
kind: machine
name: order
states: {refunding: {}, closed: {}}
transitions:
  - from: start
    event: refund
    to: refunding
    steps: [{id: pay, do: http, with: {url: "%s", body: "${entity.key}"}, timeout: 5m}]
    on_done: refunded
  - {from: refunding, event: refunded, to: closed}
`

func (s *server) awaitClosed(order string) {
	s.t.Helper()
	eventually(s.t, "the order to close", func() bool {
		var entity struct{ State string }
		s.api("GET", "/machines/order/"+order, "", &entity)
		return entity.State == "closed"
	})
}

func followUp(t *testing.T, dsn string) {
	// Only the second process can reach the target, so the kill always comes before the call has any effect.
	url, nextCall := heldTarget(t)
	way := testenv.Proxy(t, strings.TrimPrefix(url, "http://"))
	way.Stall()
	s := serve(t, dsn, fmt.Sprintf(refundRules, "http://"+way.Addr()))
	s.api("POST", "/machines/order/o-7", `{"type": "refund"}`, new(any))
	_ = s.signal(syscall.SIGKILL)
	way.Up()
	s.start()

	call := nextCall()
	if !strings.Contains(call.body, "o-7") {
		t.Errorf("the follow-up sent %s", call.body)
	}
	call.answer <- "paid"
	s.awaitClosed("o-7")
}

func behindPgBouncer(t *testing.T) {
	dsn := testenv.PgBouncer(t, testenv.Postgres(t))
	target := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(target.Close)
	rules := fmt.Sprintf(refundRules, target.URL)
	nodes := []*server{serve(t, dsn, rules), serve(t, dsn, rules)}
	const flow = `{kind: flow, name: edition, on: [{event: ask}], steps: [{id: call, do: http, with: {url: "%s"}}], output: edition-%d}`
	for i := range 6 {
		one, other := nodes[i%2], nodes[1-i%2]
		one.api("PUT", "/definitions", fmt.Sprintf(flow, target.URL, i), new(any))
		if r, text := other.finish(`{"type": "ask"}`); r.Status != "succeeded" || !strings.Contains(text, fmt.Sprintf(`"edition-%d"`, i)) {
			t.Errorf("the run after save %d: %s", i, text)
		}
		order := fmt.Sprint("o-", i)
		one.api("POST", "/machines/order/"+order, `{"type": "refund"}`, new(any))
		other.awaitClosed(order)
	}
	for _, node := range nodes {
		if strings.Contains(node.log(), "level=ERROR") {
			t.Error("a node logged an error")
		}
	}
}
