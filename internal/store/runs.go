package store

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"math"
	"slices"
	"strings"

	"baton.example/baton/internal/core"
)

// RunFilter picks runs. A zero field picks all.
type RunFilter struct {
	Name   string
	Status core.Status
	Key    string
	Awaits core.Awaits
	// Live, without a Status, leaves out the runs that have ended. A failed one has not.
	Live bool
	// Runs created at Since or later, and before Until.
	Since, Until core.Time
}

// Runs returns up to limit of the runs that match, newest first. Their ids are
// below before, unless that is zero. Its cost does not grow with the number of runs.
func (db *DB) Runs(ctx context.Context, filter RunFilter, before core.ID, limit int) ([]*core.Run, error) {
	if limit <= 0 || filter.statuses() == nil {
		return nil, nil
	}
	from, to := firstID(filter.Since), upTo(before)
	if filter.Until != 0 {
		to = min(to, firstID(filter.Until))
	}
	scan := scanRecord[*core.Run](core.Runs)
	if filter.Name == "" && filter.Status == 0 && filter.Key == "" && filter.Awaits == 0 && !filter.Live {
		return db.walk(ctx, scan, newestRunsQuery, from, to, limit)
	}

	// In one snapshot, a run that changes status is neither missed nor seen twice.
	return db.inSnapshot(ctx, func(ctx context.Context, tx *sql.Tx) ([]*core.Run, error) {
		ids, err := newRunSearch(filter, db.dialect.traits().place).newest(ctx, tx, from, to, limit)
		if err != nil || len(ids) == 0 {
			return nil, err
		}
		return collect(ctx, tx, scan, `SELECT body FROM runs WHERE id IN (`+numbers(ids, "%d")+`) ORDER BY id DESC`)
	})
}

const newestRunsQuery = `SELECT body FROM runs WHERE id >= $1 AND id < $2 ORDER BY id DESC LIMIT $3`

// lastName sorts after every indexed name.
var lastName = bytes.Repeat([]byte{0xff}, maxIndexed+2)

func newRunSearch(filter RunFilter, place string) search {
	s := search{table: "runs", label: "name", place: place, low: []byte{}, high: lastName, statuses: filter.statuses()}
	if filter.Name != "" {
		s.low = indexed([]byte(filter.Name))
		s.high = s.low
	}
	if filter.Key != "" {
		s.label, s.low, s.high = "keyed", keyed(filter.Key, s.low), keyed(filter.Key, s.high)
	}
	return s
}

// keyed is the label of a run in the index by key, or nil if it has no key.
func keyed(key string, name []byte) []byte {
	if key == "" {
		return nil
	}
	short := indexed([]byte(key))
	return slices.Concat([]byte{byte(len(short))}, short, name)
}

// numbers writes integers as a list in SQL.
func numbers(values []int64, format string) string {
	parts := make([]string, len(values))
	for i, v := range values {
		parts[i] = fmt.Sprintf(format, v)
	}
	return strings.Join(parts, ", ")
}

// firstID is core.FirstID for any time, even one outside the range of ids.
func firstID(t core.Time) int64 {
	return int64(core.FirstID(min(max(t, 0), math.MaxInt64/core.IDSpread)))
}

// upTo turns a cursor, which is zero at the start, into a bound.
func upTo[T ~int64](before T) int64 { return cmp.Or(int64(before), math.MaxInt64) }
