package builtin_test

import (
	"strings"
	"testing"

	"baton.example/baton/internal/builtin"
	"baton.example/baton/internal/core"
	"baton.example/baton/internal/testenv"
)

// A script is statements in order, each with its params and a part of its outcome. With none, it must succeed.
type script [][3]string

func (steps script) run(t *testing.T, url string) {
	t.Helper()
	s := builtin.NewSQL(core.DefaultLimits())
	defer s.Close()
	for _, step := range steps {
		got := ask(t.Context(), s, url, step[0], step[1])
		succeeded, refused := strings.HasPrefix(got, "{"), step[2] != "" && strings.HasPrefix(got, "permanent")
		if !strings.Contains(got, step[2]) || !succeeded && !refused {
			t.Errorf("%s with %s\n got %s\nwant %s", step[0], step[1], got, step[2])
		}
	}
}

const noRow, oneRow, twoRows, everyRow = `"rows_affected":0`, `"rows_affected":1`, `"rows_affected":2`, `"rows_affected":5`

func TestMySQLNumbersAreExact(t *testing.T) {
	script{
		{"CREATE TABLE w (fr decimal(12,2), bal decimal(12,2), amt decimal(30,2), note text, f double)"},
		{"INSERT INTO w VALUES (0.10, 0.30, 1234567890123456789.01, '', 0.1)"},
		{"UPDATE w SET fr = fr + ? WHERE fr + ? <= bal", "0.20, 0.20", oneRow},
		{"SELECT floor(? * 100) AS n", "19.99", `{"n":1999}`},
		{"UPDATE w SET amt = amt + ?", "0.01"},
		{"SELECT amt FROM w WHERE f = ?", "0.1", `{"amt":1234567890123456789.02}`},
		{"SELECT ? + 1 AS a, ? - 1 AS b, ? AS c, ? + 0 AS d, ? AS e", "123456789012345678901234, -9223372036854775809, 18446744073709551615, 1.5e-7, 1e30",
			`{"a":123456789012345678901235,"b":-9223372036854775810,"c":18446744073709551615,"d":0.00000015,"e":1000000000000000000000000000000}`},
		{"UPDATE w SET note = concat(?, ' ', ?, ' ', ?)", "1.10, 19.00, -0.05"},
		{"SELECT note FROM w LIMIT ? OFFSET ?", "3.0, 0.0", `"1.10 19.00 -0.05"`},
		{"SELECT note FROM w LIMIT ?, ?", "0.0, 1e1", oneRow},
		{"SELECT 1 AS n FROM w WHERE amt BETWEEN?AND?", "1234567890123456789.02, 1234567890123456789.02", oneRow},
		{"UPDATE w SET bal = ?, f = ?", "0.6666666666666666666666666666666667, 3.333333333333333333333333333333333e-7", oneRow}, // quotients
		{"SELECT bal, ? AS n FROM w", "-0.6666666666666666666666666666666667", `{"bal":0.67,"n":-0.666666666666666666666666666667}`},
		{"SELECT ? AS n", "9.999999999999999999999999999999999", `{"n":10.000000000000000000000000000000}`},
		{"SELECT ? + 1", "1e70", "params[0] has more digits"},
		{"SELECT ? + 1", "1e-50", "params[0] has more digits"},
		{"SELECT ?, ?", "0.5", "has 2 parameters, and params has 1"},
	}.run(t, testenv.MySQL(t))
}

func TestMySQLPlaceholdersAreFoundAsTheServerFindsThem(t *testing.T) {
	url := testenv.MySQL(t)
	script{
		{"SELECT 'it''s \\' ?' AS `a?`, /* ? ' */ \"\\\"?\" AS b, # ?\n 1--? AS c -- ?", "0.10", `{"a?":"it's ' ?","b":"\"?","c":1.10}`},
		{"SELECT 1 /*! + ? */ AS n", "0.10", `{"n":1.10}`},
	}.run(t, url)
	script{{`SELECT '\' AS a, ? + 0 AS n, '?' AS b`, "0.10", `{"a":"\\","b":"?","n":0.10}`}}.run(t, url+"?sql_mode='NO_BACKSLASH_ESCAPES'")
	script{{`SELECT 1 AS "\", ? + 0 AS n, 2 AS "?"`, "0.10", `"n":0.10`}}.run(t, url+"?sql_mode='ANSI_QUOTES'")
}

func TestSQLLists(t *testing.T) {
	for name, url := range map[string]func(testing.TB) string{"postgres": testenv.Postgres, "mysql": testenv.MySQL} {
		t.Run(name, func(t *testing.T) {
			script{
				{"CREATE TABLE a (id int, code varchar(30), big decimal(30,2), doc json, note text)"},
				{"INSERT INTO a (id, code, big) VALUES (1, 'a', 1234567890123456789.01), (2, 'b,\"}', 1234567890123456789.02), (3, 'NULL', 0), (4, '', 0), (5, NULL, 0)"},
				{"SELECT id FROM a WHERE id IN ($1)", "[1, 2.0]", twoRows},
				{"SELECT id FROM a WHERE id > $1 AND code in( /* codes */ $2\n) AND id < $3", `1, ["a", "b,\"}", "NULL", "", "\\", null], 4`, twoRows},
				{"SELECT id FROM a WHERE big IN ($1)", "[1234567890123456789.01, 7]", oneRow},
				{"SELECT id FROM a WHERE id IN ($1)", "1", oneRow},
				{"SELECT id FROM a WHERE 'a' IN ($1)", `["a", "b"]`, everyRow},
				{"SELECT id FROM a WHERE code IN ($1)", "[]", noRow},
				{"SELECT id FROM a WHERE code NOT IN ($1)", "[]", everyRow},
				{"SELECT ' IN ($' AS s FROM a WHERE id IN ($1)", "[1]", `[{"s":" IN ($"}]`},
				{"DELETE FROM a WHERE code NOT IN ('x', $1)", `["a"]`, "alone in IN"},
				{"DELETE FROM a WHERE code NOT IN (($1))", `["a"]`, "alone in IN"},
				{"DELETE FROM a WHERE code NOT IN (lower($1))", `["a"]`, "alone in IN"},
				{"DELETE FROM a WHERE code NOT IN (SELECT $1)", `["a"]`, "alone in IN"},
				{"DELETE FROM a WHERE code NOT IN ($1)", `[["a"]]`, "holds a list"},
				{"DELETE FROM a WHERE id <> $1", "[1, 2]", "permanent"},
				{"DELETE FROM a WHERE id NOT IN ($1)", `"1,2"`, "permanent"},
				{"UPDATE a SET doc = $1, note = $2 WHERE id IN ($3)", `[7], ["a", 1.10], [1]`, oneRow},
				{"SELECT concat(doc, note) AS s FROM a WHERE id = 1", "", `"[7][\"a\",1.10]"`},
				{"DELETE FROM a WHERE id NOT IN ($1)", "[1, 2]", `"rows_affected":3`},
			}.run(t, url(t))
		})
	}
}

func TestMySQLLists(t *testing.T) {
	script{
		{"SELECT find_in_set('a', ?)", `["a", "b"]`, "alone in IN"},
		{"SELECT 1 AS n FROM DUAL WHERE 2 IN (SELECT v FROM json_table(?, '$[*]' COLUMNS (v int PATH '$')) j)", "[1, 2]", oneRow},
		{"SELECT 1 AS n FROM DUAL WHERE 2 IN (json_length(?))", "[1, 2]", oneRow},
	}.run(t, testenv.MySQL(t))
}

func TestMySQLTellsLongNumbersApartInEveryColumn(t *testing.T) {
	for _, c := range [][2]string{
		{"varchar(40)", "12345678901234567890123"}, {"varchar(40)", "123456789012345678"}, {"varchar(40)", "1234567890123456789.0"},
		{"decimal(30)", "12345678901234567890123"}, {"decimal(30,2)", "1234567890123456789.0"}, {"bigint", "123456789012345678"},
	} {
		for _, key := range []string{"", ", KEY (id)"} {
			t.Run(c[0]+c[1]+key, func(t *testing.T) {
				one, two, three := c[1]+"1", c[1]+"2", c[1]+"3"
				script{
					{"CREATE TABLE a (id " + c[0] + key + ")"},
					{"INSERT INTO a VALUES (?), (?), (NULL)", one + "," + two},
					{"SELECT id FROM a WHERE id = ?", one, oneRow},
					{"SELECT id FROM a WHERE ? <> a.`id` AND 1", one, oneRow},
					{"SELECT id FROM a WHERE `a`.id IN (?)", "[" + one + "," + three + "]", oneRow},
					{"SELECT id FROM a WHERE ? AND id NOT IN (?, ?) AND ?", "1," + one + "," + three + ",1", oneRow},
					{"SELECT id FROM a WHERE(id IN (?))", "[7," + three + "]", noRow},
					{"DELETE FROM a WHERE id=?", three, noRow},
				}.run(t, testenv.MySQL(t))
			})
		}
	}
	script{
		{"CREATE TABLE a (n decimal(30))"},
		{"INSERT INTO a VALUES (123456789012345678901232)"},
		{"SELECT n FROM a WHERE n = ? + 1", "123456789012345678901230", noRow},
		{"SELECT n FROM a WHERE 1 + ? = n", "123456789012345678901230", noRow},
		{"SELECT n FROM a WHERE n > ?", "123456789012345678901231", oneRow},
		{"SELECT n FROM a WHERE 1 + n IN (?)", "[123456789012345678901232, 7]", noRow},
	}.run(t, testenv.MySQL(t))
}

func TestPostgresParamsFitTheirTypes(t *testing.T) {
	script{
		{"CREATE TYPE mood AS ENUM ('ok', 'sad')"},
		{"CREATE DOMAIN amount AS int"},
		{"CREATE DOMAIN tags AS text[]"},
		{"CREATE TABLE a (m mood, n amount, t tags, doc jsonb)"},
		{"INSERT INTO a VALUES ('ok', $1, $2, $3)", `3.0, ["x", "y z"], [1]`},
		{"SELECT n, t FROM a WHERE m = ANY($1) AND m IN ($1)", `["ok"]`, `{"n":3,"t":"{x,\"y z\"}"}`},
		{"SELECT n FROM a WHERE doc IN ($1, $2)", "[1], [2]", oneRow},
		{"SELECT n FROM a WHERE n IN (SELECT unnest($1::int[]))", "[3.0]", oneRow},
		{"SELECT $1::int AS a, $2::bigint AS b, $3::smallint AS c, $4::numeric AS d, $5::text AS e", "3.0, 1e3, -0.0, 3.0, 3.0", `{"a":3,"b":1000,"c":0,"d":3.0,"e":"3.0"}`},
		{"SELECT $1::int", "3.5", "invalid input syntax"},
		{"SELECT to_json($1::int[]) AS a, to_json($2::jsonb[]) AS b, $3::text[] AS c", `[[1, null], [3, 4]], ["a", [1], {"b": 2}], "{x}"`, `{"a":[[1,null],[3,4]],"b":["a",[1],{"b":2}],"c":"{x}"}`},
		{"SELECT $q$ $$ IN ($1) $q$ AS a, E'\\' IN ($1)' AS b, '\\' AS c$1 /* /* */ ' */ WHERE 1 IN ($1)", "[1]", `{"a":" $$ IN ($1) ","b":"' IN ($1)","c$1":"\\"}`},
		{"SELECT 'a' IN ($1::text)", `["a"]`, "alone in IN"},
		{"SELECT 'a' = ANY(ARRAY[$1])", `["a"]`, "alone in IN"},
		{"SELECT 'a' = ANY(string_to_array($1, ','))", `["a"]`, "alone in IN"},
		{"SELECT $1::timestamp", `"2027-01-02T10:00:00+08:00"`, "would drop its offset"},
		{"SELECT $1::timestamp AS a, $2::timestamptz = $1::timestamp AT TIME ZONE 'UTC' AS b, $3::text AS c", `"2027-01-02T02:00:00Z", "2027-01-02T10:00:00+08:00", "2027-01-02T10:00:00+08:00"`,
			`{"a":"2027-01-02 02:00:00","b":true,"c":"2027-01-02T10:00:00+08:00"}`},
	}.run(t, testenv.Postgres(t))
}

func TestMySQLNeverDropsAnOffset(t *testing.T) {
	const zoned, fix = `"2027-01-02T10:00:00Z"`, `.Format("2006-01-02 15:04:05.000")`
	url := testenv.MySQL(t)
	script{
		{"CREATE TABLE t (id int PRIMARY KEY, at datetime(3), ts timestamp NULL, day date, note text, KEY (at))"},
		{"INSERT INTO t VALUES (1, ?, ?, ?, ?)", `"2027-01-02 10:00:00.000", "2027-01-02 10:00:00.000", "2027-01-02", ` + zoned},
		{"UPDATE t SET at = ?", zoned, fix},
		{"SELECT id FROM t WHERE at = ?", zoned, fix},
		{"SELECT ? AS n", "1", `{"n":1}`}, // The last call's warning is not this one's.
		{"SELECT id FROM t WHERE ts IN (?)", "[" + zoned + "]", fix},
		{"SELECT id FROM t WHERE day <= ?", zoned, fix},
		{"SELECT id FROM t WHERE ts BETWEEN ? AND ?", zoned + "," + zoned, fix},
		{"DELETE FROM t WHERE at >= ?", zoned, fix},
		{"INSERT IGNORE INTO t (id, at) VALUES (2, ?)", zoned, fix},
		{"INSERT IGNORE INTO t (id) VALUES (?)", "1", noRow},
		{"SELECT note FROM t WHERE at <= ? AND note = ?", `"2027-01-02 10:00:00.000", ` + zoned, `[{"note":` + zoned + `}]`},
		{"SELECT id FROM t", "", oneRow},
	}.run(t, url)

	// MariaDB refuses an offset, and MySQL converts it to the session's zone.
	s := builtin.NewSQL(core.DefaultLimits())
	defer s.Close()
	got := ask(t.Context(), s, url+"?time_zone='%2B00:00'", "SELECT id FROM t WHERE at = ?", `"2027-01-02T10:00:00+08:00"`)
	if !strings.Contains(got, fix) && !strings.Contains(got, noRow) {
		t.Errorf("another instant matches: %s", got)
	}
}
