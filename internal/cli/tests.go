package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"baton.example/baton/internal/address"
	"baton.example/baton/internal/api"
	"baton.example/baton/internal/compile"
	"baton.example/baton/internal/core"
	"baton.example/baton/internal/scenario"
	"baton.example/baton/internal/spec"
)

func (a *app) test() *cobra.Command {
	cmd := &cobra.Command{Use: "test {FILE|DIR|-}...", Short: "Run documents of kind test, with no server", Args: cobra.MinimumNArgs(1)}
	limits := core.DefaultLimits()
	junit := cmd.Flags().String("junit", "", "write JUnit XML to this file")
	only := cmd.Flags().String("run", "", "only the tests whose names hold this text")
	missed := cmd.Flags().Bool("coverage", false, "list the steps, branches and rows that no test reached")
	remote := cmd.Flags().Bool("server", false, "run on the server, together with the definitions in force")
	cmd.Flags().StringVar(&limits.Region, "region", limits.Region, "as for serve")
	cmd.Flags().StringSliceVar(&limits.AllowHosts, "allow-host", nil, "as for serve")
	for _, local := range []string{"run", "region", "allow-host"} {
		cmd.MarkFlagsMutuallyExclusive("server", local)
	}
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if err := address.CheckRegion(limits.Region); err != nil {
			return exitError{err, exitUsage}
		}
		files, err := a.filesAt(paths)
		if err != nil {
			return err
		}
		var report scenario.TestReport
		if limits.Region = strings.ToUpper(limits.Region); *remote {
			report, err = a.call[scenario.TestReport](cmd.Context(), upload(http.MethodPost, "/tests", files))
		} else {
			report, err = testHere(cmd.Context(), files, *only, limits)
		}
		if err != nil {
			return err
		}
		if *junit != "" {
			text, unwritable := report.JUnit()
			err = errors.Join(unwritable, os.WriteFile(*junit, text, 0o666))
		}
		if report.Failed > 0 {
			err = errors.Join(err, fmt.Errorf("%s failed", count(report.Failed, "test")))
		}
		return errors.Join(a.print(report, func() { a.printTests(report, *missed) }), err)
	}
	return cmd
}

func testHere(ctx context.Context, files []spec.File, only string, limits core.Limits) (report scenario.TestReport, err error) {
	catalog, err := compile.Files(spec.Limits{}, files...)
	if err != nil {
		return report, err
	}
	docs, _ := spec.Parse(spec.Limits{}, files...) // The compiler has found no problem.
	tests, _ := spec.Tests(docs)
	if tests = slices.DeleteFunc(tests, func(t *spec.Test) bool { return !strings.Contains(t.Name.Text, only) }); len(tests) == 0 {
		return report, errors.New("there is no document of kind test to run")
	}
	return scenario.Run(ctx, catalog, limits, tests), nil
}

func (a *app) printTests(report scenario.TestReport, missed bool) {
	for _, t := range report.Tests {
		if t.Failure == "" {
			a.printf("ok    %s", t.Name)
			continue
		}
		a.printf("FAIL  %s\n      %s:%d: %s", t.Name, t.File, t.Line, strings.ReplaceAll(t.Failure, "\n", "\n      "))
		for _, line := range t.History {
			a.printf("        %s", escape(line, ""))
		}
	}
	c := report.Coverage
	a.printf("\n%d passed, %d failed. Reached %d of %d steps, %d of %d branches and %d of %d rows.",
		report.Passed, report.Failed, c.Steps.Reached, c.Steps.Total, c.Branches.Reached, c.Branches.Total, c.Rows.Reached, c.Rows.Total)
	switch unreached := slices.Concat(c.Steps.Missed, c.Branches.Missed, c.Rows.Missed); {
	case len(unreached) == 0:
	case missed:
		a.printf("Not reached:\n  %s", strings.Join(unreached, "\n  "))
	default:
		a.printf("--coverage lists the rest.")
	}
}

func (a *app) exportRun() *cobra.Command {
	return &cobra.Command{
		Use: "export ID", Short: "Print a run as a document of kind test", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			exported, err := a.call[scenario.Exported](cmd.Context(), get(api.Path("runs", args[0], "test"), nil))
			if err != nil {
				return err
			}
			if exported.Failure != "" {
				err = fmt.Errorf("the test fails on the definitions in force: %s", exported.Failure)
			}
			return errors.Join(a.print(exported, func() { _, _ = io.WriteString(a.Out, escapeLines(exported.Source)) }), err)
		},
	}
}
