package store

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
	"io/fs"
)

//go:embed migrations
var migrations embed.FS

// migrate applies the dialect's migrations that the database lacks. Their
// numbers are their places in the directory. tx must exclude other migrators.
func migrate(ctx context.Context, tx *sql.Tx, dialect string) error {
	files, err := fs.Glob(migrations, "migrations/"+dialect+"/*.sql")
	if err != nil {
		return err
	}
	if _, err := tx.ExecContext(ctx, `CREATE TABLE IF NOT EXISTS baton_migrations (version bigint PRIMARY KEY)`); err != nil {
		return err
	}
	var applied int
	if err := tx.QueryRowContext(ctx, `SELECT coalesce(max(version), 0) FROM baton_migrations`).Scan(&applied); err != nil {
		return err
	}
	if applied > len(files) {
		return fmt.Errorf("its schema is version %d, from a newer Baton, and this one knows up to %d: upgrade Baton", applied, len(files))
	}
	for i := applied; i < len(files); i++ {
		script, err := migrations.ReadFile(files[i])
		if err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, string(script)); err != nil {
			return fmt.Errorf("migration %d: %w", i+1, err)
		}
		if _, err := tx.ExecContext(ctx, `INSERT INTO baton_migrations VALUES ($1)`, i+1); err != nil {
			return err
		}
	}
	return nil
}
