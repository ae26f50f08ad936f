package cli

import (
	"context"
	"errors"
	"fmt"
	"net/url"

	"github.com/spf13/cobra"

	"baton.example/baton/internal/api"
	"baton.example/baton/internal/core"
)

// operations returns a command for each thing that a person can do to runs.
func (a *app) operations() []*cobra.Command {
	var comment api.Comment
	plain := func() (any, error) { return comment, nil }
	command := func(verb, short string, op core.Operation, body func() (any, error)) *cobra.Command {
		cmd := a.operation(verb, short, op, body)
		cmd.Flags().StringVarP(&comment.Comment, "comment", "m", "", "a note for the history and the audit log")
		return cmd
	}

	var step, output string
	skip := command("skip", "Pass over the step at which runs are held", core.OpSkip, func() (_ any, err error) {
		body := api.Skip{Comment: comment, Step: step}
		if output != "" {
			body.Output, err = a.readJSON(output)
		}
		return body, err
	})
	skip.Flags().StringVar(&output, "output", "", "the step's output: JSON, @FILE or -")

	decide := func(approved bool) func() (any, error) {
		return func() (any, error) { return api.Decision{Comment: comment, Step: step, Approved: &approved}, nil }
	}
	approve := command("approve", "Say yes to runs that wait for approval", core.OpApprove, decide(true))
	reject := command("reject", "Say no to runs that wait for approval", core.OpApprove, decide(false))
	for _, cmd := range []*cobra.Command{skip, approve, reject} {
		cmd.Flags().StringVar(&step, "step", "", "which step, if several are waiting: its id, or as shown, such as flow/step[2]")
	}

	var migration api.Migration
	migrate := command("migrate", "Move runs to the current definitions, or to another version", core.OpMigrate, func() (any, error) {
		migration.Comment = comment
		return migration, nil
	})
	migrate.Flags().Int64Var(&migration.Version, "to-version", 0, "move to this version of the runs' own definition")
	migrate.Flags().Int64Var(&migration.Revision, "revision", 0, "move to this revision instead")
	migrate.Flags().StringToStringVar(&migration.Mapping, "map", nil, "a renamed step, as OLD=NEW")

	return []*cobra.Command{
		command("retry", "Go on with failed runs from where they failed", core.OpRetry, plain),
		command("cancel", "Stop runs, and undo what they did", core.OpCancel, plain),
		command("pause", "Hold runs where they are", core.OpPause, plain),
		command("resume", "Let paused runs go on", core.OpResume, plain),
		command("ack", "Acknowledge notifications, which ends their escalation", core.OpAck, plain),
		command("resend", "Tell the receivers of notifications again", core.OpResend, plain),
		skip, approve, reject, migrate,
	}
}

func (a *app) operation(verb, short string, op core.Operation, body func() (any, error)) *cobra.Command {
	cmd := &cobra.Command{Use: verb + " {ID... | --name NAME | --status STATUS | --key KEY}", Short: short}
	filter := filterFlags(cmd)
	dryRun := cmd.Flags().Bool("dry-run", false, "say what would be done and what refused, and change nothing")
	cmd.Args = func(_ *cobra.Command, ids []string) error {
		if (len(ids) == 0) == (len(filter()) == 0) {
			return errors.New("choose runs either by their ids, or by --name, --status and --key")
		}
		return nil
	}
	cmd.RunE = func(cmd *cobra.Command, ids []string) error {
		input, err := body()
		if err != nil {
			return err
		}
		ctx, text := cmd.Context(), encode(input)
		query := filter()
		if *dryRun {
			query.Set("dry_run", "true")
		}
		var report api.Report
		if len(ids) > 0 {
			var started []string
			report, err = tryEach(ids, func(id string) error {
				run, err := a.call[api.Run](ctx, post(api.Path("runs", id, string(op)), text).with(query))
				if err == nil && op == core.OpResend && !*dryRun {
					started = append(started, run.ID)
				}
				return err
			})
			report.Started = started
		} else {
			report, err = a.inBulk(ctx, post(api.Path("runs", string(op)), text), query)
			if err == nil && len(report.Done)+len(report.Refused) == 0 {
				err = a.explainMiss(ctx, verb, query)
			}
		}
		report.DryRun = *dryRun
		return a.printReport(verb, "run", report, err)
	}
	return cmd
}

// explainMiss tells a slip from a sweep that had nothing to do. A key means
// particular runs, and a name that no run has at all is likely misspelt.
func (a *app) explainMiss(ctx context.Context, verb string, filter url.Values) error {
	if name := filter.Get("name"); name != "" {
		runs, err := a.call[api.List[api.Run]](ctx, get("/runs", url.Values{"name": {name}, "limit": {"1"}}))
		if err != nil {
			return err
		}
		if len(runs.Items) == 0 {
			return fmt.Errorf("no run has the name %q", name)
		}
	}
	if key := filter.Get("key"); key != "" {
		return fmt.Errorf("no run to %s has the key %q; see 'baton runs list --key'", verb, key)
	}
	return nil
}

// inBulk repeats a request until it has reached every run that the filter matches.
func (a *app) inBulk(ctx context.Context, r request, filter url.Values) (api.Report, error) {
	report := api.NewReport()
	r.query = filter
	for {
		page, err := a.call[api.Report](ctx, r)
		report.Done, report.Refused = append(report.Done, page.Done...), append(report.Refused, page.Refused...)
		report.Started = append(report.Started, page.Started...)
		if err != nil || page.Next == "" {
			return report, err
		}
		r.query.Set("cursor", string(page.Next))
	}
}
