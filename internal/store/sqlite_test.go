package store

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/testenv"
)

func mentions(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got error %v, want one that says %q", err, want)
	}
}

func TestNewerSchemaIsRefused(t *testing.T) {
	t.Parallel()
	testenv.Databases(t, func(t *testing.T, dsn string) {
		db := must(Open(ctx, dsn))
		const newer = `INSERT INTO baton_migrations VALUES (999)`
		if s, isSQLite := db.dialect.(*sqlite); isSQLite {
			must(s.writer.conn.ExecContext(ctx, newer))
		} else {
			must(db.readers.Exec(newer))
		}
		ok(t, db.Close())
		_, err := Open(ctx, dsn)
		mentions(t, err, "version 999, from a newer Baton")
	})
}

func TestSQLiteFileIsPrivateAndHasOneServer(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has neither these file names nor these modes")
	}
	dir := t.TempDir()
	path, link := filepath.Join(dir, "订单 100%?mode=ro#.db"), filepath.Join(dir, "link")
	db := must(Open(ctx, path))
	ok(t, db.Commit(ctx, batch(newRun(1, "f", "", core.Running))))
	equal(t, len(must(os.ReadDir(dir))), 4)
	for _, suffix := range []string{"", "-wal", "-shm", ".lock"} {
		equal(t, must(os.Stat(path+suffix)).Mode().Perm(), 0o600)
	}
	equal(t, must(scanValue[int](db.dialect.(*sqlite).writer.conn.QueryRowContext(ctx, "PRAGMA synchronous"))), 2)
	equal(t, must(db.Beat(ctx, 7, time.Second)), []core.ID{7})
	equal(t, must(db.Beat(ctx, 7, 0)), nil)

	ok(t, os.Symlink(path, link))
	for _, name := range []string{path, link} {
		_, err := Open(ctx, name)
		is(t, err, ErrInUse)
	}
	ok(t, db.Close())
	mentions(t, db.Commit(ctx, batch()), "closed")
	equal(t, len(must(open(t, link).Runs(ctx, RunFilter{}, 0, 9))), 1)
}

func TestSQLiteNamesWhatIsWrongWithAPath(t *testing.T) {
	dir := t.TempDir()
	ok(t, os.WriteFile(filepath.Join(dir, "notes"), []byte(strings.Repeat("text ", 100)), 0o600))
	for name, want := range map[string]string{"": "is a directory", "notes": "not a database", "missing/db": "missing"} {
		_, err := Open(ctx, filepath.Join(dir, name))
		mentions(t, err, want)
	}
	_, err := Open(ctx, ":memory:")
	mentions(t, err, "must be the path of a SQLite file")
}

func TestSQLiteRecoversFromALogThatWasFilledWithZeros(t *testing.T) {
	path := filepath.Join(t.TempDir(), "baton.db")
	for id := range core.ID(3) {
		db := open(t, path)
		equal(t, must(os.Stat(path+"-wal")).Size(), checkpointPages*pageBytes)
		ok(t, db.Commit(ctx, batch(newRun(id+1, "f", "", core.Running))))
		equal(t, len(must(db.Runs(ctx, RunFilter{}, 0, 9))), int(id+1))

		// A copy of the open files is what a crash leaves. Its log ends part of the way through the zeros.
		crashed := filepath.Join(t.TempDir(), "baton.db")
		ok(t, os.WriteFile(crashed, must(os.ReadFile(path)), 0o600))
		ok(t, os.WriteFile(crashed+"-wal", must(os.ReadFile(path + "-wal"))[:1<<20], 0o600))
		path = crashed
	}
}

func TestSQLiteLogStaysBoundedUnderOverlappingReaders(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "baton.db")
	db := open(t, path)
	const size = 4 << 20
	page := &core.Page{Entries: []*core.Entry{{Output: make([]byte, size)}}}

	// A reader ends only once the next has begun, and each commit starts with one open.
	var wg sync.WaitGroup
	defer wg.Wait()
	began := make(chan struct{})
	stop := make(chan struct{})
	defer close(stop)
	wg.Go(func() {
		end := func() error { return nil }
		for {
			tx := must(db.dialect.snapshot(ctx))
			must(scanValue[int](tx.QueryRow("SELECT count(*) FROM runs")))
			_ = end()
			end = tx.Rollback
			for range 2 {
				select {
				case began <- struct{}{}:
				case <-time.After(300 * time.Millisecond): // The writer may be waiting for this reader.
				case <-stop:
					_ = end()
					return
				}
			}
		}
	})
	var largest int64
	for n := range int64(maxLogBytes/size + 5) {
		<-began
		ok(t, db.Commit(ctx, batch(put(core.PageKey(1, n), 0, page))))
		largest = max(largest, must(os.Stat(path+"-wal")).Size())
	}
	if largest > maxLogBytes+2*size {
		t.Fatalf("the log grew to %d bytes", largest)
	}
}

// filters has every combination of name, status and key but the empty one.
func filters() (all []RunFilter) {
	for bits := 1; bits < 8; bits++ {
		all = append(all, RunFilter{
			Name: []string{"", "rare"}[bits&1], Key: []string{"", "hot"}[bits>>1&1], Status: core.Failed * core.Status(bits>>2),
		})
	}
	return all
}

// explain yields the queries behind a filter, with arguments.
func explain(db *DB, f RunFilter, each func(query string, args ...any)) {
	s := newRunSearch(f, db.dialect.traits().place)
	each(s.groupsQuery(), s.low, s.high, 0, upTo(int64(0)), 20)
	each(s.membersQuery(), s.low, int64(core.Succeeded), 0, upTo(int64(0)), 20)
}

func TestSQLiteListsSearchAnIndex(t *testing.T) {
	db := open(t, filepath.Join(t.TempDir(), "baton.db"))
	for _, f := range filters() {
		explain(db, f, func(query string, args ...any) {
			plan := strings.Join(must(db.list(ctx, func(row scanner) (detail string, err error) {
				err = row.Scan(new(int), new(int), new(int), &detail)
				return detail, err
			}, "EXPLAIN QUERY PLAN "+query, args...)), "\n")
			label := newRunSearch(f, "").label
			index := "SEARCH runs USING COVERING INDEX runs_by_" + label
			if strings.Count(plan, " runs ") != strings.Count(plan, index) || strings.Contains(plan, "SCAN runs") ||
				!strings.Contains(plan, fmt.Sprintf("(%s=? AND status=? AND rowid>? AND rowid<?)", label)) {
				t.Errorf("%+v:\n%s", f, plan)
			}
		})
	}
}
