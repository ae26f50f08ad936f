package cli_test

import (
	"strings"
	"testing"

	"baton.example/baton/internal/cli"
)

func TestCheckAndDocNeedNoServer(t *testing.T) {
	const doubtful, wrong = "{kind: flow, name: f, steps: [{id: a, fail: no}, {id: b, sleep: 1s}]}", "{kind: flow, name: f, steps: [{id: a, call: g}]}"
	for _, c := range []struct {
		line, in string
		code     int
		out      string
	}{
		{"check -", doubtful, 0, "stdin:1:50: warning: no path leads to step"},
		{"check - --strict", doubtful, 1, "[unreachable-step]"},
		{"check - --json", wrong, 1, `"code": "unknown-flow"`},
		{"doc -", wrong, 0, "```mermaid"},
		{"doc -", "kind: [", 1, ""},
	} {
		var out, errs strings.Builder
		code := cli.Run(t.Context(), strings.Fields(c.line), cli.System{In: strings.NewReader(c.in), Out: &out, Err: &errs, Getenv: func(string) string { return "" }})
		if code != c.code || !strings.Contains(out.String(), c.out) {
			t.Errorf("%s: exit %d\n%s%s", c.line, code, &out, &errs)
		}
	}
}
