package store

import (
	"context"
	"math"

	"baton.example/baton/internal/core"
)

// Page is a page of a run's history, with its number.
type Page struct {
	N int64
	*core.Page
}

// Pages returns up to limit pages of a run's history, oldest first, starting
// at page from. Pages count from 1, without gaps.
func (db *DB) Pages(ctx context.Context, run core.ID, from int64, limit int) ([]Page, error) {
	from = max(from, 1)
	to := from + min(int64(max(limit, 0)), math.MaxInt64-from)
	return db.list(ctx, func(row scanner) (p Page, err error) {
		var body []byte
		if err = row.Scan(&p.N, &body); err == nil {
			p.Page, err = decode[*core.Page](core.Pages, body)
		}
		return p, err
	}, `SELECT n, body FROM pages WHERE run = $1 AND n >= $2 AND n < $3 ORDER BY n`, int64(run), from, to)
}

// DeadLetters returns up to limit dead letters, newest first. Their ids are
// below before, unless that is zero.
func (db *DB) DeadLetters(ctx context.Context, before core.ID, limit int) ([]*core.DeadLetter, error) {
	return db.walk(ctx, scanRecord[*core.DeadLetter](core.DeadLetters),
		`SELECT body FROM dead_letters WHERE id < $1 ORDER BY id DESC LIMIT $2`, upTo(before), max(limit, 0))
}

// scanRecord reads rows that hold only a body.
func scanRecord[T core.Record](table core.Table) func(scanner) (T, error) {
	return func(row scanner) (record T, err error) {
		var body []byte
		if err = row.Scan(&body); err != nil {
			return record, err
		}
		return decode[T](table, body)
	}
}

func decode[T core.Record](table core.Table, body []byte) (T, error) {
	record, err := core.Unmarshal(table, body)
	typed, _ := record.(T)
	return typed, err
}
