package store

import (
	"context"
	"errors"
	"reflect"
	"sync/atomic"
	"testing"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/engine"
	"baton.example/baton/internal/testenv"
)

var ctx = context.Background()

// awkward is text that a text column would refuse or change.
const awkward = "a\x00b\xff'订单"

type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func ok(t failer, err error) {
	t.Helper()
	is(t, err, nil)
}

func is(t failer, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got error %v, want %v", err, want)
	}
}

func equal[T any](t failer, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+v\nwant %+v", got, want)
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func open(t testing.TB, dsn string) *DB {
	t.Helper()
	db, err := Open(ctx, dsn)
	ok(t, err)
	t.Cleanup(func() { ok(t, db.Close()) })
	return db
}

// onBoth runs a test on an empty database of each kind, and on PostgreSQL also behind a pooler.
func onBoth(t *testing.T, test func(*testing.T, *DB)) {
	t.Parallel()
	testenv.Databases(t, func(t *testing.T, dsn string) { test(t, open(t, dsn)) })
	t.Run("pooled", func(t *testing.T) { test(t, open(t, testenv.PgBouncer(t, testenv.Postgres(t)))) })
}

var stamps atomic.Int64

func batch(writes ...engine.Write) *engine.Batch {
	return &engine.Batch{Stamp: 1 + stamps.Add(1), Revision: anyRevision, Writes: writes}
}

func put(key core.Key, version int64, record core.Record) engine.Write {
	w := engine.Write{Key: key, Version: version, Record: record}
	if record != nil {
		w.Body = core.Marshal(record)
	}
	return w
}

func newRun(id core.ID, name, key string, status core.Status) engine.Write {
	return put(core.RunKey(id), 0, &core.Run{ID: id, Name: name, Key: key, Status: status})
}

func loadOne(db *DB, key core.Key) engine.Stored { return must(db.Load(ctx, []core.Key{key}))[0] }

func runIDs(runs []*core.Run) (ids []core.ID) {
	for _, r := range runs {
		ids = append(ids, r.ID)
	}
	return ids
}
