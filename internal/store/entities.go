package store

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"math"
	"slices"

	"baton.example/baton/internal/core"
)

// EntityFilter picks entities of one machine.
type EntityFilter struct {
	Machine string
	// States are names as they are stored. None picks none.
	States []string
	// Overdue picks all if it is nil.
	Overdue *bool
}

// Entities returns up to limit of the entities that match, newest first and
// without their data. Their ids are below before, unless that is zero. Its cost
// does not grow with the number of entities.
func (db *DB) Entities(ctx context.Context, filter EntityFilter, before core.ID, limit int) ([]*core.Entity, error) {
	if limit <= 0 || len(filter.States) == 0 {
		return nil, nil
	}
	labels := make([][]byte, len(filter.States))
	for i, state := range filter.States {
		labels[i] = stateLabel(filter.Machine, state)
	}
	slices.SortFunc(labels, bytes.Compare)
	s := search{table: "entities", label: "name", place: "id", low: labels[0], high: labels[len(labels)-1]}
	if filter.Overdue == nil || *filter.Overdue {
		s.statuses = append(s.statuses, entityOverdue)
	}
	if filter.Overdue == nil || !*filter.Overdue {
		s.statuses = append(s.statuses, entityOnTime)
	}

	// In one snapshot, an entity that moves is neither missed nor seen twice.
	return db.inSnapshot(ctx, func(ctx context.Context, tx *sql.Tx) ([]*core.Entity, error) {
		groups, err := s.groups(ctx, tx, 0, upTo(before), math.MaxInt32)
		if err != nil {
			return nil, err
		}
		groups = slices.DeleteFunc(groups, func(g group) bool {
			_, wanted := slices.BinarySearchFunc(labels, g.label, bytes.Compare)
			return !wanted
		})
		ids, err := s.merge(ctx, tx, groups, 0, upTo(before), limit)
		if err != nil {
			return nil, err
		}

		// No index goes by id alone, so each group gives its share of the page.
		var page []*core.Entity
		for _, g := range groups {
			oldest := ids[len(ids)-1]
			if g.head < oldest {
				break
			}
			share, err := collect(ctx, tx, scanEntity,
				`SELECT body FROM entities WHERE name = $1 AND status = $2 AND id >= $3 AND id <= $4`, g.label, g.status, oldest, g.head)
			if err != nil {
				return nil, err
			}
			page = append(page, share...)
		}
		slices.SortFunc(page, func(a, b *core.Entity) int { return cmp.Compare(b.ID, a.ID) })
		return page, nil
	})
}

// scanEntity drops the data, of which a page could hold a gigabyte.
func scanEntity(row scanner) (*core.Entity, error) {
	e, err := scanRecord[*core.Entity](core.Entities)(row)
	if err == nil {
		e.Data = nil
	}
	return e, err
}

// Tally is what was counted in one state, by its stored name, during one bucket of time.
type Tally struct {
	// Bucket counts from 0.
	Bucket int64
	core.Count
}

// Totals returns all that has ever been counted for a machine.
func (db *DB) Totals(ctx context.Context, machine string) ([]Tally, error) {
	return db.tallies(ctx, machine, totals, totals+1, 1)
}

// Tallies returns what was counted in [since, until), by buckets in order of
// time. Those in which nothing happened are left out. Times are cut to whole minutes.
func (db *DB) Tallies(ctx context.Context, machine string, since, until core.Time, bucketMinutes int64) ([]Tally, error) {
	return db.tallies(ctx, machine, int64(since)/minuteMS, int64(until)/minuteMS, bucketMinutes)
}

func (db *DB) tallies(ctx context.Context, machine string, from, to, bucket int64) ([]Tally, error) {
	sums := spell(counts.fields, "CAST(sum(@) AS bigint)", ", ")
	return db.list(ctx, func(row scanner) (t Tally, err error) {
		err = row.Scan(&t.Bucket, &t.State, &t.In, &t.Out, &t.SpentMS, &t.Entities, &t.Overdue, &t.Rejected)
		return t, err
	}, `SELECT (minute - $1) / $2, state, `+sums+` FROM counts WHERE machine = $3 AND minute >= $1 AND minute < $4 GROUP BY 1, 2 ORDER BY 1`,
		from, bucket, []byte(machine), to)
}
