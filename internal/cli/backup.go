package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"baton.example/baton/internal/api"
	"baton.example/baton/internal/store"
)

func (a *app) backup() *cobra.Command {
	return &cobra.Command{
		Use: "backup FILE", Short: "Save a consistent copy of a running server's SQLite database", Args: cobra.ExactArgs(1),
		Long: "Save a consistent copy of a running server's SQLite database, to a new file, or with - to standard output.\n" +
			"To restore it, serve it with --db. For PostgreSQL, use pg_dump.",
		RunE: func(cmd *cobra.Command, args []string) error {
			path := args[0]
			if path == "-" {
				_, err := a.download(cmd.Context(), a.Out)
				return err
			}
			// It might be a live database, or have the log of one beside it, which SQLite would apply to the copy.
			for _, taken := range []string{path, path + "-wal"} {
				if _, err := os.Lstat(taken); err == nil {
					return fmt.Errorf("%s exists already: name a new file", taken)
				}
			}
			size, err := writeWhole(path, func(file io.Writer) (int64, error) { return a.download(cmd.Context(), file) })
			if err != nil {
				return err
			}
			return a.print(map[string]any{"file": path, "bytes": size}, func() { a.printf("Saved %s to %s", humanize.IBytes(uint64(size)), path) })
		},
	}
}

func (a *app) download(ctx context.Context, file io.Writer) (int64, error) {
	response, err := a.roundTrip(ctx, request{method: http.MethodPost, path: "/backup", stream: http.NoBody})
	if err != nil {
		return 0, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK || response.Header.Get("Content-Type") != api.BackupType {
		body, _ := io.ReadAll(io.LimitReader(response.Body, 1<<20))
		return 0, problemOf(response, body)
	}
	size, err := io.Copy(file, response.Body)
	if err != nil {
		return 0, fmt.Errorf("the backup was cut short: %w", err)
	}
	return size, nil
}

// writeWhole makes a file for its owner alone, which has its name only once all of it is on the disk.
func writeWhole(path string, fill func(io.Writer) (int64, error)) (size int64, err error) {
	defer func() { err = aboutFile(path, err) }()
	file, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
	if err != nil {
		return 0, err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	size, err = fill(file)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return 0, err
	}
	return size, os.Rename(file.Name(), path)
}

// aboutFile makes an error of the file system name the file that was asked for, and not the temporary one.
func aboutFile(path string, err error) error {
	if failed, ok := errors.AsType[*os.PathError](err); ok {
		return fmt.Errorf("cannot write %s: %w", path, failed.Err)
	}
	if failed, ok := errors.AsType[*os.LinkError](err); ok {
		return fmt.Errorf("cannot write %s: %w", path, failed.Err)
	}
	return err
}

func (a *app) copy() *cobra.Command {
	cmd := &cobra.Command{Use: "copy --from FILE --to URL", Short: "Copy a SQLite database into an empty PostgreSQL one", Args: cobra.NoArgs}
	from := cmd.Flags().String("from", "", "the SQLite file, which no server may be using")
	to := cmd.Flags().String("to", "", "the postgres:// URL; $PGPASSWORD keeps the password off the command line")
	_, _ = cmd.MarkFlagRequired("from"), cmd.MarkFlagRequired("to") // These fail only for a flag that does not exist.
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		copied, err := store.Copy(cmd.Context(), *from, *to)
		if err != nil {
			return err
		}
		return a.print(copied, func() {
			rows := []row{{"TABLE", "ROWS"}}
			for _, table := range copied {
				rows = append(rows, row{table.Table, number(table.Rows)})
			}
			a.table(rows...)
			a.notef("Serve the copy with --db. Do not serve %s again: both would make the same calls.", *from)
		})
	}
	return cmd
}
