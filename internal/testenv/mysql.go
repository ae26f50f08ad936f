package testenv

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"
)

// MySQL returns the URL of an empty database, on MySQL or MariaDB, that is dropped when the test ends.
func MySQL(t testing.TB) string {
	t.Helper()
	address, err := url.Parse(cmp.Or(os.Getenv("BATON_TEST_MYSQL"), "mysql://root@127.0.0.1:3306"))
	if err != nil {
		t.Fatal("BATON_TEST_MYSQL is not a URL")
	}
	config := mysql.NewConfig()
	config.Net, config.Addr, config.User = "tcp", address.Host, address.User.Username()
	config.Passwd, _ = address.User.Password()
	administer := func(statement string) error {
		db, err := sql.Open("mysql", config.FormatDSN())
		if err != nil {
			return err
		}
		defer db.Close()
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		_, err = db.ExecContext(ctx, statement)
		return err
	}
	Need(t, "MySQL or MariaDB", administer("DO 1"))
	name := "baton_test_" + strings.ToLower(rand.Text())
	if err := administer("CREATE DATABASE " + name + " CHARACTER SET utf8mb4"); err != nil {
		t.Fatalf("create a database: %v", err)
	}
	t.Cleanup(func() {
		if err := administer("DROP DATABASE " + name); err != nil {
			t.Errorf("drop database %s: %v", name, err)
		}
	})
	address.Path = "/" + name
	return address.String()
}
