package api_test

import (
	"encoding/hex"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	otlp "go.opentelemetry.io/proto/slim/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"baton.example/baton"
	"baton.example/baton/internal/api"
)

const (
	traceID     = "4bf92f3577b34da6a3ce929d0e0e4736"
	callerSpan  = "00f067aa0ba902b7"
	traceparent = "00-" + traceID + "-" + callerSpan + "-01"
)

func serve(t *testing.T, handle http.HandlerFunc) string {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return server.URL
}

func TestTraceSurvivesARestartAndFollowsCauses(t *testing.T) {
	var mu sync.Mutex
	spans := map[string]*otlp.Span{}
	t.Setenv("OTEL_EXPORTER_OTLP_HEADERS", "x-key=a%20b")
	t.Setenv("OTEL_SERVICE_NAME", "shop")
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", serve(t, func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		var data otlp.TracesData // An export request has the same form.
		if err := proto.Unmarshal(body, &data); err != nil || r.URL.Path != "/v1/traces" || r.Header.Get("X-Key") != "a b" ||
			data.ResourceSpans[0].Resource.Attributes[0].Value.GetStringValue() != "shop" || strings.Contains(string(body), "private") {
			t.Errorf("a bad export to %s: %v %v", r.URL, err, &data)
			return
		}
		mu.Lock()
		defer mu.Unlock()
		for _, span := range data.ResourceSpans[0].ScopeSpans[0].Spans {
			spans[span.Name] = span
		}
	}))
	headers := make(chan string, 10)
	target := serve(t, func(_ http.ResponseWriter, r *http.Request) { headers <- r.Header.Get("Traceparent") })

	options := baton.Options{DB: filepath.Join(t.TempDir(), "baton.db")}
	c := open(t, options)
	c.save(`
kind: flow
name: first
key: payload.id
on: [{event: begin}]
steps:
  - {id: nap, sleep: 1ms}
  - {id: stay, wait: {event: go}, timeout: 1h}
  - {id: pass, do: emit, with: {type: next, data: {}}}
---
kind: flow
name: second
on: [{event: next}]
steps: [{id: call, do: http, with: {url: "` + target + `"}}, {id: quit, fail: private words}]`)
	id := ok[api.Accepted](c, "POST events", `{"type": "begin", "data": {"id": "private"}}`, "traceparent", traceparent).Runs[0]
	c.equal(c.node.Close(t.Context()), nil)

	c = open(t, options)
	ok[any](c, "POST events", `{"type": "go", "data": {"id": "private"}}`, "traceparent", "00-"+strings.Repeat("a", 32)+"-"+callerSpan+"-01")
	c.equal(c.await(c.await(id, "succeeded").Caused[0], "failed").TraceID, traceID)
	c.equal(c.node.Close(t.Context()), nil)

	mu.Lock()
	defer mu.Unlock()
	c.equal(len(spans), 7)
	c.equal(<-headers, fmt.Sprintf("00-%s-%x-01", traceID, spans["call"].SpanId))
	c.equal(hex.EncodeToString(spans["flow first"].ParentSpanId), callerSpan)
	for child, parent := range map[string]string{"nap": "flow first", "stay": "flow first", "flow second": "flow first", "call": "flow second"} {
		c.equal([]any{hex.EncodeToString(spans[child].TraceId), spans[child].ParentSpanId}, []any{traceID, spans[parent].SpanId})
	}
	c.equal([]any{spans["quit"].Status.GetCode(), spans["call"].Kind}, []any{otlp.Status_STATUS_CODE_ERROR, otlp.Span_SPAN_KIND_CLIENT})
}

func TestEveryEntranceTakesATraceparent(t *testing.T) {
	t.Parallel()
	c := open(t, baton.Options{})
	c.save(shop)
	const cloud = `{"specversion": "1.0", "id": "1", "source": "s", "type": "opened", "data": {}, "traceparent": "` + traceparent + `"}`
	ok[any](c, "POST events", cloud)
	ok[any](c, "POST machines/order/A1", `{"type": "open", "data": {}}`, "traceparent", traceparent)
	ok[any](c, "POST notifications/welcome", `{"to": {"id": "u2"}}`, "traceparent", traceparent)
	runs := ok[api.List[api.Run]](c, "GET runs", "").Items
	c.equal(len(runs), 6)
	for _, run := range runs {
		c.equal(run.TraceID, traceID)
	}
}

func TestDerivedTraceHoldsWhenAnotherChainWakesTheRun(t *testing.T) {
	t.Parallel()
	c := open(t, baton.Options{})
	c.save(`
{kind: flow, name: waiter, key: payload.id, on: [{event: begin}], steps: [{id: stay, wait: {event: go}, timeout: 1h}, {id: quit, fail: no}]}
---
{kind: flow, name: waker, on: [{event: wake}], steps: [{id: go, do: emit, with: {type: go, data: {id: 1}}}]}
---
{kind: flow, name: mourner, on: [{event: baton.run.failed}], steps: [{id: a, set: {a: 1}}]}`)
	before := ok[api.RunDetail](c, "GET runs/"+c.start("begin", `{"id": 1}`), "")
	waker := c.await(c.start("wake", "{}"), "succeeded")
	after := c.await(before.ID, "failed")
	c.equal([]any{after.TraceID, c.await(after.Caused[0], "succeeded").TraceID, waker.TraceID == before.TraceID}, []any{before.TraceID, before.TraceID, false})
}

func TestACollectorThatHangsDelaysNoRun(t *testing.T) {
	release := make(chan struct{})
	defer close(release)
	t.Setenv("OTEL_EXPORTER_OTLP_TIMEOUT", "600000")
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", serve(t, func(http.ResponseWriter, *http.Request) { <-release }))
	c := open(t, baton.Options{})
	c.save(`
kind: flow
name: busy
on: [{event: go}]
steps: [{id: loop, each: payload, steps: [{id: a, switch: [{next: b}]}, {id: b, switch: [{next: c}]}, {id: c, switch: [{next: end}]}]}]`)
	c.await(c.start("go", "["+strings.Repeat("1,", 5999)+"1]"), "succeeded") // That is more spans than can wait.
	c.equal(strings.Contains(c.scrape(), "\nbaton_dropped_spans_total 0\n"), false)
}

func TestATraceGoesFromAHookToWorkersChannelsAndLogs(t *testing.T) {
	t.Setenv("BATON_SECRET_HOOK", "the-hook-token")
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = log.Close() })
	headers := make(chan string, 1)
	target := serve(t, func(_ http.ResponseWriter, r *http.Request) { headers <- r.Header.Get("Traceparent") })
	c := open(t, baton.Options{Logger: slog.New(slog.NewTextHandler(log, nil))})
	c.save(`
{kind: action, name: greet}
---
{kind: hook, name: in, type: '"begin"', token: "${secrets.HOOK}"}
---
{kind: channel, name: out, type: webhook, url: "` + target + `"}
---
{kind: notification, name: news, body: hi, channels: [out]}
---
{kind: flow, name: picky, on: [{event: begin, when: payload.absent > 1}], steps: [{id: a, set: {a: 1}}]}
---
kind: flow
name: relay
on: [{event: begin}]
steps: [{id: say, do: log, with: {message: hello}}, {id: tell, do: notify, with: {name: news, to: {id: u1}}}, {id: work, do: greet}]`)
	ok[any](c, "POST /hooks/in", "{}", "Authorization", "Bearer the-hook-token", "traceparent", traceparent)
	task := ok[api.Polled](c, "POST actions/greet/poll", `{"max": 1, "wait_ms": 20000}`).Tasks[0]
	for _, header := range []string{task.Traceparent, <-headers} {
		c.equal([]any{header[:35], header == traceparent}, []any{"00-" + traceID, false})
	}
	text, _ := os.ReadFile(log.Name())
	letter := ok[api.List[api.DeadLetter]](c, "GET dead-letters", "").Items[0].ID
	for _, want := range []string{"step=say trace_id=" + traceID, `msg="dead letter added" dead_letter=` + letter} {
		if !strings.Contains(string(text), want) {
			t.Errorf("the log lacks %s:\n%s", want, text)
		}
	}
}
