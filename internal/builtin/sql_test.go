package builtin_test

import (
	"context"
	"errors"
	"net"
	"regexp"
	"strings"
	"testing"
	"time"

	"baton.example/baton/action"
	"baton.example/baton/internal/builtin"
	"baton.example/baton/internal/core"
	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/store"
	"baton.example/baton/internal/testenv"
)

// ask returns a statement's output, or its error with how it is classed.
func ask(ctx context.Context, s *builtin.SQL, url, statement, params string) string {
	if strings.HasPrefix(url, "mysql") {
		statement = regexp.MustCompile(`\$\d`).ReplaceAllString(statement, "?")
	}
	list, _ := expr.Decode([]byte("[" + params + "]"))
	output, err := s.Call(ctx, action.Call{With: map[string]any{"url": url, "statement": statement, "params": list}})
	switch known, ok := errors.AsType[*action.Error](err); {
	case err == nil:
		return string(expr.Encode(output))
	case ok && known.Unknown:
		return "unknown: " + err.Error()
	case ok && known.Transient:
		return "transient: " + err.Error()
	}
	return "permanent: " + err.Error()
}

func TestSQL(t *testing.T) {
	for name, db := range map[string]struct {
		url              func(testing.TB) string
		sleep, transient string
	}{
		"postgres": {testenv.Postgres, "SELECT pg_sleep(1)", "DO $$ BEGIN RAISE serialization_failure; END $$"},
		"mysql":    {testenv.MySQL, "SELECT sleep(1)", "SIGNAL SQLSTATE '40001' SET MYSQL_ERRNO = 1213"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			limits := core.DefaultLimits()
			limits.EventBytes = 1000
			url, s := db.url(t), builtin.NewSQL(limits)
			defer s.Close()
			for _, c := range [][3]string{
				{"CREATE TABLE t (id decimal(30) PRIMARY KEY, price decimal(30,2), note text, n bigint, day date)", "", `{"rows":[],"rows_affected":0}`},
				{"INSERT INTO t VALUES ($1, $2, $3, $4, $5)", `123456789012345678901234, 12345678901234567.10, "'); DROP TABLE t; -- 好", 9007199254740993, "2027-01-02"`, `{"rows":[],"rows_affected":1}`},
				{"INSERT INTO t VALUES (123456789012345678901235, $1, $2, NULL, NULL)", `null, ""`, `{"rows":[],"rows_affected":1}`},
				{"SELECT * FROM t WHERE id = $1", "123456789012345678901234",
					`{"rows":[{"day":"2027-01-02","id":123456789012345678901234,"n":9007199254740993,"note":"'); DROP TABLE t; -- 好","price":12345678901234567.10}],"rows_affected":1}`},
				{"SELECT price, note FROM t WHERE n IS NULL;", "", `{"rows":[{"note":"","price":null}],"rows_affected":1}`},
				{"UPDATE t SET n = n", "", `{"rows":[],"rows_affected":2}`},
				{"DELETE FROM t; SELECT 1", "", "permanent: the statement failed"},
				{"INSERT INTO t (id) VALUES (123456789012345678901234)", "", "permanent: the statement failed"},
				{"SELECT id FROM t WHERE n = $1", "", "permanent"},
				{"SELECT id, n AS id FROM t", "", `permanent: two columns are named "id"`},
				{"SELECT repeat('x', 600) AS x FROM t", "", "permanent: the rows are larger than the limit of 1000 bytes"},
				{db.transient, "", "transient: the statement failed"},
				{"SELECT count(*) AS n FROM t", "", `{"rows":[{"n":2}],"rows_affected":1}`},
			} {
				if got := ask(t.Context(), s, url, c[0], c[1]); !strings.HasPrefix(got, c[2]) {
					t.Errorf("%s\n got %s\nwant %s", c[0], got, c[2])
				}
			}
			ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
			defer cancel()
			if got := ask(ctx, s, url, db.sleep, ""); !strings.HasPrefix(got, "unknown") {
				t.Errorf("a statement that was cut short: %s", got)
			}
		})
	}
}

func TestSQLWithoutADatabase(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_ = conn.Close()
		}
	}()
	s := builtin.NewSQL(core.DefaultLimits())
	defer s.Close()
	for url, want := range map[string]string{
		"postgres://u:hunter2@" + listener.Addr().String() + "/d": "transient: cannot connect",
		"mysql://u:hunter2@" + listener.Addr().String() + "/d":    "transient: cannot connect",
		"mysql://u:hunter2@%zz":                                   "permanent: url is not",
		"baton.db":                                                "permanent: url is not",
	} {
		if got := ask(t.Context(), s, url, "SELECT 1", ""); !strings.HasPrefix(got, want) || strings.Contains(got, "hunter2") {
			t.Errorf("%s: %s", url, got)
		}
	}
}

func TestSQLRefusesBatonsDatabase(t *testing.T) {
	url := testenv.Postgres(t)
	db, err := store.Open(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	s := builtin.NewSQL(core.DefaultLimits())
	defer s.Close()
	base, _, _ := strings.Cut(url, "?")
	at := strings.LastIndexByte(base, '/')
	for _, spelling := range []string{url, "PostgreSQL" + base[len("postgres"):], base[:at] + "/other?search_path=pg_catalog&dbname=" + base[at+1:]} {
		if got := ask(t.Context(), s, spelling, "SELECT 1", ""); !strings.HasPrefix(got, "permanent: this is Baton's own database") {
			t.Errorf("%s: %s", spelling, got)
		}
	}
}
