package store

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"slices"
	"strings"
)

// The keys of advisory locks, each held for one transaction. They start with "baton" in ASCII.
const (
	migrationLock = "x'6261746f6e01'::bigint"
	catalogLock   = "x'6261746f6e02'::bigint"
	turnLock      = "x'6261746f6e03'::bigint"
)

// The SQLSTATE codes that routines raise.
const (
	conflictCode     = "BT001"
	staleCatalogCode = "BT002"
)

// routine is a function in the database that stands in for a prepared
// statement. The server keeps its plans just the same, but no session has to be
// told of it, so it works behind any pooler.
type routine struct{ name, create, call string }

// newRoutine ends the name with a digest of the definition, so that nodes of
// different builds can share a database.
func newRoutine(name string, params []string, returns, settings, body string) routine {
	definition := fmt.Sprintf("(%s) RETURNS %s LANGUAGE plpgsql %s AS $$ BEGIN %s; END $$", strings.Join(params, ", "), returns, settings, body)
	digest := sha256.Sum256([]byte(definition))
	name = fmt.Sprintf("baton_%s_%x", name, digest[:4])
	call := "SELECT * FROM "
	if returns == "void" {
		call = "SELECT " // This form needs no table for the result.
	}
	call += fmt.Sprintf("%s(%s)", name, numbered("$%d", len(params)))
	return routine{name: name, create: "CREATE FUNCTION " + name + definition, call: call}
}

// followIndexes spells the settings under which a plan made for an empty table suits a full one.
func followIndexes(set, separator string) string {
	settings := []string{"enable_seqscan = off", "enable_bitmapscan = off", "enable_sort = off", "jit = off"}
	return set + strings.Join(settings, separator+set)
}

// searching holds the settings of a routine that looks rows up.
var searching = followIndexes("SET ", " ") + " SET plan_cache_mode = force_generic_plan"

// routines holds everything that runs often.
type routines struct {
	revision, heads, take routine
	// steps is indexed like statements.
	steps []routine
}

func newRoutines() *routines {
	r := &routines{
		// The lock keeps a save from landing between the check of the revision and the commit.
		revision: newRoutine("revision", []string{"expected bigint", "saves boolean"}, "void", searching, `
			IF saves THEN
				PERFORM pg_advisory_xact_lock(`+catalogLock+`);
			ELSE
				PERFORM pg_advisory_xact_lock_shared(`+catalogLock+`);
			END IF;
			IF expected <> (`+revisionQuery+`) THEN
				RAISE 'definitions changed since they were read' USING ERRCODE = '`+staleCatalogCode+`';
			END IF`),
		heads: newRoutine("lanes", nil, "TABLE (head_lane bytea, head_due bigint)", searching, "RETURN QUERY "+lanesQuery),
		// A hold only saves work, so losing one in a crash does no harm.
		take: newRoutine("take", []string{"bytea", "bigint", "bigint", "bigint", "interval"},
			"TABLE (task_lane bytea, task_due bigint, task_owner bytea)", searching, `
			SET LOCAL synchronous_commit = off;
			RETURN QUERY UPDATE tasks t SET holder = $4, held_until = now() + $5
			WHERE ctid = ANY (ARRAY(
				SELECT ctid FROM tasks
				WHERE lane = $1 AND due <= $2 AND (holder IS NULL OR holder = $4 OR held_until <= now())
				ORDER BY due, owner LIMIT $3 FOR UPDATE SKIP LOCKED
			))
			RETURNING `+taskColumns),
	}
	for _, s := range statements {
		r.steps = append(r.steps, stepRoutine(s))
	}
	return r
}

// install creates the routines that the database lacks.
func (r *routines) install(ctx context.Context, tx *sql.Tx) error {
	have, err := collect(ctx, tx, scanValue[string],
		`SELECT proname::text FROM pg_proc WHERE proname LIKE 'baton\_%' AND pg_function_is_visible(oid)`)
	if err != nil {
		return err
	}
	for _, routine := range append([]routine{r.revision, r.heads, r.take}, r.steps...) {
		if slices.Contains(have, routine.name) {
			continue
		}
		if _, err := tx.ExecContext(ctx, routine.create); err != nil {
			return fmt.Errorf("create %s: %w", routine.name, err)
		}
	}
	return nil
}

// stepRoutine carries out a statement for all its rows, given as one array a column.
func stepRoutine(s *statement) routine {
	params := make([]string, len(s.args))
	for i, c := range s.args {
		params[i] = "bigint[]"
		if c.isBytes {
			params[i] = "bytea[]"
		}
	}
	// A lone row gets a plan without a join. Arrays are unnested in a select list, since FROM would first copy each.
	body := fmt.Sprintf("IF cardinality($1) = 1 THEN %s; ELSE %s; END IF",
		postgresSQL(s, "$%d[1]", "1"), postgresSQL(s, "unnest($%d)", "generate_subscripts($1, 1)"))
	returns, settings := "void", searching
	switch s.verb {
	case load:
		returns = "TABLE (found_at integer, found_version bigint, found_body bytea)"
	case insert, ensure, add:
		settings = ""
	case vacant:
		body += `; IF FOUND THEN RAISE 'a state is occupied' USING ERRCODE = '` + conflictCode + `'; END IF`
	case present, remove, update, rewrite:
		body = `DECLARE matched bigint; BEGIN ` + body + `;
			GET DIAGNOSTICS matched = ROW_COUNT;
			IF matched <> cardinality($1) THEN
				RAISE 'a record changed since it was read' USING ERRCODE = '` + conflictCode + `';
			END IF;
		END`
	}
	return newRoutine(s.verb.String()+"_"+s.table.name, params, returns, settings, body)
}

// postgresSQL writes a statement over u, the rows of its arguments. Argument
// is a format that reads one of them, and ordinal numbers the rows.
func postgresSQL(s *statement, argument, ordinal string) string {
	name := s.table.name
	if s.table == runs && s.verb == update {
		name = "live_runs" // The parent table would look among the ended runs too.
	}
	aliases := strings.Trim(spell(s.set, "new_@", ", ")+", "+spell(s.where, "@", ", "), ", ")
	columns := numbered(argument, len(s.args))
	if s.verb == load {
		columns, aliases = columns+", "+ordinal, aliases+", ordinal"
	}
	rows := fmt.Sprintf("(SELECT %s) u (%s)", columns, aliases)
	// Given a plain equality on the first column of the key, the planner may walk
	// the whole index of a table that it takes for small. This form it can only look up.
	var where string
	if len(s.where) > 0 {
		where = spell(s.where[:1], "t.@ = ANY (ARRAY[u.@])", "") + spell(s.where[1:], " AND t.@ = u.@", "")
	}
	switch s.verb {
	case load:
		return fmt.Sprintf("RETURN QUERY SELECT u.ordinal, %s FROM %s JOIN %s t ON %s", s.table.loaded(), rows, name, where)
	case absent:
		// There is no row to lock, so one is added and taken away. Whoever else
		// adds it meanwhile waits for this transaction, or this one for theirs.
		others := slices.Concat(s.table.fields, s.table.content())
		return fmt.Sprintf("INSERT INTO %[1]s (%[2]s) SELECT %[3]s FROM %[4]s; DELETE FROM %[1]s t USING %[4]s WHERE %[5]s",
			name, spell(slices.Concat(s.where, others), "@", ", "), spell(s.where, "u.@", ", ")+fillers(others), rows, where)
	case vacant:
		return fmt.Sprintf("PERFORM 1 FROM %s JOIN %s t ON %s LIMIT 1", rows, name, where)
	case present:
		return fmt.Sprintf("PERFORM 1 FROM %s JOIN %s t ON %s FOR SHARE OF t", rows, name, where)
	case remove, discard:
		return fmt.Sprintf("DELETE FROM %s t USING %s WHERE %s", name, rows, where)
	case update, rewrite:
		return fmt.Sprintf("UPDATE %s t SET %s FROM %s WHERE %s", name, spell(s.set, "@ = u.new_@", ", "), rows, where)
	}
	text := fmt.Sprintf("INSERT INTO %s AS t (%s) SELECT %s FROM %s", name, spell(s.set, "@", ", "), spell(s.set, "u.new_@", ", "), rows)
	if s.verb != insert {
		text += " " + s.onConflict()
	}
	return text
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

// numbered lists format with each number from 1 to n.
func numbered(format string, n int) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = fmt.Sprintf(format, i+1)
	}
	return strings.Join(parts, ", ")
}
