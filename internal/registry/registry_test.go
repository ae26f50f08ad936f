package registry_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"

	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/registry"
	"baton.example/baton/internal/spec"
	"baton.example/baton/internal/store"
	"baton.example/baton/internal/testenv"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func equal(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+v, want %+v", got, want)
	}
}

func says(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got %v, want an error with %s", err, want)
	}
}

func openDB(t *testing.T, dsn string) *store.DB {
	db := must(store.Open(t.Context(), dsn))
	t.Cleanup(func() { db.Close() })
	return db
}

func sqlite(t *testing.T) *store.DB { return openDB(t, filepath.Join(t.TempDir(), "baton.db")) }

func open(t *testing.T, s registry.Store) *registry.Registry {
	return must(registry.Open(t.Context(), s, registry.Options{Logger: slog.New(slog.DiscardHandler)}))
}

func save(r *registry.Registry, admin bool, docs ...string) (registry.Saved, error) {
	file := spec.File{Name: "body", Text: []byte(strings.Join(docs, "\n---\n"))}
	return r.Save(context.Background(), registry.SaveRequest{Files: []spec.File{file}, By: "ann", Admin: admin})
}

func vars(values string) string { return "kind: vars\nname: v\nvalues: {" + values + "}\n" }

func flow(name, rest string) string { return "kind: flow\nname: " + name + "\n" + rest + "\n" }

func TestVersions(t *testing.T) {
	testenv.Databases(t, func(t *testing.T, dsn string) {
		db, ctx := openDB(t, dsn), t.Context()
		r := open(t, db)
		changed := r.Changed()
		must(save(r, false, vars("a: 1"), flow("f", "priority: 1 # first"), flow("g", "key: vars.a")))
		<-changed
		g := r.Current().Flows["g"]

		saved := must(save(r, false, flow("f", "priority: 2"), strings.ReplaceAll(vars("a: 1"), "\n", "\r\n")))
		equal(t, []any{saved.Revision, saved.Definitions[0].Changed, saved.Definitions[1].Changed}, []any{int64(2), true, false})
		equal(t, r.Current().Flows["g"] == g, true)
		equal(t, must(save(r, false, flow("f", "priority: 2"))).Revision, int64(2))

		_, err := save(r, false, flow("f", "priority: 3"), vars("b: 1"))
		says(t, err, `g@1:3:6: unknown var "a"`)
		equal(t, errors.Is(r.Delete(ctx, "vars", "v", "bo", false), registry.ErrInUse), true)
		must(save(r, false, vars("a: 2")))
		equal(t, r.Delete(ctx, "flow", "f", "bo", false), nil)
		equal(t, errors.Is(r.Delete(ctx, "flow", "f", "bo", false), registry.ErrNotFound), true)

		for _, r := range []*registry.Registry{r, open(t, db)} {
			equal(t, []int64{r.Current().Revision, r.Current().VarsRevision}, []int64{4, 3})
			equal(t, must(r.At(ctx, "flow", "f", 1)).Flows["f"].Priority, 1)
			equal(t, must(r.At(ctx, "flow", "f", 3)).Flows["f"].Priority, 2)
			equal(t, must(r.At(ctx, "flow", "f", 4)).Flows["f"] == nil, true)
			equal(t, must(r.At(ctx, "vars", "", 2)).Vars["a"], expr.Int(1))
			equal(t, must(r.At(ctx, "vars", "", 4)).Vars["a"], expr.Int(2))
			equal(t, must(r.Get(ctx, "flow", "f", 1)).Source, flow("f", "priority: 1 # first")+"\n")
			equal(t, must(r.Versions(ctx, "flow", "f", 0, 10))[0].By, "bo")
			equal(t, len(r.List()), 2)
			_, err = r.Get(ctx, "flow", "f", 0)
			equal(t, errors.Is(err, registry.ErrNotFound), true)
		}
		equal(t, must(save(r, false, flow("f", "priority: 2"))).Definitions[0].Version, int64(4))
		equal(t, len(must(db.Audit(ctx, 0, 100))), 7)
	})
}

func TestNodesSaveAtOnce(t *testing.T) {
	testenv.Databases(t, func(t *testing.T, dsn string) {
		db := openDB(t, dsn)
		watcher := open(t, db)
		var wg sync.WaitGroup
		for node := range 3 {
			r := open(t, db)
			wg.Go(func() {
				for i := range 8 {
					if _, err := save(r, false, flow(fmt.Sprint("f", node, i), "")); err != nil {
						t.Error(err)
					}
				}
			})
		}
		wg.Wait()
		equal(t, watcher.Refresh(t.Context()), nil)
		equal(t, watcher.Current().Revision, int64(24))
		equal(t, len(watcher.Current().Flows), 24)
	})
}

type fullDisk struct{ registry.Store }

func (fullDisk) SaveDefinitions(context.Context, *registry.Change) error {
	return errors.New("disk full")
}

func TestFailedCommitChangesNothing(t *testing.T) {
	r := open(t, fullDisk{sqlite(t)})
	_, err := save(r, false, flow("f", ""))
	says(t, err, "disk full")
	equal(t, len(r.Current().Flows), 0)
}

func TestRetiredListens(t *testing.T) {
	db := sqlite(t)
	r := open(t, db)
	retired := func() (patterns []string) {
		for _, l := range open(t, db).Current().Retired {
			patterns = append(patterns, l.Pattern+" "+l.Key.Source())
		}
		return patterns
	}
	must(save(r, false, flow("f", "key: payload.id\ncancel_on: [a, b]")))
	must(save(r, false, flow("f", "key: payload.id\ncancel_on: [b]")))
	equal(t, retired(), []string{"a payload.id"})
	must(save(r, false, flow("f", "key: payload.no\ncancel_on: [b]")))
	equal(t, r.Delete(t.Context(), "flow", "f", "bo", false), nil)
	equal(t, retired(), []string{"a payload.id", "b payload.id", "b payload.no"})
}

func TestOnlyAdminsExtendReach(t *testing.T) {
	call := func(name, with string) string { return flow(name, "steps: [{id: a, do: http, with: {"+with+"}}]") }
	const token = ", headers: {A: '${secrets.T}'}"
	r := open(t, sqlite(t))
	must(save(r, true, vars("shop: 'https://a.test'"),
		call("f", "url: '${vars.shop}/${payload.id}'"+token), call("g", "url: 'https://b.test'"),
		call("h", "url: '${secrets.U}/x'"), call("i", `url: '${vars.spare ?? "https://a.test"}'`),
		"kind: broker\nname: b\nurl: amqp://mq.test"))
	for _, c := range []struct{ doc, refusal string }{
		{call("new", "url: 'https://A.test:443/other'"), ""},
		{call("f", "url: '${vars.shop}/v2'"+token), ""},
		{call("new", "url: 'https://c.test'"), `new host "c.test"`},
		{call("new", "url: 'https://a.test@c.test'"), `new host "c.test"`},
		{call("new", "url: 'https://a.test${payload.x}'"), "run data"},
		{call("h", "url: '${secrets.U}.c.test/x'"), "new host"},
		{vars("shop: 'https://a.test', spare: 'https://c.test'"), `new host "c.test"`},
		{vars("shop: 'https://b.test'"), "secrets.T"},
		{vars("shop: 'http://a.test'"), "secrets.T"},
		{call("new", "url: 'https://a.test'"+token), "secrets.T"},
		{call("f", "url: 'https://a.test', body: '${secrets.T}'"), "secrets.T"},
		{"kind: broker\nname: b\nurl: amqp://other.test", "new host"},
		{"kind: hook\nname: h\ntype: body.t\ntoken: ${secrets.T}", "secrets.T"},
	} {
		_, err := save(r, false, c.doc)
		if c.refusal == "" {
			equal(t, err, nil)
			continue
		}
		says(t, err, c.refusal)
		_, ok := errors.AsType[*registry.NeedsAdmin](err)
		equal(t, ok, true)
	}
}

func TestManyDefinitions(t *testing.T) {
	docs := make([]string, 1000)
	for i := range docs {
		docs[i] = flow(fmt.Sprint("f", i), fmt.Sprint("on: e.", i))
	}
	r := open(t, sqlite(t))
	must(save(r, false, docs...))
	equal(t, r.Current().Triggers("e.999")[0].Flow.Name, "f999")
	// Parsing or compiling a flow allocates dozens of times, and indexing it a few.
	version := 0
	perFlow := testing.AllocsPerRun(1, func() {
		version++
		must(save(r, false, flow("f0", fmt.Sprint("priority: ", version))))
	}) / float64(len(docs))
	if perFlow > 10 {
		t.Errorf("saving one flow allocates %.0f times for each other flow", perFlow)
	}
}

func TestMachinesAndChannelsExtendReach(t *testing.T) {
	const (
		mail = "kind: channel\nname: mail\ntype: smtp\nfrom: a@a.test\nusername: u\npassword: ${secrets.P}\n"
		sms  = "kind: channel\nname: sms\ntype: aliyun-sms\nkey_id: k\nkey_secret: ${secrets.K}\n"
		call = "{id: a, do: http, with: {url: 'https://c.test'}}"
	)
	r := open(t, sqlite(t))
	must(save(r, true, mail+"host: a.test", sms+"sign_name: one"))
	must(save(r, false, mail+"host: a.test\nrate: 1/s", sms+"sign_name: two"))
	for doc, refusal := range map[string]string{
		mail + "host: c.test":                                        `new host "c.test"`,
		mail + "host: a.test\nport: 2525":                            `new host "a.test:2525"`,
		mail + "host: a.test\ntls: none":                             "secrets.P",
		sms + "sign_name: two\nurl: https://a.test":                  "secrets.K",
		"kind: channel\nname: c\ntype: webhook\nurl: https://c.test": "new host",
		"kind: machine\nname: m\nstates: {a: {}}\ntransitions: [{from: a, event: e, steps: [" + call + "]}]": "new host",
		"kind: notification\nname: n\nchannels: inbox\nchain: [" + call + ", render, route, send]":           "new host",
	} {
		_, err := save(r, false, doc)
		says(t, err, "only an admin")
		says(t, err, refusal)
	}
}

func TestOnlyAnAdminDeletesAVarThatHidesAHost(t *testing.T) {
	r := open(t, sqlite(t))
	must(save(r, true, vars("shop: 'https://a.test'"), flow("f", `steps: [{id: a, do: http, with: {url: '${vars.shop ?? "https://b.test"}'}}]`)))
	says(t, r.Delete(t.Context(), "vars", "v", "bo", false), "only an admin")
	equal(t, r.Delete(t.Context(), "vars", "v", "bo", true), nil)
}

func TestLinksHoldAcrossSaves(t *testing.T) {
	const notification = "kind: notification\nname: n\nto: ann\nchannels: c\nkey: payload.id\n"
	db := sqlite(t)
	r := open(t, db)
	must(save(r, false, flow("f", ""), "kind: contact\nname: ann", "kind: channel\nname: c\ntype: inbox", notification+"cancel_on: a",
		"kind: machine\nname: m\nstates: {a: {}}\ntransitions: [{from: a, event: e, steps: [{id: a, call: f}]}]"))
	_, err := save(r, false, flow("f", "steps: [{id: a, sleep: 1s}]"))
	says(t, err, `machine/m@1:4:57: "f" can sleep`)
	for kind, name := range map[string]string{"flow": "f", "contact": "ann", "channel": "c"} {
		equal(t, errors.Is(r.Delete(t.Context(), kind, name, "bo", true), registry.ErrInUse), true)
	}

	must(save(r, false, notification+"cancel_on: b"))
	retired := open(t, db).Current().Retired
	equal(t, []any{len(retired), retired[0].Pattern}, []any{1, "a"})
	commented := must(save(r, false, notification+"cancel_on: b # why")).Definitions[0]
	equal(t, []any{commented.Version, commented.Source}, []any{int64(3), notification + "cancel_on: b # why\n"})
}
