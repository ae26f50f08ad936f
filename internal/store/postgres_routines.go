package store

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"slices"
	"strings"
)

// routine is a frequent statement, whose plan the server should keep. A session
// of Baton's own prepares it. Behind a pooler no session can be relied on, so
// there it is called as a function, which keeps its plan just the same.
type routine struct {
	sql string
	function
}

type function struct{ name, create, call string }

// newRoutine takes the types of a statement's parameters, and the columns of its result if it has one.
func newRoutine(name string, params []string, columns, sql string) routine {
	if columns == "" {
		return routine{sql, newFunction(name, params, "void", sql)}
	}
	return routine{sql, newFunction(name, params, "TABLE ("+columns+")", "RETURN QUERY "+sql)}
}

// newFunction ends the name with a digest of the definition, so that nodes of
// different builds can share a database.
func newFunction(name string, params []string, returns, body string) function {
	definition := fmt.Sprintf("(%s) RETURNS %s LANGUAGE plpgsql %s AS $$ BEGIN %s; END $$",
		strings.Join(params, ", "), returns, planning("SET ", " "), body)
	digest := sha256.Sum256([]byte(definition))
	name = fmt.Sprintf("baton_%s_%x", name, digest[:4])
	places := make([]string, len(params))
	for i := range params {
		places[i] = fmt.Sprintf("$%d", i+1)
	}
	call := "SELECT * FROM %s(%s)"
	if returns == "void" {
		call = "SELECT %s(%s)" // This form needs no table for the result.
	}
	return function{name, "CREATE FUNCTION " + name + definition, fmt.Sprintf(call, name, strings.Join(places, ", "))}
}

// followIndexes spells the settings under which a plan made for an empty table suits a full one.
func followIndexes(set, separator string) string {
	settings := []string{"enable_seqscan = off", "enable_bitmapscan = off", "enable_sort = off", "jit = off"}
	return set + strings.Join(settings, separator+set)
}

// planning spells the settings under which routines run.
func planning(set, separator string) string {
	return followIndexes(set, separator) + separator + set + "plan_cache_mode = force_generic_plan"
}

// The SQLSTATE codes with which a statement refuses its transaction.
const (
	conflictCode     = "BT001"
	staleCatalogCode = "BT002"
)

// refuser raises an error, which plain SQL cannot.
var refuser = newFunction("refuse", []string{"text"}, "integer", `RAISE 'Baton will read again what has changed' USING ERRCODE = $1`)

// refusal is the result of a statement that starts with refuse. It never has a row.
const refusal = "refused integer"

// refuse starts a query that fails if it has a row.
func refuse(code string) string { return fmt.Sprintf("SELECT %s('%s')", refuser.name, code) }

// routines holds everything that runs often.
type routines struct {
	revision, heads, take routine
	// lone and many are indexed like statements. A lone row needs neither arrays nor a join.
	lone, many [][]routine
}

func newRoutines() *routines {
	r := &routines{
		revision: newRoutine("revision", []string{"bigint"}, refusal, refuse(staleCatalogCode)+` WHERE $1::bigint <> (`+revisionQuery+`)`),
		heads:    newRoutine("lanes", nil, "head_lane bytea, head_due bigint", lanesQuery),
		take: newRoutine("take", []string{"bytea", "bigint", "bigint", "bigint", "interval"},
			"task_lane bytea, task_due bigint, task_owner bytea", `
			UPDATE tasks t SET holder = $4, held_until = now() + $5
			WHERE ctid = ANY (ARRAY(
				SELECT ctid FROM tasks
				WHERE lane = $1 AND due <= $2 AND (holder IS NULL OR holder = $4 OR held_until <= now())
				ORDER BY due, owner LIMIT $3 FOR UPDATE SKIP LOCKED
			))
			RETURNING `+taskColumns),
	}
	for _, s := range statements {
		r.lone, r.many = append(r.lone, stepRoutines(s, loneRow)), append(r.many, stepRoutines(s, manyRows))
	}
	return r
}

// of returns the routines that carry out a step.
func (r *routines) of(s *step) []routine {
	if s.rows == 1 {
		return r.lone[s.index]
	}
	return r.many[s.index]
}

// install creates the functions that the database lacks.
func (r *routines) install(ctx context.Context, tx *sql.Tx) error {
	have, err := collect(ctx, tx, scanValue[string],
		`SELECT proname::text FROM pg_proc WHERE proname LIKE 'baton\_%' AND pg_function_is_visible(oid)`)
	if err != nil {
		return err
	}
	var script strings.Builder
	for _, routine := range slices.Concat([]routine{{function: refuser}, r.revision, r.heads, r.take}, slices.Concat(r.lone...), slices.Concat(r.many...)) {
		if !slices.Contains(have, routine.name) {
			have = append(have, routine.name)
			script.WriteString(routine.create + ";\n")
		}
	}
	if _, err := tx.ExecContext(ctx, script.String()); err != nil {
		return fmt.Errorf("create functions: %w", err)
	}
	return nil
}
