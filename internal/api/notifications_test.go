package api_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"baton.example/baton"
	"baton.example/baton/internal/api"
)

const notices = `
{kind: channel, name: hook, type: webhook, url: TARGET/hook}
---
{kind: channel, name: flaky, type: webhook, url: TARGET/flaky}
---
{kind: channel, name: dead, type: webhook, url: TARGET/dead}
---
{kind: channel, name: sms, type: twilio, url: TARGET, account_sid: AC1, auth_token: "${secrets.SMS}", from: "+15005550006"}
---
{kind: contact, name: boss, id: boss}
---
{kind: notification, name: hello, body: "hello ${payload?.n ?? ''}", channels: [inbox]}
---
{kind: notification, name: once, limit: {count: 1, per: 1m, over: drop}, body: once, channels: [{name: flaky, retry: {backoff: 1ms}}]}
---
{kind: notification, name: doomed, body: doomed, channels: [dead]}
---
{kind: notification, name: text, body: text, channels: [{name: sms, timeout: 300ms, retry: {backoff: 1ms}}]}
---
kind: notification
name: duty
title: "${payload.title}"
body: "确认：${ack_url}"
channels: [hook, inbox]
fanout: true
escalate: [{after: 1h, to: boss}]
---
kind: notification
name: offline
chain: [{id: check, do: http, with: {url: TARGET/check}}, {id: nap, sleep: 1h}, render, route, send]
body: "device ${payload.n}"
channels: [dead, sms, inbox]
`

func TestMain(m *testing.M) {
	if err := os.Setenv("BATON_SECRET_SMS", "the-sms-secret"); err != nil {
		panic(err)
	}
	m.Run()
}

// tell sends a notification that must start one run, and returns the run's id.
func (c client) tell(name, to, data string) string {
	c.Helper()
	accepted := ok[api.Accepted](c, "POST notifications/"+name, `{"to": `+to+`, "data": `+data+`}`)
	c.equal(len(accepted.Runs), 1)
	return accepted.Runs[0]
}

func (c client) mentions(text string, parts ...string) {
	c.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			c.Fatalf("want %q in %s", part, text)
		}
	}
}

func TestNotifications(t *testing.T) {
	onTwoNodes(t, func(c, other client) {
		provider := newTarget(c.T)
		c.save(provider.fill(notices))

		c.run("a blocked receiver, however written", func(c client) {
			c.equal(ok[api.Blocked](c, "PUT blocklist/"+url.PathEscape("138 0000 0000"), `{"reason": "opted out"}`).Address, "+8613800000000")
			c.equal(ok[api.Imported](c, "POST imports/blocklist", "Ann@Example.com,opted out\r\nteam/7,opted out\r\n").Imported, 2)
			for _, to := range []string{`"phone": "+8613800000000"`, `"phone": 13800000000`, `"email": "ANN@example.COM"`, `"id": "team/7"`} {
				run := other.tell("hello", "{"+to+"}", "{}")
				c.mentions(c.await(run, "suppressed").Reason, "is on the blocklist: opted out")
				c.refused(409, "suppressed", "POST runs/"+run+"/retry", "")
			}
			first := ok[api.List[api.Blocked]](c, "GET blocklist?limit=2", "")
			rest := ok[api.List[api.Blocked]](c, "GET blocklist?cursor="+string(first.Next), "")
			c.equal(pluck(append(first.Items, rest.Items...), func(b api.Blocked) string { return b.Address }),
				[]string{"+8613800000000", "ann@example.com", "team/7"})
			c.equal(pluck(ok[api.List[api.Audit]](c, "GET audit?limit=2", "").Items, func(a api.Audit) string { return a.Action }),
				[]string{"blocklist.import", "blocklist.add"})
			c.refused(409, "blocklist", "POST channels/hook/test", `{"to": {"id": "team/7"}}`)
			ok[any](c, "DELETE blocklist/team%2F7", "")
			c.refused(404, "not on the blocklist", "GET blocklist/team%2F7", "")
			c.equal(ok[api.Blocked](c, "PUT blocklist/%2f", "").Address, "/")
			c.refused(405, "takes GET or PUT or DELETE", "POST blocklist/%2F", "")
			ok[any](c, "DELETE blocklist/%2F", "")
			other.await(other.tell("hello", `{"id": "team/7"}`, "{}"), "succeeded")
		})
		c.run("a limit of 1 lets one of 100 through, and its retry", func(c client) {
			provider.script("/flaky", "500", "200")
			statuses := atOnce(100, c, other, func(c client, _ int) string {
				return ok[api.RunDetail](c, "GET runs/"+c.tell("once", `{"id": "u1"}`, "{}")+"?wait=20s", "").Status
			})
			slices.Sort(statuses)
			c.equal(statuses, append([]string{"succeeded"}, slices.Repeat([]string{"suppressed"}, 99)...))
			c.equal(len(provider.got("/flaky")), 2)
		})
		c.run("every channel fails", func(c client) {
			provider.script("/dead", "404", "404", "200")
			c.equal(ok[api.Tested](c, "POST channels/dead/test", "").Outcome, "permanent")
			run := c.tell("doomed", `{"id": "u2"}`, "{}")
			c.equal(c.await(run, "failed").Receiver, "u2")
			ok[any](c, "POST runs/"+run+"/retry", "")
			c.await(run, "succeeded")
			resent := ok[api.Report](c, "POST runs/resend?name=doomed", "")
			c.equal(resent.Done, []string{run})
			c.equal(resent.Started, []string{ok[api.List[api.Run]](c, "GET runs?name=doomed", "").Items[0].ID})
			c.await(ok[api.List[api.Run]](c, "GET runs?name=doomed", "").Items[0].ID, "succeeded")
			c.equal(ok[api.Tested](c, "POST channels/dead/test", "").Outcome, "sent")
			c.equal(len(provider.got("/dead")), 5)
			c.refused(422, "no field", "POST channels/dead/test", `{"with": {"channel": "sms"}}`)
		})
		c.run("no second SMS after a timeout", func(c client) {
			const path = "/2010-04-01/Accounts/AC1/Messages.json"
			provider.script(path, "hang")
			c.await(c.tell("text", `{"phone": "13900000000"}`, "{}"), "failed")
			c.equal(len(provider.got(path)), 1)
		})
		c.run("only the link's button acknowledges", func(c client) {
			run := c.tell("duty", `{"id": "u3"}`, `{"title": "<script>"}`)
			c.eventually("the message is out", func() bool { return len(provider.got("/hook")) == 1 })
			link := regexp.MustCompile(regexp.QuoteMeta(publicURL) + `(/a/\w{29})"`).FindStringSubmatch(provider.got("/hook")[0])[1]
			c.equal(ok[api.Inbox](c, "GET inbox/u3", "").Items[0].Body, "确认："+publicURL+link)
			c.equal(ok[api.Inbox](c.as("viewer"), "GET inbox/u3", "").Items[0].Body, "确认：${ack_url}")

			phone := other
			phone.token = ""
			page := phone.do("GET "+link, "", "Accept-Language", "zh-TW,zh;q=0.9,en;q=0.8")
			c.mentions(page.body, "<h1>&lt;script&gt;</h1>", "<button>确认收到</button>")
			c.mentions(fmt.Sprint(page.header), "no-store", "no-referrer", "default-src 'none'")
			c.equal(phone.do("POST "+strings.Replace(link, run, c.tell("hello", `"boss"`, "{}"), 1), "").status, 404)
			c.equal(ok[api.RunDetail](c, "GET runs/"+run, "").AckedBy, "")

			c.mentions(phone.do("POST "+link, "").body, ">Acknowledged<")
			c.equal(c.await(run, "succeeded").AckedBy, "u3")
			c.mentions(phone.do("GET "+link, "", "Accept-Language", "fr").body, ">Acknowledged<")
			c.equal(len(ok[api.List[api.Run]](c, "GET runs?name=duty", "").Items), 1)
		})
		c.run("inbox", func(c client) {
			app := c.as("sender")
			for n := range 4 {
				body := fmt.Sprintf(`{"id": %d, "to": {"id": "a/b"}, "data": {"n": %[1]d}}`, n%3)
				c.equal(ok[api.Accepted](app, "POST notifications/hello", body).Duplicate, n == 3)
			}
			c.equal(ok[api.Unread](app, "POST inbox/a%2Fb/2/read", "").Unread, int64(2))
			first := ok[api.Inbox](app, "GET inbox/a%2Fb?limit=2", "")
			rest := ok[api.Inbox](app, "GET inbox/a%2Fb?cursor="+string(first.Next), "")
			c.equal(pluck(append(first.Items, rest.Items...), func(m api.Message) string { return fmt.Sprint(m.Body, " ", m.Read) }),
				[]string{"hello 2 false", "hello 1 true", "hello 0 false"})
			app.refused(404, "not the id", "POST inbox/a%2Fb/0/read", "")
			c.equal(ok[api.Unread](app, "POST inbox/a%2Fb/read", "").Unread, int64(0))
			c.equal(app.do("GET inbox/nobody", "").body, `{"items":[],"next":null,"unread":0}`+"\n")
			app.refused(422, "to is null", "POST notifications/hello", `{"to": null}`)
			app.refused(422, "no contact", "POST notifications/hello", `{"to": "nobody"}`)
		})
	})
}

func TestPreviewSendsAndStoresNothing(t *testing.T) {
	t.Parallel()
	provider := newTarget(t)
	c := open(t, baton.Options{})
	c.save(provider.fill(notices))
	const request = `{"to": {"id": "u1"}, "data": {"n": 12345678901234567890}`
	c.mentions(ok[api.Preview](c, "POST notifications/offline/preview", request+"}").Messages[0].Stopped, "give the output of check")

	m := ok[api.Preview](c, "POST notifications/offline/preview", request+`, "outputs": {"check": {}}}`).Messages[0]
	c.equal([]any{m.Body, m.Route, m.Unrouted}, []any{"device 12345678901234567890", []string{"dead", "inbox"}, "sms needs the receiver's phone"})
	c.equal(pluck(m.Requests, func(r api.Request) string {
		var with struct{ Body string }
		c.equal(json.Unmarshal(r.With, &with), nil)
		return r.Channel + ": " + with.Body
	}), []string{"dead: " + m.Body, "inbox: " + m.Body})

	c.mentions(ok[api.Preview](c, "POST notifications/duty/preview", request+"}").Messages[0].Stopped, "title")
	c.equal([]int{
		len(provider.got("/check")), len(provider.got("/dead")),
		len(ok[api.Inbox](c, "GET inbox/u1", "").Items), len(ok[api.List[api.Run]](c, "GET runs", "").Items),
	}, []int{0, 0, 0, 0})
}

func TestTheTestOfAChannelShowsNoSecret(t *testing.T) {
	t.Setenv("BATON_SECRET_CHAT_HOST", strings.TrimPrefix(serve(t, http.NotFound), "http://"))
	c := open(t, baton.Options{})
	c.save(`{kind: channel, name: chat, type: webhook, url: "http://${secrets.CHAT_HOST}/post"}`)
	c.mentions(ok[api.Tested](c, "POST channels/chat/test", "").Detail, "${secrets.CHAT_HOST} answered 404")
}
