package builtin

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"baton.example/baton/action"
	"baton.example/baton/internal/core"
	"baton.example/baton/internal/expr"
)

const (
	// Lanes bound the calls in flight. A pool has only to keep what they open, and not for long.
	maxConnections = 1024
	connectionIdle = time.Minute
)

// timeFix is the way to give a time to a column that has no zone.
const timeFix = `write the time in the column's own zone, as in ${date(payload.at).In("UTC").Format("2006-01-02 15:04:05.000")}`

// SQL is the sql action, with a pool of connections for each database.
type SQL struct {
	limits core.Limits
	mu     sync.Mutex
	byURL  map[string]database
}

// database is what differs between PostgreSQL and MySQL.
type database interface {
	begin(ctx context.Context) (transaction, error)
	// refusal says whether an error is the server's own answer, and if so whether it may pass.
	refusal(err error) (answered, transient bool)
	close()
}

// transaction holds one statement, so that one which is cut short or whose rows are refused changes nothing.
type transaction interface {
	run(ctx context.Context, statement string, params []any, rows *table) (affected int64, err error)
	commit(ctx context.Context) error
	// end gives up the connection, and rolls back what is not committed.
	end(ctx context.Context)
}

// unfit is a fault that Baton has found in a call, and no retry will mend.
type unfit struct{ error }

// NewSQL returns the action. It connects at the first call.
func NewSQL(limits core.Limits) *SQL { return &SQL{limits: limits, byURL: map[string]database{}} }

// Close ends the connections.
func (s *SQL) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, db := range s.byURL {
		db.close()
	}
}

// Call is an action.Func.
func (s *SQL) Call(ctx context.Context, call action.Call) (any, error) {
	url, _ := call.With["url"].(string)
	statement, _ := call.With["statement"].(string)
	params, ok := call.With["params"].([]any)
	if !ok && call.With["params"] != nil {
		return nil, errors.New("params must be a list")
	}
	db, err := s.open(strings.TrimSpace(url))
	if err != nil {
		return nil, err
	}
	tx, err := db.begin(ctx)
	if err != nil {
		failure := sqlFailure(ctx, db, "cannot connect to the database", err, false)
		failure.Unavailable = failure.Transient
		return nil, failure
	}
	defer tx.end(ctx)
	rows := &table{limits: s.limits, rows: []any{}}
	affected, err := tx.run(ctx, statement, params, rows)
	if err == nil {
		err = tx.commit(ctx)
	}
	if err != nil {
		return nil, sqlFailure(ctx, db, "the statement failed", err, true)
	}
	return map[string]any{"rows": rows.rows, "rows_affected": expr.Int(affected)}, nil
}

func (s *SQL) open(url string) (db database, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if db = s.byURL[url]; db != nil {
		return db, nil
	}
	switch scheme, rest, _ := strings.Cut(url, "://"); strings.ToLower(scheme) {
	case "postgres", "postgresql":
		db, err = openPostgres("postgres://" + rest)
	case "mysql", "mariadb":
		db, err = openMySQL(url)
	}
	if errors.Is(err, expr.ErrDelimiter) {
		return nil, fmt.Errorf("url cannot be read: %w", err)
	}
	if db == nil || err != nil { // The error would quote the URL.
		return nil, errors.New("url is not a database's URL: write postgres://user:password@host/name or mysql://user:password@host/name")
	}
	s.byURL[url] = db
	return db, nil
}

// sqlFailure classes an error. sent says that the statement may have reached the database.
func sqlFailure(ctx context.Context, db database, what string, err error, sent bool) *action.Error {
	if fault, ok := errors.AsType[unfit](err); ok {
		return &action.Error{Err: fault.error}
	}
	if ctx.Err() != nil {
		err = ctx.Err()
	}
	failure := &action.Error{Err: fmt.Errorf("%s: %w", what, err)}
	if answered, transient := db.refusal(err); answered {
		failure.Transient = transient
	} else if !misconfiguredTLS(err) {
		failure.Transient, failure.Unavailable, failure.Unknown = true, true, sent
	}
	return failure
}

// table gathers the rows of a result, up to the limit on a response.
type table struct {
	limits  core.Limits
	columns []string
	rows    []any
	bytes   int
}

func (t *table) add(values []any) error {
	row := make(map[string]any, len(values))
	for i, name := range t.columns {
		if _, taken := row[name]; taken {
			return unfit{fmt.Errorf("two columns are named %.80q; rename one with AS", name)}
		}
		row[name] = values[i]
	}
	if t.bytes += len(expr.Encode(row)) + len(","); t.bytes > t.limits.EventBytes {
		return unfit{fmt.Errorf("the rows are larger than the limit of %d bytes for a response (--max-event-size); select fewer", t.limits.EventBytes)}
	}
	t.rows = append(t.rows, row)
	return nil
}

// json reads a number or a JSON document with all its digits. What JSON cannot hold, such as NaN, stays text.
func (t *table) json(text []byte) any {
	if expr.Validate(text, t.limits.Nesting) != nil {
		return string(text)
	}
	value, _ := expr.Decode(text)
	return value
}

func wrongCount(want, got int) error {
	return unfit{fmt.Errorf("the statement has %d parameters, and params has %d", want, got)}
}
