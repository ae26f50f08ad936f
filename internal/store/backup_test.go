package store

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/engine"
	"baton.example/baton/internal/testenv"
)

// interleaved is a context that does something before each turn that its user takes.
type interleaved struct {
	context.Context
	do func()
}

func (c interleaved) Err() error {
	c.do()
	return nil
}

func TestBackupTakesTurnsWithCommitsAndConflicts(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	db := open(t, filepath.Join(dir, "baton.db"))
	s, last := db.dialect.(*sqlite), core.ID(0)
	next := func(size int) engine.Write {
		last++
		return put(core.RunKey(last), 0, &core.Run{ID: last, Name: "a", Status: core.Failed, Reason: strings.Repeat("x", size)})
	}
	ok(t, db.Commit(ctx, batch(next(2<<20), next(2<<20), next(2<<20))))

	turns, copyPath := 0, filepath.Join(dir, "copy.db")
	ok(t, db.Backup(interleaved{ctx, func() {
		if turns++; turns > 20 {
			t.Fatal("the backup keeps starting over")
		}
		ok(t, db.Commit(ctx, batch(next(100))))
		// The first write has changed pages by the time that the second conflicts.
		doomed := put(core.EventKey("s", "doomed"), 0, &core.Event{Seq: 1})
		is(t, db.Commit(ctx, batch(doomed, newRun(1, "a", "", core.Failed))), engine.ErrConflict)
		var busy, frames, moved int
		ok(t, s.writer.conn.QueryRowContext(ctx, `PRAGMA wal_checkpoint(RESTART)`).Scan(&busy, &frames, &moved))
		equal(t, busy, 0) // Nothing keeps the log from starting over.
	}}, func(file io.Reader, size int64) error {
		is(t, db.Backup(ctx, nil), ErrBackingUp)
		equal(t, must(os.Stat(s.backupPath)).Mode().Perm(), 0o600)
		content := must(io.ReadAll(file))
		equal(t, int64(len(content)), size)
		return os.WriteFile(copyPath, content, 0o600)
	}))
	if turns < 5 {
		t.Fatalf("commits had only %d turns", turns)
	}
	_, err := os.Stat(s.backupPath)
	is(t, err, os.ErrNotExist)

	restored := open(t, copyPath)
	equal(t, must(restored.list(ctx, scanValue[string], `PRAGMA integrity_check`)), []string{"ok"})
	equal(t, must(restored.list(ctx, scanValue[core.ID], `SELECT count(*) FROM runs`)), []core.ID{last})
	for _, db := range []*DB{db, restored} {
		equal(t, loadOne(db, core.EventKey("s", "doomed")), engine.Stored{})
	}
}

func TestCopyCoversEveryTableAndRefusesWhatIsUnsafe(t *testing.T) {
	t.Parallel()
	from, to := filepath.Join(t.TempDir(), "baton.db"), testenv.Postgres(t)
	refused := func(from, to, want string) {
		t.Helper()
		_, err := Copy(ctx, from, to)
		mentions(t, err, want)
	}
	refused(from, to, "no such file")
	ok(t, os.WriteFile(from, nil, 0o600))
	refused(from, to, "an empty file")
	source := must(Open(ctx, from))
	ok(t, source.AddAudit(ctx, core.Audit{By: awkward}))
	ok(t, source.Commit(ctx, batch(newRun(1, awkward, "", core.Waiting), newRun(2, "a", awkward, core.Succeeded))))
	refused(from, to, "a server is using")
	ok(t, source.Close())
	refused(from, from, "starts with postgres://")
	refused(to, to, "path of a SQLite file")

	var tables []string
	for _, copied := range must(Copy(ctx, from, to)) {
		tables = append(tables, copied.Table)
		equal(t, copied.Rows, map[string]int64{"audit": 1, "runs": 2}[copied.Table])
	}
	refused(from, to, "not empty")

	target := open(t, to)
	schema := must(target.list(ctx, scanValue[string], `
		SELECT relname::text FROM pg_class WHERE relnamespace = current_schema()::regnamespace AND relkind IN ('r', 'p')
		AND NOT relispartition AND relname NOT IN ('baton_migrations', 'nodes')`))
	slices.Sort(schema)
	equal(t, tables, schema)
	equal(t, must(target.list(ctx, scanValue[string], `
		SELECT table_name::text FROM information_schema.columns
		WHERE table_schema = current_schema() AND (is_identity = 'YES' OR column_default LIKE 'nextval%')`)), []string{"audit"})
	ok(t, target.AddAudit(ctx, core.Audit{By: "next"}))
	equal(t, must(target.list(ctx, scanValue[string], `SELECT actor FROM audit ORDER BY id`)), []string{awkward, "next"})
	equal(t, runIDs(must(target.Runs(ctx, RunFilter{Key: awkward}, 3, 10))), []core.ID{2})
	is(t, target.Backup(ctx, nil), ErrNotSQLite)
}
