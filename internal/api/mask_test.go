package api_test

import (
	"encoding/base64"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"baton.example/baton"
	"baton.example/baton/internal/api"
	"baton.example/baton/internal/core"
	"baton.example/baton/internal/engine"
	"baton.example/baton/internal/store"
	"baton.example/baton/internal/testenv"
)

const leaky = `
kind: flow
name: leak
key: payload.buyer.Phone
on: [{event: leak}]
steps:
  - {id: open, do: fire, with: {machine: person, entity: "${payload.buyer.Phone}", type: open, data: "${payload}"}}
  - {id: tell, do: notify, with: {name: hello, to: {phone: "${payload.buyer.Phone}"}, data: {text: "${payload.cards[0].idNumber}"}}}
  - {id: box, do: notify, with: {name: hello, to: {id: u1}, data: {text: "${payload.buyer.Phone}"}}}
  - {id: look, do: http, with: {url: "TARGET/${payload.buyer.Phone}", body: {n: "${payload.cards[0].idNumber}"}}}
  - {id: quit, fail: "no luck with ${payload.buyer.Phone}, ${payload.cards[0].idNumber} or ${steps.look.body.PHONE}"}
---
kind: flow
name: ask
on: [{event: leak}]
steps: [{id: boss, approve: {title: "Call ${payload.buyer.Phone}?"}, timeout: 1d}]
---
kind: flow
name: picky
on: [{event: leak, when: payload.buyer.Phone > 5}]
steps: [{id: a, set: {a: 1}}]
---
kind: machine
name: person
states: {new: {sla: 1ms}}
transitions: [{from: start, event: open, to: new, set: {card: "${payload.cards[0].idNumber}", town: "${payload.town}"}}]
---
kind: notification
name: hello
body: About ${payload.text}
channels: [inbox]
escalate: [{after: 1h, to: {id: boss}}]
`

// leaks finds the masked values, in any of their spellings.
var leaks = regexp.MustCompile(`1234( |%20|\+)?5678|110105194912310021|13900139777|13700137555|13600136333|13500135222`).MatchString

// storeRawLetters stands in for a broker that delivered messages which could not be read.
func storeRawLetters(t *testing.T, dsn string, bodies ...string) {
	db, err := store.Open(t.Context(), dsn)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	batch := &engine.Batch{Stamp: 1, Revision: -1}
	for i, body := range bodies {
		letter := &core.DeadLetter{ID: core.FirstID(core.TimeOf(time.Now())) + core.ID(i), Raw: &core.RawMessage{
			Envelope: []byte(`{"headers": {"phone": "13600136333"}}`), Body: []byte(body),
		}}
		batch.Writes = append(batch.Writes, engine.Write{Key: core.DeadLetterKey(letter.ID), Record: letter, Body: core.Marshal(letter)})
	}
	if err := db.Commit(t.Context(), batch); err != nil {
		t.Fatal(err)
	}
}

func TestNoRouteShowsAViewerAMaskedValue(t *testing.T) {
	t.Parallel()
	testenv.Databases(t, func(t *testing.T, dsn string) {
		storeRawLetters(t, dsn, `{"phone": "13700137555", "town": "Suzhou"}`, `{"phone": "13700137555`)
		c := open(t, baton.Options{DB: dsn, Mask: []string{"phone", "ID_NUMBER"}})
		c.save(strings.ReplaceAll(leaky, "TARGET", serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			_, _ = w.Write([]byte(`{"PHONE": "13900139777"}`))
		})))
		const phone = "138%201234%205678"
		failing := ok[api.Accepted](c, "POST events", `{"id": "e1", "type": "leak",
			"data": {"buyer": {"Phone": "138 1234 5678"}, "cards": [{"idNumber": 110105194912310021}], "town": "Suzhou"}}`).Runs[1]
		c.await(failing, "failed")
		ok[any](c, "PUT blocklist/13500135222", "")
		c.eventually("the entity is overdue", func() bool { return ok[api.Entity](c, "GET machines/person/"+phone, "").Overdue })

		const draft = "{kind: flow, name: ask, on: [{event: leak}], steps: [{id: a, set: {a: 1}}]}"
		ok[any](c, "PUT definitions?canary=50", draft)
		ok[any](c, "PUT actions/greet", "{}")
		ok[any](c, "PUT blocklist/u9", "")
		bodies := map[string]string{
			"POST /api/v1/check":                        draft,
			"POST /api/v1/notifications/{name}/preview": `{"to": {"id": "u1"}, "data": {"text": "a test"}}`,
		}
		values := map[string][]string{
			"{name}": {"person", "leak", "hello"}, "{key}": {phone}, "{kind}": {"flow"}, "{receiver}": {"u1"}, "{address}": {"u9"},
			"search": {"search?q=e1", "search?q=" + failing, "search?q=" + phone},
		}
		values["{id}"] = []string{"e1"}
		for _, list := range []string{"runs", "dead-letters"} {
			for _, item := range ok[api.List[struct{ ID string }]](c, "GET "+list, "").Items {
				values["{id}"] = append(values["{id}"], item.ID)
			}
		}
		viewer, operator, guarded := c.as("viewer"), c.as("operator"), map[string]bool{}
		forbidden := []string{"GET /api/v1/blocklist", "GET /api/v1/runs/{id}/test"}
		for route, roles := range access { // Another test holds this table to the API.
			if !strings.Contains(roles, "viewer") || roles == anyone {
				continue
			}
			lines := []string{route}
			for blank, fills := range values {
				var filled []string
				for _, line := range lines {
					for _, fill := range fills {
						filled = append(filled, strings.ReplaceAll(line, blank, fill))
					}
				}
				lines = slices.Compact(filled)
			}
			for _, line := range lines {
				seen, plain := viewer.do(line, bodies[route]), operator.do(line, bodies[route])
				if leaks(seen.body) || seen.status != plain.status && !slices.Contains(forbidden, route) {
					c.Errorf("%s: %d %s", line, seen.status, seen.body)
				}
				if plain.status < 300 {
					guarded[route] = guarded[route] || leaks(plain.body)
				}
			}
			if _, answered := guarded[route]; !answered {
				c.Errorf("%s refused every request, so its answer was not looked at", route)
			}
		}
		for _, route := range []string{
			"runs", "runs/{id}", "runs/{id}/test", "machines/{name}", "machines/{name}/{key}", "dead-letters/{id}", "inbox/{receiver}", "blocklist", "overview", "search",
		} {
			if !guarded["GET /api/v1/"+route] {
				c.Errorf("%s had nothing to hide", route)
			}
		}

		run := ok[api.RunDetail](viewer, "GET runs/"+failing, "")
		c.equal([]string{run.ID, run.Key, run.Reason, string(run.Payload)},
			[]string{failing, "***", "step quit: no luck with ***, *** or ***", `{"buyer":{"Phone":"***"},"cards":[{"idNumber":"***"}],"town":"Suzhou"}`})
		letters := ok[api.List[api.DeadLetter]](viewer, "GET dead-letters", "").Items
		for i, want := range []string{`"***"`, `{"phone":"***","town":"Suzhou"}`} {
			c.equal(strings.Contains(viewer.do("GET dead-letters/"+letters[i+1].ID, "").body, base64.StdEncoding.EncodeToString([]byte(want))), true)
		}
	})
}
