package engine

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/program"
)

// simHold is how long a node keeps the tasks that it was given, or the database to itself.
const simHold = 5 * time.Second

var errCut = errors.New("the connection was cut")

// simDatabase is what outlives the nodes. It keeps records only as bytes.
type simDatabase struct {
	sim    *simulation
	rows   map[core.Key]simRow
	tasks  map[core.Key][]*simTask
	leases map[core.ID]time.Duration
	// catalogs is indexed by revision.
	catalogs []*program.Catalog
	alone    simLock
}

type simRow struct {
	body    []byte
	version int64
}

type simTask struct {
	core.Task
	simLock
}

type simLock struct {
	holder *simNode
	until  time.Duration
}

func (l simLock) bars(n *simNode) bool { return l.holder != n && n.sim.time < l.until }

func newSimDatabase(s *simulation) *simDatabase {
	return &simDatabase{
		sim: s, rows: map[core.Key]simRow{}, tasks: map[core.Key][]*simTask{},
		leases: map[core.ID]time.Duration{}, catalogs: []*program.Catalog{{}},
	}
}

func (db *simDatabase) catalog() *program.Catalog { return db.catalogs[len(db.catalogs)-1] }

func (db *simDatabase) allTasks(yield func(*simTask) bool) {
	for _, tasks := range db.tasks {
		for _, task := range tasks {
			if !yield(task) {
				return
			}
		}
	}
}

func (db *simDatabase) commit(b *Batch) error {
	stale := func(c Check) bool { return db.rows[c.Key].version != c.Version }
	switch {
	case b.Revision >= 0 && b.Revision != db.catalog().Revision:
		db.sim.note("stale catalog")
		return ErrStaleCatalog
	case slices.ContainsFunc(b.Checks, stale) || slices.ContainsFunc(b.Writes, func(w Write) bool { return stale(w.Check) }):
		db.sim.note("conflict")
		return ErrConflict
	}
	for _, w := range b.Writes {
		switch {
		case w.Record == nil:
			delete(db.rows, w.Key)
		case w.Key.Table.Immutable():
			db.rows[w.Key] = simRow{w.Body, 1}
		default:
			db.rows[w.Key] = simRow{w.Body, b.Stamp}
		}
	}
	for _, task := range b.Done {
		db.tasks[task.Owner] = slices.DeleteFunc(db.tasks[task.Owner], func(t *simTask) bool { return t.Task == task })
		if len(db.tasks[task.Owner]) == 0 {
			delete(db.tasks, task.Owner)
		}
	}
	for _, task := range b.New {
		if !slices.ContainsFunc(db.tasks[task.Owner], func(t *simTask) bool { return t.Task == task }) {
			db.tasks[task.Owner] = append(db.tasks[task.Owner], &simTask{Task: task})
		}
	}
	db.sim.judge.committed(b)
	return nil
}

// simStore is one node's connection to the database. Each way takes time, in
// which other nodes commit and this one may pause or crash.
type simStore struct {
	*simNode
	db *simDatabase
}

func (st simStore) travel() error {
	if s := st.sim; !s.sleep(s.upTo(s.latency)) || s.time < st.cutUntil {
		return errCut
	}
	return nil
}

func (st simStore) Load(_ context.Context, keys []core.Key) ([]Stored, error) {
	stored := make([]Stored, len(keys))
	for i, key := range keys {
		if row, ok := st.db.rows[key]; ok {
			record, err := core.Unmarshal(key.Table, row.body)
			if err != nil {
				return nil, err
			}
			stored[i] = Stored{record, row.version, len(row.body)}
		}
	}
	if err := st.travel(); err != nil {
		return nil, err
	}
	return stored, nil
}

// queue waits until no other node has the database to itself.
func (st simStore) queue() error {
	err := st.travel()
	for err == nil && st.db.alone.bars(st.simNode) {
		st.sim.sleep(10 * time.Millisecond)
		err = st.travel()
	}
	return err
}

func (st simStore) Commit(_ context.Context, b *Batch) error {
	if err := st.queue(); err != nil {
		return err
	}
	s := st.sim
	switch {
	case s.strikes("failed commit"):
		return errCut
	case s.strikes("late commit"):
		st.commitLater(b)
		return errCut
	case s.strikes("crash before commit"):
		st.crashed = true
		return errCut
	}
	err := st.db.commit(b)
	switch {
	case s.strikes("lost reply"):
		return errCut
	case s.strikes("crash after commit"):
		st.crashed = true
	case s.strikes("pause after commit"):
		st.pause()
	}
	return cmp.Or(st.travel(), err)
}

// commitLater lets a batch land after its node has stopped waiting for it.
func (st simStore) commitLater(b *Batch) {
	st.sim.start(nil, func() {
		if st.sim.sleep(st.sim.upTo(time.Second)) {
			_ = st.db.commit(b) // Nobody is left to tell.
		}
	})
}

func (st simStore) Alone(_ context.Context, run func() error) error {
	if err := st.queue(); err != nil {
		return err
	}
	st.sim.note("alone")
	st.db.alone = simLock{st.simNode, st.sim.time + simHold}
	err := run()
	if st.db.alone.holder == st.simNode {
		st.db.alone = simLock{}
	}
	return err
}

func (st simStore) Lanes(context.Context) (map[string]core.Time, error) {
	lanes := map[string]core.Time{}
	for task := range st.db.allTasks {
		lanes[task.Lane] = min(cmp.Or(lanes[task.Lane], forever), task.Due)
	}
	return lanes, st.travel()
}

func (st simStore) Due(_ context.Context, lane string, by core.Time, limit int) (due []core.Task, err error) {
	if err := st.travel(); err != nil {
		return nil, err
	}
	var free []*simTask
	for task := range st.db.allTasks {
		if task.Lane == lane && task.Due <= by && !task.bars(st.simNode) {
			free = append(free, task)
		}
	}
	slices.SortFunc(free, func(a, b *simTask) int {
		return cmp.Or(cmp.Compare(a.Due, b.Due), bytes.Compare(a.Owner.Bytes(), b.Owner.Bytes()))
	})
	for _, task := range free[:min(limit, len(free))] {
		task.simLock, due = simLock{st.simNode, st.sim.time + simHold}, append(due, task.Task)
	}
	return due, st.travel()
}

func (st simStore) Beat(_ context.Context, node core.ID, lease time.Duration) (live []core.ID, err error) {
	if err := st.travel(); err != nil {
		return nil, err
	}
	st.db.leases[node] = st.sim.time + lease
	for node, until := range st.db.leases {
		if until > st.sim.time {
			live = append(live, node)
		}
	}
	return live, st.travel()
}

// Current implements Catalogs, as do the methods below. A node hears of a save only by asking.
func (st simStore) Current() *program.Catalog { return st.catalog }
func (st simStore) Changed() <-chan struct{}  { return nil }

func (st simStore) Refresh(context.Context) error {
	err := st.travel()
	if err == nil {
		st.catalog = st.db.catalog()
	}
	return err
}

func (st simStore) At(_ context.Context, _, _ string, revision int64) (*program.Catalog, error) {
	return st.db.catalogs[revision], st.travel()
}
