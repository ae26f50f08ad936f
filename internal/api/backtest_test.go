package api_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"baton.example/baton"
	"baton.example/baton/internal/api"
	"baton.example/baton/internal/backtest"
	"baton.example/baton/internal/scenario"
)

// outside is a target that lists the buyers whose names end in 3, and fails its first call of /flaky.
func outside(t *testing.T) (url string, calls *atomic.Int32) {
	calls, flaked := new(atomic.Int32), new(atomic.Bool)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if calls.Add(1); r.URL.Path == "/flaky" && !flaked.Swap(true) {
			w.WriteHeader(http.StatusInternalServerError)
		}
		fmt.Fprintf(w, `{"isNew": false, "orders": 9, "code": "SUCCESS", "listed": %t}`, strings.HasSuffix(r.URL.Query().Get("user"), "3"))
	}))
	t.Cleanup(server.Close)
	return server.URL, calls
}

func (c client) backtest(query, draft string) *backtest.Findings {
	c.Helper()
	r := c.do("POST backtests?examples=100&"+query, draft)
	lines := strings.Split(strings.TrimSpace(r.body), "\n")
	var last api.BacktestLine
	if json.Unmarshal([]byte(lines[len(lines)-1]), &last) != nil || last.Report == nil || !strings.Contains(lines[0], "progress") {
		c.Fatalf("%d %s", r.status, r.body)
	}
	return last.Report
}

// rest waits until no run is busy, and returns them all.
func (c client) rest() (runs []api.Run) {
	c.Helper()
	c.eventually("rest", func() bool {
		runs = ok[api.List[api.Run]](c, "GET runs?limit=1000", "").Items
		return !slices.ContainsFunc(runs, func(r api.Run) bool {
			return r.Status == "running" || slices.ContainsFunc(r.Waiting, func(w api.Wait) bool { return w.For == "lane" })
		})
	})
	return runs
}

func (c client) post(id, eventType, data string, args ...any) {
	c.Helper()
	ok[api.Accepted](c, "POST events", fmt.Sprintf(`{"id": %q, "type": %q, "data": %s}`, id, eventType, fmt.Sprintf(data, args...)))
}

// named lists what a report finds changed, or else undecided, as "name key".
func named(report *backtest.Findings, unit string, undecided bool) (names []string) {
	for _, g := range report.Groups {
		for _, e := range g.Examples {
			if g.Unit == unit && g.Undecided == undecided {
				names = append(names, g.Name+" "+e.Key)
			}
		}
	}
	slices.Sort(names)
	return names
}

// outcomes tells how each run ended, by "name key". Branches may end in any order.
func (c client) outcomes() map[string]string {
	all := map[string][]string{}
	for _, run := range c.rest() {
		steps := []string{run.Status}
		for _, e := range ok[api.RunDetail](c, "GET runs/"+run.ID, "").History {
			if e.Outcome == "succeeded" {
				steps = append(steps, e.Step)
			}
		}
		all[run.Name+" "+run.Key] = append(all[run.Name+" "+run.Key], steps...)
	}
	told := map[string]string{}
	for name, steps := range all {
		told[name] = fmt.Sprint(slices.Sorted(slices.Values(steps)))
	}
	return told
}

func differing(a, b map[string]string) (names []string) {
	both := maps.Clone(a)
	maps.Copy(both, b)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(both)), func(name string) bool { return a[name] == b[name] })
}

// exportAll checks that each run becomes a test that passes.
func (c client) exportAll() {
	c.Helper()
	var sources []string
	for _, run := range c.rest() {
		exported := ok[scenario.Exported](c, "GET runs/"+run.ID+"/test", "")
		if sources = append(sources, exported.Source); exported.Failure != "" {
			c.Fatalf("%s\n%s", exported.Failure, exported.Source)
		}
	}
	c.equal(ok[scenario.TestReport](c, "POST tests", strings.Join(sources, "---\n")).Passed, len(sources))
}

const freezing = `
kind: vars
name: limits
values: {limit: 500, url: "URL"}
---
kind: flow
name: screen
key: payload.id
on: [{event: order}]
steps:
  - id: look
    do: http
    with: {url: "${vars.url}/flaky", body: {id: "${payload.id}", key: "${idempotency_key}", at: "${now}"}}
    retry: {backoff: 10ms}
  - {id: freeze, if: payload.amount > vars.limit && steps.look.body.orders == 9, suppress: frozen}
  - {id: ask, if: payload.id == 1 || payload.id == 2, approve: {title: Sure?}, timeout: 1h, on_error: end}
  - {id: done, set: {note: "a\u0085b ${payload.id}"}}
---
{kind: flow, name: bystander, on: [{event: other}], steps: [{id: note, set: {a: 1}}]}
`

func TestABacktestNamesTheRunsThatReallyDiffer(t *testing.T) {
	onBoth(t, func(c client) {
		url, calls := outside(c.T)
		inForce := strings.Replace(freezing, "URL", url, 1)
		draft := strings.Replace(inForce, "limit: 500", "limit: 300", 1)
		other := open(c.T, baton.Options{})
		for server, definitions := range map[client]string{c: inForce, other: draft} {
			server.save(definitions)
			for i := range 8 {
				server.post(fmt.Sprint(i), "order", `{"id": %d, "amount": %d}`, i, i*100)
			}
			server.post("x", "other", "{}")
			for _, run := range server.rest() {
				if run.Status == "waiting" {
					ok[api.Run](server, "POST runs/"+run.ID+"/approve", fmt.Sprintf(`{"approved": %t}`, run.Key == "1"))
				}
			}
		}
		made := calls.Load()
		same := c.backtest("", inForce)
		c.equal([]int{same.Replayed, same.Changed, same.Undecided}, []int{9, 0, 0})

		report := c.backtest("", draft)
		c.equal([]int{report.Events, report.Replayed, report.Undecided}, []int{9, 8, 0})
		c.equal(named(report, "runs", false), differing(c.outcomes(), other.outcomes()))
		c.equal(report.Groups[0].Summary, "2 of 8 runs of screen would now be suppressed, not succeeded")
		c.equal(c.await(report.Groups[0].Examples[0].Run, "succeeded").Key, report.Groups[0].Examples[0].Key)

		// Another request, and a question that nobody was asked, have no answer.
		c.equal(c.backtest("", strings.Replace(inForce, "/flaky", "/steady", 1)).Undecided, 8)
		c.equal(named(c.backtest("", strings.Replace(inForce, "id == 2", "id == 2 || payload.id == 3", 1)), "runs", true), []string{"screen 3"})
		c.exportAll()
		c.equal(calls.Load(), made)
		c.refused(422, "cannot judge the change to target t", "POST backtests", "{kind: target, name: t, host: a.test}")
		c.refused(422, "since is", "POST backtests?since=soon", draft)
	})
}

// shopExample is the example, less the broker and the chat that it needs.
func shopExample(t *testing.T, url string, bigOrder int) string {
	var files []string
	for _, name := range []string{"order", "risk", "notify"} {
		text, err := os.ReadFile("../../examples/shop/" + name + ".yaml")
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, string(text))
	}
	docs := slices.DeleteFunc(strings.Split(strings.Join(files, "---\n"), "---\n"), func(doc string) bool { return strings.Contains(doc, "kind: broker") })
	return strings.NewReplacer(
		"http://127.0.0.1:9000", url, "big_order: 5000", fmt.Sprint("big_order: ", bigOrder), "${secrets.SHOP_TOKEN}", "t", "[ops_group, inbox]", "[inbox]",
		"do: publish", "do: http", "broker: main", "url: ${vars.shop}/warehouse", "routing_key: fulfilment.requested", "method: PUT",
		"name: low-risk\n", "name: low-risk\nkey: payload.orderId\n",
	).Replace(strings.Join(docs, "---\n"))
}

func (c client) sell(orders int) {
	for i := range orders {
		c.post(fmt.Sprint("c", i), "order.created", `{"orderId": %d, "amount": %d, "userId": "u%[1]d", "userLevel": 1, "lines": [{"sku": "a", "count": 1}]}`, i, 4000+i*1000)
		c.post(fmt.Sprint("p", i), "order.paid", `{"orderId": %d, "amount": %d}`, i, 4000+i*1000)
	}
	c.rest()
}

func TestABacktestOfTheShop(t *testing.T) {
	t.Parallel()
	url, _ := outside(t)
	c, other := open(t, baton.Options{}), open(t, baton.Options{})
	for server, bigOrder := range map[client]int{c: 5000, other: 7000} {
		server.save(shopExample(t, url, bigOrder))
		server.sell(6)
	}
	same := c.backtest("", shopExample(t, url, 5000))
	c.equal([]int{same.Replayed, same.Changed, same.Undecided}, []int{12, 0, 0})

	// Order 3 is held for review, and would go to the warehouse, which has not said what it would answer.
	higher := c.backtest("", shopExample(t, url, 7000))
	c.equal(named(higher, "runs", true), []string{"order 3"})
	c.equal(slices.Sorted(slices.Values(append(named(higher, "runs", false), "order 3"))), differing(c.outcomes(), other.outcomes()))
	c.equal(named(higher, "entities", false), []string{"order 3"})

	// Nobody looked up the buyer of order 1, so nothing that follows from that is known.
	lower := c.backtest("", shopExample(t, url, 4000))
	c.equal(named(lower, "runs", false), []string{"low-risk 1"})
	c.equal(named(lower, "runs", true), []string{"order 1", "order-risk 1"})
	c.equal(named(lower, "entities", true), []string{"order 1"})

	c.post("r", "risk.reviewed", `{"orderId": 3, "verdict": "safe"}`)
	c.post("f", "order.refund_requested", `{"orderId": 0}`)
	c.exportAll()
}

func TestATrialStopsAtACallWithNoMock(t *testing.T) {
	t.Parallel()
	c := open(t, baton.Options{})
	source := strings.Replace(freezing, "URL", "http://shop.test", 1)
	trial := func(mocks string) api.Tried {
		text, _ := json.Marshal(source)
		return ok[api.Tried](c, "POST trial", fmt.Sprintf(`{"source": %s, "event": {"type": "order", "data": {"id": 5, "amount": 900}}, "mocks": %s}`, text, mocks))
	}
	stopped := trial("[]")
	c.equal([]string{stopped.Runs[0].Status, stopped.Unmocked[0].Step}, []string{"running", "look"})
	done := trial(`[{"step": "look", "body": {"orders": 9}}]`).Runs[0]
	c.equal(append(done.Path, done.Status, done.History[0].Outcome), []string{"look", "freeze", "suppressed", "triggered"})

	const test = "{kind: test, name: t, steps: [{send: other}, {expect: {runs: bystander}}]}"
	c.equal(ok[scenario.TestReport](c, "POST tests", test).Failed, 1)
	c.equal(len(c.save(source+"---\n"+test).Definitions), 3)
	c.equal(len(c.save(test).Definitions), 0)
	c.equal(ok[scenario.TestReport](c, "POST tests", test).Passed, 1)
	c.refused(422, "mistakes", "PUT definitions", "{kind: test, name: t, steps: [{sned: x}]}")
	c.equal(len(c.rest()), 0)
}
