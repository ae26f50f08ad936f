package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"baton.example/baton/internal/core"
)

// taskColumns are what scanTask reads.
const taskColumns = `coalesce(t.full_lane, t.lane), t.due, coalesce(t.full_owner, t.owner)`

// lanesQuery gives the first task of each lane, by hopping from lane to lane in the index.
const lanesQuery = `
	WITH RECURSIVE lanes (name) AS (
		SELECT (SELECT lane FROM tasks ORDER BY lane LIMIT 1)
		UNION ALL
		SELECT (SELECT lane FROM tasks WHERE lane > name ORDER BY lane LIMIT 1) FROM lanes WHERE name IS NOT NULL
	)
	SELECT coalesce((SELECT full_lane FROM tasks WHERE lane = name ORDER BY due LIMIT 1), name),
		(SELECT due FROM tasks WHERE lane = name ORDER BY due LIMIT 1)
	FROM lanes WHERE name IS NOT NULL`

// Lanes returns the earliest due time in each lane that has tasks.
func (db *DB) Lanes(ctx context.Context) (map[string]core.Time, error) {
	ctx, cancel := context.WithTimeout(ctx, db.timeout)
	defer cancel()
	heads, err := db.dialect.lanes(ctx)
	if err != nil {
		return nil, fmt.Errorf("list lanes: %w", err)
	}
	lanes := make(map[string]core.Time, len(heads))
	for _, head := range heads {
		lanes[head.Lane] = head.Due
	}
	return lanes, nil
}

// Due returns up to limit of a lane's tasks that are due by a time, earliest
// first. For a few seconds they are given again only to this DB.
func (db *DB) Due(ctx context.Context, lane string, by core.Time, limit int) ([]core.Task, error) {
	ctx, cancel := context.WithTimeout(ctx, db.timeout)
	defer cancel()
	due, err := db.dialect.due(ctx, indexed([]byte(lane)), by, max(limit, 0))
	if err != nil {
		return nil, fmt.Errorf("take due tasks: %w", err)
	}
	slices.SortFunc(due, func(a, b core.Task) int { return compareTasks(&a, &b) })
	return due, nil
}

// Beat renews a node's lease, or with zero ends it, and returns the nodes whose leases hold.
func (db *DB) Beat(ctx context.Context, node core.ID, lease time.Duration) ([]core.ID, error) {
	ctx, cancel := context.WithTimeout(ctx, db.timeout)
	defer cancel()
	live, err := db.dialect.beat(ctx, node, lease)
	if err != nil {
		return nil, fmt.Errorf("renew the node's lease: %w", err)
	}
	return live, nil
}

func (tx *transaction) tasks(done, added []core.Task) {
	for _, t := range sorted(done, compareTasks) {
		tx.row(tasks, discard).bytes(indexed([]byte(t.Lane))).int(int64(t.Due)).bytes(indexed(t.Owner.Bytes()))
	}
	for _, t := range sorted(added, compareTasks) {
		lane, owner := []byte(t.Lane), t.Owner.Bytes()
		tx.row(tasks, ensure).bytes(unlessIndexed(lane)).bytes(unlessIndexed(owner)).
			bytes(indexed(lane)).int(int64(t.Due)).bytes(indexed(owner))
	}
}

func compareTasks(a, b *core.Task) int {
	return cmp.Or(strings.Compare(a.Lane, b.Lane), cmp.Compare(a.Due, b.Due), compareKeys(&a.Owner, &b.Owner))
}

// scanLane reads a row of lanesQuery, as a task without its owner.
func scanLane(row scanner) (core.Task, error) {
	var lane []byte
	var due int64
	err := row.Scan(&lane, &due)
	return core.Task{Lane: string(lane), Due: core.Time(due)}, err
}

func scanTask(row scanner) (core.Task, error) {
	var lane, owner []byte
	var due int64
	if err := row.Scan(&lane, &due, &owner); err != nil {
		return core.Task{}, err
	}
	key, err := core.ParseKey(owner)
	return core.Task{Lane: string(lane), Due: core.Time(due), Owner: key}, err
}
