package api_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"baton.example/baton"
	"baton.example/baton/internal/api"
	"baton.example/baton/internal/auth"
	"baton.example/baton/internal/testenv"
)

var update = flag.Bool("update", false, "rewrite docs/openapi.json")

const (
	anyone    = "nobody sender worker viewer operator editor admin"
	senders   = "sender operator editor admin"
	readers   = "viewer operator editor admin"
	operators = "operator editor admin"
	editors   = "editor admin"
	admins    = "admin"
)

// access says who may use each route. "nobody" has no token.
var access = map[string]string{
	"GET /healthz":             anyone,
	"GET /readyz":              anyone,
	"POST /hooks/{name}":       anyone,
	"GET /api/v1/openapi.json": anyone,
	"GET /api/v1/schema.json":  anyone,

	"GET /api/v1/session":    readers,
	"POST /api/v1/session":   readers,
	"DELETE /api/v1/session": anyone,

	"POST /api/v1/events":     senders,
	"GET /api/v1/events/{id}": readers,
	"GET /api/v1/status":      readers,

	"PUT /api/v1/definitions":                        editors,
	"GET /api/v1/definitions":                        readers,
	"GET /api/v1/definitions/{kind}/{name}":          readers,
	"GET /api/v1/definitions/{kind}/{name}/versions": readers,
	"GET /api/v1/definitions/{kind}/{name}/graph":    readers,
	"GET /api/v1/definitions/{kind}/{name}/doc":      readers,
	"POST /api/v1/check":                             readers,
	"DELETE /api/v1/definitions/{kind}/{name}":       editors,

	"GET /api/v1/actions":                             readers,
	"PUT /api/v1/actions/{name}":                      "worker admin",
	"POST /api/v1/definitions/{kind}/{name}/rollback": editors,
	"GET /api/v1/canary":                              readers,
	"PUT /api/v1/canary":                              editors,
	"POST /api/v1/canary/promote":                     editors,
	"POST /api/v1/canary/abort":                       editors,
	"POST /api/v1/actions/{name}/poll":                "worker admin",

	"POST /api/v1/tests":         editors,
	"POST /api/v1/trial":         editors,
	"POST /api/v1/backtests":     editors,
	"GET /api/v1/runs/{id}/test": readers,

	"GET /api/v1/runs":               readers,
	"GET /api/v1/runs/{id}":          readers,
	"POST /api/v1/runs/{id}/retry":   operators,
	"POST /api/v1/runs/{id}/skip":    operators,
	"POST /api/v1/runs/{id}/cancel":  operators,
	"POST /api/v1/runs/{id}/pause":   operators,
	"POST /api/v1/runs/{id}/resume":  operators,
	"POST /api/v1/runs/{id}/approve": operators,
	"POST /api/v1/runs/{id}/migrate": operators,
	"POST /api/v1/runs/retry":        operators,
	"POST /api/v1/runs/skip":         operators,
	"POST /api/v1/runs/cancel":       operators,
	"POST /api/v1/runs/pause":        operators,
	"POST /api/v1/runs/resume":       operators,
	"POST /api/v1/runs/approve":      operators,
	"POST /api/v1/runs/migrate":      operators,

	"GET /api/v1/machines":                 readers,
	"GET /api/v1/machines/{name}":          readers,
	"GET /api/v1/machines/{name}/{key}":    readers,
	"POST /api/v1/machines/{name}/{key}":   senders,
	"DELETE /api/v1/machines/{name}/{key}": admins,
	"GET /api/v1/counts/{name}":            readers,
	"POST /api/v1/imports/machines/{name}": operators,

	"POST /api/v1/notifications/{name}":         senders,
	"POST /api/v1/notifications/{name}/preview": readers,
	"POST /api/v1/channels/{name}/test":         editors,
	"POST /api/v1/runs/{id}/ack":                operators,
	"POST /api/v1/runs/{id}/resend":             operators,
	"POST /api/v1/runs/ack":                     operators,
	"POST /api/v1/runs/resend":                  operators,
	"GET /a/{token}":                            anyone,
	"POST /a/{token}":                           anyone,
	"GET /api/v1/blocklist":                     readers,
	"GET /api/v1/blocklist/{address}":           readers,
	"PUT /api/v1/blocklist/{address}":           operators,
	"DELETE /api/v1/blocklist/{address}":        operators,
	"POST /api/v1/imports/blocklist":            operators,
	"GET /api/v1/inbox/{receiver}":              "sender " + readers,
	"POST /api/v1/inbox/{receiver}/read":        senders,
	"POST /api/v1/inbox/{receiver}/{id}/read":   senders,

	"GET /api/v1/overview": readers,
	"GET /metrics":         readers,
	"GET /api/v1/search":   readers,

	"GET /api/v1/dead-letters":              readers,
	"GET /api/v1/dead-letters/{id}":         readers,
	"POST /api/v1/dead-letters/{id}/replay": operators,
	"POST /api/v1/dead-letters/replay":      operators,
	"POST /api/v1/dead-letters/discard":     operators,
	"DELETE /api/v1/dead-letters/{id}":      operators,

	"POST /api/v1/tokens":        admins,
	"GET /api/v1/tokens":         admins,
	"DELETE /api/v1/tokens/{id}": admins,
	"POST /api/v1/backup":        admins,
	"GET /api/v1/audit":          admins,
}

func TestEveryRouteAgainstEveryRole(t *testing.T) {
	onBoth(t, func(c client) {
		var routes []string
		for path, methods := range ok[struct{ Paths map[string]map[string]any }](c, "GET openapi.json", "").Paths {
			for method := range methods {
				routes = append(routes, strings.ToUpper(method)+" "+path)
			}
		}
		for route := range access {
			if !slices.Contains(routes, route) {
				c.Errorf("%s is in the table, and not in the API", route)
			}
		}
		nobody := c
		nobody.token = ""
		callers := map[string]client{"nobody": nobody}
		for _, role := range auth.RoleNames() {
			callers[role] = c.as(role)
		}
		fill := strings.NewReplacer("{id}", "0000000000001", "{kind}", "flow", "{name}", "none", "{key}", "7", "{token}", "x", "{address}", "u7", "{receiver}", "u7")
		for _, route := range routes {
			allowed, listed := access[route]
			if !listed {
				c.Errorf("%s is missing from the table", route)
				continue
			}
			for role, caller := range callers {
				r, denial := caller.do(fill.Replace(route), ""), http.StatusForbidden
				if role == "nobody" {
					denial = http.StatusUnauthorized
				}
				if !slices.Contains(strings.Fields(allowed), role) {
					if r.status != denial {
						c.Errorf("%s as %s: got %d, want %d", route, role, r.status, denial)
					}
				} else if r.status == denial || r.status >= 500 || strings.Contains(r.body, "no such route") {
					c.Errorf("%s as %s: %d %s", route, role, r.status, r.body)
				}
			}
		}
	})
}

func TestOpenAPIDocumentIsCurrent(t *testing.T) {
	const path = "../../docs/openapi.json"
	var want bytes.Buffer
	if err := json.Indent(&want, []byte(open(t, baton.Options{}).do("GET openapi.json", "").body), "", "  "); err != nil {
		t.Fatal(err)
	}
	if *update {
		if err := os.WriteFile(path, want.Bytes(), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(path); err != nil || !bytes.Equal(got, want.Bytes()) {
		t.Fatalf("docs/openapi.json is out of date (%v): run go test ./internal/api -run OpenAPI -update", err)
	}
}

func TestTokensAreAuditedAndRevokedAtOnce(t *testing.T) {
	onBoth(t, func(c client) {
		made := ok[api.CreatedToken](c, "POST tokens", `{"name": "值班", "role": "Viewer", "expires_in": "90d"}`)
		c.equal(made.Expires, made.Created.AddDate(0, 0, 90))
		c.equal(ok[api.List[api.Token]](c, "GET tokens", "").Items, []api.Token{made.Token})
		c.refused(422, "use one of sender", "POST tokens", `{"name": "x", "role": "root"}`)

		viewer := c
		viewer.token = made.Secret
		ok[any](viewer, "GET runs", "")
		ok[any](c, "DELETE tokens/"+made.ID, "")
		viewer.refused(401, "revoked", "GET runs", "")
		c.refused(404, "no token", "DELETE tokens/"+made.ID, "")

		last := ok[api.List[api.Audit]](c, "GET audit?limit=1", "")
		first := ok[api.List[api.Audit]](c, "GET audit?limit=1&cursor="+string(last.Next), "")
		c.equal([]string{first.Items[0].Action, last.Items[0].Action, string(first.Next)}, []string{"token.create", "token.revoke", ""})
	})
}

func TestAWorkerServesOnlyTheActionsOfItsToken(t *testing.T) {
	onBoth(t, func(c client) {
		c.refused(422, "must name the actions", "POST tokens", `{"name": "w", "role": "worker"}`)
		c.refused(422, "only a worker", "POST tokens", `{"name": "w", "role": "sender", "actions": ["greet"]}`)
		c.refused(422, "in full", "POST tokens", `{"name": "w", "role": "worker", "actions": ["*"]}`)
		c.refused(409, "performs the action", "POST tokens", `{"name": "w", "role": "worker", "actions": ["http"]}`)

		greeter := c
		greeter.token = ok[api.CreatedToken](c, "POST tokens", `{"name": "w", "role": "worker", "actions": ["greet", "问候"]}`).Secret
		c.equal(ok[api.List[api.Token]](c, "GET tokens", "").Items[0].Actions, []string{"greet", "问候"})
		c.equal(ok[api.List[api.Audit]](c, "GET audit", "").Items[0].Detail, "w (worker for greet, 问候)")
		ok[any](greeter, "PUT actions/greet", "{}")
		c.save(`{kind: action, name: pay}
---
{kind: flow, name: f, on: go, steps: [{id: a, parallel: {x: [{id: b, do: pay}], y: [{id: c, do: greet}]}}]}`)
		c.start("go", "{}")

		const poll = `{"max": 9, "wait_ms": 20000}`
		greeter.refused(403, "may serve greet, 问候, and not", "PUT actions/pay", "{}")
		greeter.refused(403, "may serve greet, 问候, and not", "POST actions/pay/poll", poll)
		c.equal(ok[api.Polled](greeter, "POST actions/greet/poll", poll).Tasks[0].Step, "c")
		c.equal(ok[api.Polled](c, "POST actions/pay/poll", poll).Tasks[0].Step, "b")
	})
}

func TestOtherNodesSeeTokensAndRuns(t *testing.T) {
	t.Parallel()
	dsn := testenv.Postgres(t)
	a, b := open(t, baton.Options{DB: dsn}), open(t, baton.Options{DB: dsn})
	made := ok[api.CreatedToken](a, "POST tokens", `{"name": "v", "role": "viewer"}`)
	b.token = made.Secret

	a.save("{kind: flow, name: nap, on: [{event: nap}], steps: [{id: nap, sleep: 200ms}]}")
	b.equal(ok[api.DefinitionDetail](b, "GET definitions/flow/nap", "").Version, int64(1))
	b.await(a.start("nap", "{}"), "succeeded")

	ok[any](a, "DELETE tokens/"+made.ID, "")
	b.eventually("the other node refuses the token", func() bool { return b.do("GET runs", "").status == 401 })
}
