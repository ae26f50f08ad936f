package api_test

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"baton.example/baton"
	"baton.example/baton/internal/api"
	"baton.example/baton/internal/testenv"
)

const orderMachine = `
kind: machine
name: order
key: payload.id
states:
  unpaid: {timeout: {after: "${data.patience}", event: expire}}
  paid:
    label: 已支付
    initial: picking
    views: {finance: unsettled}
    states:
      picking: {defer: [sign]}
      shipped: {views: {buyer: 已发货}}
  stalled: {sla: 1ms}
  refunded: {final: true}
  closed: {final: true}
transitions:
  - {from: start, event: create, to: unpaid, set: {patience: "${payload?.patience ?? '1d'}"}}
  - {from: start, event: load, to: shipped, set: {amount: "${payload.amount}"}}
  - {from: unpaid, event: pay, to: paid, steps: [{id: call, do: http, with: {url: "TARGET/${entity.key}/paid"}, retry: {attempts: 1}}]}
  - {from: unpaid, event: expire, to: closed}
  - {from: unpaid, event: stall, to: stalled}
  - {from: unpaid, event: count, set: {n: "${payload.n}"}}
  - {from: picking, event: ship, to: shipped, steps: [{id: call, do: http, with: {url: "TARGET/${entity.key}/ship"}}]}
  - {from: picking, event: refund, to: refunded, steps: [{id: call, do: http, with: {url: "TARGET/${entity.key}/refund"}}]}
  - {from: shipped, event: sign, to: closed}
  - {from: any, event: close, role: operator, to: closed}
`

func orderPath(key string) string {
	return "machines/order/" + strings.ReplaceAll(url.PathEscape(key), ".", "%2E")
}

// move sends events, which must be taken, and returns the last answer.
func (c client) move(key string, events ...string) (moved api.Moved) {
	c.Helper()
	for _, event := range events {
		moved = ok[api.Moved](c, "POST "+orderPath(key), `{"type": "`+event+`"}`)
	}
	return moved
}

func (c client) order(key string) api.EntityDetail {
	c.Helper()
	return ok[api.EntityDetail](c, "GET "+orderPath(key), "")
}

func story(history []api.Move) []string {
	return pluck(history, func(m api.Move) string { return strings.TrimSpace(m.Event + " " + m.Outcome + " " + m.To) })
}

func TestMachineEvents(t *testing.T) {
	onTwoNodes(t, func(c, other client) {
		shop := newTarget(c.T)
		c.save(shop.fill(orderMachine))

		c.run("of refund and ship at once, one wins", func(c client) {
			for i := range 10 {
				key, events := fmt.Sprint("race", i), []string{"refund", "ship"}
				c.await(c.move(key, "create", "pay").Run, "succeeded")
				statuses := atOnce(2, c, other, func(c client, i int) int {
					return c.do("POST "+orderPath(key), `{"type": "`+events[i]+`"}`).status
				})
				c.equal(slices.Sorted(slices.Values(statuses)), []int{200, 409})
				winner, history := slices.Index(statuses, 200), c.order(key).History
				c.await(history[2].Run, "succeeded")
				c.equal([]any{history[2].Event, history[3].Outcome, history[3].Run}, []any{events[winner], "rejected", ""})
				c.equal([]int{len(shop.got("/" + key + "/" + events[winner])), len(shop.got("/" + key + "/" + events[1-winner]))}, []int{1, 0})
			}
		})
		c.run("a callback delivered three times", func(c client) {
			pay := func(c client, _ int) string {
				return c.do("POST machines/order/thrice", `{"id": "p1", "type": "pay"}`).body
			}
			c.move("thrice", "create")
			answers := atOnce(3, c, other, pay)
			c.await(c.move("thrice", "ship").Run, "succeeded")
			c.equal(answers, slices.Repeat([]string{pay(other, 0)}, 3))
			c.equal(story(c.order("thrice").History), []string{"create moved unpaid", "pay moved picking", "ship moved shipped"})
			c.equal(len(shop.got("/thrice/paid")), 1)
		})
		c.run("a payment disarms the timeout, and an unknown event does not", func(c client) {
			// One commit takes both events, so that a slow machine cannot let the timeout in between.
			ok[any](c, "POST events", `[{"type": "create", "data": {"id": "prompt", "patience": "1ms"}}, {"type": "pay", "data": {"id": "prompt"}}]`)
			ok[any](c, "POST machines/order/late", `{"type": "create", "data": {"patience": "1s"}}`)
			c.refused(409, "does not take in_progress", "POST machines/order/late", `{"type": "in_progress"}`)
			c.eventually("the timeout fires", func() bool { return c.order("late").State == "closed" })
			c.equal(story(c.order("late").History), []string{"create moved unpaid", "in_progress rejected", "expire moved closed"})
			c.equal(story(c.order("prompt").History), []string{"create moved unpaid", "pay moved picking"})
		})
		c.run("the state stands while the follow-up's target is down", func(c client) {
			shop.script("/down/paid", "503", "200")
			paid := c.move("down", "create", "pay")
			c.equal(c.await(paid.Run, "failed").State, "picking")
			shipped := c.move("down", "ship")
			c.equal([]any{c.order("down").State, c.order("down").BlockedBy, len(shop.got("/down/ship"))}, []any{"shipped", paid.Run, 0})
			ok[any](c, "POST runs/"+paid.Run+"/retry", "")
			c.await(shipped.Run, "succeeded")
			c.equal([]any{c.order("down").BlockedBy, len(shop.got("/down/paid"))}, []any{"", 2})
		})
		c.run("answers", func(c client) {
			sender := c.as("sender")
			c.equal(sender.do("POST machines/order/a", `{"type": "load", "data": {"amount": 12345678901234567890}}`).body,
				`{"state":"shipped","path":["paid","shipped"],"data":{"amount":12345678901234567890}}`+"\n")
			problem := sender.refused(409, "is shipped", "POST machines/order/a", `{"type": "pay"}`)
			c.equal([]any{problem.State, problem.Allowed}, []any{"shipped", []string{"close", "sign"}})
			c.equal(c.order("a").Views, map[string]string{"finance": "unsettled", "buyer": "已发货"})
			sender.refused(403, "role operator", "POST machines/order/a", `{"type": "close"}`)
			c.equal(c.as("editor").move("a", "close").State, "closed")
			c.refused(409, `"allowed":[]`, "POST machines/order/a", `{"type": "close"}`)
			c.refused(404, "no order b", "POST machines/order/b", `{"type": "pay"}`)
			c.refused(422, "amount", "POST machines/order/b", `{"type": "load", "data": {}}`)
			c.refused(422, "unknown field", "POST machines/order/b", `{"type": "load", "amount": 1}`)

			c.move("b", "create", "pay")
			early := c.do("POST machines/order/b", `{"type": "sign"}`)
			c.equal([]any{early.status, strings.Contains(early.body, `"deferred":true`), c.order("b").Held[0].Type}, []any{202, true, "sign"})
			c.equal(c.move("b", "ship").State, "closed")
		})
		c.run("a key is any text", func(c client) {
			for _, key := range []string{"a/b", "/", "//", "/a", ".", "..", "...", "%", "%2F", " ", "counts", "订单 #1?%2F", "a\x00b", strings.Repeat("长", 150)} {
				c.move(key, "create")
				c.equal(c.order(key).Key, key)
				ok[any](c, "DELETE "+orderPath(key), "")
				c.refused(404, "no order", "GET "+orderPath(key), "")
			}
		})
		c.run("history in pages", func(c client) {
			c.move("long", "create")
			for n := range 4 {
				ok[any](c, "POST machines/order/long", fmt.Sprintf(`{"type": "count", "data": {"n": %d}}`, n))
			}
			first := ok[api.EntityDetail](c, "GET machines/order/long?limit=3", "")
			rest := ok[api.EntityDetail](c, "GET machines/order/long?cursor="+string(first.Next), "")
			c.equal(slices.Concat(first.History, rest.History), c.order("long").History)
			newest := ok[api.EntityDetail](c, "GET machines/order/long?limit=2&newest=true", "")
			earlier := ok[api.EntityDetail](c, "GET machines/order/long?newest=true&cursor="+string(newest.Next), "")
			c.equal([]any{newest.History, earlier.History, earlier.Next}, []any{rest.History, first.History, api.Cursor("")})
			c.equal([]string{string(rest.History[1].Set), rest.Timers[0].Kind}, []string{`{"n":3}`, "timeout"})
		})
	})
}

func TestAFollowUpOutlivesItsNode(t *testing.T) {
	t.Parallel()
	testenv.Databases(t, func(t *testing.T, dsn string) {
		shop := newTarget(t)
		c := open(t, baton.Options{DB: dsn})
		c.save(shop.fill(orderMachine))
		shop.script("/7/paid", "hang", "200")
		paid := c.move("7", "create", "pay")
		c.eventually("the call is in flight", func() bool { return len(shop.got("/7/paid")) == 1 })
		over, cancel := context.WithCancel(t.Context())
		cancel()
		c.equal(c.node.Close(over), nil)

		c = open(t, baton.Options{DB: dsn})
		c.await(paid.Run, "succeeded")
		c.equal([]any{c.order("7").State, len(shop.got("/7/paid"))}, []any{"picking", 2})
	})
}

func TestListsCountsAndImport(t *testing.T) {
	onBoth(t, func(c client) {
		machine := newTarget(c.T).fill(orderMachine)
		c.save(machine)
		const file = "\ufeff" + `{"key": 1, "type": "load", "data": {"amount": 1}}` + "\r\n\r\n" +
			`{"key": "2", "type": "create"}` + "\n{\n" + `{"key": 1, "type": "create"}` + "\n" + `{"key": 9, "type": "pay"}`
		report := ok[api.Imported](c, "POST imports/machines/order", file)
		c.equal(pluck(report.Refusals, func(r api.RefusedLine) int { return r.Line }), []int{4, 5, 6})
		c.equal(report.String(), "2 imported, 0 there already, 3 refused")
		c.equal(ok[api.Imported](c, "POST imports/machines/order", file).String(), "0 imported, 2 there already, 3 refused")

		for _, key := range []string{"K6 ", "\tK6", "K6\u00a0"} {
			refusal := ok[api.Imported](c, "POST imports/machines/order", fmt.Sprintf(`{"key": %q, "type": "create"}`, key)).Refusals[0]
			c.equal([]any{refusal.Line, refusal.Reason}, []any{1, fmt.Sprintf("key: %q has white space around it: remove that", key)})
		}

		c.move("3", "create", "pay")
		c.move("4", "create", "stall")
		c.move("5", "create", "pay", "ship")
		c.refused(409, "", "POST machines/order/5", `{"type": "pay"}`)
		c.eventually("4 is overdue", func() bool { return c.order("4").Overdue })
		c.save(strings.ReplaceAll(strings.ReplaceAll(machine, "shipped", "sent"), "sent: {", "sent: {replaces: [shipped], "))
		ok[any](c, "POST machines/order/6", `{"type": "load", "data": {"amount": 1}}`)

		for query, want := range map[string]string{
			"": "654321", "state=paid": "6531", "state=sent": "651", "view=finance:unsettled": "6531", "state=picking&view=buyer:已发货": "",
			"overdue=true": "4", "overdue=false": "65321", "state=closed": "", "state=paid/sent": "651",
		} {
			got, cursor := "", api.Cursor("")
			for more := true; more; more = cursor != "" {
				page := ok[api.List[api.Entity]](c, "GET machines/order?limit=2&"+query+"&cursor="+string(cursor), "")
				got, cursor = got+strings.Join(pluck(page.Items, func(e api.Entity) string { return e.Key }), ""), page.Next
			}
			c.equal(query+": "+got, query+": "+want)
		}
		c.refused(422, "use one of unpaid", "GET machines/order?state=lost", "")
		c.refused(422, "use one of unpaid", "GET machines/order?state=unpaid/sent", "")
		c.refused(422, "use one of buyer:已发货, finance:unsettled", "GET machines/order?view=finance", "")
		c.equal(ok[api.List[api.Machine]](c, "GET machines", "").Items[0].States[1:4], []string{"paid", "picking", "sent"})

		counts := ok[api.Counts](c, "GET counts/order?since=1h&bucket=2h", "").States
		c.equal(pluck(counts[:5], func(s api.StateCount) string {
			c.equal(pluck(s.Buckets, func(b api.Bucket) api.Traffic { return b.Traffic }), []api.Traffic{s.Traffic})
			return fmt.Sprint(s.State, " ", s.Entities, s.Overdue, s.In, s.Out, s.Rejected)
		}), []string{"unpaid 1 0 4 3 0", "paid 4 0 4 0 1", "picking 1 0 2 1 0", "sent 3 0 3 0 1", "stalled 1 1 1 0 0"})
		long := ok[api.Counts](c, "GET counts/order?until=2020-01-01T00:00:00Z", "").States[1]
		c.equal([]int64{long.Entities, long.In}, []int64{4, 0})
		c.refused(422, "limit of 1500", "GET counts/order?since=30d&bucket=1m", "")
	})
}

func TestTimersThatASaveDisarmedAreNotShown(t *testing.T) {
	onBoth(t, func(c client) {
		const machine = `{kind: machine, name: order, states: {%s}, transitions: [{from: start, event: create, to: review}, {from: any, event: expire}]}`
		timers := func() []string {
			return pluck(c.order("1").Timers, func(t api.Timer) string { return t.Kind + " " + t.State })
		}
		c.save(fmt.Sprintf(machine, `open: {sla: 1d, initial: review, states: {review: {sla: 1d, timeout: {after: 1d, event: expire}}}}`))
		c.move("1", "create")
		c.equal(timers(), []string{"sla open", "timeout review", "sla review"})
		c.save(fmt.Sprintf(machine, `open: {sla: 1d}, review: {sla: 1d}`))
		c.equal(timers(), []string{"sla review"})
	})
}
