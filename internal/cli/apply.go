package cli

import (
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"baton.example/baton/internal/api"
	"baton.example/baton/internal/registry"
)

const dryRunUsage = "show the diff and what it touches, and save nothing"

func (a *app) apply() *cobra.Command {
	cmd := &cobra.Command{Use: "apply {FILE|DIR|-}...", Short: "Save definitions: all of them, or none", Args: cobra.MinimumNArgs(1)}
	dryRun := cmd.Flags().Bool("dry-run", false, dryRunUsage)
	cmd.Flags().Var(new(percent), "canary", "give the new versions only this percentage of keys")
	cmd.Flags().Bool("force", false, "save even a copy that someone has changed since it was made")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		files, err := a.filesAt(paths)
		if err != nil {
			return err
		}
		r := upload(http.MethodPut, "/definitions", files).with(queryOf(cmd, "canary", "force"))
		r.query.Set("dry_run", strconv.FormatBool(*dryRun))
		saved, err := a.call[api.Saved](cmd.Context(), r)
		if problem, ok := errors.AsType[*api.Problem](err); ok && strings.HasPrefix(problem.Detail, registry.ErrStale.Error()) {
			problem.Detail += "\nMake your change to a new copy from 'baton definitions show --version N', or overwrite theirs with --force."
		}
		if err != nil {
			return err
		}
		if !saved.DryRun {
			a.restamp(files, saved)
		}
		return a.printSaved(saved)
	}
	return cmd
}

func (a *app) printSaved(saved api.Saved) error {
	return a.print(saved, func() {
		rows := []row{{"KIND", "NAME", "VERSION", "RESULT"}}
		for _, d := range saved.Definitions {
			result := "unchanged"
			if d.Changed && saved.DryRun {
				result = "would be saved"
				a.printPreview(d)
			} else if d.Changed {
				result = "saved"
			}
			if d.Canary {
				result += ", under canary"
			}
			rows = append(rows, row{d.Kind, d.Name, number(d.Version), result})
		}
		a.table(rows...)
	})
}

func (a *app) printPreview(d api.SavedDefinition) {
	a.printf("%s", d.Diff)
	if len(d.Touches) == 0 {
		return
	}
	rows := []row{{"TOUCHES", "LIVE RUNS", "ENTITIES"}}
	for _, t := range d.Touches {
		live, entities := number(t.LiveRuns), ""
		if t.More {
			live = "over " + live
		}
		if t.Kind == "machine" {
			entities = number(t.Entities)
		}
		rows = append(rows, row{t.Kind + "/" + t.Name, live, entities})
	}
	a.table(rows...)
	a.printf("")
}

func (a *app) rollback() *cobra.Command {
	cmd := &cobra.Command{Use: "rollback KIND NAME VERSION", Short: "Save an earlier version's text as a new version", Args: cobra.ExactArgs(3)}
	dryRun := cmd.Flags().Bool("dry-run", false, dryRunUsage)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		version, err := strconv.ParseInt(args[2], 10, 64)
		if err != nil {
			return exitf(exitUsage, "VERSION is a number from 'baton definitions versions', not %q", args[2])
		}
		r := post(api.Path("definitions", args[0], args[1], "rollback"), encode(api.Rollback{Version: version}))
		saved, err := a.call[api.Saved](cmd.Context(), r.with(url.Values{"dry_run": {strconv.FormatBool(*dryRun)}}))
		if err != nil {
			return err
		}
		return a.printSaved(saved)
	}
	return cmd
}
