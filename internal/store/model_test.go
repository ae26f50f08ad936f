package store

import (
	"flag"
	"maps"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/engine"
)

// TestMain seeds the property tests and keeps them quick, unless flags say otherwise.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "15", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// model is a store of runs and tasks in maps, and the actions that compare it with a real one.
type model struct {
	db    *DB
	runs  map[core.ID]engine.Stored
	tasks map[core.Task]bool
}

const modelRuns = 24

var (
	anyID     = rapid.Map(rapid.IntRange(1, modelRuns), func(n int) core.ID { return core.ID(n) })
	anyText   = rapid.SampledFrom([]string{"", "a", "ab", awkward})
	anyStatus = rapid.SampledFrom([]core.Status{core.Running, core.Failed, core.Expired})
	anyTask   = rapid.Custom(func(t *rapid.T) core.Task {
		return core.Task{
			Lane:  anyText.Draw(t, "lane"),
			Due:   core.Time(rapid.IntRange(1, 3).Draw(t, "due")),
			Owner: core.RunKey(anyID.Draw(t, "owner") % 2),
		}
	})
)

func TestAgreesWithAModel(t *testing.T) {
	onBoth(t, func(t *testing.T, db *DB) {
		rapid.Check(t, func(t *rapid.T) {
			m := &model{db, map[core.ID]engine.Stored{}, map[core.Task]bool{}}
			defer m.empty(t)
			t.Repeat(map[string]func(*rapid.T){"commit": m.commit, "load": m.load, "list": m.list, "due": m.due})
		})
	})
}

func (m *model) empty(t *rapid.T) {
	b := batch()
	for id, stored := range m.runs {
		b.Writes = append(b.Writes, put(core.RunKey(id), stored.Version, nil))
	}
	b.Done = slices.Collect(maps.Keys(m.tasks))
	ok(t, m.db.Commit(ctx, b))
}

func (m *model) commit(t *rapid.T) {
	b, stale := batch(), false
	b.Done, b.New = rapid.SliceOfN(anyTask, 0, 5).Draw(t, "done"), rapid.SliceOfN(anyTask, 0, 5).Draw(t, "new")
	for _, id := range rapid.SliceOfNDistinct(anyID, 3, 10, rapid.ID).Draw(t, "ids") {
		old := m.runs[id]
		run := &core.Run{ID: id, Name: anyText.Draw(t, "name"), Key: anyText.Draw(t, "key"), Status: anyStatus.Draw(t, "status")}
		if before, ok := old.Record.(*core.Run); ok {
			run.Name, run.Key, run.Pages = before.Name, before.Key, before.Pages+1
		}
		w := put(core.RunKey(id), old.Version, run)
		w.Before = old.Record
		switch rapid.IntRange(0, 40).Draw(t, "act") {
		case 10, 11, 12, 13:
			b.Checks = append(b.Checks, w.Check)
			continue
		case 14, 15, 16:
			w.Record = nil
		case 17:
			w.Version, stale = w.Version+1, true
		}
		b.Writes = append(b.Writes, w)
	}
	if stale {
		is(t, m.db.Commit(ctx, b), engine.ErrConflict)
		return
	}
	ok(t, m.db.Commit(ctx, b))
	for _, w := range b.Writes {
		m.runs[w.Key.ID] = engine.Stored{Record: w.Record, Version: b.Stamp, Size: len(w.Body)}
		if w.Record == nil {
			delete(m.runs, w.Key.ID)
		}
	}
	for _, task := range b.Done {
		delete(m.tasks, task)
	}
	for _, task := range b.New {
		m.tasks[task] = true
	}
}

func (m *model) load(t *rapid.T) {
	var keys []core.Key
	want := []engine.Stored{}
	for _, id := range rapid.SliceOfDistinct(anyID, rapid.ID).Draw(t, "ids") {
		keys, want = append(keys, core.RunKey(id), core.PageKey(id, 1)), append(want, m.runs[id], engine.Stored{})
	}
	equal(t, must(m.db.Load(ctx, keys)), want)
}

func (m *model) list(t *rapid.T) {
	f := RunFilter{Name: anyText.Draw(t, "name"), Key: anyText.Draw(t, "key")}
	if rapid.Bool().Draw(t, "by status") {
		f.Status = anyStatus.Draw(t, "status")
	}
	var want, got []core.ID
	for id := core.ID(modelRuns); id > 0; id-- {
		r, ok := m.runs[id].Record.(*core.Run)
		if ok && (f.Name == "" || f.Name == r.Name) && (f.Key == "" || f.Key == r.Key) && (f.Status == 0 || f.Status == r.Status) {
			want = append(want, id)
		}
	}
	limit := rapid.IntRange(1, 4).Draw(t, "limit")
	for before := core.ID(0); ; before = got[len(got)-1] {
		page := runIDs(must(m.db.Runs(ctx, f, before, limit)))
		if got = append(got, page...); len(page) != limit {
			break
		}
	}
	equal(t, got, want)
}

func (m *model) due(t *rapid.T) {
	probe, limit := anyTask.Draw(t, "probe"), rapid.IntRange(1, 4).Draw(t, "limit")
	lanes, due := map[string]core.Time{}, []core.Task{}
	for _, task := range sorted(slices.Collect(maps.Keys(m.tasks)), compareTasks) {
		if lanes[task.Lane] == 0 {
			lanes[task.Lane] = task.Due
		}
		if task.Lane == probe.Lane && task.Due <= probe.Due && len(due) < limit {
			due = append(due, *task)
		}
	}
	equal(t, must(m.db.Lanes(ctx)), lanes)
	equal(t, append([]core.Task{}, must(m.db.Due(ctx, probe.Lane, probe.Due, limit))...), due)
}
