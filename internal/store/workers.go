package store

import (
	"context"

	"baton.example/baton/internal/core"
)

// Sighting says that a worker was in touch about an action. It is only for
// people to look at: no lease depends on it.
type Sighting struct {
	Action, Name string
	Seen         core.Time
}

// SeeWorker stores a sighting, and deletes those from before a time.
func (db *DB) SeeWorker(ctx context.Context, s Sighting, before core.Time) error {
	old, err := db.list(ctx, scanSighting, `SELECT action, name, seen FROM workers WHERE seen < $1 ORDER BY action, name, seen`, int64(before))
	if err != nil {
		return err
	}
	tx := newTransaction(anyRevision)
	for _, o := range old {
		tx.row(workers, discard).text(o.Action).text(o.Name).int(int64(o.Seen))
	}
	tx.row(workers, ensure).text(s.Action).text(s.Name).int(int64(s.Seen))
	return db.write(ctx, tx)
}

// Workers returns the latest sighting of each worker and action, from a time on.
func (db *DB) Workers(ctx context.Context, since core.Time) ([]Sighting, error) {
	return db.list(ctx, scanSighting, `SELECT action, name, max(seen) FROM workers WHERE seen >= $1 GROUP BY action, name ORDER BY action, name`, int64(since))
}

func scanSighting(row scanner) (s Sighting, err error) {
	err = row.Scan(&s.Action, &s.Name, &s.Seen)
	return s, err
}
