package api_test

import (
	"net/http"
	"strings"
	"testing"

	"baton.example/baton"
	"baton.example/baton/internal/api"
	"baton.example/baton/internal/check"
)

func TestCheckAndDraw(t *testing.T) {
	c := open(t, baton.Options{})
	c.save("{kind: flow, name: callee, steps: [{id: old, sleep: 1s}]}")
	c.save("{kind: flow, name: callee, steps: [{id: new, sleep: 1s}]}\n---\n{kind: vars, name: v, values: {x: 1}}")
	const draft = "kind: flow\nname: f\nsteps:\n- {id: a, call: callee, on_error: end}\noutput: ${steps.a}"

	checked := ok[api.Checked](c, "POST check", draft)
	c.equal(checked.Errors, 1)
	c.equal(checked.Findings[0].Code, "step-not-run")
	c.equal(checked.Graphs[0].Nodes[1], api.GraphNode{ID: "a", Kind: "call", Label: "a", Detail: "call callee", Line: 4})
	c.equal(c.do("PUT definitions", draft).status, http.StatusUnprocessableEntity)
	c.equal(ok[api.Checked](c, "POST check", "kind: [").Findings[0].Code, "syntax")

	// A draft can break a definition in force.
	c.save("{kind: flow, name: reader, steps: [{id: a, set: {y: '${vars.x}'}}]}")
	c.equal(ok[api.Checked](c, "POST check", "{kind: vars, name: v, values: {z: 1}}").Findings[0].Place, check.Place{Kind: "flow", Name: "reader"})

	c.equal(ok[api.Graph](c, "GET definitions/flow/callee/graph", "").Nodes[1].ID, "new")
	c.equal(ok[api.Graph](c, "GET definitions/flow/callee/graph?version=1", "").Nodes[1].ID, "old")
	c.refused(http.StatusNotFound, "can be drawn", "GET definitions/vars/v/graph", "")
	c.equal(strings.Contains(ok[api.Design](c, "GET definitions/flow/callee/doc", "").Markdown, "new<br>sleep 1s"), true)
}
