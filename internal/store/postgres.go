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
	// poolSize bounds each of the two pools.
	poolSize       = 8
	connectTimeout = 10 * time.Second
	// taskHold is how long a task that one node was given is kept from the others.
	taskHold = 5 * time.Second
)

// The keys of advisory locks, each held for one transaction. They start with "baton" in ASCII.
const (
	migrationLock = "x'6261746f6e01'::bigint"
	catalogLock   = "x'6261746f6e02'::bigint"
	turnLock      = "x'6261746f6e03'::bigint"
)

// postgres is the dialect of a server that nodes share. Behind a pooler it relies on
// nothing that outlives a transaction, so each one may be given a different session.
type postgres struct {
	// hot serves commits and routines, and pool all else. So slow lists cannot take the connections that commits need.
	hot, pool *sql.DB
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
	p := &postgres{
		hot: openPool(config, stdlib.OptionAfterConnect(claimSession)), pool: openPool(config),
		routines: newRoutines(), holder: rand.Int64(), hold: taskHold,
	}
	if err := p.migrate(ctx); err != nil {
		_ = p.close()
		return nil, nil, fmt.Errorf("open the PostgreSQL database: %w", err)
	}
	p.vacuum.start(p.pool)
	return p, p.pool, nil
}

func openPool(config *pgx.ConnConfig, options ...stdlib.OptionOpenDB) *sql.DB {
	pool := stdlib.OpenDB(*config, options...)
	pool.SetMaxOpenConns(poolSize)
	pool.SetMaxIdleConns(poolSize)
	pool.SetConnMaxIdleTime(5 * time.Minute)
	return pool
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
	return errors.Join(p.hot.Close(), p.pool.Close())
}

func (*postgres) traits() traits { return traits{place: "place"} }

// beginWrite makes the commit durable, waits for any other node that is taking a turn
// alone, and keeps a save from landing between the check of the revision and the commit.
func beginWrite(tx *transaction) string {
	sql := `SELECT CASE WHEN current_setting('synchronous_commit') = 'off' THEN set_config('synchronous_commit', 'on', true) END`
	if !tx.alone {
		sql += `, pg_advisory_xact_lock_shared(` + turnLock + `)`
	}
	switch {
	case tx.revision < 0:
		return sql
	case tx.saves:
		return sql + `, pg_advisory_xact_lock(` + catalogLock + `)`
	}
	return sql + `, pg_advisory_xact_lock_shared(` + catalogLock + `)`
}

func (p *postgres) write(ctx context.Context, tx *transaction) error {
	err := p.transact(ctx, func(b *pipeline) {
		b.Queue(beginWrite(tx))
		if tx.revision >= 0 {
			b.run(p.revision, tx.revision)
		}
		for s := range tx.all() {
			for _, r := range p.of(s) {
				b.room += s.room()
				b.run(r, s.arguments()...)
			}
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
	return p.send(ctx, func(b *pipeline) {
		for _, s := range steps {
			b.run(p.of(s)[0], s.arguments()...).Query(func(rows pgx.Rows) error {
				var ordinal, version int64
				var body []byte
				_, err := pgx.ForEachRow(rows, []any{&ordinal, &version, &body}, func() error {
					return found(s, int(ordinal-1), version, body)
				})
				return err
			})
		}
	})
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
	tx, err := p.hot.BeginTx(ctx, nil)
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

func (p *postgres) lanes(ctx context.Context) (heads []core.Task, err error) {
	err = p.send(ctx, func(b *pipeline) { b.run(p.heads).Query(into(&heads, scanLane)) })
	return heads, err
}

func (p *postgres) due(ctx context.Context, lane []byte, by core.Time, limit int) (due []core.Task, err error) {
	err = p.transact(ctx, func(b *pipeline) {
		// A hold only saves work, so losing one in a crash does no harm.
		b.Queue(`SELECT set_config('synchronous_commit', 'off', true)`)
		b.run(p.take, lane, int64(by), limit, p.holder, p.hold).Query(into(&due, scanTask))
	})
	return due, err
}

func (p *postgres) beat(ctx context.Context, node core.ID, lease time.Duration) (live []core.ID, err error) {
	err = p.transact(ctx, func(b *pipeline) {
		b.Queue(`INSERT INTO nodes VALUES ($1, now() + $2::interval) ON CONFLICT (id) DO UPDATE SET expires = excluded.expires`,
			int64(node), lease)
		b.Queue(`DELETE FROM nodes WHERE id IN (SELECT id FROM nodes WHERE expires <= now() FOR UPDATE SKIP LOCKED)`)
		b.Queue(`SELECT id FROM nodes WHERE expires > now() ORDER BY id`).Query(into(&live, scanValue[core.ID]))
	})
	return live, err
}
