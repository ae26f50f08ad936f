package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"baton.example/baton/internal/api"
	"baton.example/baton/internal/check"
	"baton.example/baton/internal/spec"
)

func (a *app) check() *cobra.Command {
	cmd := &cobra.Command{Use: "check {FILE|DIR|-}...", Short: "Review definitions for errors and doubtful design, without a server", Args: cobra.MinimumNArgs(1)}
	strict := cmd.Flags().Bool("strict", false, "fail on warnings too")
	cmd.RunE = func(_ *cobra.Command, paths []string) error {
		report, err := a.review(paths)
		if err != nil {
			return err
		}
		summary := fmt.Sprintf("%s and %s in %s", count(report.Errors, "error"), count(report.Warnings, "warning"), count(len(report.Documents), "readable definition"))
		failed := report.Errors > 0 || *strict && report.Warnings > 0
		err = a.print(api.CheckedOf(report), func() {
			for _, finding := range report.Findings {
				a.printf("%s", finding)
			}
			if !failed {
				a.printf("%s", summary)
			}
		})
		if err == nil && failed {
			err = exitf(exitFailed, "%s", summary)
		}
		return err
	}
	return cmd
}

// review checks the definitions at some paths together.
func (a *app) review(paths []string) (check.Report, error) {
	var all []spec.File
	for _, path := range paths {
		files, err := a.definitionFiles(path)
		if err != nil {
			return check.Report{}, err
		}
		if len(files) == 0 {
			return check.Report{}, fmt.Errorf("%s holds no .yaml, .yml or .json file", path)
		}
		all = append(all, files...)
	}
	return check.Files(spec.Limits{}, nil, all...), nil
}
