package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"baton.example/baton/internal/api"
	"baton.example/baton/internal/core"
)

func (a *app) canary() *cobra.Command {
	steer := func(cmd *cobra.Command, r request, done string) error {
		if _, err := a.do(cmd.Context(), r); err != nil {
			return err
		}
		return a.print(map[string]any{"done": cmd.Name()}, func() { a.printf("%s", done) })
	}
	end := func(verb, short, done string) *cobra.Command {
		return &cobra.Command{Use: verb, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
			return steer(cmd, post("/canary/"+verb, nil), done)
		}}
	}
	status := &cobra.Command{
		Use: "status", Short: "Show the outcomes of both sides", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			canary, err := a.call[api.Canary](cmd.Context(), get("/canary", nil))
			if err != nil {
				return err
			}
			return a.print(canary, func() { a.printCanary(canary) })
		},
	}
	share := &cobra.Command{
		Use: "share PERCENT", Short: "Give the canary another share of the keys", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			var share percent
			if share.Set(args[0]) != nil {
				return exitf(exitUsage, "PERCENT is a whole number from 1 to 100, not %q", args[0])
			}
			return steer(cmd, put("/canary", encode(api.Share{Share: int(share)})), fmt.Sprintf("The canary has %d%% of the keys", share))
		},
	}
	return group("canary", "Watch and steer what 'apply --canary' began", status, share,
		end("promote", "Give all keys the canary's versions", "Promoted: all keys get the new versions"),
		end("abort", "Give all keys the stable texts again", "Aborted: all keys get the stable texts. Live runs keep their version"))
}

func (a *app) printCanary(canary api.Canary) {
	a.printf("%d%% of the keys; begun by %s at %s\n", canary.Share, canary.By, when(canary.At))
	rows := []row{{"KIND", "NAME", "STABLE", "CANARY"}}
	for _, d := range canary.Definitions {
		stable := "none"
		if d.Stable != 0 {
			stable = number(d.Stable)
		}
		rows = append(rows, row{d.Kind, d.Name, stable, number(d.Canary)})
	}
	a.table(rows...)
	if a.printf(""); len(canary.Outcomes) == 0 {
		a.printf("No run has begun since.")
		return
	}
	rows = []row{{"RUNS OF", "SIDE", "VERSION", "RUNS"}}
	for _, o := range canary.Outcomes {
		rows = append(rows, row{o.Kind + "/" + o.Name, o.Side, number(o.Version), number(o.Runs)})
	}
	for _, status := range core.Statuses {
		name := status.String()
		if slices.ContainsFunc(canary.Outcomes, func(o api.CanaryOutcome) bool { return o.Statuses[name] > 0 }) {
			rows[0] = append(rows[0], strings.ToUpper(name))
			for i, o := range canary.Outcomes {
				rows[i+1] = append(rows[i+1], fmt.Sprintf("%d (%.1f%%)", o.Statuses[name], 100*float64(o.Statuses[name])/float64(o.Runs)))
			}
		}
	}
	a.table(rows...)
	if canary.Sampled {
		a.notef("These are the newest runs; there are more.")
	}
}
