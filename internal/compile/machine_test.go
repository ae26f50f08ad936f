package compile_test

import (
	"os"
	"testing"
	"time"

	"baton.example/baton/internal/auth"
	"baton.example/baton/internal/compile"
	"baton.example/baton/internal/program"
)

func desk() string { return string(must(os.ReadFile("testdata/desk.yaml"))) }

func TestMachineLowering(t *testing.T) {
	catalog := must(compile.Sources(desk()))
	m := catalog.Machines["ticket"]
	steps := m.Rows[3].Steps
	checkRows(t, [][2]any{
		{[]string{m.Top[0].Name, m.Top[1].Name, m.Top[2].Name}, []string{"new", "working", "done"}},
		{m.States["working"].Leaf().Path(), []string{"working", "处理"}},
		{m.States["busy"].Name, "处理"},
		{m.States["review"].View("customer"), "open"},
		{m.States["working"].TimeoutEvent, "stalled"},
		{m.States["处理"].Defer, []string{"rated"}},
		{m.Retain, 90 * 24 * time.Hour},
		{len(m.Start["opened"]), 1},
		{m.Start["imported"][0].To.Name, "new"},
		{m.Any["closed"][0].Role, "operator"},
		{m.States["done"].Rows["rated"][0] == m.Rows[2], true},
		{m.Rows[2].To == nil && m.Rows[2].Steps == nil, true},
		{[]any{steps.Header, steps.Kind, steps.Part, steps.Overlap, steps.Enabled}, []any{m.Header, program.MachineKind, 3, program.Queue, true}},
		{steps.Start != m.Rows[1].Steps.Start, true},
		{steps.Start.Next.Op.(*program.Notify).Name, "late"},
		{catalog.Takers("taken")[0].Name, "ticket"},
		{catalog.Flows["take"].Start.Op.(*program.Fire).Machine, "ticket"},
	})
}

func machine(states, rows string) string {
	return "kind: machine\nname: m\nstates: {" + states + "}\ntransitions: [" + rows + "]\n"
}

func TestRowsTakeEveryRole(t *testing.T) {
	for _, role := range auth.RoleNames() {
		if _, err := compile.Sources(machine("a: {}", "{from: a, event: e, role: "+role+"}")); err != nil {
			t.Error(err)
		}
	}
}

func TestMachineProblems(t *testing.T) {
	const row = "{from: any, event: e}"
	states := func(text string) string { return machine(text, row) }
	with := func(text string) string { return machine("a: {}", "{from: a, event: e, "+text+"}") }
	fire := func(text string) string {
		return states("a: {}") + "---\n" + head + "steps: [{id: a, do: fire, with: {entity: 1, " + text + "}}]"
	}
	checkProblems(t, []problem{
		{"name", "reserved", states("§any: {}")},
		{"type", "mapping", states("a: §final")},
		{"duplicate-state", "", states("a: {initial: a, states: {§a: {}}}")},
		{"duplicate-state", "replaces", states("a: {replaces: §b}, b: {}")},
		{"duplicate-state", "already replaced", states("a: {replaces: c}, b: {replaces: §c}")},
		{"missing-field", "initial: b", states("§a: {states: {b: {}}}")},
		{"unknown-child-state", "", states("a: {initial: §c, states: {b: {}}}, c: {}")},
		{"misplaced-field", "from: start", states("a: {initial: §true}")},
		{"misplaced-field", "final", states("a: {final: §true, initial: b, states: {b: {}}}")},
		{"unknown-event", "", states("a: {defer: §other}")},
		{"unknown-event", `in "a"`, states("a: {final: true, timeout: {after: 1s, event: §e}}")},
		{"unknown-event", `in "a"`, machine("a: {timeout: {after: 1s, event: §e}}, b: {}", "{from: b, event: e}")},
		{"unknown-event", "without a role", machine("a: {timeout: {after: 1s, event: §e}}", "{from: a, event: e, role: admin}")},
		{"unknown-event", "", machine("a: {}", "{from: start, event: e, to: a, steps: [{id: s, fail: x}], on_error: §e}")},
		{"duration", "", states("a: {}") + "retain: §0s"},
		{"typing", "full-width", machine("a: {}", "{from: a, event: §order。paid}")},
		{"event-type", "patterns", machine("a: {}", "{from: a, event: §order.*}")},
		{"missing-field", `"to"`, machine("a: {}", "{from: §start, event: e}")},
		{"unknown-state", "", machine("a: {replaces: old}", "{from: §old, event: e}")},
		{"unknown-state", "", with("to: §b")},
		{"unknown-role", `"operator"`, with("role: §operater")},
		{"misplaced-field", "steps", with("on_done: §e")},
		{"expression", "", with("when: §steps.a")},
		{"unknown-data", "", with("when: §data.x")},
		{"unknown-var", "", with("when: §vars.x")},
		{"unknown-step", "", machine("a: {}", "{from: a, event: e, steps: [{id: s, fail: x}]}, {from: a, event: f, steps: [{id: t, fail: '${§steps.s}'}]}")},
		{"pause", "sleep", with("steps: [{id: s, each: '[]', steps: [§{id: t, sleep: 1s}]}]")},
		{"pause", `"f"`, with("steps: [{id: s, call: §f}]") + "---\n" + head + "steps: [{id: a, call: m}]\n---\nkind: flow\nname: m\nsteps: [{id: a, approve: x, timeout: 1s}]"},
		{"unknown-machine", "", fire("machine: §n, type: e")},
		{"name", "constant", fire("machine: §'${payload.m}', type: e")},
		{"unknown-event", "no row", fire("machine: m, type: §x")},
	})
}
