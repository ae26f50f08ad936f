package store

import (
	"context"
	"fmt"
)

// Setting returns a value that all nodes share. The first to ask decides it, with initial.
func (db *DB) Setting(ctx context.Context, name string, initial []byte) ([]byte, error) {
	tx := newTransaction(anyRevision)
	tx.row(settings, ensure).bytes(initial).text(name)
	if err := db.write(ctx, tx); err != nil {
		return nil, fmt.Errorf("setting %s: %w", name, err)
	}
	ctx, cancel := context.WithTimeout(ctx, db.timeout)
	defer cancel()
	return scanValue[[]byte](db.readers.QueryRowContext(ctx, `SELECT value FROM settings WHERE name = $1`, []byte(name)))
}
