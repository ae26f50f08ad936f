package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/engine"
	"baton.example/baton/internal/expr"
)

const (
	postgresConns  = 12
	connectTimeout = 10 * time.Second
	// taskHold is how long a task that one node was given is kept from the others.
	taskHold = 5 * time.Second
)

// postgres is the dialect of a server that nodes share. It relies on nothing
// that outlives a transaction, so a pooler may give each one a different session.
type postgres struct {
	pool *sql.DB
	*routines
	// holder marks the tasks that this node was given.
	holder int64
	hold   time.Duration
	vacuum vacuum
}

// openPostgres takes a URL without its scheme.
func openPostgres(ctx context.Context, address string) (dialect, *sql.DB, error) {
	config, err := postgresConfig(address)
	if err != nil {
		return nil, nil, err
	}
	p := &postgres{pool: stdlib.OpenDB(*config, stdlib.OptionAfterConnect(markDirect)), routines: newRoutines(), holder: rand.Int64(), hold: taskHold}
	p.pool.SetMaxOpenConns(postgresConns)
	p.pool.SetMaxIdleConns(postgresConns)
	p.pool.SetConnMaxIdleTime(5 * time.Minute)
	if err := p.migrate(ctx); err != nil {
		_ = p.close()
		return nil, nil, fmt.Errorf("open the PostgreSQL database: %w", err)
	}
	p.vacuum.start(p.pool)
	return p, p.pool, nil
}

func postgresConfig(address string) (*pgx.ConnConfig, error) {
	badUser := fmt.Errorf("the PostgreSQL URL cannot be read: %w", expr.ErrDelimiter)
	if expr.CheckPostgresURL("postgres://"+address) != nil {
		return nil, badUser
	}
	config, err := pgx.ParseConfig("postgres://" + address)
	if err != nil {
		// The error quotes the URL, so it is shown only for one without a password.
		server := address[strings.LastIndexByte(address, '@')+1:]
		if _, err := pgx.ParseConfig("postgres://" + server); err != nil && !strings.Contains(server, "password") {
			return nil, fmt.Errorf("the PostgreSQL URL: %w", err)
		}
		return nil, badUser
	}
	config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe // See prepare.
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, connectTimeout)
	config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], "baton")
	return config, nil
}

func (p *postgres) migrate(ctx context.Context) error {
	tx, err := p.pool.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelReadCommitted})
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	// A node that vanishes here must not keep the others from starting.
	_, err = tx.ExecContext(ctx, `SET LOCAL idle_in_transaction_session_timeout = '1min'; SELECT pg_advisory_xact_lock(`+migrationLock+`)`)
	if err != nil {
		return err
	}
	if err := migrate(ctx, tx, "postgres"); err != nil {
		return err
	}
	if err := p.install(ctx, tx); err != nil {
		return err
	}
	return tx.Commit()
}

func (p *postgres) close() error {
	p.vacuum.stop()
	return p.pool.Close()
}

func (*postgres) traits() traits { return traits{place: "place"} }

// beginWrite makes the commit durable, and waits for any other node that is taking a turn alone.
const beginWrite = `SELECT
	CASE WHEN current_setting('synchronous_commit') = 'off' THEN set_config('synchronous_commit', 'on', true) END,
	CASE WHEN NOT $1 THEN pg_advisory_xact_lock_shared(` + turnLock + `) END`

func (p *postgres) write(ctx context.Context, tx *transaction) error {
	err := p.transact(ctx, func(b *pgx.Batch) {
		b.Queue(beginWrite, tx.alone)
		if tx.revision >= 0 {
			b.Queue(p.revision.call, tx.revision, tx.saves)
		}
		for s := range tx.all() {
			b.Queue(p.steps[s.index].call, s.arrays()...)
		}
	})
	if done := tx.steps[tasks.statements[discard].index]; done != nil {
		p.vacuum.note(done.rows)
	}
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		switch failure.Code {
		case staleCatalogCode:
			return engine.ErrStaleCatalog
		case conflictCode, "23505", "40001", "40P01": // unique violation, serialization failure, deadlock
			return engine.ErrConflict
		}
	}
	return err
}

func (p *postgres) fetch(ctx context.Context, steps []*step, found func(*step, int, int64, []byte) error) error {
	var b pgx.Batch
	for _, s := range steps {
		b.Queue(p.steps[s.index].call, s.arrays()...).Query(func(rows pgx.Rows) error {
			var ordinal, version int64
			var body []byte
			_, err := pgx.ForEachRow(rows, []any{&ordinal, &version, &body}, func() error {
				return found(s, int(ordinal-1), version, body)
			})
			return err
		})
	}
	return p.send(ctx, &b)
}

func (p *postgres) snapshot(ctx context.Context) (*sql.Tx, error) {
	tx, err := p.pool.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	if err != nil {
		return nil, err
	}
	if _, err := tx.ExecContext(ctx, followIndexes("SET LOCAL ", "; ")); err != nil {
		_ = tx.Rollback()
		return nil, err
	}
	return tx, nil
}

// alone holds the lock in a transaction of its own. Losing it does no harm,
// since commits still check their versions, so a node that hangs soon does.
func (p *postgres) alone(ctx context.Context, run func() error) error {
	ctx, cancel := context.WithTimeout(ctx, defaultTimeout)
	defer cancel()
	tx, err := p.pool.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	_, err = tx.ExecContext(ctx, `SET LOCAL idle_in_transaction_session_timeout = '2s'; SELECT pg_advisory_xact_lock(`+turnLock+`)`)
	if err != nil {
		return err
	}
	return run()
}

func (p *postgres) lanes(ctx context.Context) ([]core.Task, error) {
	return collect(ctx, p.pool, scanLane, p.heads.call)
}

func (p *postgres) due(ctx context.Context, lane []byte, by core.Time, limit int) (due []core.Task, err error) {
	err = p.transact(ctx, func(b *pgx.Batch) {
		b.Queue(p.take.call, lane, int64(by), limit, p.holder, p.hold).Query(into(&due, scanTask))
	})
	return due, err
}

func (p *postgres) beat(ctx context.Context, node core.ID, lease time.Duration) (live []core.ID, err error) {
	err = p.transact(ctx, func(b *pgx.Batch) {
		b.Queue(`INSERT INTO nodes VALUES ($1, now() + $2::interval) ON CONFLICT (id) DO UPDATE SET expires = excluded.expires`,
			int64(node), lease)
		b.Queue(`DELETE FROM nodes WHERE id IN (SELECT id FROM nodes WHERE expires <= now() FOR UPDATE SKIP LOCKED)`)
		b.Queue(`SELECT id FROM nodes WHERE expires > now() ORDER BY id`).Query(into(&live, scanValue[core.ID]))
	})
	return live, err
}
