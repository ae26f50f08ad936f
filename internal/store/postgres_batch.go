package store

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/stdlib"
)

// transact sends a whole transaction in one round trip. A statement that fails
// makes the server skip the rest, COMMIT included.
func (p *postgres) transact(ctx context.Context, queue func(*pgx.Batch)) error {
	var b pgx.Batch
	b.Queue("BEGIN ISOLATION LEVEL READ COMMITTED")
	queue(&b)
	b.Queue("COMMIT")
	return p.send(ctx, &b)
}

func (p *postgres) send(ctx context.Context, b *pgx.Batch) error {
	pooled, err := p.pool.Conn(ctx)
	if err != nil {
		return err
	}
	defer pooled.Close()
	return pooled.Raw(func(raw any) error {
		conn := raw.(*stdlib.Conn).Conn()
		if err := prepare(ctx, conn, b); err != nil {
			return err
		}
		err := conn.SendBatch(ctx, b).Close()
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

// markDirect tells a server from a pooler, which must make up the process id that it announces.
func markDirect(ctx context.Context, conn *pgx.Conn) error {
	var pid uint32
	err := conn.QueryRow(ctx, `SELECT pg_backend_pid()`).Scan(&pid)
	conn.PgConn().CustomData()[direct] = pid == conn.PgConn().PID()
	return err
}

// prepare spares the server parsing and planning a batch's statements each time.
// A named statement belongs to a session, so behind a pooler there can be none.
func prepare(ctx context.Context, conn *pgx.Conn, b *pgx.Batch) error {
	if conn.PgConn().CustomData()[direct] != true {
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

// arrays returns the step's arguments, one array a column.
func (s *step) arrays() []any {
	arrays := make([]any, len(s.args))
	for i, c := range s.args {
		if c.isBytes {
			arrays[i] = pgtype.FlatArray[[]byte](s.values[i].blobs)
		} else {
			arrays[i] = s.values[i].ints
		}
	}
	return arrays
}
