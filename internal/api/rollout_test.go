package api_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"baton.example/baton"
	"baton.example/baton/internal/api"
	"baton.example/baton/internal/testenv"
)

// judge waits for a word, and then says which text and which vars it has.
func judge(text string) string {
	return fmt.Sprintf(`
kind: flow
name: judge
key: payload.id
on: [{event: order}]
steps: [{id: idle, wait: {event: go}, timeout: 1d}]
output: %s ${vars.limit}
`, text)
}

func limit(n int) string { return fmt.Sprintf("---\n{kind: vars, name: v, values: {limit: %d}}\n", n) }

const keyCount = 30

// sendAll sends an event for each key, and returns the runs that each started.
func (c client) sendAll(eventType string) (runs [][]string) {
	c.Helper()
	var events []string
	for key := range keyCount {
		events = append(events, fmt.Sprintf(`{"type": %q, "data": {"id": %d}}`, eventType, key))
	}
	for _, accepted := range ok[[]api.Accepted](c, "POST events", "["+strings.Join(events, ",")+"]") {
		runs = append(runs, accepted.Runs)
	}
	return runs
}

// keysWhere returns the keys whose one run passes a test.
func (c client) keysWhere(runs [][]string, test func(api.Run) bool) (keys []int) {
	c.Helper()
	all := ok[api.List[api.Run]](c, "GET runs?limit=1000", "").Items
	for key, ids := range runs {
		c.equal(len(ids), 1)
		if test(all[slices.IndexFunc(all, func(run api.Run) bool { return run.ID == ids[0] })]) {
			keys = append(keys, key)
		}
	}
	return keys
}

func says(text string) func(api.Run) bool {
	return func(run api.Run) bool { return string(run.Output) == `"`+text+`"` }
}

func TestACanaryIsStickyAndRunsKeepTheirSide(t *testing.T) {
	t.Parallel()
	for _, end := range []string{"promote", "abort"} {
		testenv.Databases(t, func(t *testing.T, dsn string) {
			var small, large, after [][]string
			t.Run("before a restart", func(t *testing.T) {
				c := open(t, baton.Options{DB: dsn})
				c.save(judge("old") + limit(1))
				ok[api.Saved](c, "PUT definitions?canary=20", judge("new")+limit(2))
				small = c.sendAll("order")
				c.save(echoFlow)
			})
			c := open(t, baton.Options{DB: dsn})
			other := c
			if strings.HasPrefix(dsn, "postgres") {
				other = open(t, baton.Options{DB: dsn})
			}
			second := func(run api.Run) bool { return run.Version == 2 }
			few := c.keysWhere(small, second)
			c.equal(c.keysWhere(c.sendAll("order"), second), few)
			ok[any](other, "PUT canary", `{"share": 60}`)
			large = c.sendAll("order")
			many := c.keysWhere(large, second)
			if len(few) == 0 || len(many) <= len(few) || len(many) == keyCount || slices.ContainsFunc(few, func(k int) bool { return !slices.Contains(many, k) }) {
				t.Fatalf("20%% is keys %v, and 60%% is %v", few, many)
			}
			onTrial := 2*len(few) + len(many)
			outcome := func(side string, version int64, n int) api.CanaryOutcome {
				return api.CanaryOutcome{Kind: "flow", Name: "judge", Side: side, Version: version, Runs: n, Statuses: map[string]int{"waiting": n}}
			}
			c.equal(ok[api.Canary](c, "GET canary", "").Outcomes, []api.CanaryOutcome{outcome("stable", 1, 3*keyCount-onTrial), outcome("canary", 2, onTrial)})

			ok[any](other, "POST canary/"+end, "")
			after = c.sendAll("order")
			c.refused(404, "no canary", "GET canary", "")
			c.sendAll("go")
			c.equal(c.keysWhere(small, says("new 2")), few)
			c.equal(c.keysWhere(large, says("new 2")), many)
			c.equal(len(c.keysWhere(small, says("old 1"))), keyCount-len(few))
			c.equal(len(c.keysWhere(large, says("old 1"))), keyCount-len(many))
			c.equal(len(c.keysWhere(after, says(map[string]string{"promote": "new 2", "abort": "old 1"}[end]))), keyCount)
		})
	}
}

func TestEachVersionJudgesWithItsOwnRules(t *testing.T) {
	t.Parallel()
	c := open(t, baton.Options{})
	const (
		rule   = "---\n{kind: flow, name: %s, key: payload.id, exclusive: true, priority: %d, on: [{event: %s, when: %s}]}\n"
		notice = "---\n{kind: notification, name: n, key: payload.id, on: [{event: tell}], to: {id: ann}, body: %s, channels: [inbox]}\n"
		gate   = `---
kind: machine
name: gate
key: payload.id
states: {low: {}, high: {}}
transitions:
  - {from: start, event: knock, when: vars.limit > 1, to: high, steps: [{id: a, set: {x: "${vars.limit}"}}]}
  - {from: start, event: knock, to: low, steps: [{id: a, set: {x: 1}}]}
`
	)
	c.save(limit(1) + gate + fmt.Sprintf(rule, "first", 1, "big", "vars.limit > 1") + fmt.Sprintf(rule, "moved", 9, "order", "true") +
		`---
{kind: flow, name: rest, exclusive: true, priority: 5, on: [{event: big}, {event: order}, {event: fresh}]}
` + fmt.Sprintf(notice, "old"))
	ok[api.Saved](c, "PUT definitions?canary=50",
		limit(2)+fmt.Sprintf(rule, "moved", 2, "order", "true")+fmt.Sprintf(rule, "added", 1, "fresh", "true")+fmt.Sprintf(notice, "new"))

	named := func(name string) func(api.Run) bool { return func(run api.Run) bool { return run.Name == name } }
	keys := c.keysWhere(c.sendAll("big"), named("first"))
	if len(keys) == 0 || len(keys) == keyCount {
		t.Fatalf("half of the keys are %v", keys)
	}
	c.equal(c.keysWhere(c.sendAll("order"), named("moved")), keys)
	c.equal(c.keysWhere(c.sendAll("fresh"), named("added")), keys)
	c.equal(c.keysWhere(c.sendAll("tell"), func(run api.Run) bool { return run.Version == 2 }), keys)
	c.equal(c.keysWhere(c.sendAll("knock"), func(run api.Run) bool { return run.State == "high" }), keys)

	c.refused(422, "current table", "PUT definitions?canary=50", strings.Replace(gate, "x: 1", "x: 2", 1))
	c.refused(409, "one canary at a time", "PUT definitions?canary=5", echoFlow)
	c.refused(409, "promote or abort", "PUT definitions", limit(3))
	c.refused(409, "promote or abort", "DELETE definitions/flow/moved", "")
	c.refused(422, "1 to 100", "PUT definitions?canary=0", limit(3))
	c.equal(c.save(limit(1)).Definitions, []api.SavedDefinition{{Kind: "vars", Name: "v", Version: 1}})
	ok[any](c, "POST canary/abort", "")
	c.refused(404, "deleted", "GET definitions/flow/added", "")
}

func TestACanaryKeepsEarlyEventsForItsOwnWaits(t *testing.T) {
	t.Parallel()
	c := open(t, baton.Options{})
	c.save(judge("old") + limit(1))
	ok[api.Saved](c, "PUT definitions?canary=100", strings.Replace(judge("new"), "event: go", "event: ready", 1))
	c.sendAll("ready")
	c.equal(len(c.keysWhere(c.sendAll("order"), says("new 1"))), keyCount)
}

func TestDryRunStaleSaveAndRollback(t *testing.T) {
	onBoth(t, func(c client) {
		c.save(judge("old") + limit(1))
		c.sendAll("order")
		dry := ok[api.Saved](c, "PUT definitions?dry_run=true", limit(2)).Definitions[0]
		c.equal(dry.Touches, []api.Touch{{Kind: "flow", Name: "judge", LiveRuns: keyCount}})
		c.equal(strings.Contains(dry.Diff, "-{kind: vars, name: v, values: {limit: 1}}\n+{kind: vars, name: v, values: {limit: 2}}\n"), true)

		c.equal(ok[api.Saved](c.as("editor"), "PUT definitions?base=vars/v@1", limit(3)).Definitions[0].Version, int64(2))
		c.refused(409, `\"a editor\" saved it at 2`, "PUT definitions?base=vars/v@1", limit(4))
		c.refused(409, "as version 2", "PUT definitions?base=vars/v@0", limit(4))
		c.refused(409, "as version 2", "PUT definitions", limit(4)+"# baton: based on vars/v@1\r\n")
		ok[api.Saved](c, "PUT definitions?force=true", limit(4)+"# baton: based on vars/v@1\n")
		c.equal(strings.Contains(ok[api.DefinitionDetail](c, "GET definitions/vars/v", "").Source, "baton"), false)

		c.equal(ok[api.Saved](c, "POST definitions/vars/v/rollback", `{"version": 1}`).Definitions[0].Version, int64(4))
		c.equal(c.save(limit(1)).Definitions[0].Changed, false)
		c.equal(strings.Contains(c.do("GET audit", "").body, "version 4, with the text of version 1"), true)
		c.refused(404, "no version 9", "POST definitions/vars/v/rollback", `{"version": 9}`)
	})
}

func TestMigrationToAVersion(t *testing.T) {
	onBoth(t, func(c client) {
		c.save(judge("one") + limit(1))
		done := c.start("order", `{"id": "done"}`)
		ok[any](c, "POST events", `{"type": "go", "data": {"id": "done"}}`)
		c.await(done, "succeeded")
		old := c.start("order", `{"id": 1}`)
		c.save(strings.Replace(judge("two"), "id: idle", "id: pause", 1))
		newer := c.start("order", `{"id": 2}`)
		c.save(judge("three"))

		const bulk, mapped = "POST runs/migrate?name=judge&version=1", `{"version": 2, "mapping": {"idle": "pause"}}`
		before := c.do("GET runs/"+old, "").body + c.do("GET audit", "").body
		report := ok[api.Report](c, bulk+"&dry_run=true", `{"version": 2}`)
		c.equal([]any{len(report.Done), len(report.Refused), strings.Contains(report.Refused[0].Reason, "idle, which is gone")}, []any{0, 1, true})
		c.equal(ok[api.Report](c, bulk+"&dry_run=true", mapped), api.Report{Done: []string{old}, Refused: []api.Refused{}, DryRun: true})
		ok[api.Run](c, "POST runs/"+old+"/cancel?dry_run=true", "")
		c.equal(c.do("GET runs/"+old, "").body+c.do("GET audit", "").body, before)

		c.equal(ok[api.Report](c, bulk, mapped).Done, []string{old})
		c.equal(ok[api.Run](c, "POST runs/"+newer+"/migrate", `{"version": 1, "mapping": {"pause": "idle"}}`).Version, int64(1))
		c.sendAll("go")
		c.equal([]bool{says("two 1")(c.await(old, "succeeded").Run), says("one 1")(c.await(newer, "succeeded").Run)}, []bool{true, true})
		c.refused(404, "no version 7", "POST runs/"+old+"/migrate", `{"version": 7}`)
		c.refused(422, "give a name", "GET runs?version=1", "")
	})
}

func TestWorkThatARunStartsStaysOnItsSide(t *testing.T) {
	t.Parallel()
	c := open(t, baton.Options{})
	const inner = "{kind: flow, name: inner, output: %s}\n---\n{kind: notification, name: n, to: {id: ann}, body: %[1]s, channels: [inbox]}\n---\n"
	c.save(fmt.Sprintf(inner, "old") + `
kind: flow
name: keyless
on: [{event: order}]
steps: [{id: ask, call: inner}, {id: tell, do: notify, with: {name: n}}]
output: ["${steps.ask}", "${steps.tell.runs[0]}"]
`)
	ok[api.Saved](c, "PUT definitions?canary=50", fmt.Sprintf(inner, "new"))
	c.sendAll("order")
	c.sendAll("order") // The events' ids are random, and 60 on one side would be a fault.
	versions := map[string]int64{}
	for _, run := range ok[api.List[api.Run]](c, "GET runs?name=n", "").Items {
		versions[run.ID] = run.Version
	}
	seen := map[string]bool{}
	for _, run := range ok[api.List[api.Run]](c, "GET runs?name=keyless", "").Items {
		var output []string
		c.equal(json.Unmarshal(run.Output, &output), nil)
		seen[fmt.Sprint(output[0], " ", versions[output[1]])] = true
	}
	c.equal(seen, map[string]bool{"old 1": true, "new 2": true})
}
