package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

// Copied is the number of rows that Copy found in a table, and then in its copy.
type Copied struct {
	Table string `json:"table"`
	Rows  int64  `json:"rows"`
}

// tablesQuery lists the tables that hold data. Copy goes by the schema itself, so it cannot miss a new one.
const tablesQuery = `
	SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%' AND name <> 'baton_migrations' ORDER BY name`

// Copy copies a SQLite file that no server is using into an empty PostgreSQL database: all of it, or nothing.
func Copy(ctx context.Context, from, to string) ([]Copied, error) {
	address, isPostgres := postgresAddress(to)
	if !isPostgres {
		return nil, errors.New("the target must be a URL that starts with postgres://")
	}
	if notAPath.MatchString(from) {
		return nil, errors.New("the source must be the path of a SQLite file")
	}
	// Opening either would make a new database, and its copy would pass for the real one.
	if info, err := os.Stat(from); err != nil {
		return nil, err
	} else if info.Size() == 0 {
		return nil, fmt.Errorf("%s is an empty file", from)
	}
	source, rows, err := openSQLite(ctx, from)
	if errors.Is(err, ErrInUse) {
		return nil, fmt.Errorf("a server is using %s: stop it first, or the copy would miss what it does next", from)
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = source.close() }()
	target, pool, err := openPostgres(ctx, address)
	if err != nil {
		return nil, err
	}
	defer func() { _ = target.close() }()
	conn, err := pool.Conn(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	var copied []Copied
	err = conn.Raw(func(raw any) error {
		return pgx.BeginFunc(ctx, raw.(*stdlib.Conn).Conn(), func(tx pgx.Tx) (err error) {
			copied, err = copyTables(ctx, rows, tx)
			return err
		})
	})
	return copied, err
}

func copyTables(ctx context.Context, source *sql.DB, tx pgx.Tx) (copied []Copied, err error) {
	names, err := collect(ctx, source, scanValue[string], tablesQuery)
	if err != nil {
		return nil, err
	}
	// The locks keep out a node that starts meanwhile.
	_, err = tx.Exec(ctx, `SET LOCAL synchronous_commit = on; SET LOCAL statement_timeout = 0; LOCK `+strings.Join(names, ", "))
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		var used bool
		if err := tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM `+name+`)`).Scan(&used); err != nil {
			return nil, err
		} else if used {
			return nil, fmt.Errorf("the target is not empty: its table %s has rows. Copy into a database on which no server has run", name)
		}
	}
	for _, name := range names {
		rows, err := copyTable(ctx, source, tx, name)
		if err != nil {
			return nil, fmt.Errorf("copy the table %s: %w", name, err)
		}
		copied = append(copied, Copied{name, rows})
	}
	// Its ids are the only ones that the database hands out.
	_, err = tx.Exec(ctx, `SELECT setval(pg_get_serial_sequence('audit', 'id'), max(id)) FROM audit`)
	return copied, err
}

// copyTable streams one table, and returns the number of rows on which both sides agree.
func copyTable(ctx context.Context, source *sql.DB, tx pgx.Tx, name string) (int64, error) {
	rows, err := source.QueryContext(ctx, `SELECT * FROM `+name)
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return 0, err
	}
	values, places := make([]any, len(columns)), make([]any, len(columns))
	for i := range values {
		places[i] = &values[i]
	}
	_, err = tx.CopyFrom(ctx, pgx.Identifier{name}, columns, pgx.CopyFromFunc(func() ([]any, error) {
		if !rows.Next() {
			return nil, rows.Err()
		}
		err := rows.Scan(places...)
		for i, value := range values {
			if blob, ok := value.([]byte); ok && blob == nil { // One driver's empty is the other's NULL.
				values[i] = []byte{}
			}
		}
		return values, err
	}))
	if err != nil {
		return 0, err
	}
	var had, has int64
	count := `SELECT count(*) FROM ` + name
	if err = errors.Join(source.QueryRowContext(ctx, count).Scan(&had), tx.QueryRow(ctx, count).Scan(&has)); err == nil && had != has {
		err = fmt.Errorf("the source has %d rows, and the target %d", had, has)
	}
	return has, err
}
