package compile_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"baton.example/baton/internal/compile"
)

// jumbledSteps nests steps whose fields are thrown together, so that most have no type or several.
func jumbledSteps(random *rand.Rand, depth int, serial *int) string {
	var steps []string
	for range 1 + random.IntN(2) {
		*serial++
		fields := []string{
			"sleep: 1s", "each: payload.x", "set: {a: 1}", "call: f", "next: s1", "on_error: s2", "if: steps.s1.ok",
			`do: http, with: {url: "http://shop.test/"}, idempotency_key: k`, "undo: {do: log, with: {message: m}}",
		}
		if depth > 0 {
			inner := jumbledSteps(random, depth-1, serial)
			fields = append(fields, "steps: "+inner, "steps: "+inner+", each: payload.y", "parallel: {b: "+inner+"}")
		}
		step := []string{fmt.Sprint("id: s", *serial)}
		for _, i := range random.Perm(len(fields))[:1+random.IntN(2)] {
			step = append(step, fields[i])
		}
		steps = append(steps, "{"+strings.Join(step, ", ")+"}")
	}
	return "[" + strings.Join(steps, ", ") + "]"
}

func TestJumbledStepsAreJudgedWithoutAPanic(t *testing.T) {
	random, accepted := rand.New(rand.NewPCG(1, 2)), 0
	const flows = 3000
	for range flows {
		source := head + "steps: [{id: all, each: payload.all, steps: " + jumbledSteps(random, 2, new(0)) + "}]"
		func() {
			defer func() {
				if cause := recover(); cause != nil {
					t.Fatalf("%v in\n%s", cause, source)
				}
			}()
			if _, err := compile.Sources(source); err == nil {
				accepted++
			}
		}()
	}
	if accepted == 0 || accepted == flows {
		t.Errorf("%d of %d flows were accepted, so the test sees only one side", accepted, flows)
	}
}
