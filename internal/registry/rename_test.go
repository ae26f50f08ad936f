package registry_test

import (
	"fmt"
	"testing"

	"baton.example/baton/internal/registry"
	"baton.example/baton/internal/spec"
)

func TestARenameInTheDirectory(t *testing.T) {
	const on = "on: [{event: paid, when: payload.x > 1}]"
	for kind, c := range map[string]struct{ body, live, off, hint string }{
		"flow":         {on, "enabled: true", "enabled: false", "with enabled: false"},
		"notification": {on + ", to: {id: a}, body: x, channels: [inbox]", "enabled: true", "enabled: false", "with enabled: false"},
		"machine":      {"states: {a: {}}, transitions: [{from: start, event: paid, to: a}]", "key: payload.k", "", "without its key"},
		"broker":       {"url: amqp://mq.test", "queues: [{name: q, bind: [paid]}]", "", "without its queues"},
		"vars":         {"description: x", "values: {x: 1}", "values: {}", `"vars/old" is in no file but still in force`},
	} {
		t.Run(kind, func(t *testing.T) {
			r, dir, ctx := open(t, sqlite(t)), t.TempDir(), t.Context()
			load := func(file, name, more string) error {
				write(t, dir, file, fmt.Sprintf("{kind: %s, name: %s, %s, %s}", kind, name, c.body, more))
				return r.LoadDir(ctx, dir)
			}
			equal(t, load("a.yaml", "old", c.live), nil)
			says(t, load("a.yaml", "new", c.live), c.hint)
			equal(t, load("a.yaml", "new", c.off), nil)
			says(t, load("a.yaml", "new", c.live), c.hint)
			equal(t, load("b.yaml", "old", c.off), nil)

			write(t, dir, "b.yaml", "")
			equal(t, r.LoadDir(ctx, dir), nil)
			equal(t, r.DirDrift(), []string{`"` + kind + `/old" is in no file any more, and stays in force until it is deleted`})
			equal(t, r.Delete(ctx, kind, "old", "ann", true), nil)
			equal(t, len(r.DirDrift()), 0)
		})
	}
}

func TestARenameIsToldFromAnotherFlow(t *testing.T) {
	r, dir := open(t, sqlite(t)), t.TempDir()
	daily := func(name, step string) string {
		return flow(name, "on: {cron: '@daily'}\nsteps: [{id: "+step+", sleep: 1s}]")
	}
	load := func(text string) error {
		write(t, dir, "a.yaml", text)
		return r.LoadDir(t.Context(), dir)
	}
	equal(t, load(daily("cleanup", "sweep")), nil)
	must(save(r, false, daily("cleanup", "sweep")+"\npriority: 1"))
	says(t, load(daily("tidy", "sweep")), "both would run")
	equal(t, load(daily("report", "sum")), nil)
	equal(t, len(r.DirDrift()), 0)
}

func TestARefusalNamesWhatAnAbortPassedOver(t *testing.T) {
	r, dir, ctx := open(t, sqlite(t)), t.TempDir(), t.Context()
	write(t, dir, "v.yaml", vars("a: 1"))
	equal(t, r.LoadDir(ctx, dir), nil)
	must(r.Save(ctx, registry.SaveRequest{Files: []spec.File{{Text: []byte(vars("a: 2"))}}, Canary: 10}))
	write(t, dir, "v.yaml", vars("b: 1"))
	write(t, dir, "f.yaml", flow("f", "key: vars.b"))
	equal(t, r.LoadDir(ctx, dir), nil)
	equal(t, r.Abort(ctx, "ann", ""), nil)
	says(t, r.LoadDir(ctx, dir), "edited again:\n"+`"vars/v" differs from its file: "ann" saved version 3`)
}
