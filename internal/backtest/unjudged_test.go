package backtest

import (
	"strings"
	"testing"

	"baton.example/baton/internal/compile"
)

func TestChangesThatNoReplayGoesThroughAreNamed(t *testing.T) {
	const source = `
{kind: vars, name: v, values: {prefix: pay., other: 1}}
---
{kind: hook, name: pay, type: vars.prefix + body.kind, payload: body.data, token: "${secrets.A}"}
---
{kind: broker, name: main, url: "${secrets.AMQP}", id: body.uid, queues: [{name: q, bind: [order.*]}]}
---
{kind: target, name: shop, host: shop.test, rate: 5/s}
---
{kind: action, name: pack, with: {required: [sku]}}
---
{kind: alert, name: letters, measure: dead_letters, above: 3}`
	inForce, err := compile.Sources(source)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ from, to, want string }{
		{"other: 1", "other: 2", ""},
		{"prefix + body", "prefix+body", ""},
		{"body.data", "body", "hook pay"},
		{"payload: body.data", "id: body.data", "hook pay"},
		{"prefix: pay.", "prefix: paid.", "hook pay"},
		{"secrets.A}", "secrets.B}", "hook pay"},
		{"name: pay", "name: fresh", "hook fresh"},
		{"body.", "body.x.", "broker main, hook pay"},
		{"order.*", "order.paid", "broker main"},
		{"5/s", "6/s", "target shop"},
		{"[sku]", "[id]", "action pack"},
		{"above: 3", "above: 4", "alert letters"},
	} {
		draft, err := compile.Sources(strings.ReplaceAll(source, c.from, c.to))
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(unjudged(inForce, draft), ", "); got != c.want {
			t.Errorf("%s to %s: got %q, want %q", c.from, c.to, got, c.want)
		}
	}
}
