package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"unicode"

	"pgregory.net/rapid"

	"baton.example/baton/internal/api"
)

const flows = `
kind: flow
name: echo
key: payload.id
on: [{event: echo}]
steps: [{id: keep, set: {n: "${payload.n}"}}]
output: ${data.n}
---
kind: flow
name: ask
on: [{event: ask}]
steps: [{id: boss, approve: {title: May we}, timeout: 1d}]
`

func served(t *testing.T) *shell {
	s := newShell(t)
	s.serve()
	s.prints("echo +1 +saved", "apply", s.write("flows.yaml", flows))
	return s
}

func TestDefinitions(t *testing.T) {
	s := served(t)
	const vars = "kind: vars\nname: 店铺\nvalues: {a: 1} # one\n"
	s.write("rules/deep/好.yml", vars)
	bad := s.write("rules/deep/坏.yaml", "kind: flow\nname: b\nstepz: []\n")
	s.fails(exitFailed, `nothing was changed\n.*rules/deep/坏.yaml:3:1: `, "apply", s.dir+"/rules")
	s.fails(exitUsage, "is empty", "definitions", "versions", "flow", "")
	s.fails(exitUsage, "not a region", "test", bad, "--region", "China")
	s.fails(exitFailed, "no such definition", "definitions", "show", "vars", "店铺")

	s.write("rules/deep/坏.yaml", "")
	s.prints("店铺 +1 +saved.*echo +1 +unchanged", "apply", s.dir+"/rules", s.dir+"/flows.yaml")
	s.stdin = strings.Replace(vars, "1", "2", 1)
	s.prints("店铺 +2 +saved", "apply", "-")
	s.prints(`^kind: vars\nname: 店铺\nvalues: \{a: 1\} # one\n# baton: based on vars/店铺@2\n$`, "definitions", "show", "vars", "店铺", "--version", "1")
	s.prints("Deleted", "definitions", "delete", "vars", "店铺")
	s.prints("3 .*deleted\n2 .*saved\n1 .*saved", "definitions", "versions", "vars", "店铺")
	s.prints("^KIND[^\n]*\nflow +ask[^\n]*\nflow +echo[^\n]*\n$", "definitions", "list")
	s.fails(exitFailed, "no such file", "apply", bad+".absent")
	s.fails(exitFailed, "no such definition", "definitions", "show", "flow", "..")
}

func TestSendKeepsDigits(t *testing.T) {
	s := served(t)
	s.stdin = "\ufeff{\"id\": 1,\r\n\"n\": 12345678901234567890}\r\n"
	for _, data := range []string{"-", "@" + s.write("data.json", s.stdin), s.stdin[3:]} {
		s.prints(`"output": 12345678901234567890,`, "send", "echo", data, "--wait", "--json")
	}
	s.prints("Event e1 is stored, but no flow, machine or notification took it", "send", "unheard", "--id", "e1")
	s.prints("Event e1 is a duplicate", "send", "unheard", "--id", "e1")
	s.fails(exitFailed, "argument:1:2: not valid JSON", "send", "echo", "{id: 1}")
	s.fails(exitRunUnsuccessful, "is failed", "send", "echo", `{"id": 1}`, "--wait")
	s.fails(exitRunUnsuccessful, "still waiting", "send", "ask", "--wait", "--timeout", "10ms")
}

func TestSendSaysWhatTheEventDid(t *testing.T) {
	s := served(t)
	s.exits(exitOK, "apply", s.write("parcel.yaml", `
kind: machine
name: parcel
key: payload.id
states: {packed: {defer: [signed]}, sent: {}, done: {final: true}}
transitions:
  - {from: start, event: packed, to: packed}
  - {from: packed, event: weighed, set: {weighed: true}}
  - {from: packed, event: sent, to: sent}
  - {from: sent, event: signed, to: done}
---
kind: flow
name: bill
key: payload.id
on: billed
cancel_on: [waived]
steps: [{id: pay, wait: {event: paid}, timeout: 1d}]
`))
	for i, step := range []struct{ event, key, want string }{
		{"packed", "/", "created parcel / in packed"},
		{"weighed", "/", "was taken by parcel /, which stays in packed"},
		{"signed", "/", "is held until parcel / can take it"},
		{"sent", "/", "moved parcel / from packed to sent"},
		{"sent", "/", "became dead letter [^\n]*"},
		{"sent", "2", "is held until parcel 2 can take it"},
		{"paid", "3", "is kept for a wait with the key 3"},
		{"billed", "4", `started 1 run: \w+`},
		{"paid", "4", `reached run \w+ of bill, which is now succeeded`},
		{"billed", "5", `started 1 run: \w+`},
		{"waived", "5", `reached run \w+ of bill, which is now cancelled`},
	} {
		s.prints(fmt.Sprintf("^Event %d %s\n$", i, step.want), "send", step.event, `{"id": "`+step.key+`"}`, "--id", number(i), "--source", "shop")
	}
	sender := jsonOf[api.CreatedToken](s, "token", "create", "shop", "--role", "sender")
	out, notes := s.exits(exitOK, "send", "packed", `{"id": 6}`, "--token", sender.Secret)
	s.matches(out+notes, `^Event \w+ is stored\n.*cannot be shown.*role sender`)
}

func TestSendFile(t *testing.T) {
	s := served(t)
	const a, b = `{"id": "a", "type": "echo", "data": {"id": 1, "n": 1}}`, `{"id": "b", "type": "unheard"}`
	s.fails(exitFailed, `cut.jsonl:3:\d+: not valid JSON`, "send", "--file", s.write("cut.jsonl", a+"\n\n"+b[:10]))
	s.fails(exitFailed, `cut.json:1:\d+: not valid JSON`, "send", "--file", s.write("cut.json", "["+a))
	s.fails(exitFailed, "no JSON in it", "send", "--file", s.write("empty.json", "\n"))
	s.fails(exitFailed, `odd.jsonl:2: an event is an object`, "send", "--file", s.write("odd.jsonl", a+"\n7\n"))
	s.prints(`Sent 2 events \(0 duplicates\), which started 1 run`, "send", "--file", s.write("a.jsonl", a+"\r\n\r\n"+b))
	s.prints(`Sent 2 events \(2 duplicates\)`, "send", "--file", s.write("a.json", "\ufeff[\n"+a+",\n"+b+"\n]\n"), "--batch", "1")
	s.fails(exitFailed, `line 3 failed, with 2 events sent before it.*type is required`,
		"send", "--file", s.write("bad.jsonl", a+"\n"+b+"\n{}"), "--batch", "2")
}

func TestOperatingOnManyRuns(t *testing.T) {
	s := served(t)
	const total = api.MaxLimit + 50
	s.stdin = strings.Repeat(`{"type": "ask"}`+"\n", total)
	sent := jsonOf[[]api.Accepted](s, "send", "--file", "-")
	if runs := jsonOf[api.List[api.Run]](s, "runs", "list", "--limit", "0"); len(runs.Items) != total {
		t.Fatalf("listed %d runs of %d", len(runs.Items), total)
	}
	yes, no := sent[0].Runs[0], sent[1].Runs[0]
	s.prints("boss: approval May we until", "runs", "show", yes)
	s.prints("done for 1 run", "runs", "approve", yes)
	s.prints("done for 1 run", "runs", "reject", no, "-m", "too dear")
	s.fails(exitRunUnsuccessful, "is failed", "runs", "show", no, "--wait")
	s.prints("done for 1 run", "runs", "migrate", no)
	out, _ := s.exits(exitFailed, "runs", "skip", "--name", "ask")
	s.matches(out, "done for 0 runs.*past an approval")
	out, _ = s.exits(exitFailed, "runs", "skip", yes, no, "--step", "boss", "--output", "7")
	s.matches(out, "done for 1 run\n"+yes+" +refused .*succeeded")
	s.prints("admin +run.reject +"+no+" +too dear", "audit")

	s.fails(exitUsage, "choose runs", "runs", "cancel")
	s.fails(exitFailed, "query.key: give one value", "runs", "cancel", "--name", "ask", "--key", "")
	s.prints(fmt.Sprintf("done for %d runs", total-2), "runs", "cancel", "--status", "waiting")
}

func TestDeadLetters(t *testing.T) {
	s := served(t)
	s.exits(exitOK, "send", "echo", `{"n": 1}`)
	s.exits(exitOK, "send", "echo", `{"n": 2}`)
	id := jsonOf[api.List[api.DeadLetter]](s, "dead-letters", "list").Items[0].ID
	s.prints(`Missed by: +flow echo.*Payload: +\{"n":2\}`, "dead-letters", "show", id)
	s.fails(exitFailed, "refused for 2 dead letters", "dead-letters", "replay", "--all")
	s.prints("done for 1", "dead-letters", "discard", id)
	s.exits(exitOK, "apply", s.write("flows.yaml", strings.Replace(flows, "payload.id", "payload.n", 1)))
	s.prints("done for 1", "dead-letters", "replay", "--all")
	s.prints("^ID[^\n]*\n$", "dead-letters", "list")
}

func TestTheAuditLogKeepsNoDataOfADeadLetter(t *testing.T) {
	s := served(t)
	s.exits(exitOK, "apply", s.write("a.yaml", "{kind: flow, name: a, on: [{event: a, when: int(payload.phone) > 0}], steps: [{id: a, sleep: 1h}]}"))
	s.prints("138-0000", "send", "a", `{"phone": "138-0000-1111"}`, "--id", "e1")
	s.prints("done for 1", "dead-letters", "discard", "--all")
	s.prints(`dead_letter.discard +\w+ +a \(id e1, from api\)\n`, "audit")
}

func TestTokens(t *testing.T) {
	s := served(t)
	token := jsonOf[api.CreatedToken](s, "token", "create", "shop", "--role", "sender")
	s.prints("started", "send", "ask", "--token", token.Secret)
	s.fails(exitDenied, "has the role sender", "runs", "list", "--token", token.Secret)
	s.fails(exitFailed, "--action", "token", "create", "bank", "--role", "worker")
	s.exits(exitOK, "token", "create", "bank", "--role", "worker", "--action", "pay,refund")
	s.prints("pay, refund", "token", "list")
	s.prints("done for 1 token", "token", "revoke", token.ID)
	s.fails(exitDenied, "revoked", "send", "ask", "--token", token.Secret)
}

func TestWithoutAServer(t *testing.T) {
	s := newShell(t)
	s.env["BATON_URL"] = "not a URL"
	s.prints(`"\$schema"`, "schema")
	s.prints("^baton version ", "version")
	s.prints("bash completion", "completion", "bash")
	s.prints("failed", "__complete", "runs", "list", "--status", "")
	for _, line := range []string{"status", "sned", "runs lst", "runs show", "runs list --nope", "send", "token create a"} {
		s.fails(exitUsage, "--help", strings.Fields(line)...)
	}
}

func TestABusyServerIsAskedAgain(t *testing.T) {
	s := newShell(t)
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); requests.Add(1) == 1 {
			w.WriteHeader(http.StatusTooManyRequests)
		} else {
			_, _ = w.Write(body) // An event's JSON has the id that its answer needs.
		}
	}))
	defer server.Close()
	s.prints("Event e1 is stored", "send", "a", "--id", "e1", "--url", server.URL)
}

func TestTablesLineUp(t *testing.T) {
	var out strings.Builder
	(&app{Out: &out}).table(row{"KEY", "STATUS"}, row{"订单七", "failed"}, row{"\x1b[2J\n", "ok"})
	const want = `KEY          STATUS
订单七       failed
\u001b[2J\n  ok
`
	if out.String() != want {
		t.Errorf("got\n%swant\n%s", &out, want)
	}
}

func TestNoTextDrivesTheTerminal(t *testing.T) {
	nasty := rapid.OneOf(rapid.Rune(), rapid.RuneFrom(nil, unicode.Cc, unicode.Bidi_Control), rapid.Just('\\'))
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(nasty).Draw(t, "text")
		var table, script strings.Builder
		(&app{Out: &table}).table(row{text, text})
		var back string
		err := (&app{Out: &script, json: true}).print(text, nil)
		if err != nil || json.Unmarshal([]byte(script.String()), &back) != nil || back != text {
			t.Fatalf("--json wrote %q as %s", text, &script)
		}
		for _, out := range []string{table.String(), script.String()} {
			if strings.ContainsFunc(strings.TrimSuffix(out, "\n"), func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Bidi_Control) }) {
				t.Fatalf("wrote %q", out)
			}
		}
	})
}
