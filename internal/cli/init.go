package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"baton.example/baton/examples"
)

func (a *app) initDir() *cobra.Command {
	return &cobra.Command{
		Use:   "init [DIR]",
		Short: "Write a starter directory, by default rules, with one flow and its test",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			dir := cmp.Or(append(args, "rules")...)
			starter, _ := fs.Sub(examples.Files, "starter") // The name is valid.
			if err := os.CopyFS(dir, starter); errors.Is(err, fs.ErrExist) {
				return fmt.Errorf("%s has a starter file already, and nothing is overwritten: name another directory", dir)
			} else if err != nil {
				return err
			}
			a.printf("Wrote %[1]s. Next:\n  baton test %[1]s\n  baton serve %[1]s\n", dir)
			return nil
		},
	}
}
