package cli

import (
	"regexp"
	"strings"
	"testing"
)

func TestARefusalNamesTheFlagOfItsLimit(t *testing.T) {
	s := newShell(t)
	s.serve("--max-event-size", "1KiB", "--max-definition-size", "1KiB", "--max-request-size", "128KiB", "--max-events", "2", "--max-nesting", "5")
	s.exits(exitOK, "apply", s.write("m.yaml", "{kind: machine, name: m, states: {a: {}}, transitions: [{from: start, event: made, to: a}]}"))
	text := func(bytes int) string { return `"` + strings.Repeat("x", bytes) + `"` }
	vars := func(name, values string) string { return s.write(name, "{kind: vars, name: v, values: {"+values+"}}") }
	const deep = "[[[[[[1]]]]]]"
	for flag, commands := range map[string][][]string{
		"max-event-size": {
			{"send", "a", text(1024)},
			{"entities", "send", "m", "k", "made", text(1024)},
			{"entities", "import", "m", s.write("long.jsonl", text(100_000))},
			{"runs", "skip", "--name", "a", "--output", text(1024)},
		},
		"max-request-size":    {{"send", "--file", s.write("huge.json", `{"type": "a", "data": `+text(128<<10)+"}")}},
		"max-events":          {{"send", "--file", s.write("three.jsonl", strings.Repeat(`{"type": "a"}`, 3))}},
		"max-nesting":         {{"send", "a", deep}, {"runs", "skip", "--name", "a", "--output", deep}, {"apply", vars("deep.yaml", "a: "+deep)}},
		"max-definition-size": {{"apply", vars("long.yaml", "a: "+text(1024))}, {"apply", vars("alias.yaml", "a: &a "+text(600)+", b: [*a, *a, *a]")}},
	} {
		for _, args := range commands {
			s.fails(exitFailed, `limit[^\n]* \(--`+flag+`\)`, args...)
		}
	}
}

func TestARefusedSaveGivesTheFixesOfACheck(t *testing.T) {
	s := served(t)
	file := s.write("bad.yaml", "kind: flow\nname: a\nkey: vars.nope\nsteps: [{id: nap, sleep: soon}, {id: sum, set: {a: '${1 +}'}}]\n")
	checked, _ := s.exits(exitFailed, "check", file)
	found := regexp.MustCompile(`(.*): error: (.*) \[.*\n +fix: (.+)`).FindAllStringSubmatch(checked, -1)
	if len(found) != 3 {
		t.Fatalf("want three errors in:\n%s", checked)
	}
	for _, e := range found {
		s.fails(exitFailed, regexp.QuoteMeta(e[1]+": "+e[2]+"; "+e[3]), "apply", file)
	}
}
