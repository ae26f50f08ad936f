package core_test

import (
	"bytes"
	"time"

	"baton.example/baton/internal/compile"
	"baton.example/baton/internal/core"
	"baton.example/baton/internal/program"
	"baton.example/baton/internal/sim"
)

var epoch = time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)

type fataler interface {
	Helper()
	Fatalf(string, ...any)
}

// world is a simulation that keeps only what would survive storage, and checks
// that Apply changes no record that it was given.
type world struct {
	*sim.Sim
	t       fataler
	catalog *program.Catalog
	stored  map[core.Key][]byte
	observe func(core.Change)
}

func newWorld(t fataler) *world {
	w := &world{Sim: sim.New(epoch), t: t, catalog: &program.Catalog{}, stored: map[core.Key][]byte{}}
	w.Observe = func(change core.Change) {
		for _, write := range change.Writes {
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
	next := check(w.t, func() (*program.Catalog, error) { return compile.Sources(text) })
	revision := w.catalog.Revision + 1
	catalog := &program.Catalog{
		Revision: revision, VarsRevision: revision, Vars: next.Vars, Flows: next.Flows, Retired: w.catalog.Retired,
	}
	for _, flow := range next.Flows {
		flow.Version, flow.Revision = revision, revision
	}
	for _, flow := range w.catalog.Flows {
		catalog.Retired = append(catalog.Retired, flow.Listens...)
	}
	w.catalog = catalog.Index()
	w.Install(catalog)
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
