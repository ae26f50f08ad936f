package registry_test

import (
	"errors"
	"testing"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/engine"
	"baton.example/baton/internal/program"
	"baton.example/baton/internal/registry"
	"baton.example/baton/internal/testenv"
)

func TestWhatAnUnfinishedRunNamesIsNotDeleted(t *testing.T) {
	testenv.Databases(t, func(t *testing.T, dsn string) {
		db, ctx := openDB(t, dsn), t.Context()
		r := open(t, db)
		remove := func(kind, name string) error { return r.Delete(ctx, kind, name, "ann", true) }
		stamp := int64(1)
		put := func(run *core.Run, version int64) {
			stamp++
			write := engine.Write{Key: core.RunKey(run.ID), Version: version, Record: run, Body: core.Marshal(run)}
			equal(t, db.Commit(ctx, &engine.Batch{Stamp: stamp, Revision: -1, Writes: []engine.Write{write}}), nil)
		}
		const late = "kind: notification\nname: late\ntitle: Late\n"
		first := must(save(r, true,
			"kind: contact\nname: lead\nemail: lead@example.com",
			"kind: channel\nname: hook\ntype: webhook\nurl: https://hooks.example.com/in",
			late+"channels: [hook]\nescalate: [{after: 1m, to: lead}]",
			flow("teller", "steps: [{id: tell, do: notify, with: {name: late}}]"),
			flow("caller", "steps: [{id: tell, call: teller}]"))).Revision
		second := must(save(r, true, late+"channels: [inbox]", flow("caller", "priority: 1"))).Revision
		equal(t, remove("flow", "teller"), nil)

		caller := &core.Run{ID: 1, Name: "caller", Revision: first, Status: core.Waiting}
		notice := &core.Run{ID: 2, Kind: program.NotificationKind, Name: "late", Revision: first, Status: core.Failed}
		put(caller, 0)
		put(notice, 0)
		put(&core.Run{ID: 3, Name: "caller", Revision: second, Status: core.Waiting}, 0)
		put(&core.Run{ID: 4, Kind: program.NotificationKind, Name: "late", Revision: second, Status: core.Waiting}, 0)
		says(t, remove("notification", "late"), `of "flow/caller" is unfinished, and its version refers to "notification/late"`)
		says(t, remove("contact", "lead"), `of "notification/late" is unfinished`)
		equal(t, errors.Is(remove("channel", "hook"), registry.ErrInUse), true)

		// The runs of the later versions name none of them.
		caller.Revision, notice.Status = second, core.Cancelled
		put(caller, 2)
		put(notice, 3)
		equal(t, remove("contact", "lead"), nil)
		equal(t, remove("channel", "hook"), nil)
		equal(t, remove("notification", "late"), nil)
	})
}

func TestWhatAnUnfinishedRunCallsIsNotDeleted(t *testing.T) {
	testenv.Databases(t, func(t *testing.T, dsn string) {
		db, ctx := openDB(t, dsn), t.Context()
		r := open(t, db)
		first := must(save(r, true,
			"kind: machine\nname: order\nstates: {new: {}}\ntransitions: [{from: start, event: placed, to: new}]",
			"kind: broker\nname: main\nurl: amqp://mq.test",
			"kind: action\nname: greet",
			flow("all", `steps:
  - {id: a, do: fire, with: {machine: order, entity: x, type: placed}}
  - {id: b, do: publish, with: {broker: main, routing_key: k, body: x}}
  - {id: c, do: greet}`))).Revision
		must(save(r, true, flow("all", "priority: 1")))
		run := &core.Run{ID: 1, Name: "all", Revision: first, Status: core.Waiting}
		for version, want := range []error{registry.ErrInUse, nil} {
			write := engine.Write{Key: core.RunKey(run.ID), Version: int64(version), Record: run, Body: core.Marshal(run)}
			equal(t, db.Commit(ctx, &engine.Batch{Stamp: int64(version + 1), Revision: -1, Writes: []engine.Write{write}}), nil)
			for kind, name := range map[string]string{"machine": "order", "broker": "main", "action": "greet"} {
				if err := r.Delete(ctx, kind, name, "ann", true); !errors.Is(err, want) {
					t.Errorf("deleting the %s while the run is %s: got %v, want %v", kind, run.Status, err, want)
				}
			}
			run.Status = core.Succeeded
		}
	})
}
