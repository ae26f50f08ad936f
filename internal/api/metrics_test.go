package api_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"baton.example/baton"
	"baton.example/baton/internal/api"
	"baton.example/baton/internal/testenv"
)

func (c client) scrape() string { return c.do("GET /metrics", "").body }

func TestMetricsCountWhatHappened(t *testing.T) {
	onBoth(t, func(c client) {
		c.save(shop)
		c.start("placed", `{"order": "A1"}`)
		c.start("doom", `{"order": "A2"}`)
		for _, eventType := range []string{"doom", "doom", "strange"} {
			ok[any](c, "POST events", `{"id": "`+eventType+`", "type": "`+eventType+`", "data": {}}`)
		}
		c.eventually("the order is overdue", func() bool { return strings.Contains(c.scrape(), "baton_timer_lag_seconds_count 1") })
		text := c.scrape()
		for line := range strings.Lines(`baton_events_total 4
baton_duplicate_events_total 1
baton_unmatched_events_total 1
baton_dead_letters_total 1
baton_runs_started_total{kind="notification",name="welcome"} 1
baton_runs_settled_total{kind="flow",name="place",status="succeeded"} 1
baton_runs_settled_total{kind="flow",name="doomed",status="failed"} 1
baton_step_duration_seconds_count{kind="machine",name="order",step="tell"} 1
baton_step_failures_total{kind="flow",name="doomed",reason="error",step="no"} 1
baton_state_entered_total{machine="order",state="new"} 1
baton_state_entities{machine="order",state="new"} 1
baton_state_overdue{machine="order",state="new"} 1
baton_needs_person{what="unanswered"} 1
baton_storage_up 1
`) {
			if !strings.Contains(text, "\n"+line) {
				c.Errorf("the metrics lack %s", line)
			}
		}
		c.equal(strings.Contains(text, "strange") || strings.Contains(text, "A1"), false)
	})
}

func TestDesignDocumentsNameRealMetrics(t *testing.T) {
	t.Parallel()
	c := open(t, baton.Options{})
	c.save(shop)
	c.start("placed", `{"order": "A1"}`)
	c.start("doom", `{"order": "A2"}`)
	design := ok[api.Design](c, "GET definitions/machine/order/doc", "").Markdown
	names := regexp.MustCompile(`baton_\w+`).FindAllString(strings.ReplaceAll(design, `\_`, "_"), -1)
	c.equal(len(names), 11)
	for _, name := range names {
		c.eventually("there is a metric "+name, func() bool { return strings.Contains(c.scrape(), "# TYPE "+name+" ") })
	}
}

func TestLabelsAreCapped(t *testing.T) {
	t.Parallel()
	c := open(t, baton.Options{})
	var flows []string
	for i := range 503 {
		flows = append(flows, fmt.Sprintf("{kind: flow, name: f%d, on: [{event: go}], steps: [{id: a, set: {x: 1}}]}", i))
	}
	c.save(strings.Join(flows, "\n---\n"))
	ok[api.Accepted](c, "POST events", `{"type": "go"}`)
	text := c.scrape()
	c.equal(strings.Count(text, "\nbaton_runs_started_total{"), 501)
	c.equal(strings.Contains(text, `baton_runs_started_total{kind="(other)",name="(other)"} 3`), true)
}

func TestPromtoolAcceptsWhatIsShipped(t *testing.T) {
	t.Parallel()
	program, err := exec.LookPath("promtool")
	testenv.Need(t, "promtool", err)
	promtool := func(input string, args ...string) {
		cmd := exec.CommandContext(t.Context(), program, args...)
		cmd.Stdin = strings.NewReader(input)
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("promtool %s: %v\n%s", args, err, output)
		}
	}

	// A target that takes one call an hour gives a lane with a backlog.
	c := open(t, baton.Options{})
	c.save(shop + `---
{kind: target, name: slow, host: "` + c.url + `", rate: 1/h}
---
{kind: flow, name: call, on: [{event: call}], steps: [{id: a, do: http, with: {method: GET, url: "` + c.url + `/healthz"}}]}`)
	for _, eventType := range []string{"placed", "doom", "call", "call"} {
		c.start(eventType, `{"order": "A1"}`)
	}
	c.eventually("the lane is reported", func() bool { return strings.Contains(c.scrape(), "baton_lane_calls") })
	text := c.scrape()
	promtool(text, "check", "metrics")
	promtool("", "check", "rules", "../../deploy/prometheus/rules.yml")
	promtool("", "test", "rules", "../../deploy/prometheus/rules_test.yml")

	// The dashboard's queries are checked as recording rules.
	dashboard, err := os.ReadFile("../../deploy/grafana/baton.json")
	c.equal(err, nil)
	var board struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	c.equal(json.Unmarshal(dashboard, &board), nil)
	queries := "groups:\n- name: dashboard\n  rules:\n"
	for i, panel := range board.Panels {
		for j, target := range panel.Targets {
			queries += fmt.Sprintf("  - {record: q%d_%d, expr: %q}\n", i, j, strings.ReplaceAll(target.Expr, "$__rate_interval", "1m"))
		}
	}
	path := filepath.Join(t.TempDir(), "dashboard.yml")
	c.equal(os.WriteFile(path, []byte(queries), 0o600), nil)
	promtool("", "check", "rules", path)

	rules, err := os.ReadFile("../../deploy/prometheus/rules.yml")
	c.equal(err, nil)
	for _, name := range regexp.MustCompile(`baton_\w+`).FindAllString(queries+string(rules), -1) {
		if !strings.Contains(text, "\n"+name) && name != "baton_broker_connected" && name != "baton_alert_firing" { // This node has neither.
			t.Errorf("there is no metric %s", name)
		}
	}
}
