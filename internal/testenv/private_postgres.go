package testenv

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
)

// The signals that stop PostgreSQL. After an immediate stop, it starts as after a crash.
const (
	FastStop      = syscall.SIGINT
	ImmediateStop = syscall.SIGQUIT
)

// PrivatePostgres is a database server of the caller's own, on loopback.
type PrivatePostgres struct {
	Process
	Addr string

	home home
}

// StartPostgres starts an empty server with the given settings, each NAME=VALUE.
func StartPostgres(ctx context.Context, settings ...string) (*PrivatePostgres, error) {
	server, err := findProgram("/usr/lib/postgresql/*/bin/postgres")
	if err != nil {
		return nil, err
	}
	h, err := newHome("postgres")
	if err != nil {
		return nil, err
	}
	port := FreePort()
	args := []string{"-D", "data", "-h", "127.0.0.1", "-p", port, "-k", ""}
	for _, setting := range settings {
		args = append(args, "-c", setting)
	}
	p := &PrivatePostgres{Addr: "127.0.0.1:" + port, home: h}
	p.Process = h.process(func(ctx context.Context) error { return execute(ctx, p.URL(p.Addr), "SELECT 1") }, server, args...)
	if _, err = h.run(filepath.Join(filepath.Dir(server), "initdb"), "-D", "data", "-U", "baton", "-A", "trust", "--no-sync"); err == nil {
		err = p.Start(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

// URL reaches the database at an address: its own, or that of a proxy.
func (*PrivatePostgres) URL(addr string) string {
	return "postgres://baton@" + addr + "/postgres?sslmode=disable"
}

// Close ends the server and removes its files.
func (p *PrivatePostgres) Close() error {
	return errors.Join(p.Stop(ImmediateStop), os.RemoveAll(p.home.dir))
}

// Round robin gives each transaction another connection than the last, so that any reliance on a session shows.
const bouncerSettings = `[databases]
baton = host=%s port=%d dbname=%s user=%s %s
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %s
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 4
server_round_robin = 1
`

// PgBouncer returns the URL of a private pooler, in transaction mode, in front of a database.
func PgBouncer(t testing.TB, dsn string) string {
	t.Helper()
	program, err := findProgram("/usr/sbin/pgbouncer")
	Need(t, "pgbouncer", err)
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	db, err := pgx.ParseConfig(dsn)
	check(err)
	h, err := newHome("postgres")
	check(err)
	port, password := FreePort(), ""
	if db.Password != "" {
		password = "password='" + db.Password + "'"
	}
	url := "postgres://baton@127.0.0.1:" + port + "/baton?sslmode=disable"
	pooler := h.process(func(ctx context.Context) error { return execute(ctx, url, "SELECT 1") }, program, "pgbouncer.ini")
	t.Cleanup(func() { check(errors.Join(pooler.Stop(os.Kill), os.RemoveAll(h.dir))) })
	settings := fmt.Appendf(nil, bouncerSettings, db.Host, db.Port, db.Database, db.User, password, port)
	check(os.WriteFile(filepath.Join(h.dir, "pgbouncer.ini"), settings, 0o644)) // Only the owner can enter the directory.
	check(pooler.Start(t.Context()))
	return url
}
