package store

import (
	"context"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/engine"
	"baton.example/baton/internal/testenv"
)

func TestPostgresNodesStartTogetherAndShareWork(t *testing.T) {
	t.Parallel()
	dsn := testenv.Postgres(t)
	var nodes [3]*DB
	var errs [3]error
	var wg sync.WaitGroup
	for i := range nodes {
		wg.Go(func() { nodes[i], errs[i] = Open(ctx, dsn) })
	}
	wg.Wait()
	for i, db := range nodes {
		ok(t, errs[i])
		defer db.Close()
	}
	a, b := nodes[0], nodes[1]

	queue := []core.Task{{Lane: "l", Due: 1, Owner: core.RunKey(1)}, {Lane: "l", Due: 2, Owner: core.RunKey(2)}}
	ok(t, a.Commit(ctx, &engine.Batch{New: queue}))
	equal(t, must(a.Due(ctx, "l", 9, 1)), queue[:1])
	equal(t, must(b.Due(ctx, "l", 9, 9)), queue[1:])
	a.dialect.(*postgres).hold = 0
	equal(t, must(a.Due(ctx, "l", 9, 9)), queue[:1])
	equal(t, must(b.Due(ctx, "l", 9, 9)), queue)

	equal(t, must(a.Beat(ctx, 1, time.Minute)), []core.ID{1})
	equal(t, must(a.Beat(ctx, 3, time.Microsecond)), []core.ID{1, 3})
	equal(t, must(b.Beat(ctx, 2, time.Minute)), []core.ID{1, 2})
	equal(t, must(a.Beat(ctx, 1, 0)), []core.ID{2})
}

func TestPostgresCommitsDurablyAndLeavesNoSessionState(t *testing.T) {
	t.Parallel()
	dsn := testenv.Postgres(t)
	admin := must(pgx.Connect(ctx, dsn))
	must(admin.Exec(ctx, "ALTER DATABASE "+admin.Config().Database+" SET synchronous_commit = off"))
	ok(t, admin.Close(ctx))
	db := open(t, dsn)
	db.readers.SetMaxOpenConns(1)
	must(db.readers.Exec(`ALTER TABLE audit ADD durability text DEFAULT current_setting('synchronous_commit')`))
	ok(t, db.Commit(ctx, &engine.Batch{Audits: []core.Audit{{}}}))
	must(db.Runs(ctx, RunFilter{Name: "f"}, 0, 1))
	equal(t, must(list(ctx, db, scanValue[string], `SELECT durability FROM audit`)), []string{"on"})
	equal(t, must(list(ctx, db, scanValue[string], `
		SELECT name FROM pg_settings WHERE source = 'session'
		UNION ALL SELECT mode FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()`)), nil)
}

func TestPostgresPreparesStatementsUnlessBehindAPooler(t *testing.T) {
	t.Parallel()
	dsn := testenv.Postgres(t)
	for dsn, want := range map[string]bool{dsn: true, testenv.PgBouncer(t, dsn): false} {
		db := open(t, dsn)
		db.readers.SetMaxOpenConns(1)
		ok(t, db.Commit(ctx, &engine.Batch{Audits: []core.Audit{{}}}))
		equal(t, must(list(ctx, db, scanValue[bool], `SELECT EXISTS (SELECT FROM pg_prepared_statements)`)), []bool{want})
	}
}

func TestPostgresTimesOutOnADeadConnectionAndRecovers(t *testing.T) {
	t.Parallel()
	address := must(url.Parse(testenv.Postgres(t)))
	proxy := testenv.Proxy(t, address.Host)
	address.Host = proxy.Addr()
	db := open(t, address.String())
	for _, call := range []func() error{
		func() error { return db.Commit(ctx, batch()) },
		func() error { _, err := db.Load(ctx, []core.Key{core.RunKey(1)}); return err },
		func() error { _, err := db.Runs(ctx, RunFilter{Name: "f"}, 0, 1); return err },
	} {
		db.timeout = defaultTimeout
		ok(t, call())
		db.timeout = 100 * time.Millisecond
		proxy.Stall()
		is(t, call(), context.DeadlineExceeded)
		proxy.Up()
	}
}

func TestErrorsHoldNoPassword(t *testing.T) {
	proxy := testenv.Proxy(t, "")
	proxy.Down()
	for _, dsn := range []string{
		"postgres://u:hunter2@HOST/db", "POSTGRESQL://u:hunter2@HOST/db?sslmode=nonsense", "postgres://u:hunter2%zz@HOST/db",
		"postgres://u:1/hunter2@HOST/db", "postgres://u:x@hunter2@HOST/db", "postgres://HOST/db?password=hunter2&sslmode=x",
		"mysql://u:hunter2@HOST/db", "host=127.0.0.1 password=hunter2",
	} {
		if _, err := Open(ctx, strings.Replace(dsn, "HOST", proxy.Addr(), 1)); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got error %v", dsn, err)
		}
	}
}

// rowsRead counts the rows and index entries that the session has read from a table and not yet reported.
const rowsRead = `
	SELECT sum(pg_stat_get_xact_tuples_returned(oid))::bigint FROM pg_class
	WHERE relnamespace = current_schema()::regnamespace`

func TestPostgresPlansMadeOnEmptyTablesSuitFullOnes(t *testing.T) {
	t.Parallel()
	for _, preparation := range []string{"SELECT", "VACUUM ANALYZE"} {
		db := open(t, testenv.Postgres(t))
		p := db.dialect.(*postgres)
		db.readers.SetMaxOpenConns(1)
		must(db.readers.Exec(preparation))

		// cost runs every statement on one row and on two that are not there, and the queries for tasks.
		cost := func() int64 {
			var before, after []int64
			ok(t, p.transact(ctx, func(b *pgx.Batch) {
				b.Queue(rowsRead).Query(into(&before, scanValue[int64]))
				for _, s := range statements {
					if len(s.where) == 0 {
						continue
					}
					for _, array := range []map[bool]string{{true: "'{x}'", false: "'{-1}'"}, {true: "'{x,y}'", false: "'{-1,-2}'"}} {
						var args []string
						for _, c := range s.args {
							args = append(args, array[c.isBytes])
						}
						b.Queue(`DO $$ BEGIN PERFORM ` + p.steps[s.index].name + `(` + strings.Join(args, ", ") + `);
							EXCEPTION WHEN SQLSTATE '` + conflictCode + `' THEN END $$`)
					}
				}
				b.Queue(p.heads.call)
				b.Queue(p.take.call, []byte("l"), 1<<40, 5, 1, time.Second)
				b.Queue(rowsRead).Query(into(&after, scanValue[int64]))
			}))
			return after[0] - before[0]
		}
		cost()

		const rows = 1000
		b := batch()
		for id := core.ID(1); id <= rows; id++ {
			writes := samples(id, id.String())
			writes[1] = newRun(id, "common", "hot", core.Succeeded)
			b.Writes = append(b.Writes, writes...)
			b.New = append(b.New, core.Task{Lane: "l", Due: core.Time(id), Owner: core.RunKey(id)})
		}
		ok(t, db.Commit(ctx, b))
		if read := cost(); read == 0 || read > rows/2 {
			t.Errorf("after %s, the routines read %d rows", preparation, read)
		}

		for _, statistics := range []string{"SELECT", "ANALYZE runs"} {
			must(db.readers.Exec(statistics))
			for _, f := range append(filters(), RunFilter{Name: "common"}, RunFilter{Name: "common", Key: "hot"}) {
				tx := must(p.snapshot(ctx))
				before := must(scanValue[int](tx.QueryRow(rowsRead)))
				must(newRunSearch(f, "place").newest(ctx, tx, 0, upTo(int64(0)), 20))
				if read := must(scanValue[int](tx.QueryRow(rowsRead))) - before; read > rows/10 {
					t.Errorf("after %s and %s, %+v read %d rows", preparation, statistics, f, read)
				}
				ok(t, tx.Rollback())
			}
		}
	}
}

func TestPostgresReadsOnlyAPageOfATableThatItHasNotAnalysed(t *testing.T) {
	t.Parallel()
	db := open(t, testenv.Postgres(t))
	db.readers.SetMaxOpenConns(1)
	const rows, limit = 2000, 100
	b := batch()
	for id := core.ID(1); id <= rows; id++ {
		address := id.String()
		b.Writes = append(b.Writes, samples(id, address)...)
		b.Writes = append(b.Writes, put(core.Key{Table: core.Blocklist, Name: address}, 0, &core.Blocked{Address: address}))
		b.New = append(b.New, core.Task{Lane: "l", Due: core.Time(id), Owner: core.RunKey(id)})
		b.Audits = append(b.Audits, core.Audit{By: address})
	}
	ok(t, db.Commit(ctx, b))
	readSoFar := func() int {
		must(db.readers.Exec(`SELECT pg_stat_force_next_flush()`))
		return must(scanValue[int](db.readers.QueryRow(strings.Replace(rowsRead, "_xact", "", 1))))
	}
	for name, page := range map[string]func() int{
		"runs":         func() int { return len(must(db.Runs(ctx, RunFilter{}, 0, limit))) },
		"dead letters": func() int { return len(must(db.DeadLetters(ctx, 0, limit))) },
		"audit":        func() int { return len(must(db.Audit(ctx, 0, limit))) },
		"blocklist":    func() int { return len(must(db.Blocklist(ctx, "", limit))) },
		"due tasks":    func() int { return must(db.CountDue(ctx, "l", rows, limit)) },
	} {
		before := readSoFar()
		if found, read := page(), readSoFar()-before; found != limit || read < limit || read > 2*limit {
			t.Errorf("%s: found %d, and read %d rows for them", name, found, read)
		}
	}
}

func TestPostgresCommitsWaitForANodeThatTakesATurnAlone(t *testing.T) {
	t.Parallel()
	db := open(t, testenv.Postgres(t))
	turn := must(db.readers.Begin()) // Alone would give the lock up after two seconds.
	defer func() { _ = turn.Rollback() }()
	must(turn.Exec(`SELECT pg_advisory_xact_lock(` + turnLock + `)`))

	other := make(chan error, 1)
	go func() { other <- db.Commit(ctx, &engine.Batch{Audits: []core.Audit{{By: "other"}}}) }()
	const waiting = `SELECT EXISTS (SELECT FROM pg_locks l JOIN pg_database d ON d.oid = l.database
		WHERE d.datname = current_database() AND l.locktype = 'advisory' AND NOT l.granted)`
	for !must(scanValue[bool](turn.QueryRow(waiting))) {
		if len(other) > 0 {
			t.Fatalf("a commit did not wait, and gave %v", <-other)
		}
	}
	ok(t, db.Commit(ctx, &engine.Batch{Alone: true, Audits: []core.Audit{{By: "alone"}}}))
	ok(t, turn.Rollback())
	ok(t, <-other)
	equal(t, must(list(ctx, db, scanValue[string], `SELECT actor FROM audit ORDER BY id`)), []string{"alone", "other"})
}
