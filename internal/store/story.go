package store

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"slices"

	"baton.example/baton/internal/core"
)

// EventsByID returns up to limit events that have an id, whatever their sources, without their data.
func (db *DB) EventsByID(ctx context.Context, id string, limit int) ([]*core.Event, error) {
	// An identity begins with the id, of which the index keeps at least this much.
	prefix := []byte(core.EventKey("", id).Name)
	prefix = prefix[:min(len(prefix), maxIndexed+1-sha256.Size)]
	events, err := db.list(ctx, scanEventHead, `SELECT body FROM events WHERE identity >= $1 AND identity < $2 ORDER BY identity LIMIT $3`,
		prefix, slices.Concat(prefix, lastName), limit)
	return slices.DeleteFunc(events, func(e *core.Event) bool { return e.ID != id }), err
}

// EventsRaised returns the events that a run remembers having raised, in order and without their data.
func (db *DB) EventsRaised(ctx context.Context, run *core.Run) ([]*core.Event, error) {
	if len(run.Raised) == 0 {
		return nil, nil
	}
	seqs := make([]int64, len(run.Raised))
	for i, seq := range run.Raised {
		seqs[i] = int64(seq)
	}
	return db.list(ctx, scanEventHead, `SELECT body FROM events WHERE seq IN (`+numbers(seqs, "%d")+`) ORDER BY seq`)
}

func scanEventHead(row scanner) (*core.Event, error) {
	e, err := scanRecord[*core.Event](core.Events)(row)
	if err == nil {
		e.Data = nil
	}
	return e, err
}

// EntityByID returns the entity whose history has an id, without its data, or nil. It looks once in each state.
func (db *DB) EntityByID(ctx context.Context, id core.ID) (*core.Entity, error) {
	return db.inSnapshot(ctx, func(ctx context.Context, tx *sql.Tx) (*core.Entity, error) {
		s := search{table: "entities", label: "name", place: "id", low: []byte{}, high: lastName, statuses: []int64{entityOnTime, entityOverdue}}
		groups, err := s.groups(ctx, tx, int64(id), int64(id)+1, 1)
		if len(groups) == 0 {
			return nil, err
		}
		return scanEntity(tx.QueryRowContext(ctx, `SELECT body FROM entities WHERE name = $1 AND status = $2 AND id = $3`, groups[0].label, groups[0].status, int64(id)))
	})
}
