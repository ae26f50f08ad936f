package registry_test

import (
	"context"
	"errors"
	"testing"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/engine"
	"baton.example/baton/internal/registry"
	"baton.example/baton/internal/secret"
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
		e := engine.New(engine.Config{Store: db, Catalogs: r, Secrets: secret.FromEnv(), Limits: core.DefaultLimits()})
		equal(t, e.Start(context.Background()), nil)
		defer func() { equal(t, e.Stop(context.Background()), nil) }()
		fire := func(eventType string) {
			must(e.Do(ctx, core.Fire{Machine: "m", Key: "1", Type: eventType, Data: []byte("{}")}))
		}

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
