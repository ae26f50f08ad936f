package store

import (
	"cmp"
	"context"
	"strings"

	"baton.example/baton/internal/core"
)

// The values of an entity's status column.
const (
	entityAbsent int64 = iota // it only holds early events, or is being deleted
	entityOnTime
	entityOverdue
)

func entityStatus(e *core.Entity) int64 {
	switch {
	case !e.Exists():
		return entityAbsent
	case e.IsOverdue():
		return entityOverdue
	}
	return entityOnTime
}

// stateLabel is the name under which the entities in one state are indexed. Names have no slash.
func stateLabel(machine, state string) []byte { return indexed([]byte(machine + "/" + state)) }

const (
	minuteMS = 60_000
	// totals is the minute of the rows that add up all the others.
	totals = 0
)

func (tx *transaction) counts(all []core.Count, at core.Time) {
	ordered := sorted(all, func(a, b *core.Count) int {
		return cmp.Or(strings.Compare(a.Machine, b.Machine), strings.Compare(a.State, b.State))
	})
	for _, minute := range [...]int64{totals, int64(at) / minuteMS} {
		for _, c := range ordered {
			tx.row(counts, add).int(c.In).int(c.Out).int(c.SpentMS).int(c.Entities).int(c.Overdue).int(c.Rejected).
				text(c.Machine).int(minute).text(c.State)
		}
	}
}

// Occupancy counts a machine's entities by the state that they are stored with.
func (db *DB) Occupancy(ctx context.Context, machine string) (map[string]int64, error) {
	rows, err := db.list(ctx, func(row scanner) (c core.Count, err error) {
		err = row.Scan(&c.State, &c.Entities)
		return c, err
	}, `SELECT state, entities FROM counts WHERE machine = $1 AND minute = $2 AND entities > 0`, []byte(machine), totals)
	occupancy := make(map[string]int64, len(rows))
	for _, c := range rows {
		occupancy[c.State] = c.Entities
	}
	return occupancy, err
}
