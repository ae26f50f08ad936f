package registry_test

import (
	"errors"
	"strings"
	"testing"

	"baton.example/baton/internal/registry"
	"baton.example/baton/internal/spec"
)

func TestTheDirectoryDuringACanary(t *testing.T) {
	db, dir, ctx := sqlite(t), t.TempDir(), t.Context()
	load := func(a, b string) *registry.Registry {
		write(t, dir, "a.yml", flow("a", "priority: "+a)+"---\n"+flow("b", "priority: "+b))
		r := open(t, db)
		equal(t, r.LoadDir(ctx, dir), nil)
		return r
	}
	must(load("1", "1").Save(ctx, registry.SaveRequest{Files: []spec.File{{Text: []byte(flow("a", "priority: 2"))}}, Canary: 10}))

	r := load("2", "2")
	equal(t, []any{r.DirError(), priorities(r), r.Current().Canary.Flows["a"].Priority}, []any{nil, map[string]int{"a": 1, "b": 2}, 2})
	r = load("3", "3")
	equal(t, []any{errors.Is(r.DirError(), registry.ErrUnderCanary), priorities(r)}, []any{true, map[string]int{"a": 1, "b": 2}})
	_, err := r.Rollback(ctx, registry.Ref{Kind: "flow", Name: "a"}, 1, registry.SaveRequest{})
	equal(t, errors.Is(err, registry.ErrUnderCanary), true)

	equal(t, r.Abort(ctx, "ann", ""), nil)
	r = load("3", "3")
	equal(t, priorities(r), map[string]int{"a": 1, "b": 3})
	says(t, errors.New(strings.Join(r.DirDrift(), "\n")), `"flow/a" differs from its file: "ann" saved version 3`)

	must(load("4", "3").Save(ctx, registry.SaveRequest{Files: []spec.File{{Text: []byte(flow("a", "priority: 5"))}}, Canary: 10}))
	equal(t, load("6", "3").Promote(ctx, "ann", ""), nil)
	r = load("6", "3")
	equal(t, []any{priorities(r), len(r.DirDrift())}, []any{map[string]int{"a": 6, "b": 3}, 0})
}

func TestASaveMustFitBothSides(t *testing.T) {
	r := open(t, sqlite(t))
	must(save(r, false, vars("old: 1")))
	must(r.Save(t.Context(), registry.SaveRequest{Files: []spec.File{{Text: []byte(vars("new: 1"))}}, Canary: 10}))
	for _, name := range []string{"old", "new"} {
		_, err := save(r, false, flow("f", "key: vars."+name))
		says(t, err, `unknown var "`+name+`"`)
	}
}

func TestASaveDoesNotCompileWhatACanaryHoldsAgain(t *testing.T) {
	r := open(t, sqlite(t))
	must(save(r, false, flow("a", "priority: 1")))
	must(r.Save(t.Context(), registry.SaveRequest{Files: []spec.File{{Text: []byte(flow("a", "priority: 2"))}}, Canary: 10}))
	stable := r.Current().Flows["a"]
	must(save(r, false, flow("b", "priority: 3")))
	now := r.Current()
	equal(t, []any{now.Flows["a"] == stable, stable.Priority, now.Canary.Flows["a"].Priority, now.Canary.Share}, []any{true, 1, 2, 10})
}
