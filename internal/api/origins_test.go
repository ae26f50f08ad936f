package api_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"baton.example/baton"
	"baton.example/baton/internal/api"
	"baton.example/baton/internal/scenario"
)

// copier keeps a phone number under another name, from its second event on.
const copier = `
kind: machine
name: m
key: payload.id
states:
  new: {defer: [later]}
  known: {}
  slow: {sla: 1ms}
  timed: {timeout: {after: 1ms, event: expire}}
  done: {final: true}
transitions:
  - {from: start, event: open, to: new}
  - {from: new, event: learn, to: known, set: {tel: "${payload.phone}", town: Suzhou}}
  - {from: known, event: linger, to: slow}
  - {from: known, event: time, to: timed}
  - {from: known, event: ping}
  - {from: known, event: copy, set: {again: "${data.tel}"}}
  - {from: known, event: break, set: {n: "${duration(data.tel)}"}}
  - {from: known, event: later, steps: [{id: s, set: {x: "${data.tel}"}}]}
  - from: timed
    event: expire
    to: done
    steps:
      - {id: n, do: notify, with: {name: say, data: {x: "${data.tel}"}}}
      - {id: e, do: emit, with: {type: said, data: {id: 1, x: "${data.tel}"}}}
---
{kind: notification, name: say, to: {id: ops}, body: "call ${payload.x}", channels: [inbox]}
---
{kind: notification, name: late, on: baton.entity.overdue, to: {id: ops}, body: "call ${payload.data.tel}", channels: [inbox]}
---
{kind: notification, name: lost, on: baton.dead_letter.added, to: {id: ops}, body: "${payload.reason}", channels: [inbox]}
---
{kind: notification, name: sum, on: sum, to: {id: ops}, limit: {count: 1, per: 200ms, over: digest}, body: "call ${payload.phone}", channels: [inbox]}
---
{kind: notification, name: page, body: "Wake up: ${ack_url}", channels: [inbox], escalate: [{after: 1ms, to: {id: "for ${receiver.phone}"}}]}
---
{kind: flow, name: hear, on: said, steps: [{id: s, set: {y: "${payload.x}"}}]}
---
{kind: flow, name: await, on: await, key: payload.id, steps: [{id: w, wait: {event: said}, timeout: 1h}], output: "${steps.w.x}"}
---
{kind: flow, name: poke, on: poke, steps: [{id: f, do: fire, with: {machine: m, entity: 1, type: break}}]}
---
{kind: flow, name: outer, on: said, steps: [{id: c, call: inner, with: {z: "${payload.x}"}}]}
---
{kind: flow, name: inner, steps: [{id: s, set: {y: "${payload.z}"}}]}
`

const number = "138 1234 5678"

// openCopier returns a masking node that has been sent events for entity 1 of copier. Each event's id is its type.
func openCopier(t *testing.T, events ...string) client {
	t.Parallel()
	c := open(t, baton.Options{Mask: []string{"phone"}})
	c.save(copier)
	for _, event := range events {
		data := `{"id": 1}`
		if event == "learn" {
			data = `{"id": 1, "phone": "` + number + `"}`
		}
		ok[any](c, "POST events", fmt.Sprintf(`{"id": %q, "type": %[1]q, "data": %s}`, event, data))
	}
	return c
}

// hides waits for an admin to see the number at each path, and checks that a viewer does not.
// "run NAME" is a run with that name.
func (c client) hides(paths ...string) {
	c.Helper()
	viewer := c.as("viewer")
	for _, path := range paths {
		line := "GET " + path
		c.eventually(path+" has the number", func() bool {
			if name, isRun := strings.CutPrefix(path, "run "); isRun {
				for _, run := range ok[api.List[api.Run]](c, "GET runs?name="+name, "").Items {
					if line = "GET runs/" + run.ID; leaks(c.do(line, "").body) {
						break
					}
				}
			}
			return leaks(c.do(line, "").body)
		})
		if seen := viewer.do(line, ""); leaks(seen.body) || !strings.Contains(seen.body, api.Masked) {
			c.Errorf("%s: %d %s", path, seen.status, seen.body)
		}
	}
}

func TestMaskingFollowsACopyToItsOrigin(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct{ events, paths []string }{
		"overdue":          {[]string{"open", "learn", "linger"}, []string{"inbox/ops", "run late"}},
		"timeout":          {[]string{"open", "learn", "time"}, []string{"inbox/ops", "run m", "run say", "run hear", "run outer"}},
		"wait":             {[]string{"await", "open", "learn", "time"}, []string{"run await", "runs?name=await"}},
		"deferred":         {[]string{"open", "later", "learn"}, []string{"run m"}},
		"page of history":  {[]string{"open", "learn", "copy"}, []string{"machines/m/1?limit=1", "events/copy"}},
		"dead letter":      {[]string{"open", "learn", "break"}, []string{"dead-letters", "events/break", "inbox/ops", "run lost"}},
		"rejected by fire": {[]string{"open", "learn", "poke"}, []string{"run poke", "runs?name=poke"}},
	} {
		t.Run(name, func(t *testing.T) { openCopier(t, test.events...).hides(test.paths...) })
	}
}

func TestMaskingHidesACopyWhoseOriginWasDeleted(t *testing.T) {
	t.Parallel()
	for _, event := range []string{"linger", "time", "break"} {
		t.Run(event, func(t *testing.T) {
			c := openCopier(t, "open", "learn", event)
			c.hides("inbox/ops")
			for _, letter := range ok[api.List[api.DeadLetter]](c, "GET dead-letters", "").Items {
				ok[any](c, "DELETE dead-letters/"+letter.ID, "")
			}
			ok[any](c, "DELETE machines/m/1", "")
			c.hides("inbox/ops")
			ok[any](c, "POST machines/m/1", `{"type": "open"}`)
			c.hides("inbox/ops")
		})
	}
}

func TestMaskingHidesAllTheDataOfALongHistory(t *testing.T) {
	c := openCopier(t, "open", "learn")
	pings := "[" + strings.Repeat(`{"type": "ping", "data": {"id": 1}},`, 999) + `{"type": "later", "data": {"id": 1}}]`
	ok[any](c, "POST events", pings)
	c.hides("run m")
	c.equal(string(ok[api.EntityDetail](c.as("viewer"), "GET machines/m/1?limit=1", "").Data), `{"tel":"***","town":"***"}`)
}

func TestMaskingHidesEachLineOfADigest(t *testing.T) {
	c := openCopier(t)
	ok[any](c, "POST events", `[{"type": "sum", "data": {"phone": "13900139777"}},
		{"type": "sum", "data": {"phone": "13700137555"}}, {"type": "sum", "data": {"phone": "13600136333"}}]`)
	c.eventually("the digest is sent", func() bool { return ok[api.Inbox](c, "GET inbox/ops", "").Unread.Unread == 2 })
	digest := ok[api.Inbox](c.as("viewer"), "GET inbox/ops", "").Items[0]
	c.equal(digest.Body, "call ***\ncall ***")
	c.hides("runs/" + digest.Run)
}

func TestMaskingHidesTheCopiesOfADigest(t *testing.T) {
	c := openCopier(t)
	c.save(`{kind: notification, name: up, on: up, to: {id: ops}, limit: {count: 1, per: 200ms, over: digest},
  body: "call ${payload.phone}", channels: [inbox], escalate: [{after: 1ms, to: {id: boss}}]}`)
	ok[any](c, "POST events", `[{"type": "up", "data": {"phone": "13600136333"}},
		{"type": "up", "data": {"phone": "13700137555"}}, {"type": "up", "data": {"phone": "13900139777"}}]`)
	hidden := func(count int) string {
		c.eventually("the boss has the digest", func() bool { return len(ok[api.Inbox](c, "GET inbox/boss", "").Items) == count })
		c.equal(ok[api.Inbox](c, "GET inbox/boss", "").Items[0].Body, "call 13700137555\ncall 13900139777")
		digest := ok[api.Inbox](c.as("viewer"), "GET inbox/boss?limit=1", "").Items[0]
		c.equal(digest.Body, "call ***\ncall ***")
		c.hides("runs/" + digest.Run)
		return digest.Run
	}
	ok[any](c, "POST runs/"+hidden(2)+"/resend", "{}")
	hidden(3)
}

func TestMaskingHidesTheOtherReceiversOfANotification(t *testing.T) {
	c := openCopier(t)
	ok[any](c, "POST notifications/page", `{"to": {"id": "u1", "phone": "13900139777"}}`)
	var runs []api.Run
	c.eventually("it escalates", func() bool {
		runs = ok[api.List[api.Run]](c, "GET runs?name=page", "").Items
		return len(runs) == 2
	})
	c.hides("runs/" + runs[0].ID)
}

func TestABackendGetsRealValuesWhateverIsMasked(t *testing.T) {
	c := openCopier(t, "open", "learn", "linger")
	sender := c.as("sender")
	c.eventually("a sender reads the number in the inbox", func() bool { return leaks(sender.do("GET inbox/ops", "").body) })
	ok[any](sender, "POST machines/m/2", `{"type": "open"}`)
	moved := ok[api.Moved](sender, "POST machines/m/2", `{"type": "learn", "data": {"phone": "`+number+`"}}`)
	c.equal(moved.Data, json.RawMessage(`{"tel":"`+number+`","town":"Suzhou"}`))
}

func TestARunThatAnEntityCausedExportsAsAPassingTest(t *testing.T) {
	t.Parallel()
	for event, name := range map[string]string{"linger": "late", "time": "say", "break": "lost"} {
		t.Run(event, func(t *testing.T) {
			c := openCopier(t, "open", "learn", event)
			c.eventually("the message is sent", func() bool { return len(ok[api.Inbox](c, "GET inbox/ops", "").Items) > 0 })
			message := ok[api.Inbox](c, "GET inbox/ops", "").Items[0]
			exported := ok[scenario.Exported](c, "GET runs/"+message.Run+"/test", "")
			c.equal([]any{message.Notification, exported.Failure, strings.Contains(exported.Source, `send: "learn"`)}, []any{name, "", true})
		})
	}
}
