package store_test

import (
	"database/sql"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"baton.example/baton/internal/testenv"
)

// fixture holds the rows of a database at the first migration, as SQL. Every later version must open and finish it.
const fixture = "testdata/0001.sql"

var regenerate = flag.Bool("regenerate", false, "rewrite "+fixture+"; never once it has been released")

func TestTheStoredDatabaseIsOpenedAndFinished(t *testing.T) {
	if *regenerate {
		s := serve(t, filepath.Join(t.TempDir(), "baton.db"))
		check(t, os.WriteFile(fixture, []byte(dump(t, s.begin())), 0o600))
		s.stop()
	}
	testenv.Databases(t, func(t *testing.T, dsn string) {
		load(t, dsn)
		serve(t, dsn).finish()
	})
}

// load uses the first migration alone, so that opening the database runs the others.
func load(t *testing.T, dsn string) {
	rows, err := os.ReadFile(fixture)
	check(t, err)
	driver, dialect := "sqlite", "sqlite"
	if strings.HasPrefix(dsn, "postgres") {
		driver, dialect = "pgx", "postgres"
		rows = regexp.MustCompile(`x'(\w*)'`).ReplaceAll(rows, []byte(`'\x$1'`))
	}
	schema, err := os.ReadFile("migrations/" + dialect + "/0001_records.sql")
	check(t, err)
	db, err := sql.Open(driver, dsn)
	check(t, err)
	defer db.Close()
	_, err = db.ExecContext(t.Context(), fmt.Sprintf("BEGIN; CREATE TABLE baton_migrations (version bigint PRIMARY KEY);\n%s\n%s\nCOMMIT", schema, rows))
	check(t, err)
}

func dump(t *testing.T, path string) string {
	db, err := sql.Open("sqlite", path)
	check(t, err)
	defer db.Close()
	var text strings.Builder
	for _, table := range column(t, db, `SELECT name FROM sqlite_schema WHERE type = 'table' ORDER BY name`) {
		// PostgreSQL numbers the audit log itself.
		names := column(t, db, `SELECT name FROM pragma_table_info($1) WHERE ($1, name) <> ('audit', 'id')`, table)
		rows := column(t, db, `SELECT quote(`+strings.Join(names, `) || ', ' || quote(`)+`) FROM `+table)
		if len(rows) > 0 {
			values := strings.ToLower(strings.Join(rows, "),\n("))
			fmt.Fprintf(&text, "INSERT INTO %s (%s) VALUES\n(%s);\n", table, strings.Join(names, ", "), values)
		}
	}
	return text.String()
}

func column(t *testing.T, db *sql.DB, query string, args ...any) (values []string) {
	rows, err := db.QueryContext(t.Context(), query, args...)
	check(t, err)
	defer rows.Close()
	for rows.Next() {
		var value string
		check(t, rows.Scan(&value))
		values = append(values, value)
	}
	check(t, rows.Err())
	return values
}
