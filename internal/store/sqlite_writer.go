package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"

	modernc "modernc.org/sqlite"

	"baton.example/baton/internal/engine"
)

// sqliteWriter is the one connection that writes. It uses the driver's own
// statements, which stay prepared, to keep the cost of a row low.
type sqliteWriter struct {
	// turn is held, by sending to it, to use any other field.
	turn     chan struct{}
	pool     *sql.DB
	conn     *sql.Conn
	prepared map[string]sqliteStmt
	// texts is indexed like statements.
	texts []string

	log writeAheadLog
	// backup is set while the database is being copied.
	backup *modernc.Backup
}

// sqliteStmt is the part of the driver's statement that the writer uses.
type sqliteStmt interface {
	driver.StmtExecContext
	driver.StmtQueryContext
	Close() error
}

func openWriter(ctx context.Context, path string) (*sqliteWriter, error) {
	pool, err := sql.Open("sqlite", sqliteURI(path,
		"journal_mode(wal)", "synchronous(full)",
		"fullfsync(1)", // On macOS a plain fsync stops at the disk's cache.
		"cache_size(-8192)",
		fmt.Sprintf("wal_autocheckpoint(%d)", checkpointPages),
		fmt.Sprintf("journal_size_limit(%d)", maxLogBytes),
	)+"&_txlock=immediate")
	if err != nil {
		return nil, err
	}
	w := &sqliteWriter{
		turn: make(chan struct{}, 1), pool: pool, prepared: map[string]sqliteStmt{},
		log: writeAheadLog{path: path + "-wal", limit: maxLogBytes},
	}
	for _, s := range statements {
		w.texts = append(w.texts, sqliteSQL(s))
	}
	if w.conn, err = pool.Conn(ctx); err != nil {
		return nil, errors.Join(err, pool.Close())
	}
	if err := w.migrate(ctx); err != nil {
		_ = w.close()
		return nil, err
	}
	return w, nil
}

func (w *sqliteWriter) migrate(ctx context.Context) error {
	tx, err := w.conn.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if err := migrate(ctx, tx, "sqlite"); err != nil {
		return err
	}
	w.log.reserve()
	return tx.Commit()
}

func (w *sqliteWriter) close() error {
	w.turn <- struct{}{}
	defer func() { <-w.turn }()
	_ = w.endBackup()
	for _, stmt := range w.prepared {
		_ = stmt.Close()
	}
	clear(w.prepared)
	_ = w.conn.Close() // It only returns to the pool.
	return w.pool.Close()
}

// session heeds ctx only until its turn comes. After that it waits for nothing but the disk.
func (w *sqliteWriter) session(ctx context.Context, use func(sqliteSession) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case w.turn <- struct{}{}:
		defer func() { <-w.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	return w.conn.Raw(func(conn any) error { return use(sqliteSession{conn.(driver.Conn), w}) })
}

func (w *sqliteWriter) write(ctx context.Context, tx *transaction) error {
	return w.session(ctx, func(s sqliteSession) error {
		if err := s.boundLog(tx); err != nil {
			return fmt.Errorf("checkpoint: %w", err)
		}
		err := s.commit(tx)
		if err != nil {
			s.undo()
		}
		return err
	})
}

// sqliteSession is the writer during one turn.
type sqliteSession struct {
	raw driver.Conn
	*sqliteWriter
}

func (s sqliteSession) commit(tx *transaction) error {
	if err := s.begin(); err != nil {
		return fmt.Errorf("begin: %w", err)
	}
	if tx.revision >= 0 {
		if latest, err := s.query(revisionQuery, nil); err != nil {
			return fmt.Errorf("read the revision: %w", err)
		} else if latest != tx.revision {
			return engine.ErrStaleCatalog
		}
	}
	for step := range tx.all() {
		if err := s.apply(step); err != nil {
			return fmt.Errorf("%s %s: %w", step.verb, step.table.name, err)
		}
	}
	if _, err := s.exec("COMMIT", nil); err != nil {
		return fmt.Errorf("commit: %w", err)
	}
	return nil
}

func (s sqliteSession) apply(step *step) error {
	run := s.exec
	if step.verb == absent || step.verb == present || step.verb == vacant {
		run = s.query
	}
	args := make([]driver.NamedValue, len(step.args))
	for row := range step.rows {
		matched, err := run(s.texts[step.index], step.bind(row, args))
		if err != nil {
			return err
		}
		if matched == 0 && !step.verb.lenient() {
			return engine.ErrConflict
		}
	}
	return nil
}

func (s sqliteSession) fetch(steps []*step, found func(*step, int, int64, []byte) error) error {
	// One transaction takes the file's locks once for all the rows.
	if _, err := s.exec("BEGIN", nil); err != nil {
		return err
	}
	defer func() { _, _ = s.exec("ROLLBACK", nil) }()
	columns := make([]driver.Value, 2)
	for _, step := range steps {
		args := make([]driver.NamedValue, len(step.args))
		for row := range step.rows {
			err := s.each(s.texts[step.index], step.bind(row, args), columns, func(columns []driver.Value) error {
				body, _ := columns[1].([]byte)
				return found(step, row, columns[0].(int64), body)
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// bind fills args with the values of one row.
func (s *step) bind(row int, args []driver.NamedValue) []driver.NamedValue {
	for i, c := range s.args {
		if args[i].Ordinal = i + 1; c.isBytes {
			args[i].Value = s.values[i].blobs[row]
		} else {
			args[i].Value = s.values[i].ints[row]
		}
	}
	return args
}

// exec returns the number of rows changed.
func (s sqliteSession) exec(text string, args []driver.NamedValue) (int64, error) {
	stmt, err := s.prepare(text)
	if err != nil {
		return 0, err
	}
	result, err := stmt.ExecContext(context.Background(), args)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// query returns the one integer that a query gives.
func (s sqliteSession) query(text string, args []driver.NamedValue) (n int64, err error) {
	err = s.each(text, args, make([]driver.Value, 1), func(row []driver.Value) error {
		n = row[0].(int64)
		return nil
	})
	return n, err
}

// each reads the rows of a query into row, one after the other.
func (s sqliteSession) each(text string, args []driver.NamedValue, row []driver.Value, use func([]driver.Value) error) error {
	stmt, err := s.prepare(text)
	if err != nil {
		return err
	}
	rows, err := stmt.QueryContext(context.Background(), args)
	if err != nil {
		return err
	}
	defer rows.Close()
	for err == nil {
		if err = rows.Next(row); errors.Is(err, io.EOF) {
			return nil
		} else if err == nil {
			err = use(row)
		}
	}
	return err
}

func (s sqliteSession) prepare(text string) (sqliteStmt, error) {
	if stmt, ok := s.prepared[text]; ok {
		return stmt, nil
	}
	stmt, err := s.raw.Prepare(text)
	if err != nil {
		return nil, err
	}
	s.prepared[text] = stmt.(sqliteStmt)
	return s.prepared[text], nil
}
