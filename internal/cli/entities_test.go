package cli

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"baton.example/baton/internal/api"
)

func TestEntities(t *testing.T) {
	s := served(t)
	s.prints("saved", "apply", s.write("ticket.yaml", `
kind: machine
name: ticket
states: {open: {label: 待处理}, done: {final: true}}
transitions: [{from: start, event: file, to: open}, {from: open, event: fix, to: done, set: {how: "${payload.how}"}}]
`))
	file := s.write("old.jsonl", "{\"key\": \"a/1\", \"type\": \"file\"}\r\n{\"key\": 2, \"type\": \"file\"}\r\n{\"type\": \"file\"}")
	out, _ := s.exits(exitFailed, "entities", "import", "ticket", file)
	s.matches(out, "old.jsonl:3: key is required\n2 imported, 0 there already, 1 refused\n$")
	s.fails(exitFailed, "no machine", "entities", "import", "tickets", file)
	for _, text := range []string{"\ufeffkey,type\n1,file\n", "\n[\n{\"key\": 3, \"type\": \"file\"}\n]", "{\n\"key\": 3\n}"} {
		s.fails(exitFailed, "must be JSON Lines", "entities", "import", "ticket", s.write("other", text))
	}

	s.fails(exitFailed, "does not take file\nopen takes: fix", "entities", "send", "ticket", "a/1", "file")
	s.prints("State: +done", "entities", "send", "ticket", "a/1", "fix", `{"how": 1}`)
	s.prints(`file +moved +open.*file +rejected.*fix +moved +open +done .*"how":1`, "entities", "show", "ticket", "a/1")
	s.prints("^KEY[^\n]*\n2 +open +待处理[^\n]*\n$", "entities", "list", "ticket", "--state", "open")
	s.prints("^KEY[^\n]*\n$", "entities", "list", "ticket", "--overdue")
	s.prints(`open +待处理 +1 +0 +2 +1 +\S+ +1\n`, "entities", "counts", "ticket", "--bucket", "1h")
	s.prints("done for 2 keys", "entities", "delete", "ticket", "a/1", "2")
	s.prints("ticket +1 +open, done", "entities", "machines")
}

func TestImportRefusesRewrittenKeys(t *testing.T) {
	s := served(t)
	s.prints("saved", "apply", s.write("m.yaml", "{kind: machine, name: m, states: {a: {}}, transitions: [{from: start, event: open, to: a}]}"))
	lines := func(keys ...string) (text string) {
		for _, key := range keys {
			text += `{"type": "open", "key": ` + key + "}\n"
		}
		return s.write("old.jsonl", text)
	}
	for _, key := range []string{`1.23457E+17`, `"1.23457E+17"`, `"1,23457E+17"`, `"1.23457E17"`, `"1E+17"`, `"1234.0"`, `"1,234,567"`, `"'0012"`} {
		out, _ := s.exits(exitFailed, "entities", "import", "m", lines(key))
		s.matches(out, "old.jsonl:1: key: a spreadsheet has rewritten .*\n0 imported")
	}
	s.prints("^5 imported", "entities", "import", "m", lines(`123456789012345678`, `"0012"`, `"1e10"`, `"2.1"`, `42.0`))
	s.prints("State: +a", "entities", "send", "m", "1.0", "open")
}

func TestBlocklistAddRefusesTypos(t *testing.T) {
	s := served(t)
	out, notes := s.exits(exitFailed, "blocklist", "add", "user@example,com", "138 0000 000", "u7", "13800000000", "1380000000")
	s.matches(out, "done for 3 .*is not an email address.*is not a phone number in region CN")
	s.matches(notes, "^1380000000 is blocked as an id")
	s.prints(`^ADDRESS[^\n]*\n\+8613800000000 [^\n]*\n1380000000 [^\n]*\nu7 [^\n]*\n$`, "blocklist", "list")
	out, _ = s.exits(exitFailed, "blocklist", "remove", "user@example,com")
	s.matches(out, "not on the blocklist")
	s.prints("done for 1", "blocklist", "add", "--as-id", "123-456-7890")
	s.prints("123-456-7890", "blocklist", "show", "123-456-7890")
}

func TestNotify(t *testing.T) {
	s := served(t)
	gone := httptest.NewServer(http.NotFoundHandler())
	defer gone.Close()
	s.prints("saved", "apply", s.write("notify.yaml", `
{kind: notification, name: hi, body: "hi ${payload.n} ${ack_url}", channels: [inbox]}
---
{kind: channel, name: gone, type: webhook, url: "`+gone.URL+`"}
`))
	s.prints("Body: +hi 0 .*Route: +inbox", "notify", "hi", `{"n": 0}`, "--to", "id=u1", "--preview")
	s.prints("1 imported", "blocklist", "import", s.write("blocked.csv", "address,reason\r\n138 0000 0000,退订\r\n"))
	s.prints("Reason: +退订", "blocklist", "show", "+8613800000000")
	s.prints("u1.*succeeded.*u2.*suppressed", "notify", "hi", `{"n": 1}`, "--to", `{"id": "u1"}`, "--to", "id=u2,phone=13800000000", "--wait")
	s.fails(exitUsage, "repeat --to", "notify", "hi", "--to", "id=u1,id=u2")
	s.prints("^ID[^\n]*\n1 [^\n]*hi 1 "+s.env["BATON_URL"]+`/a/\w+\n$`, "inbox", "list", "u1")

	run := jsonOf[api.List[api.Run]](s, "runs", "list", "--name", "hi", "--status", "succeeded").Items[0].ID
	resent, _ := s.exits(exitOK, "runs", "resend", run)
	s.matches(resent, "done for 1 run\n"+run+" +started +"+jsonOf[api.List[api.Run]](s, "runs", "list").Items[0].ID)
	s.prints("done for 1 run", "runs", "ack", run)
	s.prints("done for 1 message", "inbox", "read", "u1", "1")
	s.prints("^1 unread", "inbox", "unread", "u1")
	s.prints("^0 unread", "inbox", "read", "u1", "--all")
	s.prints("done for 1", "blocklist", "add", "Ann@example.com", "--reason", "asked")
	s.prints("done for 1", "blocklist", "remove", "13800000000")
	s.prints("^ADDRESS[^\n]*\nann@example.com [^\n]*asked\n$", "blocklist", "list")

	out, _ := s.exits(exitFailed, "channel", "test", "gone")
	s.matches(out, "permanent.*404.*check the channel's url")
	s.prints("channel.test +gone", "audit")
	s.fails(exitFailed, "not a region", "serve", "--region", "China")
	s.fails(exitFailed, "public URL must be", "serve", "--public-url", "baton.example")
}
