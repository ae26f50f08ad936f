package api_test

import (
	"cmp"
	"net/url"
	"strings"
	"testing"

	"baton.example/baton"
	"baton.example/baton/internal/api"
	"baton.example/baton/internal/testenv"
)

// shop takes an order through a flow, an entity, a transition's steps, another flow and a notification.
const shop = `
kind: flow
name: place
key: payload.order
on: [{event: placed}]
steps:
  - {id: open, do: fire, with: {machine: order, entity: "${payload.order}", type: open, data: "${payload}"}}
---
kind: machine
name: order
states: {new: {sla: 1ms}}
transitions:
  - from: start
    event: open
    to: new
    set: {buyer: "${payload}"}
    steps: [{id: tell, do: emit, with: {type: opened, data: "${payload}"}}]
---
kind: flow
name: greet
on: [{event: opened}]
steps: [{id: hello, do: notify, with: {name: welcome, to: {id: u1}, data: "${payload}"}}]
---
kind: notification
name: welcome
body: Welcome
channels: [inbox]
escalate: [{after: 1h, to: {id: boss}}]
---
kind: flow
name: doomed
key: payload.order
on: [{event: doom}]
steps: [{id: no, fail: it cannot be}]
`

func TestOverviewShowsWhatNeedsAPerson(t *testing.T) {
	onBoth(t, func(c client) {
		c.save(shop + "---" + askFlow)
		c.start("placed", `{"order": "A1"}`)
		asking := c.start("ask", `{"id": 1}`)
		for range 7 {
			c.start("doom", `{"order": "A2"}`)
		}
		for range 2 { // It has no key, and the second time is a duplicate.
			ok[any](c, "POST events", `{"id": "e", "type": "doom", "data": {}}`)
		}
		var o api.Overview
		c.eventually("the order is overdue", func() bool {
			o = ok[api.Overview](c, "GET overview", "")
			return o.NeedsPerson.Overdue.Count == 1
		})
		needs := o.NeedsPerson
		c.equal([]int{needs.Failed.Count, len(needs.Failed.Items), needs.DeadLetters.Count, needs.Approvals.Count, needs.Unanswered.Count}, []int{7, 5, 1, 1, 1})
		c.equal([]string{needs.Approvals.Items[0].ID, needs.Unanswered.Items[0].Name, needs.Overdue.Items[0].Key}, []string{asking, "welcome", "A1"})
		o.Total.MeanMS = 0
		c.equal(o.Total, api.Activity{Started: 12, Succeeded: 3, Failed: 7, Events: 10, Duplicates: 1, DeadLetters: 1})
		c.equal(len(o.Series), 61)
		one := ok[api.Overview](c, "GET overview?name=doomed&since=7d", "")
		c.equal(one.Definitions, []api.DefinitionActivity{{Kind: "flow", Name: "doomed", Started: 7, Failed: 7}})

		listed := func(query string) int { return len(ok[api.List[api.Run]](c, "GET runs?"+query, "").Items) }
		c.equal([]int{listed("status=waiting"), listed("awaits=approval&key=1"), listed("awaits=ack"), listed("awaits=ack&status=failed")}, []int{2, 1, 1, 0})
		ok[any](c, "POST runs/"+asking+"/approve", `{"approved": true}`)
		ok[any](c, "POST runs/ack?awaits=ack", "{}")
		c.equal([]int{listed("awaits=approval"), listed("awaits=ack")}, []int{0, 0})
	})
}

func TestStatisticsAddUpOverNodesAndOutliveThem(t *testing.T) {
	t.Parallel()
	dsn := testenv.Postgres(t)
	a, b := open(t, baton.Options{DB: dsn}), open(t, baton.Options{DB: dsn})
	a.save(echoFlow)
	a.start("echo", `{"id": 1}`)
	b.start("echo", `{"id": 2}`)
	b.equal(b.node.Close(t.Context()), nil)
	a.equal(ok[api.Overview](a, "GET overview", "").Total.Succeeded, int64(2))
}

func TestSearchTellsOneStoryFromAnyEnd(t *testing.T) {
	onBoth(t, func(c client) {
		c.save(shop)
		id := "订单/" + strings.Repeat("7", 200)
		first := ok[api.Accepted](c, "POST events", `{"id": "`+id+`", "source": "till", "type": "placed", "data": {"order": "A1"}}`).Runs[0]
		ok[any](c, "POST events", `{"id": "`+id[:len(id)-1]+`8", "type": "placed", "data": {"order": "B1"}}`)
		story := func(q string) (lines []string, last string) {
			for _, h := range ok[api.Story](c, "GET search?q="+url.QueryEscape(q), "").Timeline {
				switch {
				case h.Run != nil:
					lines, last = append(lines, "run "+h.Run.Name), h.Run.ID
				case h.Move != nil:
					lines = append(lines, h.Move.Key+" "+cmp.Or(h.Move.To, h.Move.Outcome))
				default:
					lines = append(lines, h.Event.Type)
				}
			}
			return lines, last
		}
		c.eventually("the order is overdue", func() bool { return ok[api.Entity](c, "GET machines/order/A1", "").Overdue })
		_, last := story("A1")
		for _, q := range []string{"A1", " A1\n", id, first, strings.ToUpper(last)} {
			lines, _ := story(q)
			c.equal(lines, []string{"placed", "run place", "open", "A1 new", "run order", "opened", "run greet", "baton.notify", "run welcome", "A1 overdue"})
		}
		c.equal(ok[api.Story](c, "GET search?q=nothing", ""), api.Story{Entities: []api.MachineEntity{}, Timeline: []api.Happening{}})

		run := ok[api.RunDetail](c, "GET runs/"+first, "")
		for _, name := range []string{"order", "greet", "welcome"} {
			c.equal(len(run.Caused), 1)
			next := ok[api.RunDetail](c, "GET runs/"+run.Caused[0], "")
			c.equal([]string{next.Name, next.Cause, next.TraceID}, []string{name, run.ID, run.TraceID})
			run = next
		}
	})
}
