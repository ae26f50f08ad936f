package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"baton.example/baton/internal/testenv"
)

const greedyRules = `
{kind: flow, name: items, on: [{event: items}], steps: [{id: a, each: payload, steps: [{id: b, set: {c: 1}}]}]}
---
{kind: flow, name: spin, on: [{event: spin}], steps: [{id: a, set: {b: 1}}, {id: c, switch: [{when: data.b == 1, next: a}]}]}
---
{kind: flow, name: hop, on: [{event: hop}], steps: [{id: a, do: emit, with: {type: hop}}]}
---
{kind: flow, name: cube, on: [{event: cube}], steps: [{id: a, set: {b: "${map(payload, map(payload, map(payload, 1)))}"}}]}
---
{kind: flow, name: wide, on: [{event: wide}], steps: [{id: a, set: {b: "${map(payload.times, payload.text)}"}}]}
---
{kind: flow, name: fetch, on: [{event: fetch}], steps: [{id: a, do: http, with: {url: "%s"}}]}
`

func TestEachLimitIsRefusedQuicklyUnderAMemoryCap(t *testing.T) {
	_, err := exec.LookPath("prlimit")
	testenv.Need(t, "prlimit", err)
	endless := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		for err := error(nil); err == nil; {
			_, err = io.WriteString(w, strings.Repeat("x", 1<<16))
		}
	}))
	defer endless.Close()
	s := serve(t, t.TempDir()+"/baton.db", fmt.Sprintf(greedyRules, endless.URL))
	// Past the cap an allocation fails, and that ends the server.
	if out, err := exec.Command("prlimit", "--pid", strconv.Itoa(s.cmd.Process.Pid), "--data="+strconv.Itoa(512<<20)).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}

	list := func(n int, item string) string { return "[" + strings.Repeat(item+",", n-1) + item + "]" }
	event := func(kind, data string) string { return `{"type": "` + kind + `", "data": ` + data + `}` }
	text := func(n int) string { return `"` + strings.Repeat("x", n) + `"` }
	nested := func(n int) string { return strings.Repeat("[", n) + strings.Repeat("]", n) }
	const vars = "kind: vars\nname: v\nvalues:\n  a0: "
	aliases := vars + "&a0 [x]\n"
	for i := range 30 {
		aliases += fmt.Sprintf("  a%d: &a%[1]d %s\n", i+1, list(9, fmt.Sprint("*a", i)))
	}
	refusal := func(method, path, body string) func() string {
		return func() string {
			status, answer := s.request(method, "/api/v1"+path, body)
			return fmt.Sprint(status, " ", answer)
		}
	}
	failure := func(name, data string) func() string {
		return func() string {
			s.api("POST", "/events", event(name, data), new(any))
			var failed []run
			eventually(t, "a run of "+name+" to fail", func() bool {
				failed = s.runs("status=failed&name=" + name)
				return len(failed) > 0
			})
			return "failed " + failed[0].Reason
		}
	}
	for _, c := range []struct {
		name          string
		try           func() string
		outcome, says string
	}{
		{"event size", refusal("POST", "/events", event("a", text(1<<20))), "413", "1048576"},
		{"request size", refusal("POST", "/events", text(16<<20)), "413", "16777216"},
		{"events in a request", refusal("POST", "/events", list(1_000_000, `{"type":"a"}`)), "413", "limit is 1000"},
		{"nesting of an event", refusal("POST", "/events", event("a", nested(400_000))), "4", "limit is 100"},
		{"length of a type", refusal("POST", "/events", event(strings.Repeat("a", 256), "1")), "422", "limit is 255"},
		{"definition size", refusal("PUT", "/definitions", vars+text(1<<20)), "413", "limit is 1048576"},
		{"nesting of a definition", refusal("PUT", "/definitions", vars+nested(400_000)), "422", "limit of 100"},
		{"aliases", refusal("PUT", "/definitions", aliases), "413", "aliases expand"},
		{"size of an expression", refusal("PUT", "/definitions",
			`{kind: flow, name: f, steps: [{id: a, set: {b: "${`+list(300_000, "1")+`}"}}]}`), "422", "10000"},
		{"work of an expression", failure("cube", list(2000, "1")), "failed", "limit is 10000000 steps"},
		{"value size", failure("wide", `{"times": `+list(20, "1")+`, "text": `+text(1_000_000)+`}`), "failed", "limit of 16777216"},
		{"a value of 100 GB", failure("wide", `{"times": `+list(200_000, "1")+`, "text": `+text(500_000)+`}`), "failed", "limit"},
		{"loop items", failure("items", list(100_001, "1")), "failed", "limit of 100000"},
		{"steps without a wait", failure("spin", "1"), "failed", "10000 steps"},
		{"hops", failure("hop", "1"), "failed", "32 times"},
		{"response size", failure("fetch", "1"), "failed", "1048576"},
	} {
		began := time.Now()
		got := c.try()
		if took := time.Since(began); !strings.HasPrefix(got, c.outcome) || !strings.Contains(got, c.says) || took > 10*time.Second {
			t.Errorf("%s: after %s, got %.400s; want %s with %q", c.name, took, got, c.outcome, c.says)
		}
	}
	if status, answer := s.request("GET", "/readyz", ""); status != http.StatusOK {
		t.Errorf("afterwards the server is not ready: %d %s", status, answer)
	}
}
