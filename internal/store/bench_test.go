package store

import (
	"path/filepath"
	"strings"
	"testing"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/testenv"
)

// BenchmarkRun times the five commits of a run with a key, each shared with 63 other runs.
func BenchmarkRun(b *testing.B) {
	b.Run("sqlite", func(b *testing.B) { benchmarkRun(b, filepath.Join(b.TempDir(), "baton.db")) })
	b.Run("postgres", func(b *testing.B) { benchmarkRun(b, testenv.Postgres(b)) })
}

func benchmarkRun(b *testing.B, dsn string) {
	const width, commits = 64, 5
	db := open(b, dsn)
	page := &core.Page{Entries: []*core.Entry{{Note: strings.Repeat("x", 80)}}}
	b.ResetTimer()
	for first := 0; first < b.N; first += width {
		var before [width]core.Record
		var version int64
		for n := range int64(commits) {
			next := batch()
			next.Revision = 0
			for i := range width {
				id := core.FirstID(1<<40) + core.ID(first+i)
				run := &core.Run{ID: id, Name: "orders", Key: id.String(), Status: core.Running, Reason: strings.Repeat("x", 80)}
				task := []core.Task{{Lane: core.NodeLane(1), Due: id.Time(), Owner: core.RunKey(id)}}
				switch n {
				case 0:
					next.Writes = append(next.Writes, put(core.EventKey("api", run.Key), 0, &core.Event{Seq: id, Data: make([]byte, 80)}))
					next.New = append(next.New, task...)
				case 2:
					next.Done, next.New = append(next.Done, task...), append(next.New, task...)
				case commits - 1:
					run.Status, run.Reason, next.Done = core.Succeeded, "", append(next.Done, task...)
				}
				w := put(core.RunKey(id), version, run)
				w.Before, before[i] = before[i], run
				next.Writes = append(next.Writes, w, put(core.PageKey(id, n+1), 0, page))
			}
			ok(b, db.Commit(ctx, next))
			version = next.Stamp
		}
	}
	b.StopTimer()
	size := `SELECT page_count * page_size FROM pragma_page_count, pragma_page_size`
	if _, isPostgres := db.dialect.(*postgres); isPostgres {
		size = `SELECT sum(pg_table_size(oid))::bigint FROM pg_class WHERE relnamespace = current_schema()::regnamespace`
	}
	b.ReportMetric(must(db.list(ctx, scanValue[float64], size))[0]/float64(b.N), "disk-B/op")
}
