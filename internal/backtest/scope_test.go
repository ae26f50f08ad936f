package backtest

import (
	"slices"
	"strings"
	"testing"

	"baton.example/baton/internal/compile"
)

func TestScope(t *testing.T) {
	catalog, err := compile.Sources(
		`{kind: flow, name: source, on: in, steps: [{id: s, do: emit, with: {type: a.x}}, {id: t, do: notify, with: {name: note}}]}`,
		`{kind: flow, name: first, on: "a.*", exclusive: true, steps: [{id: s, call: part}]}`,
		`{kind: flow, name: hidden, on: "*.y"}`,
		`{kind: flow, name: part}`,
		`{kind: flow, name: knock, on: "b.#.z.z", steps: [{id: s, do: fire, with: {machine: door, entity: 1, type: built}}]}`,
		`{kind: flow, name: watch, on: baton.run.failed}`,
		`{kind: machine, name: door, states: {shut: {}}, transitions: [{from: start, event: built, to: shut}]}`,
		`{kind: notification, name: note, channels: inbox}`,
	)
	if err != nil {
		t.Fatal(err)
	}
	names := func(set map[Subject]bool) string {
		var all []string
		for s := range set {
			all = append(all, s.Name)
		}
		slices.Sort(all)
		return strings.Join(all, " ")
	}
	for changed, want := range map[Subject][2]string{
		{"flow", "source"}:       {"first hidden note source watch", "first hidden note part source watch"},
		{"flow", "part"}:         {"first hidden part watch", "first hidden note part source watch"},
		{"flow", "hidden"}:       {"hidden watch", "first hidden note part source watch"},
		{"notification", "note"}: {"note watch", "note source watch"},
		{"machine", "door"}:      {"door knock watch", "door knock watch"},
		{"flow", "watch"}:        {"watch", "door first hidden knock note part source watch"},
		{"flow", "absent"}:       {},
	} {
		affected, replayed := scopeOf([]Subject{changed}, catalog)
		if got := [2]string{names(affected), names(replayed)}; got != want {
			t.Errorf("%v: got %q, want %q", changed, got, want)
		}
	}
}
