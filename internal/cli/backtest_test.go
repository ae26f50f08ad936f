package cli

import (
	"fmt"
	"testing"

	"baton.example/baton/internal/api"
)

func TestBacktestAndExportThroughACanary(t *testing.T) {
	s := newShell(t)
	s.serve()
	rules := func(limit int) string {
		return s.write(fmt.Sprint(limit, ".yaml"), fmt.Sprintf(`{kind: vars, name: limits, values: {big: %d}}
---
{kind: flow, name: screen, on: [{event: order}], steps: [{id: freeze, if: payload.amount > vars.big, suppress: frozen}]}`, limit))
	}
	old, strict := rules(500), rules(300)
	order := func() string {
		s.exits(exitOK, "send", "order", `{"amount": 400}`, "--wait")
		out, _ := s.exits(exitOK, "runs", "export", jsonOf[api.List[api.Run]](s, "runs", "list").Items[0].ID)
		return s.write("exported.yaml", out)
	}
	s.exits(exitOK, "apply", old)
	s.prints("1 passed", "test", old, order())

	s.exits(exitOK, "apply", "--canary", "100", strict)
	s.prints("No difference", "backtest", old)
	s.prints("1 of 1 run of screen would now be suppressed.* 1 run ", "backtest", strict)

	s.exits(exitOK, "canary", "promote")
	frozen := order()
	s.prints("1 passed", "test", "--server", frozen)
	s.exits(1, "test", old, frozen)
	s.prints("No difference", "backtest", strict)
	s.prints("2 of 2 runs of screen would now be succeeded", "backtest", old)
}

func TestABacktestSaysWhatItCannotJudge(t *testing.T) {
	s := newShell(t)
	s.serve()
	rules := func(name, payload string, limit int) string {
		return s.write(name, fmt.Sprintf(`{kind: hook, name: pay, type: body.kind, payload: %s, token: "${secrets.PAY}"}
---
{kind: alert, name: failing, measure: failure_rate, flow: screen, above: 0.5%%}
---
{kind: flow, name: screen, on: order, steps: [{id: freeze, if: payload.amount > %d, suppress: frozen}]}`, payload, limit))
	}
	s.exits(exitOK, "apply", rules("old.yaml", "body", 500))
	s.exits(exitOK, "send", "order", `{"amount": 400}`, "--wait")
	s.prints(`No difference\.`, "backtest", rules("flow.yaml", "body", 600))
	s.prints(`No difference in what was replayed\.\s+Not judged.* to hook pay\.`, "backtest", rules("both.yaml", "body.data", 600))
}
