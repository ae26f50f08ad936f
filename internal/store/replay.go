package store

import (
	"context"
	"database/sql"
	"fmt"
	"strings"

	"baton.example/baton/internal/core"
)

// A page of a scan ends at whichever of these comes first.
const (
	scanRows  = 4000
	scanBytes = 8 << 20
)

// EventsBetween returns the first page of the events whose Seq is in [from, to), oldest first.
func (db *DB) EventsBetween(ctx context.Context, from, to core.ID) ([]*core.Event, error) {
	return db.scanPage[*core.Event](ctx, core.Events,
		`SELECT body FROM events WHERE seq >= $1 AND seq < $2 ORDER BY seq LIMIT $3`, int64(from), int64(to), scanRows)
}

// RunsBetween returns the first page of the runs with ids in [from, to) and one of some names, oldest first.
func (db *DB) RunsBetween(ctx context.Context, names []string, from, to core.ID) ([]*core.Run, error) {
	args, marks := []any{int64(from), int64(to), scanRows}, make([]string, len(names))
	for i, name := range names {
		args, marks[i] = append(args, indexed([]byte(name))), fmt.Sprintf("$%d", len(args)+1)
	}
	// COALESCE keeps the planner off the index by name, with which each page would sort all of a flow's runs.
	return db.scanPage[*core.Run](ctx, core.Runs, `SELECT body FROM runs WHERE id >= $1 AND id < $2
		AND COALESCE(name, name) IN (`+strings.Join(marks, ", ")+`) ORDER BY id LIMIT $3`, args...)
}

func (db *DB) scanPage[T core.Record](ctx context.Context, table core.Table, query string, args ...any) ([]T, error) {
	return db.inSnapshot(ctx, func(ctx context.Context, tx *sql.Tx) (page []T, err error) {
		rows, err := tx.QueryContext(ctx, query, args...)
		if err != nil {
			return nil, err
		}
		defer rows.Close()
		for size := 0; size < scanBytes && rows.Next(); {
			body, err := scanValue[[]byte](rows)
			if err != nil {
				return nil, err
			}
			record, err := decode[T](table, body)
			if err != nil {
				return nil, err
			}
			page, size = append(page, record), size+len(body)
		}
		return page, rows.Err()
	})
}
