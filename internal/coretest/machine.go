package coretest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"baton.example/baton/internal/core"
)

// Every generated machine has these states. The rows, timers and deferrals vary.
var (
	// LeafOf gives the state in which an entity lands when it is sent to a name.
	LeafOf = map[string]string{"a": "a", "p": "b", "b": "b", "q": "c", "c": "c", "d": "d", "z": "z"}
	// Around lists the names under which a row applies to a state, in the order in which they are tried.
	Around = map[string][]string{
		"": {"start"}, "a": {"a", "any"}, "b": {"b", "p", "any"}, "c": {"c", "q", "p", "any"}, "d": {"d", "q", "p", "any"}, "z": {"z"},
	}
	// EventTypes are the events that it takes. The first creates an entity.
	EventTypes = []string{"make", "e1", "e2", "e3"}
)

// Table is a model of a machine, which shares no code with the real one.
type Table struct {
	rows   []tableRow
	defers map[string]string
	// Text defines the machine.
	Text string
}

type tableRow struct{ from, event, to string }

// Machine draws the machine "m".
func Machine(c Chooser) Table {
	pick := c.pick
	names := slices.Sorted(maps.Keys(LeafOf))
	m := Table{rows: []tableRow{{"start", "make", pick("first", "a", "p", "d")}}, defers: map[string]string{}}
	for range c.between("rows", 2, 12) {
		m.rows = append(m.rows, tableRow{pick("from", append(names, "any")...), pick("event", EventTypes[1:]...), pick("to", append(names, "")...)})
	}
	for _, event := range EventTypes[1:] { // so that each can be a timeout or a report
		m.rows = append(m.rows, tableRow{"z", event, ""})
	}
	m.rows = append(m.rows, tableRow{"any", "tick", pick("after a timeout", "", "a", "q", "z")})

	state := func(name string) string {
		m.defers[name] = pick("defer", "", "", "e1", "e2")
		return pick("timeout", "", "timeout: {after: 1m, event: tick}, ") + pick("sla", "", "sla: 45s, ") + "defer: [" + m.defers[name] + "]"
	}
	m.Text = fmt.Sprintf("kind: machine\nname: m\nkey: payload.k\n%sstates:\n  a: {%s}\n  z: {final: true}\n"+
		"  p: {%s, initial: b, states: {b: {%s}, q: {%s, initial: c, states: {c: {%s}, d: {%s}}}}}\ntransitions:\n",
		pick("retain", "", "retain: 2m\n"), state("a"), state("p"), state("b"), state("q"), state("c"), state("d"))
	const call = `, steps: [{id: call, do: http, retry: {attempts: 2}, with: {url: "http://shop.test/"}}]`
	const fire = `, steps: [{id: fire, do: fire, with: {machine: m, entity: "0", type: e3}, on_error: end}]`
	for _, row := range m.rows {
		to := ""
		if row.to != "" {
			to = ", to: " + row.to
		}
		steps := ""
		if row.from != "z" {
			steps = pick("steps", "", call, call+", on_done: e1", call+", on_error: e2")
		}
		if row.event == "e1" && steps == "" {
			steps = pick("fire", "", fire)
		}
		m.Text += fmt.Sprintf("  - {from: %s, event: %s%s%s}\n", row.from, row.event, to, steps)
	}
	return m
}

// Restful is Text without the timeouts, so that the machine comes to rest.
func (m Table) Restful() string {
	return strings.ReplaceAll(m.Text, "timeout: {after: 1m, event: tick}, ", "")
}

// Judge says what an event does in a state.
func (m Table) Judge(state, event string) (core.Outcome, string) {
	for _, name := range Around[state] {
		for _, row := range m.rows {
			if row.from == name && row.event == event {
				return core.Moved, cmp.Or(LeafOf[row.to], state)
			}
		}
		if m.defers[name] == event {
			return core.Deferred, ""
		}
	}
	return core.Rejected, ""
}
