package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/engine"
)

// Load returns one Stored per key, in order.
func (db *DB) Load(ctx context.Context, keys []core.Key) ([]engine.Stored, error) {
	stored := make([]engine.Stored, len(keys))
	if len(keys) == 0 {
		return stored, nil
	}
	tx := newTransaction(anyRevision)
	asked := map[*table][]int{} // for each row of a table's step, its place in keys
	for i, key := range keys {
		t, err := tableOf(key)
		if err != nil {
			return nil, err
		}
		tx.row(t, load).key(key)
		asked[t] = append(asked[t], i)
	}
	ctx, cancel := context.WithTimeout(ctx, db.timeout)
	defer cancel()
	err := db.dialect.fetch(ctx, slices.Collect(tx.all()), func(s *step, row int, version int64, body []byte) error {
		i := asked[s.table][row]
		record, err := core.Unmarshal(keys[i].Table, body)
		stored[i] = engine.Stored{Record: record, Version: version, Size: len(body)}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("load records: %w", err)
	}
	return stored, nil
}

// Commit writes the batch durably and whole.
func (db *DB) Commit(ctx context.Context, batch *engine.Batch) error {
	tx := newTransaction(batch.Revision)
	tx.alone = batch.Alone
	// Rows go in key order, so that committers queue for locks and do not deadlock.
	for _, c := range sorted(batch.Checks, func(a, b *engine.Check) int { return compareKeys(&a.Key, &b.Key) }) {
		if err := tx.check(*c, present); err != nil {
			return err
		}
	}
	for _, w := range sorted(batch.Writes, func(a, b *engine.Write) int { return compareKeys(&a.Key, &b.Key) }) {
		var err error
		switch {
		case w.Record == nil:
			err = tx.check(w.Check, remove)
		case w.Version == 0:
			err = tx.put(w, insert, batch.Stamp)
		case sameFields(w.Before, w.Record):
			err = tx.put(w, update, batch.Stamp)
		default:
			err = tx.put(w, rewrite, batch.Stamp)
		}
		if err != nil {
			return err
		}
	}
	tx.tasks(batch.Done, batch.New)
	tx.audit(batch.Audits...)
	tx.counts(batch.Counts, batch.At)
	return db.write(ctx, tx)
}

// Alone runs a function while other nodes' commits wait.
func (db *DB) Alone(ctx context.Context, run func() error) error { return db.dialect.alone(ctx, run) }

// check adds a demand that a record is absent, or else applies v to the version expected.
func (tx *transaction) check(c engine.Check, v verb) error {
	t, err := checkedTable(c)
	switch {
	case err != nil:
		return err
	case c.Version == 0:
		tx.row(t, absent).key(c.Key)
	default:
		tx.row(t, v).key(c.Key).version(c.Version)
	}
	return nil
}

// put adds an insert, update or rewrite.
func (tx *transaction) put(w *engine.Write, v verb, stamp int64) error {
	t, err := checkedTable(w.Check)
	if err != nil {
		return err
	}
	row := tx.row(t, v)
	if v != update {
		switch r := w.Record.(type) {
		case *core.Event:
			row.int(int64(r.Seq))
		case *core.Entity:
			row.int(int64(r.ID)).int(entityStatus(r)).bytes(stateLabel(r.Machine, r.State))
		case *core.Run:
			name := indexed([]byte(r.Name))
			row.int(runStatus(r.Status, r.Awaits())).bytes(name).bytes(keyed(r.Key, name))
		}
	}
	row.version(stamp).bytes(w.Body).key(w.Key)
	if v != insert {
		row.version(w.Version)
	}
	return nil
}

// sameFields reports whether two records are versions of an unfinished run that differ only in their bodies.
func sameFields(before, after core.Record) bool {
	a, _ := before.(*core.Run)
	b, _ := after.(*core.Run)
	return a != nil && b != nil && a.Status == b.Status && a.Awaits() == b.Awaits() && !b.Status.Final() && a.Name == b.Name && a.Key == b.Key
}

func tableOf(key core.Key) (*table, error) {
	switch {
	case key.Table == core.Events:
		return events, nil
	case key.Table == core.Runs:
		return runs, nil
	case key.Table == core.Entities:
		return entities, nil
	case key.Table == core.Pages:
		return pages, nil
	case key.Table == core.DeadLetters:
		return deadLetters, nil
	case key.Table.IsCell():
		return cells, nil
	}
	return nil, fmt.Errorf("records of table %d are not stored", key.Table)
}

// checkedTable is tableOf for a check. An immutable record has no version but 1.
func checkedTable(c engine.Check) (*table, error) {
	if c.Key.Table.Immutable() && c.Version != 0 && c.Version != 1 {
		return nil, engine.ErrConflict
	}
	return tableOf(c.Key)
}

// key adds the values of the table's key.
func (s *step) key(key core.Key) *step {
	switch s.table {
	case events, entities:
		return s.bytes(indexed([]byte(key.Name)))
	case pages:
		return s.int(int64(key.ID)).int(key.N)
	case cells:
		return s.int(int64(key.Table)).bytes(indexed([]byte(key.Name))).int(key.N)
	default:
		return s.int(int64(key.ID))
	}
}

// version adds a version, if the table has them.
func (s *step) version(version int64) *step {
	if s.table.hasVersion {
		s.int(version)
	}
	return s
}

func compareKeys(a, b *core.Key) int {
	return cmp.Or(cmp.Compare(a.Table, b.Table), cmp.Compare(a.ID, b.ID), strings.Compare(a.Name, b.Name), cmp.Compare(a.N, b.N))
}

// sorted orders items without moving them, since they are the caller's.
func sorted[T any](items []T, compare func(a, b *T) int) []*T {
	pointers := make([]*T, len(items))
	for i := range items {
		pointers[i] = &items[i]
	}
	slices.SortFunc(pointers, compare)
	return pointers
}
