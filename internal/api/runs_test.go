package api_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"baton.example/baton"
	"baton.example/baton/internal/api"
)

func TestApprovalsAndQueues(t *testing.T) {
	onBoth(t, func(c client) {
		c.save(askFlow)
		operator := c.as("operator")
		first, second := c.start("ask", `{"id": 1}`), c.start("ask", `{"id": 1}`)
		run := ok[api.RunDetail](c, "GET runs/"+first+"?wait=20ms", "")
		wait := run.Waiting[0]
		c.equal([]any{run.Status, wait.Step, wait.For, wait.Title, wait.Until.IsZero()}, []any{"waiting", "boss", "approval", "May we", false})
		c.equal(ok[api.RunDetail](c, "GET runs/"+second, "").BlockedBy, first)

		c.equal(ok[api.Run](operator, "POST runs/"+first+"/pause", "").Status, "paused")
		c.equal(ok[api.Run](operator, "POST runs/"+first+"/resume", "{}").Status, "waiting")
		ok[any](operator, "POST runs/"+first+"/approve", "")
		c.await(first, "succeeded")
		c.refused(409, "succeeded", "POST runs/"+first+"/cancel", "")

		c.eventually("the second run asks", func() bool {
			waits := ok[api.Run](c, "GET runs/"+second, "").Waiting
			return len(waits) == 1 && waits[0].For == "approval"
		})
		ok[any](operator, "POST runs/"+second+"/approve", `{"approved": false, "comment": "too dear"}`,
			"Content-Type", "application/x-www-form-urlencoded")
		c.equal(strings.Contains(c.await(second, "failed").Reason, "rejected by a operator: too dear"), true)
		audit := ok[api.List[api.Audit]](c, "GET audit", "").Items[0]
		c.equal([]string{audit.By, audit.Action, audit.Target}, []string{"a operator", "run.reject", second})
	})
}

func TestMendingAFailedRun(t *testing.T) {
	onBoth(t, func(c client) {
		const flow = `{kind: flow, name: sum, on: [{event: sum}], steps: [{id: %s, set: {n: "${%s}"}}], output: "${%s}"}`
		c.save(fmt.Sprintf(flow, "add", "payload.typo", "steps.add"))
		skipped, migrated := c.start("sum", `{"n": 1}`), c.start("sum", `{"n": 1}`)
		c.await(skipped, "failed")
		ok[any](c, "POST runs/"+skipped+"/skip", `{"output": 12345678901234567890}`)
		c.equal(string(c.await(skipped, "succeeded").Output), "12345678901234567890")

		c.save(fmt.Sprintf(flow, "plus", "payload.n + 1", "data.n"))
		c.equal(ok[api.Run](c, "POST runs/"+migrated+"/migrate", `{"mapping": {"add": "plus"}}`).Version, int64(2))
		ok[any](c, "POST runs/"+migrated+"/retry", "")
		c.equal(string(c.await(migrated, "succeeded").Output), "2")
	})
}

func TestBulkOperations(t *testing.T) {
	onBoth(t, func(c client) {
		c.save(askFlow + "---" + echoFlow)
		var ids []string
		for i := range 5 {
			ids = append(ids, c.start("ask", fmt.Sprintf(`{"id": %d}`, i)))
		}
		c.start("echo", `{"id": 1}`)
		ok[any](c, "POST runs/"+ids[0]+"/approve", "")
		c.refused(422, "choose runs", "POST runs/cancel", "")
		c.refused(422, "query.key", "POST runs/cancel?name=ask&key=", "")
		c.refused(422, "query.kye", "POST runs/cancel?name=ask&kye=1", "")

		c.await(ids[0], "succeeded")
		for _, verb := range []string{"retry", "skip", "pause", "resume", "approve", "migrate", "ack", "resend"} {
			line := "POST runs/" + verb + "?name=ask&key=0"
			c.equal(ok[api.Report](c, line, ""), api.NewReport())
			c.equal(len(ok[api.Report](c, line+"&status=succeeded", "").Refused), 1)
		}

		var done []string
		for cursor, pages := api.Cursor(""), 0; pages == 0 || cursor != ""; pages++ {
			report := ok[api.Report](c, "POST runs/cancel?name=ask&limit=2&cursor="+string(cursor), "")
			c.equal([]int{len(report.Done), len(report.Refused)}, []int{min(2, 4-2*pages), 0})
			done, cursor = append(done, report.Done...), report.Next
		}
		slices.Reverse(done)
		c.equal(done, ids[1:])
		c.equal(len(ok[api.List[api.Run]](c, "GET runs?status=cancelled", "").Items), 4)
	})
}

// pagedHistory reads a history to its end, and counts the requests.
func (c client) pagedHistory(id string, limit int) (history []api.Entry, pages int) {
	for cursor := api.Cursor(""); pages == 0 || cursor != ""; pages++ {
		run := ok[api.RunDetail](c, fmt.Sprintf("GET runs/%s?limit=%d&cursor=%s", id, limit, cursor), "")
		history, cursor = append(history, run.History...), run.Next
	}
	return history, pages
}

func TestHistoryIsPaged(t *testing.T) {
	onBoth(t, func(c client) {
		c.save(`{kind: flow, name: loop, on: [{event: loop}], steps: [{id: all, each: payload, steps: [{id: nap, sleep: 1ms}]}]}`)
		run := c.await(c.start("loop", "[1, 2, 3, 4, 5]"), "succeeded")
		c.equal([]string{run.History[0].Outcome, run.History[len(run.History)-1].Outcome}, []string{"triggered", "ended"})
		for _, limit := range []int{1, 2, 3, 7, len(run.History)} {
			history, pages := c.pagedHistory(run.ID, limit)
			c.equal(history, run.History)
			c.equal(pages, (len(history)+limit-1)/limit)

			for end, cursor := len(history), api.Cursor(""); end > 0; end -= limit {
				page := ok[api.RunDetail](c, fmt.Sprintf("GET runs/%s?newest=true&limit=%d&cursor=%s", run.ID, limit, cursor), "")
				cursor = page.Next
				c.equal([]any{page.History, cursor != ""}, []any{history[max(end-limit, 0):end], end > limit})
			}
		}
		c.refused(422, "cursor", "GET runs/"+run.ID+"?newest=true&cursor=999-0", "")
	})
}

func TestAPageOfALongHistoryDoesNotReadTheRest(t *testing.T) {
	c := open(t, baton.Options{})
	c.save(`{kind: flow, name: loop, on: [{event: loop}], steps: [{id: all, each: payload, steps: [{id: note, set: {a: 1}}]}]}`)
	allocations := func(items int) float64 {
		run := c.await(c.start("loop", "[0"+strings.Repeat(",0", items)+"]"), "succeeded")
		return testing.AllocsPerRun(3, func() { ok[api.RunDetail](c, "GET runs/"+run.ID, "") })
	}
	if short, long := allocations(1000), allocations(10_000); long > 2*short {
		t.Errorf("the first page takes %.0f allocations, and %.0f in a history ten times as long", short, long)
	}
}

func TestPagesAreBoundedInBytes(t *testing.T) {
	onBoth(t, func(c client) {
		var steps []string
		for i := range 7 {
			steps = append(steps, fmt.Sprintf(`{id: s%d, set: {a: "${payload}"}}`, i))
		}
		c.save(`{kind: flow, name: big, on: [{event: big}], output: "${payload}", steps: [` + strings.Join(steps, ",") + `]}`)
		data := `"` + strings.Repeat("x", 700_000) + `"`
		ids := []string{c.start("big", data), c.start("big", data)}
		history, pages := c.pagedHistory(ids[0], api.MaxLimit)
		c.equal([]any{pages, history[len(history)-1].Outcome}, []any{2, "ended"})

		first := ok[api.List[api.Run]](c, "GET runs", "")
		second := ok[api.List[api.Run]](c, "GET runs?cursor="+string(first.Next), "")
		c.equal([]any{len(first.Items), len(second.Items), second.Items[0].ID, second.Next}, []any{1, 1, ids[0], api.Cursor("")})
	})
}
