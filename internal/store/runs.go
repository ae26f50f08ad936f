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
	// Runs created at Since or later, and before Until.
	Since, Until core.Time
}

// Runs returns up to limit of the runs that match, newest first. Their ids are
// below before, unless that is zero. Its cost does not grow with the number of runs.
func (db *DB) Runs(ctx context.Context, filter RunFilter, before core.ID, limit int) ([]*core.Run, error) {
	if limit <= 0 {
		return nil, nil
	}
	from, to := firstID(filter.Since), upTo(before)
	if filter.Until != 0 {
		to = min(to, firstID(filter.Until))
	}
	scan := scanRecord[*core.Run](core.Runs)
	if filter.Name == "" && filter.Status == 0 && filter.Key == "" {
		return list(ctx, db, scan, newestRunsQuery, from, to, limit)
	}

	ctx, cancel := context.WithTimeout(ctx, db.timeout)
	defer cancel()
	// In one snapshot, a run that changes status is neither missed nor seen twice.
	tx, err := db.dialect.snapshot(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { _ = tx.Rollback() }()
	ids, err := newRunSearch(filter, db.dialect.traits().place).newest(ctx, tx, from, to, limit)
	if err != nil || len(ids) == 0 {
		return nil, err
	}
	return collect(ctx, tx, scan, `SELECT body FROM runs WHERE id IN (`+numbers(ids, "%d")+`) ORDER BY id DESC`)
}

const newestRunsQuery = `SELECT body FROM runs WHERE id >= $1 AND id < $2 ORDER BY id DESC LIMIT $3`

// runSearch finds runs by one of the two indexes, which have the same shape:
// a label, the status, the id. The runs that share a label and a status form a
// group that the index holds in order, and a filter is a merge of some groups.
type runSearch struct {
	// label and place name the index's first and last columns.
	label, place string
	// Labels from low to high, inclusive, match.
	low, high []byte
	statuses  []core.Status
}

// lastName sorts after every indexed name.
var lastName = bytes.Repeat([]byte{0xff}, maxIndexed+2)

func newRunSearch(filter RunFilter, place string) runSearch {
	s := runSearch{label: "name", place: place, low: []byte{}, high: lastName, statuses: core.Statuses}
	if filter.Name != "" {
		s.low = indexed([]byte(filter.Name))
		s.high = s.low
	}
	if filter.Key != "" {
		s.label, s.low, s.high = "keyed", keyed(filter.Key, s.low), keyed(filter.Key, s.high)
	}
	if filter.Status != 0 {
		s.statuses = []core.Status{filter.Status}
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

// group is the runs with one label and status, of which head is the newest in range.
type group struct {
	label        []byte
	status, head int64
}

// newest returns the highest ids in [from, to), highest first.
func (s runSearch) newest(ctx context.Context, tx *sql.Tx, from, to int64, limit int) ([]int64, error) {
	groups, err := collect(ctx, tx, func(row scanner) (g group, err error) {
		err = row.Scan(&g.label, &g.status, &g.head)
		return g, err
	}, s.groupsQuery(), s.low, s.high, from, to, limit)
	if err != nil {
		return nil, err
	}
	var ids []int64
	for _, g := range groups {
		if len(ids) == limit {
			from = ids[limit-1] // Only a newer run can still enter the page.
		}
		if g.head < from {
			break
		}
		more, err := collect(ctx, tx, scanValue[int64], s.membersQuery(), g.label, g.status, from, to, limit)
		if err != nil {
			return nil, err
		}
		ids = append(ids, more...)
		slices.SortFunc(ids, func(a, b int64) int { return cmp.Compare(b, a) })
		ids = ids[:min(len(ids), limit)]
	}
	return ids, nil
}

// groupsQuery hops from label to label, and gives the groups with the newest heads.
func (s runSearch) groupsQuery() string {
	return fmt.Sprintf(`
		WITH RECURSIVE labels (label) AS (
			SELECT (SELECT %[1]s FROM runs WHERE %[1]s >= $1 AND %[1]s <= $2 ORDER BY %[1]s LIMIT 1)
			UNION ALL
			SELECT (SELECT %[1]s FROM runs WHERE %[1]s > label AND %[1]s <= $2 ORDER BY %[1]s LIMIT 1)
			FROM labels WHERE label < $2
		), statuses (wanted) AS (VALUES %[3]s), heads AS MATERIALIZED (
			SELECT label, wanted, (
				SELECT %[2]s FROM runs WHERE %[1]s = label AND status = wanted AND %[2]s >= $3 AND %[2]s < $4
				ORDER BY %[2]s DESC LIMIT 1
			) AS head FROM labels, statuses WHERE label IS NOT NULL
		)
		SELECT label, wanted, head FROM heads WHERE head IS NOT NULL ORDER BY head DESC LIMIT $5`,
		s.label, s.place, numbers(s.statuses, "(%d)"))
}

func (s runSearch) membersQuery() string {
	return fmt.Sprintf(`
		SELECT %[2]s FROM runs WHERE %[1]s = $1 AND status = $2 AND %[2]s >= $3 AND %[2]s < $4
		ORDER BY %[2]s DESC LIMIT $5`, s.label, s.place)
}

// numbers writes integers as a list in SQL.
func numbers[T ~int64 | ~uint8](values []T, format string) string {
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
