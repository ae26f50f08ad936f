package store

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"
)

// form is how a statement is given its rows: one as plain values, or many as one array a column.
type form struct {
	// suffix ends the type of a parameter, and value is a format that reads one.
	suffix, value string
	// ordinal numbers the rows, and fewer is true of a query that has not one row for each.
	ordinal, fewer string
	// lookup matches the first column of a key.
	lookup string
}

var (
	loneRow = form{value: "%s", ordinal: "1", fewer: "WHERE NOT EXISTS (SELECT FROM matched)", lookup: "t.@ = u.@"}
	// Arrays are unnested in a select list, since FROM would first copy each.
	manyRows = form{
		suffix: "[]", value: "unnest(%s)", ordinal: "generate_subscripts($1, 1)", fewer: "FROM matched HAVING count(*) <> cardinality($1)",
		// Given a plain equality, the planner may walk the whole index of a table that it takes for small. This it can only look up.
		lookup: "t.@ = ANY (ARRAY[u.@])",
	}
)

// arguments returns a step's rows in the form that its routines take.
func (s *step) arguments() []any {
	args := make([]any, len(s.args))
	for i, c := range s.args {
		switch v := s.values[i]; {
		case s.rows == 1 && c.isBytes:
			args[i] = v.blobs[0]
		case s.rows == 1:
			args[i] = v.ints[0]
		case c.isBytes:
			args[i] = pgtype.FlatArray[[]byte](v.blobs)
		default:
			args[i] = v.ints
		}
	}
	if s.rows > 1 {
		args[0] = roomy{args[0], s.room()}
	}
	return args
}

// stepRoutines writes a statement for PostgreSQL, over u, the rows of its arguments.
func stepRoutines(s *statement, f form) []routine {
	var params, values []string
	for i, c := range s.args {
		param := "bigint" + f.suffix
		if c.isBytes {
			param = "bytea" + f.suffix
		}
		params, values = append(params, param), append(values, fmt.Sprintf(f.value, fmt.Sprintf("$%d::%s", i+1, param)))
	}
	aliases := strings.Trim(spell(s.set, "new_@", ", ")+", "+spell(s.where, "@", ", "), ", ")
	if s.verb == load {
		values, aliases = append(values, f.ordinal), aliases+", ordinal"
	}
	rows := fmt.Sprintf("(SELECT %s) u (%s)", strings.Join(values, ", "), aliases)

	table, where := s.table.name, ""
	if s.table == runs && s.verb == update {
		table = "live_runs" // The parent table would look among the ended runs too.
	}
	if len(s.where) > 0 {
		where = spell(s.where[:1], f.lookup, "") + spell(s.where[1:], " AND t.@ = u.@", "")
	}
	joined := fmt.Sprintf("FROM %s JOIN %s t ON %s", rows, table, where)
	deletion := fmt.Sprintf("DELETE FROM %s t USING %s WHERE %s", table, rows, where)

	one := func(columns, sql string) []routine {
		return []routine{newRoutine(s.verb.String()+"_"+s.table.name, params, columns, sql)}
	}
	matchingAll := func(sql string) []routine {
		return one(refusal, fmt.Sprintf("WITH matched AS (%s) %s %s", sql, refuse(conflictCode), f.fewer))
	}
	switch s.verb {
	case load:
		return one("found_at integer, found_version bigint, found_body bytea", "SELECT u.ordinal, "+s.table.loaded()+" "+joined)
	case absent:
		// There is no row to lock, so one is added and taken away. Whoever else
		// adds it meanwhile waits for this transaction, or this one for theirs.
		others := slices.Concat(s.table.fields, s.table.content())
		addition := fmt.Sprintf("INSERT INTO %s (%s) SELECT %s FROM %s",
			table, spell(slices.Concat(s.where, others), "@", ", "), spell(s.where, "u.@", ", ")+fillers(others), rows)
		return append(one("", addition), one("", deletion)...)
	case vacant:
		return one(refusal, refuse(conflictCode)+" "+joined)
	case present:
		return matchingAll("SELECT " + joined + " FOR SHARE OF t")
	case remove:
		return matchingAll(deletion + " RETURNING 1")
	case discard:
		return one("", deletion)
	case update, rewrite:
		return matchingAll(fmt.Sprintf("UPDATE %s t SET %s FROM %s WHERE %s RETURNING 1", table, spell(s.set, "@ = u.new_@", ", "), rows, where))
	}
	addition := fmt.Sprintf("INSERT INTO %s AS t (%s) SELECT %s FROM %s", table, spell(s.set, "@", ", "), spell(s.set, "u.new_@", ", "), rows)
	if s.verb != insert {
		addition += " " + s.onConflict()
	}
	return one("", addition)
}

// fillers continues a list with values that no real row has, since a column may be unique.
func fillers(columns []column) string {
	var text strings.Builder
	for _, c := range columns {
		if c.isBytes {
			text.WriteString(", ''")
		} else {
			text.WriteString(", -1 - (random() * 1e18)::bigint")
		}
	}
	return text.String()
}
