package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
	modernc "modernc.org/sqlite"

	"baton.example/baton/internal/core"
)

// ErrInUse says that another server has the SQLite file open.
var ErrInUse = errors.New("another Baton server is using it: stop that one, choose another file, or use PostgreSQL to run several")

const sqliteReaders = 4

// sqlite is the dialect of a file that one process owns.
type sqlite struct {
	lock    *flock.Flock
	writer  *sqliteWriter
	readers *sql.DB
	// backingUp guards the file at backupPath.
	backingUp  sync.Mutex
	backupPath string
}

func openSQLite(ctx context.Context, path string) (dialect, *sql.DB, error) {
	// Where the system has it, this syncs just as surely and skips the file's timestamps.
	_, _ = modernc.Fdatasync(true)
	s := &sqlite{}
	if err := s.open(ctx, path); err != nil {
		_ = s.close()
		return nil, nil, fmt.Errorf("open the database %s: %w", path, err)
	}
	return s, s.readers, nil
}

func (s *sqlite) open(ctx context.Context, path string) error {
	path, err := createPrivate(path)
	if err != nil {
		return err
	}
	// The lock has a file of its own, to stay clear of SQLite's locks on the database.
	s.lock = flock.New(path+".lock", flock.SetPermissions(0o600))
	if locked, err := s.lock.TryLock(); err != nil {
		return err
	} else if !locked {
		return ErrInUse
	}
	s.backupPath = path + "-copying"
	_ = os.Remove(s.backupPath) // A crash may have left it.
	if s.writer, err = openWriter(ctx, path); err != nil {
		return err
	}
	if s.readers, err = sql.Open("sqlite", sqliteURI(path, "query_only(1)", "cache_size(-1024)")); err != nil {
		return err
	}
	s.readers.SetMaxOpenConns(sqliteReaders)
	s.readers.SetMaxIdleConns(sqliteReaders)
	return nil
}

// createPrivate makes a missing file, for its owner alone, and returns its real
// path. SQLite gives its other files the same mode.
func createPrivate(path string) (string, error) {
	// An existing file is not opened: closing it would drop this process's POSIX locks on it.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err == nil {
		err = file.Close()
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return "", errors.New("it is a directory: name a file inside it")
	}
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

// sqliteURI escapes an absolute path, so that no character in it starts the options.
func sqliteURI(path string, pragmas ...string) string {
	path = filepath.ToSlash(path)
	if !strings.HasPrefix(path, "/") { // It starts with a Windows drive.
		path = "/" + path
	}
	options := url.Values{"_pragma": append(pragmas, "busy_timeout(5000)", "temp_store(memory)")}
	return (&url.URL{Scheme: "file", Path: path, RawQuery: options.Encode()}).String()
}

func (s *sqlite) close() error {
	var errs []error
	if s.readers != nil {
		errs = append(errs, s.readers.Close())
	}
	if s.writer != nil { // As the last connection, it folds the log into the file.
		errs = append(errs, s.writer.close())
	}
	if s.lock != nil {
		errs = append(errs, s.lock.Close())
	}
	return errors.Join(errs...)
}

func (*sqlite) traits() traits { return traits{place: "id"} }

func (s *sqlite) write(ctx context.Context, tx *transaction) error { return s.writer.write(ctx, tx) }

func (s *sqlite) snapshot(ctx context.Context) (*sql.Tx, error) { return s.readers.BeginTx(ctx, nil) }

// fetch goes by the writer, as do the other reads that the engine makes between
// commits: each commit empties a reader's page cache, while the writer's stays warm.
func (s *sqlite) fetch(ctx context.Context, steps []*step, found func(*step, int, int64, []byte) error) error {
	return s.writer.session(ctx, func(s sqliteSession) error { return s.fetch(steps, found) })
}

func (*sqlite) alone(_ context.Context, run func() error) error { return run() }

func (s *sqlite) lanes(ctx context.Context) ([]core.Task, error) {
	return collect(ctx, s.readers, scanLane, lanesQuery)
}

const sqliteDueQuery = `SELECT ` + taskColumns + ` FROM tasks t WHERE lane = ? AND due <= ? ORDER BY due, owner LIMIT ?`

func (s *sqlite) due(ctx context.Context, lane []byte, by core.Time, limit int) (due []core.Task, err error) {
	args := []driver.NamedValue{{Ordinal: 1, Value: lane}, {Ordinal: 2, Value: int64(by)}, {Ordinal: 3, Value: int64(limit)}}
	err = s.writer.session(ctx, func(s sqliteSession) error {
		return s.each(sqliteDueQuery, args, make([]driver.Value, 3), func(row []driver.Value) error {
			owner, err := core.ParseKey(row[2].([]byte))
			due = append(due, core.Task{Lane: string(row[0].([]byte)), Due: core.Time(row[1].(int64)), Owner: owner})
			return err
		})
	})
	return due, err
}

// beat writes nothing: the lock on the file proves that every other node is dead.
func (s *sqlite) beat(ctx context.Context, node core.ID, lease time.Duration) ([]core.ID, error) {
	if err := s.readers.PingContext(ctx); err != nil || lease <= 0 {
		return nil, err
	}
	return []core.ID{node}, nil
}

// sqliteSQL writes a statement for one row. OR FAIL spares SQLite a journal for
// undoing the one statement, which is of no use when any failure undoes them all.
func sqliteSQL(s *statement) string {
	name, where := s.table.name, spell(s.where, "@ = ?", " AND ")
	switch s.verb {
	case load:
		return fmt.Sprintf("SELECT %s FROM %s t WHERE %s", s.table.loaded(), name, where)
	case absent, vacant:
		return fmt.Sprintf("SELECT NOT EXISTS (SELECT 1 FROM %s WHERE %s)", name, where)
	case present:
		return fmt.Sprintf("SELECT EXISTS (SELECT 1 FROM %s WHERE %s)", name, where)
	case remove, discard:
		return fmt.Sprintf("DELETE FROM %s WHERE %s", name, where)
	case update, rewrite:
		return fmt.Sprintf("UPDATE OR FAIL %s SET %s WHERE %s", name, spell(s.set, "@ = ?", ", "), where)
	default:
		return fmt.Sprintf("INSERT OR FAIL INTO %s AS t (%s) VALUES (%s) %s",
			name, spell(s.set, "@", ", "), spell(s.set, "?", ", "), s.onConflict())
	}
}
