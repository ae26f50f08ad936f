package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	modernc "modernc.org/sqlite"
)

// The errors by which Backup refuses.
var (
	ErrNotSQLite = errors.New("this server is on PostgreSQL: back that up with pg_dump, which is safe while Baton serves")
	ErrBackingUp = errors.New("another backup is under way")
)

// backupPages is how much is copied between two commits.
const backupPages = 256

// Backup gives use a SQLite file that holds the database as it was after one
// commit. The file is kept beside the database until use returns.
func (db *DB) Backup(ctx context.Context, use func(file io.Reader, size int64) error) error {
	s, ok := db.dialect.(*sqlite)
	if !ok {
		return ErrNotSQLite
	}
	if !s.backingUp.TryLock() {
		return ErrBackingUp
	}
	defer s.backingUp.Unlock()
	defer func() { _ = os.Remove(s.backupPath) }()
	if err := os.WriteFile(s.backupPath, nil, 0o600); err != nil {
		return err
	}
	if err := s.writer.copyTo(ctx, s.backupPath); err != nil {
		return fmt.Errorf("copy the database: %w", err)
	}
	file, err := os.Open(s.backupPath)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	return use(file, info.Size())
}

// copyTo copies a few pages at a time, taking turns with commits. It goes by the
// writer, because SQLite then repeats each commit in the copy. A reader would
// have to hold one snapshot throughout, and the log would grow all the while.
func (w *sqliteWriter) copyTo(ctx context.Context, path string) error {
	err := w.session(ctx, func(s sqliteSession) (err error) {
		source := s.raw.(interface {
			NewBackup(uri string) (*modernc.Backup, error)
		})
		w.backup, err = source.NewBackup(sqliteURI(path, "journal_mode(off)", "synchronous(off)"))
		return err
	})
	for more := true; more && err == nil; {
		err = w.session(ctx, func(sqliteSession) (err error) {
			more, err = w.backup.Step(backupPages)
			return err
		})
	}
	w.turn <- struct{}{}
	defer func() { <-w.turn }()
	return errors.Join(err, w.endBackup())
}

func (w *sqliteWriter) endBackup() error {
	backup := w.backup
	if w.backup = nil; backup == nil {
		return nil
	}
	return backup.Finish()
}

// begin starts a transaction that undo can take back.
func (s sqliteSession) begin() error {
	_, err := s.exec("BEGIN IMMEDIATE", nil)
	if err == nil && s.backup != nil {
		_, err = s.exec("SAVEPOINT untouched", nil)
	}
	return err
}

// undo takes back a transaction. A plain rollback would make a backup start over,
// at every conflict, so during one it commits a transaction that it has emptied.
func (s sqliteSession) undo() {
	if s.backup != nil {
		if _, err := s.exec("ROLLBACK TO untouched", nil); err == nil {
			_, _ = s.exec("COMMIT", nil)
		}
	}
	_, _ = s.exec("ROLLBACK", nil) // This fails if the transaction has ended already.
}
