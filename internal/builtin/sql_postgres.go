package builtin

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"

	"baton.example/baton/internal/expr"
)

// holdsBaton asks a database whether it has Baton's tables. Every role may read
// the catalog, so the answer is the same under any URL, user or search path.
const holdsBaton = `SELECT EXISTS (
	SELECT FROM pg_catalog.pg_class WHERE relname IN ('dir_hashes', 'dead_letters', 'cells', 'definitions')
	GROUP BY relnamespace HAVING count(*) = 4)`

type postgres struct{ pool *pgxpool.Pool }

func openPostgres(url string) (database, error) {
	if err := expr.CheckPostgresURL(url); err != nil {
		return nil, err
	}
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, err
	}
	config.MaxConns, config.MaxConnIdleTime = maxConnections, connectionIdle
	config.ConnConfig.RuntimeParams["client_encoding"] = "UTF8"
	config.ConnConfig.RuntimeParams["datestyle"] = "ISO"
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		var own bool
		if err := conn.QueryRow(ctx, holdsBaton, pgx.QueryExecModeExec).Scan(&own); err != nil || !own {
			return err
		}
		return unfit{errors.New("this is Baton's own database, which sql never uses; keep your tables in another")}
	}
	pool, err := pgxpool.NewWithConfig(context.Background(), config)
	return postgres{pool}, err
}

func (p postgres) close() { p.pool.Close() }

func (p postgres) begin(ctx context.Context) (transaction, error) {
	tx, err := p.pool.Begin(ctx)
	return postgresTx{tx}, err
}

// passing holds the classes and codes of errors that may pass: connection, rollback,
// resources, intervention, a lock that is not available, and a primary that has become read-only.
var passing = []string{"08", "40", "53", "57", "55P03", "25006"}

func (postgres) refusal(err error) (answered, transient bool) {
	refused, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return false, false
	}
	transient = slices.ContainsFunc(passing, func(prefix string) bool { return strings.HasPrefix(refused.Code, prefix) })
	// A server that ends the connection may have committed first.
	return !transient || refused.SeverityUnlocalized == "ERROR", transient
}

type postgresTx struct{ tx pgx.Tx }

func (t postgresTx) commit(ctx context.Context) error { return t.tx.Commit(ctx) }
func (t postgresTx) end(ctx context.Context)          { _ = t.tx.Rollback(ctx) } // If it fails, the connection is closed.

// run sends and reads every value as text, so no digit passes through a float.
// Preparing refuses more than one statement.
func (t postgresTx) run(ctx context.Context, statement string, params []any, rows *table) (int64, error) {
	conn := t.tx.Conn().PgConn()
	syntax := postgresDefault
	if conn.ParameterStatus("standard_conforming_strings") == "off" {
		syntax = postgresEscapes
	}
	statement, searched, err := inAsAny(syntax, statement, params)
	if err != nil {
		return 0, err
	}
	prepared, err := conn.Prepare(ctx, "", statement, nil)
	if err != nil {
		return 0, err
	}
	texts, err := bindPostgres(ctx, t.tx.Conn(), prepared.ParamOIDs, params, searched)
	if err != nil {
		return 0, err
	}
	for _, field := range prepared.Fields {
		rows.columns = append(rows.columns, field.Name)
	}
	// A question to the catalog may have replaced the unnamed statement.
	result := conn.ExecParams(ctx, statement, texts, prepared.ParamOIDs, nil, nil)
	for values := make([]any, len(rows.columns)); result.NextRow(); {
		for i, text := range result.Values() {
			values[i] = postgresValue(rows, prepared.Fields[i].DataTypeOID, text)
		}
		if err := rows.add(values); err != nil {
			_ = conn.Conn().Close() // Rather than read the rest.
			_, _ = result.Close()
			return 0, err
		}
	}
	tag, err := result.Close()
	return tag.RowsAffected(), err
}

func postgresValue(rows *table, oid uint32, text []byte) any {
	if text == nil {
		return nil
	}
	switch oid {
	case pgtype.BoolOID:
		return string(text) == "t"
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID, pgtype.NumericOID, pgtype.Float4OID, pgtype.Float8OID, pgtype.JSONOID, pgtype.JSONBOID:
		return rows.json(text)
	}
	return string(text)
}
