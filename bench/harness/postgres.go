package harness

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"net/url"
	"os"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

var poolSize = flag.Int("pool", 20, "PostgreSQL connections of the app")

// postgresURL names a server on this machine, and a role that may create databases.
var postgresURL = cmp.Or(os.Getenv("BENCH_POSTGRES"), "postgres://root@127.0.0.1:5432/postgres?sslmode=disable")

// database is a PostgreSQL database that lives for one round.
type database struct {
	name       string
	postmaster int
}

// LaunchOnPostgres is a Launch that starts the app on an empty database.
func LaunchOnPostgres(ctx context.Context, r *Round) (Engine, error) {
	address, err := r.CreateDatabase(ctx, "")
	if err != nil {
		return Engine{}, err
	}
	query := address.Query()
	query.Set("pool_max_conns", strconv.Itoa(*poolSize))
	address.RawQuery = query.Encode()
	r.Store = address.String()
	return r.StartApp(ctx)
}

// CreateDatabase makes the round's database, as a copy of the seed or, without one, empty.
func (r *Round) CreateDatabase(ctx context.Context, seed Seed) (*url.URL, error) {
	db := &database{name: uniqueName()}
	address, err := databaseURL(db.name)
	if err != nil {
		return nil, err
	}
	create := "CREATE DATABASE " + db.name
	if seed != "" { // The default strategy would pass the whole copy through the WAL.
		create += " STRATEGY FILE_COPY TEMPLATE " + seed.database()
	}
	r.database = db
	return address, withPostgres(ctx, postgresURL, func(conn *pgx.Conn) error {
		db.postmaster = int(statField(int(conn.PgConn().PID()), statParent))
		_, err := conn.Exec(ctx, create)
		return err
	})
}

// OpenPool connects the app to the database that LaunchOnPostgres made.
func OpenPool(ctx context.Context) (*pgxpool.Pool, error) { return pgxpool.New(ctx, Store()) }

// PostgresVersion asks the server for its version.
func PostgresVersion(ctx context.Context) (version string, err error) {
	err = withPostgres(ctx, postgresURL, func(conn *pgx.Conn) error {
		version = conn.PgConn().ParameterStatus("server_version")
		return nil
	})
	return version, err
}

func (d *database) size(ctx context.Context) (bytes int64, err error) {
	err = withPostgres(ctx, postgresURL, func(conn *pgx.Conn) error {
		return conn.QueryRow(ctx, "SELECT pg_database_size($1)", d.name).Scan(&bytes)
	})
	return bytes, err
}

func dropDatabase(ctx context.Context, identifier string) error {
	return execute(ctx, postgresURL, "DROP DATABASE IF EXISTS "+identifier+" WITH (FORCE)")
}

func databaseURL(name string) (*url.URL, error) {
	address, err := url.Parse(postgresURL)
	if err != nil {
		return nil, errors.New("BENCH_POSTGRES is not a URL") // The parser's error would quote the password.
	}
	address.Path = "/" + name
	return address, nil
}

func execute(ctx context.Context, address, statement string) error {
	return withPostgres(ctx, address, func(conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, statement)
		return err
	})
}

func withPostgres(ctx context.Context, address string, use func(*pgx.Conn) error) error {
	conn, err := pgx.Connect(ctx, address)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	return use(conn)
}

// uniqueName names a database or a queue on a server that others use too.
func uniqueName() string { return "bench_" + strings.ToLower(rand.Text()[:10]) }
