// Package testenv gives tests real servers to talk to.
//
// BATON_TEST_POSTGRES, BATON_TEST_MYSQL and BATON_TEST_AMQP hold the servers'
// URLs, and default to servers on loopback. A test whose server is missing is skipped, unless
// CI=true, when it fails.
package testenv

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	defaultPostgres = "postgres://root@127.0.0.1:5432/postgres"
	defaultAMQP     = "amqp://guest:guest@127.0.0.1:5672/"

	patience = time.Minute
)

// Need does nothing if err is nil. Otherwise it skips the test for want of
// what, or fails it when CI=true.
func Need(t testing.TB, what string, err error) {
	t.Helper()
	if err == nil {
		return
	}
	if os.Getenv("CI") == "true" {
		t.Fatalf("needs %s: %v", what, err)
	}
	// `make test` names a file in which to gather what was skipped.
	if path := os.Getenv("BATON_TEST_SKIPS"); path != "" {
		if err := appendLine(path, "tests that need "+what); err != nil {
			t.Fatalf("record a skip: %v", err)
		}
	}
	t.Skipf("needs %s: %v", what, err)
}

func appendLine(path, line string) error {
	file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(line + "\n")
	return errors.Join(err, file.Close())
}

// Databases runs a test on an empty database of each kind, as the subtests
// "sqlite" and "postgres".
func Databases(t *testing.T, test func(t *testing.T, dsn string)) {
	t.Helper()
	t.Run("sqlite", func(t *testing.T) { test(t, filepath.Join(t.TempDir(), "baton.db")) })
	t.Run("postgres", func(t *testing.T) { test(t, Postgres(t)) })
}

// Postgres returns the URL of an empty database that is dropped when the test ends.
func Postgres(t testing.TB) string {
	t.Helper()
	Need(t, "PostgreSQL", reachPostgres())
	address, err := url.Parse(postgresURL())
	if err != nil {
		t.Fatal("BATON_TEST_POSTGRES is not a URL")
	}
	name := "baton_test_" + strings.ToLower(rand.Text())
	if err := administer("CREATE DATABASE " + name); err != nil {
		t.Fatalf("create a database: %v", err)
	}
	t.Cleanup(func() {
		if err := administer("DROP DATABASE " + name + " WITH (FORCE)"); err != nil {
			t.Errorf("drop database %s: %v", name, err)
		}
	})
	address.Path = "/" + name
	return address.String()
}

func postgresURL() string { return cmp.Or(os.Getenv("BATON_TEST_POSTGRES"), defaultPostgres) }

var reachPostgres = sync.OnceValue(func() error { return administer("SELECT 1") })

// administer runs one statement on a connection of its own.
func administer(statement string) error {
	return execute(context.Background(), postgresURL(), statement)
}

func execute(ctx context.Context, url, statement string) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }()
	_, err = conn.Exec(ctx, statement)
	return err
}

// RabbitMQ returns the URL of a broker that all tests share, so each must use
// exchanges and queues of its own, and delete them.
func RabbitMQ(t testing.TB) string {
	t.Helper()
	Need(t, "RabbitMQ", reachRabbitMQ())
	return amqpURL()
}

func amqpURL() string { return cmp.Or(os.Getenv("BATON_TEST_AMQP"), defaultAMQP) }

var reachRabbitMQ = sync.OnceValue(func() error { return dialRabbitMQ(amqpURL()) })
