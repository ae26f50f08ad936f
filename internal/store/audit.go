package store

import (
	"context"

	"baton.example/baton/internal/core"
)

// AuditEntry is an act in the audit log.
type AuditEntry struct {
	// ID grows from one entry to the next.
	ID int64
	core.Audit
}

// Audit returns up to limit entries of the audit log, newest first. Their ids
// are below before, unless that is zero.
func (db *DB) Audit(ctx context.Context, before int64, limit int) ([]AuditEntry, error) {
	return db.walk(ctx, func(row scanner) (e AuditEntry, err error) {
		err = row.Scan(&e.ID, &e.At, &e.By, &e.Action, &e.Target, &e.Detail)
		return e, err
	}, `SELECT id, at, actor, action, target, detail FROM audit WHERE id < $1 ORDER BY id DESC LIMIT $2`,
		upTo(before), max(limit, 0))
}

// AddAudit records acts that change nothing else in the database.
func (db *DB) AddAudit(ctx context.Context, audits ...core.Audit) error {
	tx := newTransaction(anyRevision)
	tx.audit(audits...)
	return db.write(ctx, tx)
}

func (tx *transaction) audit(audits ...core.Audit) {
	for _, a := range audits {
		tx.row(audit, insert).int(int64(a.At)).text(a.By).text(a.Action).text(a.Target).text(a.Detail)
	}
}
