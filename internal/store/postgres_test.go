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

// directAndPooled runs a test on a direct connection and behind a pooler, after changing the database's defaults.
func directAndPooled(t *testing.T, defaults []string, test func(t *testing.T, db *DB, direct bool)) {
	t.Parallel()
	for name, direct := range map[string]bool{"direct": true, "pooled": false} {
		t.Run(name, func(t *testing.T) {
			dsn := testenv.Postgres(t)
			admin := must(pgx.Connect(ctx, dsn))
			for _, setting := range defaults {
				must(admin.Exec(ctx, "ALTER DATABASE "+admin.Config().Database+" SET "+setting))
			}
			ok(t, admin.Close(ctx))
			if !direct {
				dsn = testenv.PgBouncer(t, dsn)
			}
			test(t, open(t, dsn), direct)
		})
	}
}

func TestPostgresCommitsAlikeWhateverTheDefaults(t *testing.T) {
	defaults := []string{"synchronous_commit = off", "default_transaction_isolation = serializable"}
	directAndPooled(t, defaults, func(t *testing.T, db *DB, _ bool) {
		must(db.readers.Exec(`ALTER TABLE audit ADD settings text
			DEFAULT current_setting('synchronous_commit') || ', ' || current_setting('transaction_isolation')`))
		ok(t, db.Commit(ctx, &engine.Batch{Audits: []core.Audit{{}}}))
		equal(t, must(db.list(ctx, scanValue[string], `SELECT settings FROM audit`)), []string{"on, read committed"})
	})
}

func TestPostgresKeepsStateOnlyInASessionOfItsOwn(t *testing.T) {
	directAndPooled(t, nil, func(t *testing.T, db *DB, direct bool) {
		ok(t, db.Commit(ctx, &engine.Batch{Audits: []core.Audit{{}}}))
		must(db.Due(ctx, "l", 9, 9))
		must(db.Runs(ctx, RunFilter{Name: "f"}, 0, 1))
		const state = `
			SELECT 'prepared' FROM pg_prepared_statements
			UNION SELECT CASE name WHEN 'synchronous_commit' THEN name ELSE 'settings' END
			FROM pg_settings WHERE source = 'session' AND name <> 'application_name' -- which the pooler sets
			UNION SELECT mode FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid() ORDER BY 1`
		want := map[bool][]string{true: {"prepared", "settings"}}[direct]
		equal(t, must(collect(ctx, db.dialect.(*postgres).hot, scanValue[string], state)), want)
		equal(t, must(db.list(ctx, scanValue[string], state)), nil)
	})
}

func TestPostgresReportsAFailureOfTheCommitItself(t *testing.T) {
	directAndPooled(t, nil, func(t *testing.T, db *DB, _ bool) {
		must(db.readers.Exec(`ALTER TABLE audit ADD UNIQUE (actor) DEFERRABLE INITIALLY DEFERRED`))
		b := batch(newRun(1, "f", "", core.Running))
		b.Audits = []core.Audit{{By: "twice"}, {By: "twice"}}
		is(t, db.Commit(ctx, b), engine.ErrConflict)
		equal(t, loadOne(db, core.RunKey(1)), engine.Stored{})
		b.Audits = nil
		ok(t, db.Commit(ctx, b))
	})
}

func TestPostgresCommitsWhileListsHoldAllTheirConnections(t *testing.T) {
	t.Parallel()
	db := open(t, testenv.Postgres(t))
	for range poolSize {
		defer must(db.readers.Conn(ctx)).Close()
	}
	ok(t, db.Commit(ctx, batch(newRun(1, "f", "", core.Running))))
	ok(t, db.Alone(ctx, func() error { return db.Commit(ctx, &engine.Batch{Alone: true}) }))
	equal(t, loadOne(db, core.RunKey(1)).Record.(*core.Run).Name, "f")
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

// routinesCost runs every statement on one row and on two that are not there, and the
// queries for tasks. It returns the number of rows that they read.
func routinesCost(t *testing.T, p *postgres) (read int) {
	readSoFar := func() int {
		must(p.hot.Exec(`SELECT pg_stat_force_next_flush()`))
		return must(scanValue[int](p.hot.QueryRow(strings.Replace(rowsRead, "_xact", "", 1))))
	}
	before := readSoFar()
	for _, s := range statements {
		tx := newTransaction(anyRevision)
		for n := 0; n < 2 && len(s.where) > 0; n++ {
			row := tx.row(s.table, s.verb)
			for _, c := range s.args {
				if c.isBytes {
					row.bytes([]byte{byte(n)})
				} else {
					row.int(int64(-1 - n))
				}
			}
			if err := p.write(ctx, tx); err != nil {
				is(t, err, engine.ErrConflict)
			}
		}
	}
	must(p.lanes(ctx))
	must(p.due(ctx, []byte("l"), 1<<40, 5))
	return readSoFar() - before
}

func TestPostgresPlansMadeOnEmptyTablesSuitFullOnes(t *testing.T) {
	for _, preparation := range []string{"SELECT", "VACUUM ANALYZE"} {
		t.Run(preparation, func(t *testing.T) {
			directAndPooled(t, nil, func(t *testing.T, db *DB, _ bool) {
				p := db.dialect.(*postgres)
				db.readers.SetMaxOpenConns(1)
				must(db.readers.Exec(preparation))
				routinesCost(t, p)

				const rows = 1000
				b := batch()
				for id := core.ID(1); id <= rows; id++ {
					writes := samples(id, id.String())
					writes[1] = newRun(id, "common", "hot", core.Succeeded)
					b.Writes = append(b.Writes, writes...)
					b.New = append(b.New, core.Task{Lane: "l", Due: core.Time(id), Owner: core.RunKey(id)})
				}
				ok(t, db.Commit(ctx, b))
				if read := routinesCost(t, p); read == 0 || read > rows/2 {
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
			})
		})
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
	equal(t, must(db.list(ctx, scanValue[string], `SELECT actor FROM audit ORDER BY id`)), []string{"alone", "other"})
}
