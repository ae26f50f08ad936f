package store

import (
	"context"
	"database/sql"
)

// querier is a pool or a transaction.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// scanner is the current row of either driver.
type scanner interface{ Scan(dest ...any) error }

// list runs one query on the pool.
func (db *DB) list[T any](ctx context.Context, scan func(scanner) (T, error), query string, args ...any) ([]T, error) {
	ctx, cancel := context.WithTimeout(ctx, db.timeout)
	defer cancel()
	return collect(ctx, db.readers, scan, query, args...)
}

// walk is list for a page of a long range. Until PostgreSQL has analysed a table
// that has grown, it would otherwise read and sort the whole range for each page.
func (db *DB) walk[T any](ctx context.Context, scan func(scanner) (T, error), query string, args ...any) ([]T, error) {
	return db.inSnapshot(ctx, func(ctx context.Context, tx *sql.Tx) ([]T, error) { return collect(ctx, tx, scan, query, args...) })
}

// inSnapshot reads in one transaction, whose queries follow indexes.
func (db *DB) inSnapshot[T any](ctx context.Context, read func(context.Context, *sql.Tx) (T, error)) (none T, err error) {
	ctx, cancel := context.WithTimeout(ctx, db.timeout)
	defer cancel()
	tx, err := db.dialect.snapshot(ctx)
	if err != nil {
		return none, err
	}
	defer func() { _ = tx.Rollback() }()
	return read(ctx, tx)
}

func collect[T any](ctx context.Context, q querier, scan func(scanner) (T, error), query string, args ...any) ([]T, error) {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	return scanAll(rows, scan)
}

func scanAll[T any](rows *sql.Rows, scan func(scanner) (T, error)) ([]T, error) {
	defer rows.Close()
	var items []T
	for rows.Next() {
		item, err := scan(rows)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, rows.Err()
}

// scanValue reads a row of one column.
func scanValue[T any](row scanner) (T, error) {
	var value T
	err := row.Scan(&value)
	return value, err
}
