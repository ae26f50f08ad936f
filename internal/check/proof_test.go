package check_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"baton.example/baton/internal/check"
)

// model is a step whose conditions are all independent. An index of -1 is none, and one past the last is the end.
type model struct {
	conditional          bool
	reads, next, onError int
}

// misreads tries every path, and returns the steps that can read an output which is not there.
func misreads(steps []model) map[string]bool {
	found, seen := map[string]bool{}, map[[2]int]bool{}
	var walk func(at, outputs int)
	walk = func(at, outputs int) {
		if at < 0 || at == len(steps) || seen[[2]int{at, outputs}] {
			return
		}
		seen[[2]int{at, outputs}] = true
		step := steps[at]
		if step.reads >= 0 && outputs&(1<<step.reads) == 0 {
			found[fmt.Sprint("s", at)] = true
		}
		walk(step.next, outputs|1<<at)
		walk(step.onError, outputs&^(1<<at))
		if step.conditional {
			walk(step.next, outputs&^(1<<at))
		}
	}
	walk(0, 0)
	return found
}

func TestAReadIsRefusedOnlyIfSomePathLacksTheOutput(t *testing.T) {
	refused := 0
	rapid.Check(t, func(t *rapid.T) {
		steps := make([]model, rapid.IntRange(1, 6).Draw(t, "steps"))
		name := func(i int) string {
			if i == len(steps) {
				return "end"
			}
			return fmt.Sprint("s", i)
		}
		var text strings.Builder
		text.WriteString("kind: flow\nname: f\nsteps:\n")
		for i := range steps {
			s := model{rapid.Bool().Draw(t, "if"), rapid.IntRange(-1, len(steps)-1).Draw(t, "reads"),
				rapid.SampledFrom([]int{i + 1, i + 1, 0, len(steps), len(steps) / 2}).Draw(t, "next"), rapid.IntRange(-1, len(steps)).Draw(t, "on_error")}
			steps[i] = s
			fmt.Fprintf(&text, "- id: s%d\n  do: emit\n  next: %s\n  with:\n    type: t\n", i, name(s.next))
			if s.reads >= 0 {
				fmt.Fprintf(&text, "    data: ${steps.s%d}\n", s.reads)
			}
			if s.conditional {
				fmt.Fprintf(&text, "  if: payload.c%d\n", i)
			}
			if s.onError >= 0 {
				fmt.Fprintf(&text, "  on_error: %s\n", name(s.onError))
			}
		}
		possible := misreads(steps)
		for _, f := range slices.DeleteFunc(review(text.String()).Findings, func(f check.Finding) bool { return f.Code != "step-not-run" }) {
			if refused++; !possible[f.Step] {
				t.Fatalf("a false alarm: %v\n%s", f, &text)
			}
		}
	})
	if refused == 0 {
		t.Error("no flow was refused, so nothing was tested")
	}
}
