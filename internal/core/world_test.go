package core_test

import (
	"bytes"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/coretest"
	"baton.example/baton/internal/program"
	"baton.example/baton/internal/sim"
)

var epoch = time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)

type fataler interface {
	Helper()
	Fatalf(string, ...any)
}

// world is a simulation that keeps only what would survive storage, and hides
// half of the records until the core asks for them. It checks that Apply changes
// no record that it was given, and writes over none that it has not read.
type world struct {
	*sim.Sim
	t       fataler
	catalog *program.Catalog
	stored  map[core.Key][]byte
	observe func(core.Change)
	// broken is a table whose reads panic, as a bug in the core would.
	broken core.Table
	counts map[[2]string]*core.Count
}

func newWorld(t fataler) *world {
	w := &world{Sim: sim.New(epoch), t: t, catalog: &program.Catalog{}, stored: map[core.Key][]byte{}, counts: map[[2]string]*core.Count{}}
	read, coin := map[core.Key]bool{}, rand.New(rand.NewPCG(1, 2))
	w.Hide = func(key core.Key) bool {
		if read[key] = true; key.Table == w.broken {
			panic("a planned bug")
		}
		return coin.IntN(2) == 0
	}
	w.Observe = func(change core.Change) {
		defer clear(read)
		for _, count := range change.Counts {
			w.count(count.Machine, count.State).Add(count)
		}
		for _, write := range change.Writes {
			if w.stored[write.Key] != nil && !read[write.Key] {
				t.Fatalf("record %+v was written without being read", write.Key)
			}
			delete(w.stored, write.Key)
			if write.Record != nil {
				w.stored[write.Key] = core.Marshal(write.Record)
			}
		}
		if w.observe != nil {
			w.observe(change)
		}
		for _, write := range change.Writes {
			if write.Record != nil {
				w.Records[write.Key] = check(t, func() (core.Record, error) { return core.Unmarshal(write.Key.Table, w.stored[write.Key]) })
			}
		}
	}
	return w
}

func check[T any](t fataler, f func() (T, error)) T {
	t.Helper()
	value, err := f()
	if err != nil {
		t.Fatalf("%v", err)
	}
	return value
}

// define replaces all definitions, as the next revision.
func (w *world) define(text string) {
	w.t.Helper()
	w.catalog = check(w.t, func() (*program.Catalog, error) { return coretest.Revise(w.catalog, text) })
	w.Install(w.catalog)
}

func (w *world) send(eventType, id, data string) core.Accepted {
	w.t.Helper()
	event := core.Event{Source: "test", ID: id, Type: eventType, Data: []byte(data)}
	return check(w.t, func() (any, error) { return w.Do(core.Publish{Event: event}) }).(core.Accepted)
}

func (w *world) checkUntouched() {
	w.t.Helper()
	for key, stored := range w.stored {
		if !bytes.Equal(core.Marshal(w.Records[key]), stored) {
			w.t.Fatalf("record %+v was changed without being written", key)
		}
	}
}

func (w *world) cells() (keys []core.Key) {
	for key := range w.Records {
		if key.Table.IsCell() {
			keys = append(keys, key)
		}
	}
	return keys
}

func (w *world) count(machine, state string) *core.Count {
	name := [2]string{machine, state}
	if w.counts[name] == nil {
		w.counts[name] = &core.Count{}
	}
	return w.counts[name]
}

// runs lists the stored runs, oldest first.
func (w *world) runs() (ids []core.ID) {
	for key := range w.Records {
		if key.Table == core.Runs {
			ids = append(ids, key.ID)
		}
	}
	slices.Sort(ids)
	return ids
}

// checkReferences checks that no record refers to one that has been deleted.
func (w *world) checkReferences() {
	w.t.Helper()
	for key, record := range w.Records {
		for _, target := range coretest.References(key, record) {
			if w.Records[target] == nil {
				w.t.Fatalf("%T %+v refers to %+v, which is gone", record, record, target)
			}
		}
	}
}

// checkAllExpires discards the dead letters, erases the entities and lets retention
// take the rest. Every run must have ended.
func (w *world) checkAllExpires() {
	w.t.Helper()
	w.Advance(time.Hour)
	var messages []core.Message
	for _, key := range slices.SortedFunc(maps.Keys(w.Records), func(a, b core.Key) int { return bytes.Compare(a.Bytes(), b.Bytes()) }) {
		switch record := w.Records[key].(type) {
		case *core.DeadLetter:
			messages = append(messages, core.Discard{Letter: record.ID})
		case *core.Entity:
			messages = append(messages, core.Erase{Machine: record.Machine, Key: record.Key})
		case *core.Blocked:
			messages = append(messages, core.Block{Address: record.Address, Remove: true})
		}
	}
	for _, message := range messages {
		check(w.t, func() (any, error) { return w.Do(message) })
		w.checkReferences()
	}
	for range 3 {
		w.Advance(w.Limits.Retain + time.Second)
		w.Sweep()
		w.checkReferences()
	}
	for key, record := range w.Records {
		if key.Table != core.Cursors {
			w.t.Fatalf("%T %+v is left behind: %+v", record, key, record)
		}
	}
}
