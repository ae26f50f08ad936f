// Package store keeps Baton's records in SQLite or PostgreSQL.
//
// The logic is written once. Every write becomes a transaction of simple steps
// over the tables in schema.go, which a dialect carries out in the way that
// suits its database. Lists are SQL that both databases accept.
package store

import (
	"context"
	"database/sql"
	"errors"
	"regexp"
	"strings"
	"time"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/engine"
	"baton.example/baton/internal/registry"
)

// DB is an open database. It is safe for concurrent use.
type DB struct {
	dialect dialect
	// readers is the dialect's pool.
	readers *sql.DB
	// timeout bounds each call, so that a dead connection is an error and not a hang.
	timeout time.Duration
}

var (
	_ engine.Store   = (*DB)(nil)
	_ registry.Store = (*DB)(nil)
)

// dialect is what differs between the databases.
type dialect interface {
	// write commits a transaction durably, or refuses it with engine.ErrConflict or engine.ErrStaleCatalog.
	write(ctx context.Context, tx *transaction) error
	// fetch carries out steps whose verb is load, and reports each row that exists.
	fetch(ctx context.Context, steps []*step, found func(s *step, row int, version int64, body []byte) error) error
	// snapshot begins a read-only transaction in which queries follow indexes.
	snapshot(ctx context.Context) (*sql.Tx, error)
	alone(ctx context.Context, run func() error) error
	// lanes runs lanesQuery.
	lanes(ctx context.Context) ([]core.Task, error)
	due(ctx context.Context, lane []byte, by core.Time, limit int) ([]core.Task, error)
	beat(ctx context.Context, node core.ID, lease time.Duration) ([]core.ID, error)
	traits() traits
	close() error
}

// traits are the small ways in which shared logic bends to a database.
type traits struct {
	// place is the column that holds a run's id in the indexes for lists.
	place string
}

const defaultTimeout = 30 * time.Second

// ErrNotFound says that there is no such token.
var ErrNotFound = errors.New("not found")

// notAPath matches other ways to write a server's address, which may hold a
// password and must not become the name of a file.
var notAPath = regexp.MustCompile(`://|^\s*(host|hostaddr|port|user|password|dbname)\s*=`)

// Open opens a SQLite file, making it if need be, or a postgres:// URL, and
// brings the schema up to date.
func Open(ctx context.Context, dsn string) (*DB, error) {
	db := &DB{timeout: defaultTimeout}
	var err error
	switch address, isPostgres := postgresAddress(dsn); {
	case isPostgres:
		db.dialect, db.readers, err = openPostgres(ctx, address)
	case dsn == "" || dsn == ":memory:" || notAPath.MatchString(dsn):
		err = errors.New("the database must be the path of a SQLite file, or a URL that starts with postgres://")
	default:
		db.dialect, db.readers, err = openSQLite(ctx, dsn)
	}
	if err != nil {
		return nil, err
	}
	return db, nil
}

// postgresAddress returns a PostgreSQL URL without its scheme.
func postgresAddress(dsn string) (address string, ok bool) {
	scheme, address, isURL := strings.Cut(strings.TrimSpace(dsn), "://")
	return address, isURL && (strings.EqualFold(scheme, "postgres") || strings.EqualFold(scheme, "postgresql"))
}

// Ping reports whether the database answers.
func (db *DB) Ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, db.timeout)
	defer cancel()
	return db.readers.PingContext(ctx)
}

// Close releases the connections, and on SQLite lets another server open the file.
func (db *DB) Close() error { return db.dialect.close() }

func (db *DB) write(ctx context.Context, tx *transaction) error {
	ctx, cancel := context.WithTimeout(ctx, db.timeout)
	defer cancel()
	return db.dialect.write(ctx, tx)
}
