package core_test

import (
	"testing"

	"baton.example/baton/internal/compile"
	"baton.example/baton/internal/core"
)

// absent is a view that knows only of some keys, and that they have no record.
type absent map[core.Key]bool

func (a absent) Get(key core.Key) (core.Record, bool) { return nil, a[key] }

func TestWhatIsForeseenSuffices(t *testing.T) {
	catalog, err := compile.Sources(
		`{kind: notification, name: n, on: [{event: paid, when: payload.n > 1}], to: "${payload.to}",
		  limit: {count: 1, per: 1m, over: drop}, body: x, channels: [hook]}`,
		`{kind: channel, name: hook, type: webhook, url: "http://hook.test"}`,
		`{kind: flow, name: f, on: [{event: paid}, {event: other}], key: payload.n, overlap: queue, steps: [{id: a, sleep: 1s}]}`)
	if err != nil {
		t.Fatal(err)
	}
	limits, now := core.DefaultLimits(), core.TimeOf(epoch)
	publish := func(eventType, data string) core.Message {
		return core.Publish{Event: core.Event{Source: "s", ID: "1", Type: eventType, Data: []byte(data)}}
	}
	for name, c := range map[string]struct {
		message core.Message
		// keys counts an entry of the blocklist for each address, and a window for each receiver.
		keys int
	}{
		"two receivers":    {publish("paid", `{"n": 2, "to": [{"id": "a", "phone": "+86 138 0000 0000"}, {"email": "B@example.com"}]}`), 5},
		"asked by name":    {core.Notify{Name: "n", ID: "1", To: map[string]any{"id": "a"}, Data: []byte("{}")}, 2},
		"a bad receiver":   {publish("paid", `{"n": 2, "to": {"phone": "1"}}`), 0},
		"a false trigger":  {publish("paid", `{"n": 1}`), 0},
		"only for a flow":  {publish("other", `{"n": 2}`), 0},
		"no event to send": {core.Arm{Flow: "f"}, 0},
	} {
		keys := core.Foresee(catalog, &limits, now, c.message)
		if len(keys) != c.keys {
			t.Errorf("%s: foresaw %v, want %d keys", name, keys, c.keys)
		}
		view := absent{}
		for needs := core.Subjects(keys, c.message); needs != nil; {
			for _, key := range needs {
				view[key] = true
			}
			needs = core.Apply(core.World{Catalog: catalog, Limits: &limits, View: view, Now: now}, c.message).Needs
			for _, key := range needs {
				if key.Table == core.Blocklist || key.Table == core.Windows {
					t.Errorf("%s: did not foresee %v", name, key)
				}
			}
		}
	}
}
