package registry_test

import (
	"context"
	"errors"
	"path/filepath"
	"testing"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/engine"
	"baton.example/baton/internal/registry"
	"baton.example/baton/internal/secret"
	"baton.example/baton/internal/store"
	"baton.example/baton/internal/testenv"
)

// overtaken lets something happen between a save's checks and its transaction, once.
type overtaken struct {
	registry.Store
	meanwhile func()
}

func (s *overtaken) SaveDefinitions(ctx context.Context, change *registry.Change) error {
	if do := s.meanwhile; do != nil {
		s.meanwhile = nil
		do()
	}
	return s.Store.SaveDefinitions(ctx, change)
}

// serve starts an engine, and returns what sends an event to entity 1 of machine m.
func serve(t *testing.T, db *store.DB, r *registry.Registry) (fire func(eventType string)) {
	e := engine.New(engine.Config{Store: db, Catalogs: r, Secrets: secret.FromEnv(), Limits: core.DefaultLimits()})
	equal(t, e.Start(context.Background()), nil)
	t.Cleanup(func() { equal(t, e.Stop(context.Background()), nil) })
	return func(eventType string) {
		must(e.Do(t.Context(), core.Fire{Machine: "m", Key: "1", Type: eventType, Data: []byte("{}")}))
	}
}

func TestOccupiedStatesStay(t *testing.T) {
	machine := func(first, rest string) string {
		return "kind: machine\nname: m\nstates: {" + first + ": {" + rest + "}, done: {}}\n" +
			"transitions: [{from: start, event: open, to: " + first + "}, {from: any, event: close, to: done}]"
	}
	testenv.Databases(t, func(t *testing.T, dsn string) {
		db, ctx := openDB(t, dsn), t.Context()
		slow := &overtaken{Store: db}
		r := open(t, slow)
		must(save(r, false, machine("a", "")))
		fire := serve(t, db, r)

		slow.meanwhile = func() { fire("open") }
		_, err := save(r, false, machine("b", ""))
		says(t, err, `body:2:7: machine "m" has 1 entity in state "a", which this version removes; keep the state, or add replaces: ["a"]`)
		must(save(r, false, machine("b", "replaces: a")))
		_, err = save(r, false, machine("b", ""))
		says(t, err, `in state "a"`)
		equal(t, errors.Is(r.Delete(ctx, "machine", "m", "bo", true), registry.ErrInUse), true)

		fire("close")
		must(save(r, false, machine("c", "")))
	})
}

func TestRunningTimersStay(t *testing.T) {
	const (
		timeout = "timeout: {after: 1h, event: close}, "
		inside  = "initial: a, states: {a: {}}"
		other   = "initial: b, states: {b: {}}"
		p       = "p: {" + timeout + inside + "}"
		renamed = "q: {replaces: p, " + timeout + inside + "}"
	)
	machine := func(states string) string {
		return "kind: machine\nname: m\nstates: {" + states + ", done: {}}\n" +
			"transitions: [{from: start, event: open, to: a}, {from: any, event: close, to: done}]"
	}
	// The entity is made under the first version. Only the last may be refused.
	for name, c := range map[string]struct {
		versions []string
		refusal  string
	}{
		"renamed": {
			[]string{p, "q: {" + timeout + inside + "}"},
			`machine "m" has 1 entity in state "a", for which the timeout of "p" would stop and that of "q" would not start; add replaces: ["p"] to "q"`,
		},
		"renamed with an sla": {[]string{"p: {sla: 1h, " + inside + "}", "q: {sla: 1h, " + inside + "}"}, `the sla of "p"`},
		"renamed further out": {
			[]string{"o: {sla: 1h, initial: p, states: {" + p + "}}", "n: {sla: 1h, initial: p, states: {" + p + "}}"}, `add replaces: ["o"] to "n"`,
		},
		"replaces dropped":    {[]string{p, renamed, "q: {" + timeout + inside + "}"}, `add replaces: ["p"] to "q"`},
		"moved to a sibling":  {[]string{p, "p: {" + timeout + other + "}, q: {" + timeout + inside + "}"}, `keep "a" and the timeout of "p" as they are`},
		"timer moved outward": {[]string{"a: {" + timeout + "}", p}, `the timeout of "a" would stop and that of "p"`},
		"timer moved inward":  {[]string{p, "p: {initial: a, states: {a: {" + timeout + "}}}"}, `the timeout of "p" would stop and that of "a"`},

		"replaced":              {versions: []string{p, renamed, "p: {replaces: q, " + timeout + inside + "}"}},
		"renamed with no timer": {versions: []string{"p: {" + inside + "}", "q: {" + timeout + inside + "}"}},
		"renamed while empty":   {versions: []string{"a: {}, p: {" + timeout + other + "}", "a: {}, q: {" + timeout + other + "}"}},
		"removed, then added":   {versions: []string{p, "a: {}", "q: {" + timeout + inside + "}"}},
		"added, then removed":   {versions: []string{"a: {" + timeout + "}", "p: {" + timeout + "initial: a, states: {a: {" + timeout + "}}}", p}},
	} {
		t.Run(name, func(t *testing.T) {
			db := openDB(t, filepath.Join(t.TempDir(), "baton.db"))
			slow := &overtaken{Store: db}
			r := open(t, slow)
			must(save(r, false, machine(c.versions[0])))
			fire := serve(t, db, r)
			slow.meanwhile = func() { fire("open") }
			var err error
			for _, states := range c.versions[1:] {
				equal(t, err, nil)
				_, err = save(r, false, machine(states))
			}
			if c.refusal != "" {
				says(t, err, c.refusal)
				fire("close")
				_, err = save(r, false, machine(c.versions[len(c.versions)-1]))
			}
			equal(t, err, nil)
		})
	}
}
