package registry_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/fsnotify/fsnotify"

	"baton.example/baton/internal/registry"
	"baton.example/baton/internal/testenv"
)

func write(t *testing.T, dir, name, text string) {
	t.Helper()
	path := filepath.Join(dir, name)
	equal(t, os.MkdirAll(filepath.Dir(path), 0o755), nil)
	equal(t, os.WriteFile(path, []byte(text), 0o644), nil)
}

func priorities(r *registry.Registry) map[string]int {
	all := map[string]int{}
	for name, flow := range r.Current().Flows {
		all[name] = flow.Priority
	}
	return all
}

func TestLoadDir(t *testing.T) {
	testenv.Databases(t, func(t *testing.T, dsn string) {
		db, dir, ctx := openDB(t, dsn), t.TempDir(), t.Context()
		write(t, dir, "a.yml", flow("a", "priority: 1")+"---\n"+flow("b", "priority: 1"))
		write(t, dir, "sub/c.JSON", `{"kind": "flow", "name": "c", "priority": 1}`)
		for _, junk := range []string{".a.yml.swp", "a.yml~", "#a.yml#", ".#a.yml", "a.yml.bak", ".git/x.yaml", "README.md"} {
			write(t, dir, junk, "{")
		}
		equal(t, os.Symlink("..", filepath.Join(dir, "sub", "loop")), nil)
		r := open(t, db)
		equal(t, r.LoadDir(ctx, dir), nil)
		equal(t, priorities(r), map[string]int{"a": 1, "b": 1, "c": 1})

		must(save(r, false, flow("a", "priority: 2")))
		equal(t, r.Delete(ctx, "flow", "c", "bo", false), nil)
		write(t, dir, "a.yml", flow("a", "priority: 1")+"---\n"+flow("b", "priority: 3"))
		r = open(t, db)
		equal(t, r.LoadDir(ctx, dir), nil)
		equal(t, priorities(r), map[string]int{"a": 2, "b": 3})

		write(t, dir, "a.yml", flow("a", "priority: 4"))
		write(t, dir, "bad.yaml", flow("d", "key: vars.nope"))
		says(t, r.LoadDir(ctx, dir), "bad.yaml:3:6")
		equal(t, priorities(r), map[string]int{"a": 2, "b": 3})
		write(t, dir, "bad.yaml", "")
		equal(t, r.LoadDir(ctx, dir), nil)
		equal(t, priorities(r), map[string]int{"a": 4, "b": 3})
	})
}

func TestAReloadReadsOnlyWhatHasChanged(t *testing.T) {
	r, dir, ctx := open(t, sqlite(t)), t.TempDir(), t.Context()
	const flows, steps = 20, 200
	var text strings.Builder
	for i := range flows {
		text.WriteString("---\n" + flow(fmt.Sprint("f", i), "key: vars.a\nsteps:"))
		for j := range steps {
			fmt.Fprintf(&text, "- {id: s%d, sleep: 1s}\n", j)
		}
	}
	write(t, dir, "flows.yaml", text.String())
	edits := 0
	allocations := testing.AllocsPerRun(1, func() { // The first load is the warm-up.
		edits++
		write(t, dir, "vars.yaml", vars(fmt.Sprint("a: ", edits)))
		equal(t, r.LoadDir(ctx, dir), nil)
	})
	if allocations > flows*steps {
		t.Errorf("an edit of one var takes %.0f allocations, beside %d steps that it left alone", allocations, flows*steps)
	}
	equal(t, r.Current().Revision, int64(2))

	write(t, dir, "vars.yaml", vars("b: 1"))
	says(t, r.LoadDir(ctx, dir), `flows.yaml:4:6: unknown var "a"`)
	write(t, dir, "vars.yaml", vars("a: 2"))
	write(t, dir, "z.yaml", vars("a: 2"))
	says(t, r.LoadDir(ctx, dir), `z.yaml:2:7: vars "v" is also defined at`)
}

// loadCounter counts the loads of a directory.
type loadCounter struct {
	registry.Store
	loads int
}

func (c *loadCounter) DirHashes(ctx context.Context) (map[registry.Ref]string, error) {
	c.loads++
	return c.Store.DirHashes(ctx)
}

// faulty panics in the middle of a load, as a bug in the compiler would.
type faulty struct{ registry.Store }

func (faulty) DirHashes(context.Context) (map[registry.Ref]string, error) { panic("a planned bug") }

func TestAPanicOnlyRefusesTheDirectory(t *testing.T) {
	r, dir := open(t, faulty{sqlite(t)}), t.TempDir()
	write(t, dir, "a.yaml", flow("a", "priority: 1"))
	says(t, r.LoadDir(t.Context(), dir), "a planned bug")
	must(save(r, false, flow("b", "priority: 2")))
	equal(t, priorities(r), map[string]int{"b": 2})
}

func TestTheWatcherGoesOnFromTheLoad(t *testing.T) {
	db, dir, ctx, notify := &loadCounter{Store: sqlite(t)}, t.TempDir(), t.Context(), must(fsnotify.NewWatcher())
	defer notify.Close()
	r := open(t, db)
	write(t, dir, "a.yaml", flow("a", "priority: 1"))
	equal(t, r.LoadDir(ctx, dir), nil)
	equal(t, r.Scanner(dir, notify)(ctx), true)
	equal(t, db.loads, 1)

	write(t, dir, "a.yaml", flow("a", "priority: 2")) // between the load and the watch
	scan := r.Scanner(dir, notify)
	equal(t, []bool{scan(ctx), scan(ctx)}, []bool{false, true})
	equal(t, priorities(r)["a"], 2)
}

func TestWatchDir(t *testing.T) {
	r, dir := open(t, sqlite(t)), t.TempDir()
	// The layout of a Kubernetes ConfigMap, which is updated by swapping one link.
	publish := func(generation, text string) {
		write(t, dir, generation+"/a.yaml", text)
		equal(t, os.Symlink(generation, filepath.Join(dir, "..tmp")), nil)
		equal(t, os.Rename(filepath.Join(dir, "..tmp"), filepath.Join(dir, "..data")), nil)
	}
	// Well within the rescan period, so that only an event can explain the change.
	await := func(what string, done func() bool) {
		t.Helper()
		for deadline, tick := time.After(8*time.Second), time.Tick(10*time.Millisecond); !done(); {
			select {
			case <-tick:
			case <-deadline:
				t.Fatalf("no %s; the directory's error is %v", what, r.DirError())
			}
		}
	}
	publish("..1", flow("a", "priority: 1"))
	equal(t, os.Symlink("..data/a.yaml", filepath.Join(dir, "a.yaml")), nil)
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- r.WatchDir(ctx, dir) }()
	defer func() { stop(); equal(t, <-ended, nil) }()

	await("first load", func() bool { return priorities(r)["a"] == 1 })
	publish("..2", flow("a", "priority: two"))
	await("error", func() bool { return r.DirError() != nil })
	says(t, r.DirError(), "a.yaml:3:11")
	equal(t, priorities(r)["a"], 1)
	publish("..3", flow("a", "priority: 3"))
	await("recovery", func() bool { return priorities(r)["a"] == 3 && r.DirError() == nil })
	write(t, dir, "new/b.yaml", flow("b", "priority: 4"))
	await("new directory", func() bool { return priorities(r)["b"] == 4 })
}
