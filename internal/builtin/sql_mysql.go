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
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-sql-driver/mysql"

	"baton.example/baton/internal/expr"
)

type mySQL struct{ pool *sql.DB }

func openMySQL(address string) (database, error) {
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

// run always prepares, which refuses more than one statement.
func (t mySQLTx) run(ctx context.Context, statement string, params []any, rows *table) (affected int64, err error) {
	prepared, err := t.tx.PrepareContext(ctx, statement)
	if err != nil {
		return 0, err
	}
	defer prepared.Close()
	args := make([]any, len(params))
	for i, param := range params {
		args[i] = mySQLParam(param)
	}
	result, err := prepared.QueryContext(ctx, args...)
	if err != nil {
		if strings.HasPrefix(err.Error(), "sql: expected ") { // database/sql has no type for a wrong count.
			err = unfit{errors.New("params does not fit the statement's parameters: " + strings.TrimPrefix(err.Error(), "sql: "))}
		}
		return 0, err
	}
	if err := readMySQL(result, rows); err != nil || rows.columns != nil {
		return int64(len(rows.rows)), err
	}
	err = t.tx.QueryRowContext(ctx, "SELECT ROW_COUNT()").Scan(&affected)
	return max(affected, 0), err
}

// mySQLParam sends a number that is not whole as text, and never as a float.
func mySQLParam(param any) any {
	switch p := param.(type) {
	case nil, bool:
		return p
	case expr.Number:
		if whole, ok := p.Int64(); ok {
			return whole
		} else if large, err := strconv.ParseUint(string(p), 10, 64); err == nil {
			return large
		}
	}
	text, _ := expr.Text(param) // Only null has none.
	return text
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
