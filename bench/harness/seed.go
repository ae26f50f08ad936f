package harness

import (
	"context"
	"os"
	"path/filepath"
	"syscall"

	"github.com/jackc/pgx/v5"
)

// Seed names a store that one round filled, and of which later rounds get copies.
type Seed string

func (s Seed) dir() string      { return filepath.Join(*workDir, "seed-"+filepath.Base(string(s))) }
func (s Seed) database() string { return pgx.Identifier{"bench_seed_" + string(s)}.Sanitize() }

// Keep stops the round's processes, and keeps its database, or else its directory, as the seed.
func (r *Round) Keep(ctx context.Context, seed Seed) error {
	r.stopProcesses()
	if r.database == nil {
		return os.Rename(r.Dir, seed.dir())
	}
	address, err := databaseURL(r.database.name)
	if err != nil {
		return err
	}
	// Autovacuum would have visited a store of this size, but it never visits a fresh copy.
	if err := execute(ctx, address.String(), "VACUUM ANALYZE"); err != nil {
		return err
	}
	return execute(ctx, postgresURL, "ALTER DATABASE "+r.database.name+" RENAME TO "+seed.database())
}

// CopyFiles fills the round's directory from the seed.
func (r *Round) CopyFiles(seed Seed) error {
	defer syscall.Sync() // Or the copy would be written out during the timed phases.
	return os.CopyFS(r.Dir, os.DirFS(seed.dir()))
}

// DropFiles removes a seed that is a directory, if there is one.
func (s Seed) DropFiles() error { return os.RemoveAll(s.dir()) }

// DropDatabase removes a seed that is a database, if there is one.
func (s Seed) DropDatabase(ctx context.Context) error { return dropDatabase(ctx, s.database()) }
