package store

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"
)

// search finds runs or entities by an index of one shape: a label, the status,
// the id. The rows that share a label and a status form a group that the index
// holds in order, and a filter is a merge of some groups.
type search struct {
	// label and place name the index's first and last columns.
	table, label, place string
	// Labels from low to high, inclusive, match.
	low, high []byte
	statuses  []int64
}

// group is the rows with one label and status, of which head is the newest in range.
type group struct {
	label        []byte
	status, head int64
}

// newest returns the highest ids in [from, to), highest first.
func (s search) newest(ctx context.Context, tx *sql.Tx, from, to int64, limit int) ([]int64, error) {
	groups, err := s.groups(ctx, tx, from, to, limit)
	if err != nil {
		return nil, err
	}
	return s.merge(ctx, tx, groups, from, to, limit)
}

// groups returns up to limit of the groups with ids in [from, to), newest head first.
func (s search) groups(ctx context.Context, tx *sql.Tx, from, to int64, limit int) ([]group, error) {
	return collect(ctx, tx, func(row scanner) (g group, err error) {
		err = row.Scan(&g.label, &g.status, &g.head)
		return g, err
	}, s.groupsQuery(), s.low, s.high, from, to, limit)
}

// merge is newest for some of what groups returned.
func (s search) merge(ctx context.Context, tx *sql.Tx, groups []group, from, to int64, limit int) ([]int64, error) {
	var ids []int64
	for _, g := range groups {
		if len(ids) == limit {
			from = ids[limit-1] // Only a newer row can still enter the page.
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
func (s search) groupsQuery() string {
	return fmt.Sprintf(`
		WITH RECURSIVE labels (label) AS (
			SELECT (SELECT %[1]s FROM %[4]s WHERE %[1]s >= $1 AND %[1]s <= $2 ORDER BY %[1]s LIMIT 1)
			UNION ALL
			SELECT (SELECT %[1]s FROM %[4]s WHERE %[1]s > label AND %[1]s <= $2 ORDER BY %[1]s LIMIT 1)
			FROM labels WHERE label < $2
		), statuses (wanted) AS (VALUES %[3]s), heads AS MATERIALIZED (
			SELECT label, wanted, (
				SELECT %[2]s FROM %[4]s WHERE %[1]s = label AND status = wanted AND %[2]s >= $3 AND %[2]s < $4
				ORDER BY %[2]s DESC LIMIT 1
			) AS head FROM labels, statuses WHERE label IS NOT NULL
		)
		SELECT label, wanted, head FROM heads WHERE head IS NOT NULL ORDER BY head DESC LIMIT $5`,
		s.label, s.place, numbers(s.statuses, "(%d)"), s.table)
}

func (s search) membersQuery() string {
	return fmt.Sprintf(`
		SELECT %[2]s FROM %[3]s WHERE %[1]s = $1 AND status = $2 AND %[2]s >= $3 AND %[2]s < $4
		ORDER BY %[2]s DESC LIMIT $5`, s.label, s.place, s.table)
}
