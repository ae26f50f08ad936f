package compile_test

import (
	"errors"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"baton.example/baton/internal/compile"
	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/program"
	"baton.example/baton/internal/spec"
)

const head = "kind: flow\nname: f\n"

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func shop() string { return string(must(os.ReadFile("testdata/shop.yaml"))) }

func TestLowering(t *testing.T) {
	catalog := must(compile.Sources(shop()))
	flow := catalog.Flows["订单"]
	steps := flow.Steps
	reserve := steps["reserve"].Op.(*program.Call)
	checkRows(t, [][2]any{
		{flow.Header, program.Header{Name: "订单", Version: 1, Revision: 1}},
		{flow.Priority, 10},
		{flow.Overlap, program.Queue},
		{flow.Listens, []program.Listen{{Pattern: "order.cancelled", Key: flow.Key, Cancel: true}, {Pattern: "order.paid", Key: flow.Key}}},
		{catalog.Triggers("order.created")[0].Flow.Name, "订单"},
		{flow.Start.Next.ID, "both"},
		{steps["reserve"].Within.ID, "lines"},
		{steps["ship"].Next == nil && steps["reserve"].Next == nil, true},
		{steps["both"].OnTimeout.To.ID, "give_up"},
		{steps["ask"].OnTimeout.Kind, program.Hold},
		{steps["reserve"].Timeout.Fixed, 10 * time.Second},
		{reserve.Undo.Timeout.Fixed, 10 * time.Second},
		{reserve.Retry.Attempts, 4},
		{reserve.Retry.MaxBackoff.Fixed, 10 * time.Minute},
		{reserve.Undo.ID, "reserve"},
		{must(reserve.Undo.Op.(*program.Call).Lane(nil)), "broker:main"},
		{catalog.Targets["http:shop.test"].PerSecond, 0.5},
		{catalog.Brokers["main"].Exchange, "baton.events"},
		{catalog.Brokers["main"].Queues, []program.BrokerQueue{{Name: "orders", Bind: []string{"order.*"}, Prefetch: 256}, {Name: "risk", Bind: []string{"risk.#"}, Prefetch: 50, Classic: true}}},
		{catalog.Hooks["carrier"].HMACSecret.Secrets(), []string{"CARRIER"}},
	})
}

// checkRows compares pairs of what was got and what is wanted.
func checkRows(t *testing.T, rows [][2]any) {
	t.Helper()
	for i, c := range rows {
		if !reflect.DeepEqual(c[0], c[1]) {
			t.Errorf("row %d: got %+v, want %+v", i, c[0], c[1])
		}
	}
}

func TestLanes(t *testing.T) {
	lane := must(compile.Sources(shop())).Flows["订单"].Steps["reserve"].Op.(*program.Call).Lane
	for url, want := range map[string]string{
		"HTTP://Shop.Test:80/a@b":                "http:shop.test",
		"https://shop.test:443?x":                "http:shop.test",
		"https://shop.test:080":                  "http:shop.test:80",
		"http://[::1]:8080/":                     "http:[::1]:8080",
		"https://u:${secrets.PW}@shop.test/":     "http:shop.test",
		"${secrets.Url}/x":                       "http:${secrets.Url}",
		"https://${secrets.HOST}:8/${secrets.X}": "http:${secrets.HOST}",
		"ftp://shop.test":                        "",
		"shop.test/x":                            "",
		"http:///x":                              "",
		"http://a b/":                            "",
		"http://a:99999/":                        "",
	} {
		if got, err := lane(map[string]any{"url": url}); got != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %q, %v; want %q", url, got, err, want)
		}
	}
}

func TestInput(t *testing.T) {
	input := must(compile.Sources(shop())).Flows["订单"].Input
	for payload, want := range map[string]string{
		`{"id": 12345678901234567890, "amount": 1.5}`: "",
		`{}`:                                 "payload.id is missing",
		`{"id": 1, "amount": "3"}`:           "payload.amount must be of type number, not string",
		`{"id": 1, "amount": -1}`:            `payload.amount does not meet the schema's "minimum"`,
		`{"id": 1, "amount": 1e99999999999}`: "in payload, a number is too large or too small to check",
	} {
		got := ""
		if err := input(must(expr.Decode([]byte(payload)))); err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", payload, got, want)
		}
	}
}

func TestProblems(t *testing.T) {
	step := func(text string) string { return head + "steps:\n- id: a\n  " + text }
	const waits = "---\nkind: flow\nname: w\nsteps: [{id: a, wait: {event: e, key: payload.id}, timeout: 1s}]\n"
	checkProblems(t, []problem{
		{"typing", "full-width ＊", "{kind: flow, name: f, on: §order.＊, steps: [{id: s, sleep: 1s}]}"},
		{"typing", "full-width 、", "{kind: flow, name: f, on: §订单.创建、订单.支付, steps: [{id: s, sleep: 1s}]}"},
		{"typing", "full-width ．", step("do: emit\n  with: {type: §order．paid}")},
		{"typing", "write ${", step("fail: 订单 §$｛payload.id｝")},
		{"typing", "write ${", step("fail: '§＄{item}'")},
		{"typing", "write ${", step("fail: ￥${payload.n} ￥{9.50} §￥｛payload.id｝")},
		{"typing", "comma", step("set: {amount: 1,§000}")},
		{"typing", "comma", step("set: {a: {b: -12,§345.60, c: 1}}")},
		{"typing", "comma", step("set: {text: 共1,§500元}")},
		{"typing", "comma", step("set: {a: [1,§000]}")},
		{"cron", "L for the last", head + "on: {cron: §0 0 15W * *}"},
		{"cron", "L for the last", head + "on: {cron: §0 0 * * FRI#3}"},
		{"time", `with ":"`, "kind: notification\nname: n\nbody: x\nchannels: [inbox]\nquiet: {from: §22：00, to: '08:00', zone: UTC}"},
		{"expression", "", step("fail: 订单 ${1 + §nope}")},
		{"expression", "", step(`fail: "a\n\"b\" \u00e9 ${§nope}"`)},
		{"expression", "", step("fail: 'it''s ${§nope}'")},
		{"expression", "", step("fail: |\n    one\n    two ${§nope}")},
		{"expression", "", step("fail: x\n  if: true &&\n    §item")},
		{"expression", "", step("do: log\n  with:\n    message: ${§secrets.X}")},
		{"expression", "", head + "key: §now"},
		{"expression", "", "kind: vars\nname: v\nvalues:\n  a: ${§secrets.X}"},
		{"unknown-action", `"http"`, step("do: §htp")},
		{"unknown-field", `"url"`, step("do: http\n  with: {§uri: x}")},
		{"missing-field", `"url"`, step("do: http\n  with: §{body: x}")},
		{"url", "http://", step("do: http\n  with:\n    url: §shop.test/${payload.id}")},
		{"misplaced-field", "retry", step("sleep: 1s\n  §retry: {}")},
		{"misplaced-field", "timeout", step("do: emit\n  with: {type: x}\n  §timeout: 1s")},
		{"choice", "both", step("sleep: 1s\n  §fail: x")},
		{"duration", "unit", step("sleep: §30")},
		{"duration", "1ms", step("approve: x\n  timeout: §0s")},
		{"time", "zone", step("sleep: {until: §2027-01-02}")},
		{"missing-field", "timeout", head + "steps: [§{id: a, approve: x}]"},
		{"name", "reserved", head + "steps: [{id: §end, fail: x}]"},
		{"duplicate-step", "", step("each: '[]'\n  steps: [{id: §a, fail: x}]")},
		{"edge", "another list", step("each: '[]'\n  steps: [{id: b, fail: x, next: §a}]")},
		{"unknown-step", "", step("fail: x\n  on_error: §b")},
		{"unknown-step", "", step("fail: is ${§steps.b}")},
		{"unknown-data", "no set", step("fail: is ${§data.b}")},
		{"unreachable", "", step("switch: [§{next: end}, {when: true, next: a}]")},
		{"concurrent-set", "", step("each: '[]'\n  concurrency: 2\n  steps: [{id: b, set: §{x: 1}}]")},
		{"concurrent-set", "", step("parallel: {x: [{id: b, each: '[]', steps: [{id: c, set: §{x: 1}}]}]}")},
		{"needs-key", "", step("wait: §{event: e}\n  timeout: 1s")},
		{"needs-key", "", head + "on: e\ncancel_on: §x"},
		{"needs-key", "", head + "on: e\nsteps: [{id: a, call: §m}]\n---\nkind: flow\nname: m\nsteps: [{id: a, call: w}]\n" + waits},
		{"unknown-flow", `"f"`, step("call: §ff")},
		{"unknown-broker", "", step("do: publish\n  with: {broker: §b, routing_key: k, body: 1}")},
		{"unknown-var", "", head + "key: vars.a ?? §vars.b"},
		{"duplicate-var", "", "kind: vars\nname: a\nvalues: {x: 1}\n---\nkind: vars\nname: b\nvalues: {§x: 1}"},
		{"duplicate-host", "", "kind: target\nname: a\nhost: x\n---\nkind: target\nname: §b\nhost: https://X/"},
		{"unknown-input", `"level"`, head + "input: {properties: {level: {}}}\nkey: payload.other ?? §payload.levl"},
		{"unknown-input", "payload.a.b", head + "input: {properties: {a: {type: string}}}\nkey: §payload.a.b"},
		{"input-schema", "", head + "input: {properties: {a: {type: §text}}}"},
		{"input-schema", "none is loaded", head + "input: §{$ref: 'file:///absent.json'}"},
		{"cron", "never", head + "on: {cron: §0 0 30 2 *}"},
		{"cron", "write @every", head + "on: {cron: §'@every_aligned 1h'}"},
		{"cron", "W, H and #", head + "on: {cron: §'H * * * *'}"},
		{"cron", "1s", head + "on: {cron: §'@every 0s'}"},
		{"zone", "", head + "on: {cron: '@daily', zone: §Local}"},
		{"plain-secret", "", "kind: hook\nname: h\ntype: body.t\ntoken: §abc"},
		{"unknown-header", `write "x-kind"`, "kind: hook\nname: h\ntype: headers[\"§X-Kind\"]\ntoken: ${secrets.T}"},
		{"unknown-header", "lower case", "kind: hook\nname: h\ntype: body.t\nid: headers[\"§X-Id\"] ?? nil\ntoken: ${secrets.T}"},
		{"unknown-header", "credentials", "kind: hook\nname: h\ntype: body.t\npayload: headers.§cookie\ntoken: ${secrets.T}"},
		{"expression", "fixed type", "kind: hook\nname: h\ntype: §order.paid\ntoken: ${secrets.T}"},
		{"url", "amqp://", "kind: broker\nname: b\nurl: §http://x"},
		{"rate", "", "kind: target\nname: a\nhost: x\nrate: §100"},
	})
}

// In a problem's text, § marks where it must be reported, as the only one.
type problem struct{ code, says, text string }

func checkProblems(t *testing.T, cases []problem) {
	t.Helper()
	for _, c := range cases {
		before, after, _ := strings.Cut(c.text, "§")
		lines := strings.Split(before, "\n")
		want := spec.Pos{File: "source1", Line: len(lines), Column: len([]rune(lines[len(lines)-1])) + 1}
		_, err := compile.Sources(before + after)
		problems, _ := errors.AsType[spec.Problems](err)
		if len(problems) != 1 || problems[0].Pos != want || problems[0].Code != c.code || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%s\n got %v\nwant %s at %s, saying %s", c.text, err, c.code, want, c.says)
		}
	}
}

func TestCommasThatSplitNoNumber(t *testing.T) {
	if _, err := compile.Sources(head + `steps: [{id: a, set: {a: [1,2,100,0,0.5], b: [010,020], c: [1, 000], d: {x: 1,200: ok,y: 1,404: }, e: "1,000"}}]`); err != nil {
		t.Error(err)
	}
}

func TestAStoredVersionKeepsItsSplitNumber(t *testing.T) {
	docs, problems := spec.Parse(spec.Limits{}, spec.File{Text: []byte(head + "steps: [{id: a, set: {b: {amount: 1,000}}}]")})
	if len(problems) == 0 {
		_, problems = compile.Restore(docs[0], 1, 1)
	}
	if len(problems) > 0 {
		t.Error(problems)
	}
}

func TestSmartQuotesInAnExpression(t *testing.T) {
	_, err := compile.Sources(head + "key: payload.a + “x”")
	if err == nil || !strings.Contains(err.Error(), "quote") {
		t.Errorf("got %v", err)
	}
}

func TestAllowed(t *testing.T) {
	for name, text := range map[string]string{
		"set in a flow called from a branch": "steps: [{id: a, parallel: {x: [{id: b, call: g}]}}]\n---\nkind: flow\nname: g\nsteps: [{id: a, set: {x: 1}}]",
		"set in items one at a time":         "steps: [{id: a, each: '[]', steps: [{id: b, set: {x: 1}}]}]",
		"a wait's key reads another payload": "input: {properties: {a: {}}}\nkey: payload.a\nsteps: [{id: a, wait: {event: e, key: payload.b}, timeout: 1s}]",
		"a whole number with a point":        "priority: 3.0",
		"a URL from run data":                "steps: [{id: a, do: http, with: {url: '${payload.url}'}}]",
	} {
		if _, err := compile.Sources(head + text); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// FuzzLoad checks that any text gives a catalog or positioned problems, and that
// the stored source of each document reads back as the same document.
func FuzzLoad(f *testing.F) {
	for doc := range strings.SplitSeq(shop()+"---\n"+desk(), "---\n") {
		f.Add(doc)
	}
	f.Add(`[{"kind": "vars", "name": "v", "values": {"a": "\ud83d\ude00"}}]`)
	f.Add("--- # x\nkind: vars\nname: &n v\nvalues: {<<: {a: *n}, b: ! c}\n...\n")
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := compile.Sources(text); err != nil {
			problems, _ := errors.AsType[spec.Problems](err)
			if len(problems) == 0 || problems[0].Line < 1 || problems[0].Column < 1 || problems[0].Code == "" {
				t.Fatalf("no position or code: %v", err)
			}
		}
		docs, _ := spec.Parse(spec.Limits{}, spec.File{Text: []byte(text)})
		for _, doc := range docs {
			again, problems := spec.Parse(spec.Limits{}, spec.File{Text: []byte(doc.Source)})
			if len(again) != 1 || again[0].Hash != doc.Hash {
				t.Fatalf("%q does not read back: %v", doc.Source, problems)
			}
		}
	})
}

func TestManualExamplesCompile(t *testing.T) {
	blocks := strings.Split(string(must(os.ReadFile("../../docs/flows.md"))), "```yaml\n")[1:]
	for i := range blocks {
		blocks[i], _, _ = strings.Cut(blocks[i], "```")
	}
	if catalog := must(compile.Sources(blocks...)); len(catalog.Flows) == 0 || len(catalog.Targets) == 0 {
		t.Errorf("the examples gave %+v", catalog)
	}
}

func TestADraftOutlivesItsBody(t *testing.T) {
	docs, _ := spec.Parse(spec.Limits{}, spec.File{Text: []byte("{kind: flow, name: f, steps: [{id: a, sleep: soon}]}")})
	drafts := compile.Drafts{}
	drafts.Compile(docs[0])
	docs[0].Body = nil
	if units, problems := drafts.Replace(nil, docs); len(units) != 1 || units[0].Program == nil || len(problems) != 1 {
		t.Errorf("got the units %v and the problems %v", units, problems)
	}
}
