package diagram

import (
	"fmt"

	"baton.example/baton/internal/spec"
)

// A series is a metric that package telemetry keeps for each definition, with its other labels.
type series struct{ name, by, meaning string }

var (
	runSeries = []series{
		{"baton_runs_started_total", "", "Runs started"},
		{"baton_runs_settled_total", "status", "Runs that ended or failed"},
		{"baton_run_duration_seconds", "", "Histogram of the time that successful runs took"},
		{"baton_step_duration_seconds", "step", "Histogram of the time that steps took, with their retries and waits"},
		{"baton_step_failures_total", "step, reason", "Attempts and steps that failed"},
	}
	stateSeries = []series{
		{"baton_state_entities", "state", "Entities in a state now"},
		{"baton_state_overdue", "state", "Those of them that are past their sla"},
		{"baton_state_entered_total", "state", "Entries into a state"},
		{"baton_state_exited_total", "state", "Exits from a state"},
		{"baton_state_spent_seconds_total", "state", "Time spent in a state by those that left it"},
		{"baton_state_rejected_total", "state", "Events that an entity did not take"},
	}
)

func metrics(doc *spec.Document) (rows [][]string) {
	add := func(all []series, selector string) {
		for _, s := range all {
			rows = append(rows, []string{s.name + "{" + selector + "}", s.by, s.meaning})
		}
	}
	if doc.Kind == "machine" {
		add(stateSeries, fmt.Sprintf("machine=%q", doc.Name))
	}
	add(runSeries, fmt.Sprintf("kind=%q, name=%q", doc.Kind, doc.Name))
	return rows
}
