package store

import (
	"context"

	"baton.example/baton/internal/core"
)

// Peer is another node whose lease holds.
type Peer struct {
	ID core.ID
	// Report is what it last said of itself. It is empty until its first.
	Report []byte
}

// Shared reports whether the database is of a kind that several nodes can use.
func (db *DB) Shared() bool {
	_, shared := db.dialect.(*postgres)
	return shared
}

// Report leaves a node's account of itself with its lease, and so for as long. The database must be Shared.
func (db *DB) Report(ctx context.Context, node core.ID, report []byte) error {
	ctx, cancel := context.WithTimeout(ctx, db.timeout)
	defer cancel()
	_, err := db.readers.ExecContext(ctx, `UPDATE nodes SET report = $2 WHERE id = $1 AND report IS DISTINCT FROM $2`, int64(node), report)
	return err
}

// Peers returns the live nodes other than one, in the order in which they started.
func (db *DB) Peers(ctx context.Context, node core.ID) ([]Peer, error) {
	if !db.Shared() {
		return nil, nil
	}
	return db.list(ctx, func(row scanner) (p Peer, err error) {
		err = row.Scan(&p.ID, &p.Report)
		return p, err
	}, `SELECT id, report FROM nodes WHERE expires > now() AND id <> $1 ORDER BY id`, int64(node))
}
