package coretest

import (
	"fmt"
	"strings"
)

// flowWriter draws a flow that compiles, with every kind of step and exit.
type flowWriter struct {
	Chooser
	serial int
	callee bool
}

// Flows draws the flow "main", which hears the events go, ping and stop, and the flow that it may call.
func Flows(c Chooser) string {
	g := &flowWriter{Chooser: c}
	main := fmt.Sprintf("{kind: flow, name: main, key: payload.k, on: [{event: go}], cancel_on: [stop], overlap: %s%s, steps: %s}",
		g.pick("overlap", "allow", "queue", "skip"), g.pick("slots", "", ", concurrency: 1", ", concurrency: 2"), g.list(2))
	g.callee = true
	return fmt.Sprintf("%s\n---\n{kind: flow, name: sub, key: payload.k, steps: %s}", main, g.list(1))
}

func (g *flowWriter) list(depth int) string {
	ids := make([]string, g.between("steps", 1, 3))
	for i := range ids {
		g.serial++
		ids[i] = fmt.Sprint("s", g.serial)
	}
	steps := make([]string, len(ids))
	for i, id := range ids {
		exits := []string{"", "", "", ", on_error: hold", ", on_error: end"}
		for _, later := range ids[i+1:] {
			exits = append(exits, ", on_error: "+later)
		}
		body, canFail := g.step(id, depth)
		if steps[i] = "{id: " + id + ", " + body; canFail {
			steps[i] += g.pick("exit", exits...)
		}
		steps[i] += "}"
	}
	return "[" + strings.Join(steps, ", ") + "]"
}

func (g *flowWriter) step(id string, depth int) (body string, canFail bool) {
	kinds := []string{"do", "do", "undoable", "undoable", "sleep", "wait", "approve", "fail", "suppress"}
	if depth > 0 {
		kinds = append(kinds, "parallel", "parallel", "each", "each")
	}
	if !g.callee {
		kinds = append(kinds, "call")
	}
	timeout := func() string { return g.pick("timeout", "", "", ", timeout: 90s") }
	call := `do: http, retry: {attempts: 2}, with: {url: "http://shop.test/", body: {step: %s, at: "${now}"}}`
	switch g.pick("kind", kinds...) {
	case "do":
		return fmt.Sprintf(call, id), true
	case "undoable":
		return fmt.Sprintf(call+`, undo: {do: http, with: {url: "http://shop.test/", body: {undoes: %s}}}`, "undoable-"+id, id), true
	case "sleep":
		return "sleep: 1m", false
	case "wait":
		return "wait: {event: ping}, timeout: 2m", true
	case "approve":
		return "approve: {title: sure}, timeout: 2m", true
	case "fail":
		return "if: payload.k == 1, fail: planned", true
	case "suppress":
		return "if: payload.k == 2, suppress: planned", false
	case "parallel":
		return fmt.Sprintf("parallel: {l: %s, r: %s}%s", g.list(depth-1), g.list(depth-1), timeout()), true
	case "each":
		return fmt.Sprintf(`each: "1..3", concurrency: %s, steps: %s%s`, g.pick("width", "1", "2"), g.list(depth-1), timeout()), true
	}
	return `call: sub, with: {k: "${payload.k}"}` + timeout(), true
}
