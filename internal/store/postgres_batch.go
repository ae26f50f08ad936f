package store

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

// pipeline is statements that are sent in one round trip.
type pipeline struct {
	pgx.Batch
	// direct is true if the connection has one server process to itself.
	direct bool
	// room is what its arguments need, where they may be large.
	room room
}

// run queues a routine.
func (b *pipeline) run(r routine, args ...any) *pgx.QueuedQuery {
	if b.direct {
		return b.Queue(r.sql, args...)
	}
	return b.Queue(r.call, args...)
}

// transact sends a whole transaction. A statement that fails makes the server skip the rest.
// A pipeline is one transaction as it is, but only a direct connection is known to give it the right isolation.
func (p *postgres) transact(ctx context.Context, queue func(*pipeline)) error {
	return p.send(ctx, func(b *pipeline) {
		if !b.direct {
			b.Queue("BEGIN ISOLATION LEVEL READ COMMITTED")
			defer b.Queue("COMMIT")
		}
		queue(b)
	})
}

func (p *postgres) send(ctx context.Context, queue func(*pipeline)) error {
	pooled, err := p.hot.Conn(ctx)
	if err != nil {
		return err
	}
	defer pooled.Close()
	return pooled.Raw(func(raw any) error {
		conn := raw.(*stdlib.Conn).Conn()
		b := pipeline{direct: conn.PgConn().CustomData()[direct] == true}
		queue(&b)
		if err := b.prepare(ctx, conn); err != nil {
			return err
		}
		conn.PgConn().Frontend().Send(b.room)
		err := conn.SendBatch(ctx, &b.Batch).Close()
		if err != nil && conn.PgConn().TxStatus() != 'I' {
			if _, err := conn.Exec(ctx, "ROLLBACK"); err != nil {
				_ = conn.Close(ctx)
			}
		}
		return err
	})
}

// direct is the mark of a connection that has one server process to itself.
const direct = "baton.direct"

// claimSession sets a session up for routines, unless it is a pooler's and so
// shared with others. A pooler must make up the process id that it announces.
func claimSession(ctx context.Context, conn *pgx.Conn) (err error) {
	defer func() {
		if err != nil {
			_ = conn.Close(ctx) // The driver would only forget it.
		}
	}()
	acceptRoomy(conn.TypeMap())
	var pid uint32
	if err := conn.QueryRow(ctx, `SELECT pg_backend_pid()`).Scan(&pid); err != nil || pid != conn.PgConn().PID() {
		return err
	}
	conn.PgConn().CustomData()[direct] = true
	_, err = conn.Exec(ctx, planning("SET ", "; ")+"; SET default_transaction_isolation = 'read committed'")
	return err
}

// prepare spares the server parsing and planning the statements each time.
// A named statement belongs to a session, so behind a pooler there can be none.
func (b *pipeline) prepare(ctx context.Context, conn *pgx.Conn) error {
	if !b.direct {
		return nil
	}
	for _, query := range b.QueuedQueries {
		if _, err := conn.Prepare(ctx, query.SQL, query.SQL); err != nil {
			return err
		}
	}
	return nil
}

// into collects the rows of a queued query.
func into[T any](items *[]T, scan func(scanner) (T, error)) func(pgx.Rows) error {
	return func(rows pgx.Rows) (err error) {
		*items, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (T, error) { return scan(row) })
		return err
	}
}
