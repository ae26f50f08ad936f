package store

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"baton.example/baton/internal/core"
)

var stats = &table{
	name: "stats", key: []column{integer("minute"), blob("subject"), integer("alerted")},
	fields: []column{
		integer("started"), integer("succeeded"), integer("failed"), integer("undone"), integer("cancelled"),
		integer("suppressed"), integer("expired"), integer("took_ms"), integer("events"), integer("duplicates"), integer("dead_letters"),
	},
	verbs: []verb{discard, add},
}

// Stats counts what the whole cluster did. Each node adds its share every few seconds.
type Stats struct {
	Started, Succeeded, Failed, Undone, Cancelled, Suppressed, Expired int64
	// TookMS adds up the time from start to end of the runs that succeeded.
	TookMS int64
	// These are counted under the empty subject.
	Events, Duplicates, DeadLetters int64
}

// columns follows the order of the table's fields.
func (s *Stats) columns() []*int64 {
	return []*int64{
		&s.Started, &s.Succeeded, &s.Failed, &s.Undone, &s.Cancelled, &s.Suppressed, &s.Expired,
		&s.TookMS, &s.Events, &s.Duplicates, &s.DeadLetters,
	}
}

// Add adds the numbers of another.
func (s *Stats) Add(other Stats) {
	more := other.columns()
	for i, n := range s.columns() {
		*n += *more[i]
	}
}

// Subject is the name under which a definition's runs are counted. Names have no slash.
func Subject(kind, name string) string { return kind + "/" + name }

// StatsKey says where numbers are added.
type StatsKey struct {
	// Minute counts from the Unix epoch.
	Minute  int64
	Subject string
	// Alerted sets apart what alerts have caused, so that no alert measures it.
	Alerted bool
}

func (s *step) statsKey(key StatsKey) *step {
	return s.int(key.Minute).text(key.Subject).int(oneIf(key.Alerted))
}

func oneIf(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

func compareStatsKeys(a, b StatsKey) int {
	return cmp.Or(cmp.Compare(a.Minute, b.Minute), strings.Compare(a.Subject, b.Subject), cmp.Compare(oneIf(a.Alerted), oneIf(b.Alerted)))
}

// AddStats adds to the statistics, in one transaction.
func (db *DB) AddStats(ctx context.Context, additions map[StatsKey]*Stats) error {
	tx := newTransaction(anyRevision)
	for _, key := range slices.SortedFunc(maps.Keys(additions), compareStatsKeys) {
		row := tx.row(stats, add)
		for _, n := range additions[key].columns() {
			row.int(*n)
		}
		row.statsKey(key)
	}
	return db.write(ctx, tx)
}

// ForgetStats deletes the statistics from before a time, in small transactions.
func (db *DB) ForgetStats(ctx context.Context, before core.Time) error {
	const step = 500
	for {
		keys, err := db.walk(ctx, func(row scanner) (key StatsKey, err error) {
			err = row.Scan(&key.Minute, &key.Subject, &key.Alerted)
			return key, err
		}, `SELECT minute, subject, alerted FROM stats WHERE minute < $1 ORDER BY 1, 2, 3 LIMIT $2`, int64(before)/minuteMS, step)
		if err != nil || len(keys) == 0 {
			return err
		}
		tx := newTransaction(anyRevision)
		for _, key := range keys {
			tx.row(stats, discard).statsKey(key)
		}
		if err := db.write(ctx, tx); err != nil {
			return err
		}
	}
}

// StatsFilter picks the statistics of [Since, Until). Times are cut to whole minutes.
type StatsFilter struct {
	Since, Until core.Time
	// Subject picks all if it is empty.
	Subject string
	// Unalerted leaves out what alerts have caused.
	Unalerted bool
}

// StatsSum is the sum of one bucket of time, counted from 0, or of one subject.
type StatsSum struct {
	Bucket  int64
	Subject string
	Stats
}

// StatsByTime returns sums by buckets, in order. Those in which nothing happened are left out.
func (db *DB) StatsByTime(ctx context.Context, filter StatsFilter, bucketMinutes int64) ([]StatsSum, error) {
	return db.sumStats(ctx, filter, numbers([]int64{bucketMinutes}, "(minute - $1) / %d"), func(s *StatsSum) any { return &s.Bucket })
}

// StatsBySubject returns sums by subjects, in order.
func (db *DB) StatsBySubject(ctx context.Context, filter StatsFilter) ([]StatsSum, error) {
	return db.sumStats(ctx, filter, "subject", func(s *StatsSum) any { return &s.Subject })
}

func (db *DB) sumStats(ctx context.Context, f StatsFilter, group string, into func(*StatsSum) any) ([]StatsSum, error) {
	where, args := "minute >= $1 AND minute < $2 AND alerted <= $3", []any{int64(f.Since) / minuteMS, int64(f.Until) / minuteMS, oneIf(!f.Unalerted)}
	if f.Subject != "" {
		where, args = where+" AND subject = $4", append(args, []byte(f.Subject))
	}
	return db.list(ctx, func(row scanner) (sum StatsSum, err error) {
		targets := []any{into(&sum)}
		for _, n := range sum.columns() {
			targets = append(targets, n)
		}
		err = row.Scan(targets...)
		return sum, err
	}, `SELECT `+group+`, `+spell(stats.fields, "CAST(sum(@) AS bigint)", ", ")+` FROM stats WHERE `+where+` GROUP BY 1 ORDER BY 1`, args...)
}
