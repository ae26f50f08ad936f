package store

import (
	"context"
	"database/sql"
	"fmt"

	"baton.example/baton/internal/core"
)

// Aged is a run or an event, as retention sees it.
type Aged struct {
	Key core.Key
	// ID is the run's id, or the event's place in the order of arrival.
	ID core.ID
	// Bytes is about how much must be read to delete it.
	Bytes int64
}

// Oldest returns up to limit of the runs or events with ids in (after, to], oldest first.
func (db *DB) Oldest(ctx context.Context, table core.Table, after, to core.ID, limit int) ([]Aged, error) {
	query, scan := `SELECT id, body FROM runs WHERE id > $1 AND id <= $2 ORDER BY id LIMIT $3`, scanAgedRun
	if table == core.Events {
		// A long identity is indexed by its digest, and then only the body has all of it.
		query, scan = fmt.Sprintf(`
			SELECT seq, length(body), identity, CASE WHEN length(identity) > %d THEN body END
			FROM events WHERE seq > $1 AND seq <= $2 ORDER BY seq LIMIT $3`, maxIndexed), scanAgedEvent
	}
	return db.walk(ctx, scan, query, int64(after), int64(to), limit)
}

// Made counts the runs and the events with ids in (after, to].
func (db *DB) Made(ctx context.Context, after, to core.ID) (int, error) {
	return db.inSnapshot(ctx, func(ctx context.Context, tx *sql.Tx) (n int, err error) {
		err = tx.QueryRowContext(ctx, `SELECT (SELECT count(*) FROM runs WHERE id > $1 AND id <= $2)
			+ (SELECT count(*) FROM events WHERE seq > $1 AND seq <= $2)`, int64(after), int64(to)).Scan(&n)
		return n, err
	})
}

func scanAgedRun(row scanner) (aged Aged, err error) {
	var body []byte
	if err := row.Scan(&aged.ID, &body); err != nil {
		return aged, err
	}
	run, err := core.Unmarshal(core.Runs, body)
	if err != nil {
		return aged, err
	}
	aged.Key, aged.Bytes = core.RunKey(aged.ID), int64(len(body))+run.(*core.Run).Bytes
	return aged, nil
}

func scanAgedEvent(row scanner) (aged Aged, err error) {
	var identity, body []byte
	if err := row.Scan(&aged.ID, &aged.Bytes, &identity, &body); err != nil {
		return aged, err
	}
	if aged.Key = (core.Key{Table: core.Events, Name: string(identity)}); body != nil {
		event, err := core.Unmarshal(core.Events, body)
		if err != nil {
			return aged, err
		}
		aged.Key = event.(*core.Event).Key()
	}
	return aged, nil
}

// ForgetCounts deletes the figures of the minutes before a time, in small transactions. The totals stay.
func (db *DB) ForgetCounts(ctx context.Context, before core.Time) error {
	const step = 500
	type place struct {
		machine, state []byte
		minute         int64
	}
	for last := (place{machine: []byte{}, state: []byte{}}); ; {
		old, err := db.walk(ctx, func(row scanner) (p place, err error) {
			err = row.Scan(&p.machine, &p.minute, &p.state)
			return p, err
		}, `SELECT machine, minute, state FROM counts WHERE (machine, minute, state) > ($1, $2, $3) AND minute > $4 AND minute < $5
			ORDER BY machine, minute, state LIMIT $6`, last.machine, last.minute, last.state, totals, int64(before)/minuteMS, step)
		if err != nil || len(old) == 0 {
			return err
		}
		tx := newTransaction(anyRevision)
		for _, last = range old {
			tx.row(counts, discard).text(string(last.machine)).int(last.minute).text(string(last.state))
		}
		if err := db.write(ctx, tx); err != nil {
			return err
		}
	}
}
