package cli

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"baton.example/baton/internal/api"
	"baton.example/baton/internal/check"
	"baton.example/baton/internal/compile"
	"baton.example/baton/internal/diagram"
	"baton.example/baton/internal/spec"
)

func (a *app) check() *cobra.Command {
	cmd := &cobra.Command{Use: "check {FILE|DIR|-}...", Short: "Review definitions for errors and doubtful design, without a server", Args: cobra.MinimumNArgs(1)}
	strict := cmd.Flags().Bool("strict", false, "fail on warnings too")
	cmd.RunE = func(_ *cobra.Command, paths []string) error {
		files, err := a.filesAt(paths)
		if err != nil {
			return err
		}
		report := check.Files(spec.Limits{}, nil, files...)
		summary := fmt.Sprintf("%s and %s in %s", count(report.Errors, "error"), count(report.Warnings, "warning"), count(len(report.Documents), "readable document"))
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

func (a *app) doc() *cobra.Command {
	return &cobra.Command{
		Use: "doc {FILE|DIR|-}...", Short: "Write a design document, as Markdown with Mermaid, without a server", Args: cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, paths []string) error {
			files, err := a.filesAt(paths)
			if err != nil {
				return err
			}
			// Each is compiled alone, so that one file can be documented without those it refers to.
			docs, problems := spec.Parse(spec.Limits{}, files...)
			for _, doc := range docs {
				_, found := compile.Document(doc, 0, 0)
				problems = append(problems, found...)
			}
			if err := problems.Err(); err != nil {
				return fmt.Errorf("the definitions have errors:\n%w", err)
			}
			design := api.Design{Markdown: diagram.Markdown(docs...)}
			if design.Markdown == "" {
				return errors.New("there is no flow, machine or notification to document")
			}
			return a.print(design, func() { _, _ = io.WriteString(a.Out, design.Markdown) })
		},
	}
}
