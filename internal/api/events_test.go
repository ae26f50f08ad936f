package api_test

import (
	"bufio"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"baton.example/baton"
	"baton.example/baton/internal/api"
	"baton.example/baton/internal/auth"
	"baton.example/baton/internal/core"
	"baton.example/baton/internal/engine"
	"baton.example/baton/internal/telemetry"
	"baton.example/baton/internal/testenv"
)

func TestDataPassesUnchanged(t *testing.T) {
	onBoth(t, func(c client) {
		c.save(echoFlow)
		const data = `{"id":12345678901234567890,"n":1.10,"s":"a\u0000b<&>"}`
		run := c.await(c.start("echo", data), "succeeded")
		c.equal([]string{run.Key, string(run.Payload), string(run.Output)}, []string{"12345678901234567890", data, data})

		id := c.start("echo", `{"id":"a\u0000b"}`)
		found := ok[api.List[api.Run]](c, "GET runs?name=echo&status=&key=a%00b", "").Items
		c.equal([]any{len(found), found[0].ID, string(found[0].Output)}, []any{1, id, `{"id":"a\u0000b"}`})
		c.equal(c.do("GET runs?name=%00%ff", "").body, `{"items":[],"next":null}`+"\n")
	})
}

func TestEventsInEveryForm(t *testing.T) {
	onBoth(t, func(c client) {
		c.save(echoFlow)
		const event = `{"id": "e1", "type": "echo", "data": {"id": 1}}`
		first := ok[api.Accepted](c, "POST events", event)
		batch := c.do("POST events", `[`+event+`, {"id": "e2", "type": "unheard"}]`)
		c.equal(batch.status, 202)
		c.equal(batch.body, `[{"id":"e1","duplicate":true,"runs":["`+first.Runs[0]+`"]},{"id":"e2","duplicate":false,"runs":[]}]`+"\n")
		c.equal(c.do("POST events", "[]").body, "[]\n")

		binary := ok[api.Accepted](c, "POST events", `{"id": 2}`, "Content-Type", "application/json",
			"Ce-Specversion", "1.0", "Ce-Id", "e1", "Ce-Source", "/shop", "Ce-Type", "echo")
		c.equal(c.await(binary.Runs[0], "succeeded").Event.Source, "/shop")

		c.refused(422, "index 1", "POST events", `[{"type": "echo", "data": {"id": 3}}, {"data": 1}]`)
		c.equal(len(ok[api.List[api.Run]](c, "GET runs", "").Items), 2)
	})
}

func TestLimitsAreNamed(t *testing.T) {
	c := open(t, baton.Options{Limits: baton.Limits{EventBytes: 1000, DefinitionBytes: 1000, RequestBytes: 100_000, RequestEvents: 2}})
	c.refused(413, "limit", "POST events", `{"type": "a", "data": "`+strings.Repeat("x", 1000)+`"}`)
	c.refused(413, "the limit is 2", "POST events", `[{"type": "a"}, {"type": "a"}, {"type": "a"}]`)
	c.refused(413, "limit", "PUT definitions", echoFlow+strings.Repeat("# padding\n", 100))
	c.refused(413, "1000", "POST runs/0000000000001/skip", `{"output": "`+strings.Repeat("x", 1000)+`"}`)

	// None of the body is sent, so only a refusal that does not read it can arrive.
	conn, err := net.Dial("tcp", strings.TrimPrefix(c.url, "http://"))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	c.equal(conn.SetDeadline(time.Now().Add(10*time.Second)), nil)
	fmt.Fprintf(conn, "POST /api/v1/events HTTP/1.1\r\nHost: baton\r\nAuthorization: Bearer %s\r\nContent-Length: 9000000\r\n\r\n", adminToken)
	answer, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer answer.Body.Close()
	c.equal(answer.StatusCode, 413)
}

func TestMistakesInRequestsAreProblems(t *testing.T) {
	c := open(t, baton.Options{})
	c.refused(404, "no such route", "GET nothing", "")
	c.refused(404, "no such route", "GET /nowhere", "")
	c.refused(405, "takes POST", "GET events", "")
	c.refused(404, "not an id", "GET runs/7", "")
	c.refused(404, "no run", "GET runs/0000000000001?wait=1m", "")
	c.refused(422, "at most 1m", "GET runs/0000000000001?wait=2m", "")
	c.refused(422, "query.stauts", "GET runs?stauts=failed", "")
	c.refused(422, "query.limit", "GET runs?limit=1001", "")
	c.refused(422, "not a status", "GET runs?status=broken", "")
	c.refused(422, "cursor", "GET runs?cursor=!", "")
	c.refused(422, "cursor", "GET definitions?cursor=!", "")
	c.refused(422, "body.aproved", "POST runs/0000000000001/approve", `{"aproved": false}`)
	c.refused(400, "body", "POST runs/0000000000001/approve", `{`)
}

func TestHooks(t *testing.T) {
	t.Setenv("BATON_SECRET_HOOK", "open-sesame")
	c := open(t, baton.Options{})
	c.save(echoFlow + `---
{kind: hook, name: form, type: '"echo"', id: body.id, token: "${secrets.HOOK}"}
---
{kind: hook, name: signed, type: '"echo"', hmac: {header: X-Signature, secret: "${secrets.HOOK}"}}
---
{kind: hook, name: unset, type: '"echo"', token: "${secrets.ABSENT}"}
`)
	const form = "application/x-www-form-urlencoded"
	c.refused(401, "missing or wrong", "POST /hooks/form", "id=7", "Content-Type", form) // Not even for an admin.
	c.refused(503, "not ready", "POST /hooks/unset?token=", "{}")
	accepted := ok[api.Accepted](c, "POST /hooks/form?token=open-sesame", "id=7", "Content-Type", form)
	c.equal(c.await(accepted.Runs[0], "succeeded").Key, "7")

	mac := hmac.New(sha256.New, []byte("open-sesame"))
	mac.Write([]byte(`{"id": 8}`))
	signature := fmt.Sprintf("%x", mac.Sum(nil))
	c.refused(401, "missing or wrong", "POST /hooks/signed", `{"id": 9}`, "X-Signature", signature)
	c.equal(len(ok[api.Accepted](c, "POST /hooks/signed", `{"id": 8}`, "X-Signature", signature).Runs), 1)
}

type busyEngine struct{ api.Engine }

func (busyEngine) Do(context.Context, ...core.Message) ([]engine.Reply, error) {
	return nil, engine.ErrBusy
}

func TestBusyIs429(t *testing.T) {
	server := httptest.NewServer(api.New(api.Config{
		Telemetry: telemetry.New(telemetry.Config{Getenv: os.Getenv}),
		Engine:    busyEngine{}, Tokens: auth.New(nil, adminToken), Limits: core.DefaultLimits(), RequestBytes: 100, RequestEvents: 1,
	}))
	defer server.Close()
	c := client{T: t, url: server.URL, token: adminToken}
	for _, r := range []response{c.do("POST events", `{"type": "a"}`), c.do("POST runs/0000000000001/retry", "")} {
		c.equal([]any{r.status, r.header.Get("Retry-After")}, []any{429, "1"})
	}
}

func TestStorageOutage(t *testing.T) {
	t.Parallel()
	dsn, err := url.Parse(testenv.Postgres(t))
	if err != nil {
		t.Fatal(err)
	}
	proxy := testenv.Proxy(t, dsn.Host)
	dsn.Host = proxy.Addr()
	c := open(t, baton.Options{DB: dsn.String()})
	c.save(echoFlow)

	const event = `{"id": "e1", "type": "echo", "data": {"id": 1}}`
	proxy.Down()
	c.refused(503, "database", "POST events", event)
	c.refused(503, "database", "GET runs", "")
	c.refused(503, "database", "GET /readyz", "")
	c.equal(ok[api.Health](c, "GET /healthz", ""), api.Health{Status: "degraded", Storage: "down", Brokers: "ok"})

	proxy.Up()
	c.eventually("the node is ready", func() bool { return c.do("GET /readyz", "").status == 200 })
	c.eventually("the event is taken", func() bool { return c.do("POST events", event).status == 202 })
	c.equal(len(ok[api.List[api.Run]](c, "GET runs", "").Items), 1)
}

func TestAnIdempotencyKeyStandsInForAMissingID(t *testing.T) {
	c := open(t, baton.Options{})
	c.save(`{kind: notification, name: n, to: {id: u}, body: hi, channels: [inbox]}
---
{kind: machine, name: m, states: {a: {}}, transitions: [{from: start, event: e, to: a, set: {n: 1}}, {from: a, event: e, set: {n: 2}}]}`)
	key := []string{"Idempotency-Key", "k"}
	for _, repeat := range []bool{false, true} {
		c.equal(ok[api.Accepted](c, "POST events", `{"type": "a"}`, key...).Duplicate, repeat)
		list := ok[[]api.Accepted](c, "POST events", `[{"type": "a", "id": "own"}, {"type": "a"}, {"type": "a"}]`, key...)
		c.equal([]any{list[0].ID, list[1].Duplicate, list[2].Duplicate}, []any{"own", repeat, repeat})
		c.equal(ok[api.Accepted](c, "POST notifications/n", `{}`, key...).Duplicate, repeat)
		c.equal(string(ok[api.Moved](c, "POST machines/m/1", `{"type": "e"}`, key...).Data), `{"n":1}`)
	}
	c.equal(ok[api.Accepted](c, "POST events", `{"type": "b"}`, key...).Duplicate, false)
	c.equal(ok[api.Accepted](c, "POST events", `{"type": "a"}`, "Idempotency-Key", "other").Duplicate, false)
}

func TestACompressedRequestIsRefusedAsSuch(t *testing.T) {
	c := open(t, baton.Options{})
	c.refused(415, "gzip", "POST events", "\x1f\x8b", "Content-Encoding", "gzip")
	ok[api.Accepted](c, "POST events", `{"type": "a"}`, "Content-Encoding", "UTF-8")
}
