package cli

import (
	"path/filepath"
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

func TestARepeatedRefusalSaysThatItIsOne(t *testing.T) {
	s := served(t)
	s.exits(exitOK, "apply", s.write("m.yaml", `{kind: machine, name: m, states: {a: {}, b: {final: true}},
  transitions: [{from: start, event: open, to: a}, {from: a, event: close, role: operator, to: b}]}`))
	token, _ := s.exits(exitOK, "token", "create", "shop", "--role", "sender")
	s.exits(exitOK, "entities", "send", "m", "1", "open")
	s.fails(exitDenied, "role operator\n", "entities", "send", "m", "1", "close", "--id", "k", "--token", strings.TrimSpace(token))
	for range 2 {
		s.fails(exitDenied, `role operator \(this is the answer given earlier to this id; [^()]*new id[^()]*\)\n`, "entities", "send", "m", "1", "close", "--id", "k")
	}
	s.prints("State: +b", "entities", "send", "m", "1", "close", "--id", "k2")
}

func TestAFilterThatMissesIsNoSuccess(t *testing.T) {
	s := served(t)
	s.exits(exitOK, "apply", s.write("f.yaml", "{kind: flow, name: f, key: payload.id, on: e, output: 1}"))
	s.exits(exitOK, "send", "e", `{"id": 7}`, "--wait")
	s.fails(exitFailed, `no run has the name "nosuch"`, "runs", "approve", "--name", "nosuch", "--key", "7")
	s.fails(exitFailed, `no run has the name "nosuch"`, "runs", "retry", "--name", "nosuch", "--status", "failed", "--dry-run")
	s.fails(exitFailed, `no run to cancel has the key "8"`, "runs", "cancel", "--key", "8")
	s.prints("done for 0 runs", "runs", "retry", "--name", "f", "--status", "failed")
	s.prints("done for 0 runs", "runs", "retry", "--status", "failed")
}

func TestAnErrorSpeaksOfWhatWasTyped(t *testing.T) {
	s := newShell(t)
	s.fails(exitUsage, `"ten" for "--canary" flag: give a whole percentage`, "apply", "--canary", "ten", "f.yaml")
	s.fails(exitUsage, `"v2" for "--version" flag: must be an integer\n`, "runs", "list", "--version", "v2")
	s.fails(exitUsage, `"yes" for "--dry-run" flag: must be true or false\n`, "apply", "--dry-run=yes", "f.yaml")
	file := filepath.Join(s.dir, "nodir", "b.db")
	s.fails(exitFailed, "^baton: cannot write "+regexp.QuoteMeta(file)+`: [^/\\]+$`, "backup", file)
}

func TestAnIdentityThatIsNotUTF8IsRefused(t *testing.T) {
	s := served(t)
	const gbk = "\xd5\xc5"
	for _, args := range [][]string{
		{"send", "a", "--id", gbk},
		{"send", "a", "--source", gbk},
		{"entities", "send", "m", "k", "made", "--id", gbk},
		{"notify", "n", "--id", gbk},
		{"notify", "n", "--to", "id=" + gbk},
	} {
		s.fails(exitUsage, args[len(args)-2]+" is not UTF-8", args...)
	}
	s.prints("Event 张 is stored", "send", "a", "--id", "张")
}
