package registry_test

import (
	"testing"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/engine"
	"baton.example/baton/internal/registry"
	"baton.example/baton/internal/spec"
)

func TestAVarStaysWhileAKeyLeadsEventsByIt(t *testing.T) {
	waiter := func(key string) string {
		return flow("waiter", "key: "+key+"\nsteps: [{id: paid, wait: {event: paid}, timeout: 1d}]")
	}
	for _, owner := range []string{"waiter", "caller"} {
		t.Run(owner, func(t *testing.T) {
			db, ctx := sqlite(t), t.Context()
			r := open(t, db)
			must(save(r, false, vars("shop: {code: a, limit: 1}"), waiter("vars.shop.code + payload.id"),
				flow("caller", "key: vars.shop.code + payload.id\nsteps: [{id: pay, call: waiter}]")))
			must(save(r, false, vars("shop: {code: b, limit: 1}")))
			canary := registry.SaveRequest{Canary: 10, Files: []spec.File{{Name: "body", Text: []byte(vars("shop: {code: c, limit: 1}"))}}}
			_, err := r.Save(ctx, canary)
			says(t, err, "the canary's runs would miss their events")

			run := &core.Run{ID: 1, Name: owner, Status: core.Waiting}
			write := engine.Write{Key: core.RunKey(1), Record: run, Body: core.Marshal(run)}
			equal(t, db.Commit(ctx, &engine.Batch{Stamp: 2, Revision: -1, Writes: []engine.Write{write}}), nil)
			_, err = save(r, false, vars("shop: {code: c, limit: 1}"))
			says(t, err, `the unfinished runs of "flow/`+owner+`" would miss their events`)
			must(save(r, false, vars("shop: {code: b, limit: 2}")))

			// The run still goes by the old key, when no definition reads its var any more.
			must(save(r, false, waiter("payload.id"), flow("caller", "key: payload.id\nsteps: [{id: pay, call: waiter}]")))
			_, err = save(r, false, vars("shop: {limit: 2}"))
			says(t, err, "would miss their events")
			says(t, r.Delete(ctx, "vars", "v", "ann", true), "would miss their events")

			write.Version, write.Record = 2, nil
			equal(t, db.Commit(ctx, &engine.Batch{Stamp: 3, Revision: -1, Writes: []engine.Write{write}}), nil)
			must(r.Save(ctx, canary))
		})
	}
}
