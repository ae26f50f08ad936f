package api_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"testing"

	"baton.example/baton"
	"baton.example/baton/action"
	"baton.example/baton/internal/api"
)

// waitsOf returns, for each wait of a run, the body of an operation that names it.
func (c client) waitsOf(id string) (bodies []string) {
	c.Helper()
	for _, wait := range ok[api.RunDetail](c, "GET runs/"+id, "").Waiting {
		bodies = append(bodies, fmt.Sprintf(`{"waits": [%q]}`, wait.ID))
	}
	return bodies
}

func TestAnOperationIsRefusedOnceItsWaitIsOver(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ name, verb, steps string }{
		{"next step", "approve", `[{id: a, approve: {title: A}, timeout: 1d}, {id: b, approve: {title: B}, timeout: 1d}]`},
		{"same step again", "approve", `[{id: a, approve: {title: A}, timeout: 1d, next: a}]`},
		{"next item", "approve", `[{id: all, each: payload.items, steps: [{id: a, approve: {title: A}, timeout: 1d}]}]`},
		{"next approval", "skip", `[{id: all, each: payload.items, steps: [{id: a, approve: {title: A}, timeout: 1d}]}]`},
		{"next sleep", "skip", `[{id: all, each: payload.items, steps: [{id: a, sleep: 1d}]}]`},
		{"next failure", "skip", `[{id: all, each: payload.items, steps: [{id: a, do: log, with: {message: "${1 / payload.zero}"}}]}]`},
	} {
		t.Run(test.name, func(t *testing.T) {
			c := open(t, baton.Options{})
			c.save("kind: flow\nname: f\non: [{event: go}]\nsteps: " + test.steps)
			id := c.start("go", `{"items": [1, 2, 3], "zero": 0}`)
			line, seen := "POST runs/"+id+"/"+test.verb, c.waitsOf(id)[0]
			ok[api.Run](c, line, seen)
			next := c.waitsOf(id)
			c.refused(http.StatusConflict, "moved on", line, seen)
			c.refused(http.StatusConflict, "moved on", "POST runs/"+id+"/cancel", seen)
			if test.name == "next failure" {
				c.refused(http.StatusConflict, "moved on", "POST runs/"+id+"/retry", seen)
			}
			c.equal(c.waitsOf(id), next)
			ok[api.Run](c, line, next[0])
		})
	}
}

func TestAnApprovalAnswersTheItemThatItNames(t *testing.T) {
	t.Parallel()
	c := open(t, baton.Options{})
	c.save(`{kind: flow, name: f, on: [{event: go}], steps: [{id: all, each: payload.items, concurrency: 3, steps: [{id: a, approve: {title: A}, timeout: 1d}]}]}`)
	id := c.start("go", `{"items": [1, 2, 3]}`)
	seen := c.waitsOf(id)
	ok[api.Run](c, "POST runs/"+id+"/approve", seen[1])
	c.equal(c.waitsOf(id), []string{seen[0], seen[2]})
}

func TestASkipPassesOverTheFailedOutputThatItNames(t *testing.T) {
	t.Parallel()
	decline := make(chan struct{})
	c := open(t, baton.Options{Actions: []action.Action{
		{Name: "look", Run: func(context.Context, action.Call, json.RawMessage) (json.RawMessage, error) { return nil, nil }},
		{Name: "pay", Run: func(context.Context, action.Call, json.RawMessage) (json.RawMessage, error) {
			<-decline
			return nil, errors.New("declined")
		}},
	}})
	c.save(`{kind: flow, name: inner, steps: [{id: a, do: look}], output: "${1 / payload.zero}"}`)
	c.save(`
kind: flow
name: f
on: [{event: go}]
steps:
  - id: both
    parallel:
      one: [{id: pay, do: pay}]
      two: [{id: ask, call: inner, with: {zero: 0}}]
`)
	id := c.start("go", `{}`)
	c.eventually("the output has failed", func() bool {
		return ok[api.RunDetail](c, "GET runs/"+id, "").Waiting[1].For == "operator"
	})
	close(decline)
	c.await(id, "failed")
	seen := c.waitsOf(id)
	c.equal(len(seen), 2)
	ok[api.Run](c, "POST runs/"+id+"/skip", seen[1])
	c.equal(c.waitsOf(id)[0], seen[0])
	ok[api.Run](c, "POST runs/"+id+"/skip", seen[0])
	c.await(id, "succeeded")
}

func TestAnEventIsRefusedOnceItsEntityHasLeftTheState(t *testing.T) {
	t.Parallel()
	c := open(t, baton.Options{})
	c.save(`
kind: machine
name: door
key: payload.id
states: {shut: {}, open: {}}
transitions:
  - {from: start, event: push, to: shut}
  - {from: shut, event: push, to: open}
  - {from: open, event: push, to: shut}
`)
	const line, push = "POST machines/door/a", `{"type": "push", "from": "shut"}`
	c.refused(http.StatusNotFound, "no door a", line, push)
	ok[api.Moved](c, line, `{"type": "push"}`)
	c.equal(ok[api.Moved](c, line, push).State, "open")
	c.equal(c.refused(http.StatusConflict, "not in shut", line, push).State, "open")
	c.equal(len(ok[api.EntityDetail](c, "GET machines/door/a", "").History), 2)
}

func TestACanaryThatHasChangedIsNotSteered(t *testing.T) {
	t.Parallel()
	c := open(t, baton.Options{})
	c.save(judge("old") + limit(1))
	try := func(text string) { ok[api.Saved](c, "PUT definitions?canary=20", judge(text)) }
	mark := func() string { return fmt.Sprintf(`"mark": %q`, ok[api.Canary](c, "GET canary", "").Mark) }
	try("first")
	for _, change := range []func(){
		func() { try("second") },
		func() { ok[any](c, "POST canary/abort", "{"+mark()+"}"); try("third") },
		func() { ok[any](c, "PUT canary", `{"share": 30, `+mark()+"}") },
	} {
		seen := mark()
		change()
		c.refused(http.StatusConflict, "has changed", "POST canary/promote", "{"+seen+"}")
		c.refused(http.StatusConflict, "has changed", "POST canary/abort", "{"+seen+"}")
		c.refused(http.StatusConflict, "has changed", "PUT canary", `{"share": 90, `+seen+"}")
	}
	seen := mark()
	c.save(echoFlow)
	ok[any](c, "POST canary/promote", "{"+seen+"}")
}
