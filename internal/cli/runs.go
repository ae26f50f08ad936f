package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"baton.example/baton/internal/api"
	"baton.example/baton/internal/core"
	"baton.example/baton/internal/program"
)

func (a *app) runs() *cobra.Command {
	return group("runs", "Find runs, and act on them", append(a.operations(), a.listRuns(), a.showRun(), a.exportRun())...)
}

// filterFlags adds the flags that choose runs, and returns a function that reads them.
func filterFlags(cmd *cobra.Command) func() url.Values {
	cmd.Flags().String("name", "", "only runs of this flow, machine or notification")
	cmd.Flags().String("status", "", "only runs in this status")
	cmd.Flags().String("key", "", "only runs with this business key")
	cmd.Flags().Int64("version", 0, "only runs of this version; it needs --name")
	var statuses []string
	for _, status := range core.Statuses {
		statuses = append(statuses, status.String())
	}
	choices(cmd, "status", statuses...)
	return func() url.Values { return queryOf(cmd, "name", "status", "key", "version") }
}

func (a *app) listRuns() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List runs, newest first"}
	filter := filterFlags(cmd)
	return listing[api.Run]{
		request: func([]string) request { return get("/runs", filter()) },
		header:  row{"ID", "NAME", "KEY", "RECEIVER/STATE", "STATUS", "STARTED", "DETAIL"},
		row: func(run api.Run) row {
			return row{
				run.ID, run.Name, brief(run.Key), brief(cmp.Or(run.Receiver, run.State)), run.Status, when(run.Started),
				brief(cmp.Or(run.Reason, waiting(run))),
			}
		},
	}.command(a, cmd)
}

func (a *app) showRun() *cobra.Command {
	cmd := &cobra.Command{Use: "show ID", Short: "Show a run with its history", Args: cobra.ExactArgs(1)}
	wait := cmd.Flags().Bool("wait", false, "wait until the run ends or fails")
	timeout := waitTimeout(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		var deadline time.Time
		if *wait {
			deadline = time.Now().Add(*timeout)
		}
		run, err := a.fetchRun(cmd.Context(), args[0], deadline)
		if err != nil {
			return err
		}
		if *wait {
			err = verdict(run)
		}
		return errors.Join(a.print(run, func() { a.printRun(run) }), err)
	}
	return cmd
}

// fetchRun returns a run with all its history, once it has settled or the deadline has passed.
func (a *app) fetchRun(ctx context.Context, id string, deadline time.Time) (run api.RunDetail, err error) {
	query := url.Values{"limit": {number(api.MaxLimit)}}
	for {
		query.Set("wait", fmt.Sprintf("%dms", min(max(time.Until(deadline), 0), api.MaxWait).Milliseconds()))
		if run, err = a.call[api.RunDetail](ctx, get(api.Path("runs", id), query)); err != nil {
			return run, err
		}
		if run.Settled() || time.Until(deadline) < time.Millisecond {
			break
		}
	}
	query.Del("wait")
	for run.Next != "" {
		query.Set("cursor", string(run.Next))
		more, err := a.call[api.RunDetail](ctx, get(api.Path("runs", id), query))
		if err != nil {
			return run, err
		}
		run.Run, run.History, run.Next = more.Run, append(run.History, more.History...), more.Next
	}
	return run, nil
}

// verdict is an error unless every run has ended as its flow meant it to.
func verdict(runs ...api.RunDetail) error {
	for _, run := range runs {
		switch {
		case !run.Settled():
			return exitf(exitRunUnsuccessful, "run %s is still %s after --timeout", run.ID, run.Status)
		case run.Status != core.Succeeded.String() && run.Status != core.Suppressed.String():
			return exitf(exitRunUnsuccessful, "run %s is %s", run.ID, run.Status)
		}
	}
	return nil
}

func (a *app) printRun(run api.RunDetail) {
	var event string
	if run.Event != nil {
		event = fmt.Sprintf("%s (id %s, from %s)", run.Event.Type, run.Event.ID, run.Event.Source)
	}
	a.fields(
		row{"Run", run.ID},
		row{"Name", fmt.Sprintf("%s (%s, version %d)", run.Name, run.Kind, run.Version)},
		row{"Key", run.Key},
		row{"State", run.State},
		row{"Receiver", run.Receiver},
		row{"Status", run.Status},
		row{"Acknowledged by", run.AckedBy},
		row{"Reason", run.Reason},
		row{"Waiting", waiting(run.Run)},
		row{"Event", event},
		row{"Payload", brief(string(run.Payload))},
		row{"Output", brief(string(run.Output))},
	)
	rows := []row{{"AT", "TOOK", "STEP", "OUTCOME", "DETAIL"}}
	for _, entry := range run.History {
		detail := cmp.Or(entry.Note, string(entry.Output), string(entry.Input))
		if entry.By != "" {
			detail += " (by " + entry.By + ")"
		}
		step := core.StepName(entry.Flow, entry.Step, entry.Item)
		if entry.Undoing {
			step += " (undo)"
		}
		var took string
		if entry.TookMS > 0 {
			took = (time.Duration(entry.TookMS) * time.Millisecond).String()
		}
		rows = append(rows, row{when(entry.At), took, step, entry.Outcome, brief(detail)})
		if entry.Note != "" && entry.Attempt > 0 && len(entry.Output) > 0 {
			rows = append(rows, row{"", "", "", "", "answer: " + brief(answer(entry.Output))})
		}
	}
	a.printf("")
	a.table(rows...)
}

// answer is what a target said to a call that failed. Of an HTTP response it is the body, as the note has the status.
func answer(output json.RawMessage) string {
	var response struct{ Status, Body json.RawMessage }
	if json.Unmarshal(output, &response) == nil && response.Status != nil && response.Body != nil {
		return string(response.Body)
	}
	return string(output)
}

var holdUps = map[string]string{
	api.HeldByRoom:     ", for room",
	api.HeldByBreaker:  ", for its open breaker to close",
	api.HeldByOperator: ", for an operator",
}

func holdUp(wait api.Wait) string {
	if wait.HeldBy == api.HeldByRoom && strings.HasPrefix(wait.Lane, program.ActionLane) {
		return ", for a worker" // Its lane has only the room that workers ask for.
	}
	return holdUps[wait.HeldBy]
}

// waiting says what an unfinished run waits for.
func waiting(run api.Run) string {
	if run.BlockedBy != "" {
		return "behind run " + run.BlockedBy
	}
	var waits []string
	for _, wait := range run.Waiting {
		text := strings.Join(strings.Fields(wait.For+" "+wait.Lane+" "+wait.Title), " ")
		if wait.Step != "" {
			text = core.StepName(wait.Flow, wait.Step, wait.Item) + ": " + text
		}
		text += holdUp(wait)
		if !wait.Until.IsZero() {
			text += " until " + when(wait.Until)
		}
		waits = append(waits, text)
	}
	return strings.Join(waits, "; ")
}
