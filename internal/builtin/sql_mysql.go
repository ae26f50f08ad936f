package builtin

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/hex"
	"errors"
	"net"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-sql-driver/mysql"

	"baton.example/baton/internal/expr"
)

type mySQL struct{ pool *sql.DB }

func openMySQL(address string) (database, error) {
	if err := expr.CheckURL(address); err != nil {
		return nil, err
	}
	u, err := url.Parse(address)
	if err != nil {
		return nil, err
	}
	config, err := mysql.ParseDSN("tcp(" + net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "3306")) + ")/?" + u.Query().Encode())
	if err != nil {
		return nil, err
	}
	config.User, config.DBName = u.User.Username(), strings.TrimPrefix(u.Path, "/")
	config.Passwd, _ = u.User.Password()
	// No option in the URL may undo these. Found rows are what PostgreSQL counts too.
	config.MultiStatements, config.InterpolateParams, config.AllowAllFiles, config.ParseTime = false, false, false, false
	config.ClientFoundRows, config.Logger = true, &mysql.NopLogger{}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	pool := sql.OpenDB(connector)
	pool.SetMaxIdleConns(maxConnections)
	pool.SetConnMaxIdleTime(connectionIdle)
	return mySQL{pool}, nil
}

func (m mySQL) close() { _ = m.pool.Close() }

func (m mySQL) begin(ctx context.Context) (transaction, error) {
	tx, err := m.pool.BeginTx(ctx, nil)
	return mySQLTx{tx}, err
}

func (mySQL) refusal(err error) (answered, transient bool) {
	refused, ok := errors.AsType[*mysql.MySQLError](err)
	if !ok {
		return false, false
	}
	// A server that is shutting down or kills the connection may have committed first.
	ending := []uint16{1053, 1927}
	// Too many connections, a lock timeout, a deadlock, read-only, interrupted, and a statement's time limit.
	passing := []uint16{1040, 1203, 1226, 1205, 1213, 1290, 1836, 1317, 1969, 3024}
	return !slices.Contains(ending, refused.Number), slices.Contains(passing, refused.Number)
}

type mySQLTx struct{ tx *sql.Tx }

func (t mySQLTx) commit(context.Context) error { return t.tx.Commit() }
func (t mySQLTx) end(context.Context)          { _ = t.tx.Rollback() } // If it fails, the connection is closed.

func (t mySQLTx) run(ctx context.Context, statement string, params []any, rows *table) (int64, error) {
	syntax, err := t.syntax(ctx, statement)
	if err != nil {
		return 0, err
	}
	statement, args, err := bindMySQL(syntax, statement, params)
	if err != nil {
		return 0, err
	}
	if err := t.clearWarnings(ctx); err != nil {
		return 0, err
	}
	affected, err := t.execute(ctx, statement, args, rows)
	return affected, withTimeFix(err, args)
}

// execute always prepares, which refuses more than one statement.
func (t mySQLTx) execute(ctx context.Context, statement string, args []any, rows *table) (affected int64, err error) {
	prepared, err := t.tx.PrepareContext(ctx, statement)
	if err != nil {
		return 0, err
	}
	defer prepared.Close()
	result, err := prepared.QueryContext(ctx, args...)
	if err != nil {
		if strings.HasPrefix(err.Error(), "sql: expected ") { // database/sql has no type for a wrong count.
			err = unfit{errors.New("params does not fit the statement's parameters: " + strings.TrimPrefix(err.Error(), "sql: "))}
		}
		return 0, err
	}
	if err := readMySQL(result, rows); err != nil {
		return 0, err
	}
	if rows.columns != nil {
		return int64(len(rows.rows)), t.checkWarnings(ctx)
	}
	// SHOW WARNINGS resets ROW_COUNT(), and on MySQL selecting that clears the warnings.
	if _, err := t.tx.ExecContext(ctx, "GET DIAGNOSTICS @baton_rows = ROW_COUNT"); err != nil {
		return 0, err
	}
	if err := t.checkWarnings(ctx); err != nil {
		return 0, err
	}
	err = t.tx.QueryRowContext(ctx, "SELECT @baton_rows").Scan(&affected)
	return max(affected, 0), err
}

func readMySQL(result *sql.Rows, rows *table) error {
	defer result.Close()
	types, err := result.ColumnTypes()
	if err != nil {
		return err
	}
	texts, into, values := make([]sql.NullString, len(types)), make([]any, len(types)), make([]any, len(types))
	for i, column := range types {
		rows.columns, into[i] = append(rows.columns, column.Name()), &texts[i]
	}
	for result.Next() {
		if err := result.Scan(into...); err != nil {
			return err
		}
		for i, text := range texts {
			values[i] = mySQLValue(rows, types[i].DatabaseTypeName(), text)
		}
		if err := rows.add(values); err != nil {
			return err
		}
	}
	return cmp.Or(result.Err(), result.Close())
}

func mySQLValue(rows *table, typeName string, text sql.NullString) any {
	if !text.Valid {
		return nil
	}
	switch strings.TrimPrefix(typeName, "UNSIGNED ") {
	case "TINYINT", "SMALLINT", "MEDIUMINT", "INT", "BIGINT", "YEAR", "DECIMAL", "FLOAT", "DOUBLE", "JSON":
		return rows.json([]byte(text.String))
	case "BIT", "BINARY", "VARBINARY", "TINYBLOB", "BLOB", "MEDIUMBLOB", "LONGBLOB":
	default:
		if utf8.ValidString(text.String) {
			return text.String
		}
	}
	return `\x` + hex.EncodeToString([]byte(text.String)) // As PostgreSQL writes bytes.
}
