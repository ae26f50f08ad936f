package examples_test

import (
	"strings"
	"testing"
	"time"

	"baton.example/baton/internal/core"
)

func startTask(t *testing.T) *play {
	p := newPlay(t, "pipeline", "task")
	p.send("task.created", `{"taskId": 1, "input": {"file": "a.csv"}}`)
	p.wantState("created")
	p.send("task.started", `{"taskId": 1}`)
	return p
}

func TestEachCallMovesTheTaskOn(t *testing.T) {
	p := startTask(t)
	for _, stage := range []struct{ state, step, request string }{
		{"validating", "validate", "a.csv"}, {"processing", "process", "a.csv"}, {"finalizing", "finalize", `"from":"process"`},
	} {
		p.wantState(stage.state)
		p.Crash(time.Second)
		if lane := p.call(stage.step).Lane; p.catalog.Targets[lane] == nil || p.catalog.Targets[lane].Concurrency != 6 {
			t.Fatalf("%s calls on the lane %s, which is not bounded at six", stage.step, lane)
		}
		p.answer(stage.step, `{"from": "`+stage.step+`"}`, stage.request)
	}
	p.wantState("completed")
	p.wantRest()
}

func TestAFailedTaskSaysWhyAndCanBeRestarted(t *testing.T) {
	p := startTask(t)
	p.fire("task.started", core.Rejected)
	p.answer("validate", "{}")
	p.refuse("process")
	p.wantState("failed")
	p.wantRest()
	if data := string(p.Entity("task", "1").Data); !strings.Contains(data, `"failedIn":"processing"`) || !strings.Contains(data, "step process: 400") {
		t.Fatalf("the task's data is %s", data)
	}
	p.fire("task.restarted", core.Moved)
	for _, step := range []string{"validate", "process", "finalize"} {
		p.answer(step, "{}")
	}
	p.wantState("completed")
}
