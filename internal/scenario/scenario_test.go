package scenario_test

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"baton.example/baton/internal/compile"
	"baton.example/baton/internal/core"
	"baton.example/baton/internal/scenario"
	"baton.example/baton/internal/spec"
)

const definitions = `
kind: flow
name: pay
key: payload.id
on: [{event: due}]
steps:
  - {id: charge, do: http, with: {url: "http://bank.test/charge", headers: {Key: "${secrets.BANK}"}}, on_error: sorry}
  - {id: size, switch: [{when: payload.amount > 100, next: check}, {next: end}]}
  - {id: check, approve: {title: Sure?}, timeout: 30d}
  - {id: note, set: {total: "${payload.amount * 1.0}"}, next: end}
  - {id: sorry, do: emit, with: {type: unpaid}}
---
kind: machine
name: door
states: {shut: {}, open: {}}
transitions:
  - {from: start, event: built, to: shut}
  - {from: shut, event: pushed, to: open}
---
kind: test
name: it
`

func run(ctx context.Context, text string) (scenario.TestReport, error) {
	file := spec.File{Name: "f.yaml", Text: []byte(text)}
	catalog, err := compile.Files(spec.Limits{}, file)
	if err != nil {
		return scenario.TestReport{}, err
	}
	docs, _ := spec.Parse(spec.Limits{}, file)
	tests, _ := spec.Tests(docs)
	return scenario.Run(ctx, catalog, core.DefaultLimits(), tests), nil
}

func TestVerdicts(t *testing.T) {
	const due, ok = "{send: due, data: {id: 7, amount: 500}}, ", "mocks: [{step: charge}]\n"
	for _, c := range []struct{ test, failure string }{
		{ok + "steps: [" + due + "{operate: approve, run: pay}, {expect: {runs: {key: 7, path: [charge, ..., note], data: {total: 500.00}}, settled: true}}]", ""},
		{ok + "steps: [" + due + "{expect: {calls: {with: {headers: {Key: '${secrets.BANK}'}}}}}]", ""},
		{ok + "steps: [" + due + "{advance: 30d}, {expect: {runs: {status: failed, path: [..., check (timed_out)]}}}]", ""},
		{"mocks: [{times: 2, status: 503}, {}]\nsteps: [" + due + "{advance: 1m}, {expect: {calls: {count: 3}, runs: {at: [check]}}}]", ""},
		{"mocks: [{after: 11s}]\nsteps: [" + due + "{advance: 1h}, {expect: {calls: {count: 4}, events: unpaid}}]", ""},
		{"mocks: [{step: charge, optional: true}]\nsteps: [{mock: {fail: no}}, " + due + "{expect: {runs: {path: [charge (failed), sorry]}}}]", ""},

		{"steps: [" + due + "{expect: {settled: true}}]", "no mock answers the call of step charge in pay"},
		{ok + "steps: [" + due + "{expect: {runs: {name: pay, status: succeeded}}}]", `status: want "succeeded", got "waiting"`},
		{ok + "steps: [" + due + "{expect: {runs: {path: [charge]}}}]", `got ["charge","size"]`},
		{ok + "steps: [" + due + "{expect: {runs: {steps: {charge: {status: '200'}}}}}]", `steps.charge.status: want "200", got 200`},
		{ok + "steps: [" + due + "{expect: {calls: {count: 0}}}]", "want 0, got 1"},
		{ok + "steps: [" + due + "{expect: {calls: {step: chrage, count: 0}}}]", `did you mean "charge"`},
		{"steps: [{expect: {entities: {entity: dor/1, count: 0}}}]", `unknown machine "dor"; did you mean "door"`},
		{ok + "steps: [" + due + "{expect: {settled: true}}]", "pay 7 is waiting at check"},
		{"mocks: [{step: sorry, fail: no}, {}]\nsteps: [{expect: {settled: true}}]", "no step makes a call"},
		{"steps: [{fire: built, entity: door/1, refused: ...}]", "but it was taken"},
		{"steps: [{fire: pushed, entity: door/1}, {expect: {settled: true}}]", "there is no door 1"},
		{"steps: [{advance: 40000d}, {expect: {settled: true}}]", "the clock cannot pass"},
		{"mocks: [{headers: {Link: [a, b]}}]\nsteps: [" + due + "{expect: {runs: {steps: {charge: {headers: {link: 'a, b'}}}}}}]", ""},
		{"mocks: [{headers: {set-cookie: a}}]\nsteps: [" + due + "{expect: {runs: {steps: {charge: {headers: {set-cookie: a}}}}}}]", "but it is absent"},

		{"mocks: [{with: {url: .../chrage}, status: 400}, {}]\nsteps: [" + due + "{expect: {runs: pay}}]", `want ".../chrage", got "http://bank.test/charge"`},
		{"mocks: [{}, {step: charge, status: 400}]\nsteps: [" + due + "{expect: {runs: pay}}]", "another mock answered"},
		{ok + "steps: [" + due + "{mock: {fail: late}}, {expect: {runs: pay}}]", "the mock answered no call"},
		{ok + "steps: [{send: deu}, {expect: {settled: true}}]", "there is no call at all"},
		{"steps: [{send: due, source: machine:door/1}, {expect: {runs: {count: 0}}}]", "is kept for Baton's own events"},
		{"steps: [{send: other, source: notification:n}, {expect: {settled: true}}]", "is kept for Baton's own events"},
		{"steps: [{send: 'due ', source: baton}, {expect: {settled: true}}]", "white space"},
		{"steps: [{fire: built, entity: door/1, id: " + strings.Repeat("x", 513) + "}, {expect: {settled: true}}]", "the limit is 512"},
		{"steps: [{send: baton.alert.firing, source: baton}, {expect: {settled: true}}]", ""},

		{"mocks: [{status: 503, fail: busy}]\nsteps: [{expect: {settled: true}}]", "do not go with status"},
		{"mocks: [{body: late, timeout: true}]\nsteps: [{expect: {settled: true}}]", "do not go with status"},
		{"steps: [{send: due}]", "the test expects nothing"},
		{"steps: [{send: due, expect: {settled: true}}]", "expect does not go with send"},
		{"steps: [{expect: {runs: []}}]", "always holds"},
		{"steps: [{advance: soon}, {expect: {settled: true}}]", "soon"},
		{"steps: [{expect: {runs: {satus: failed}}}]", `did you mean "status"`},
	} {
		report, err := run(t.Context(), definitions+c.test)
		var got string
		if err != nil {
			got = err.Error()
		} else {
			got = report.Tests[0].Failure
		}
		if (got == "") != (c.failure == "") || !strings.Contains(got, c.failure) {
			t.Errorf("%s\nwant the failure %q, got %q", c.test, c.failure, got)
		}
	}
}

func TestAReportHasHistoryCoverageAndXML(t *testing.T) {
	report, err := run(t.Context(), definitions+`mocks: [{}]
steps:
  - {fire: built, entity: door/1}
  - {send: due, data: {id: 7, amount: 5}}
  - expect: {runs: {reason: "<&>"}}`)
	if err != nil {
		t.Fatal(err)
	}
	if failed := report.Tests[0]; failed.Line != 26 || !strings.Contains(strings.Join(failed.History, "\n"), "run of pay 7: size succeeded  default") {
		t.Errorf("got %+v", failed)
	}
	missed := slices.Concat(report.Coverage.Steps.Missed, report.Coverage.Branches.Missed, report.Coverage.Rows.Missed)
	if want := []string{
		"flow pay: check", "flow pay: note", "flow pay: sorry",
		"flow pay: charge, on_error", "flow pay: size, true: payload.amount > 100", "machine door, row 2: pushed in shut",
	}; !slices.Equal(missed, want) {
		t.Errorf("missed %q", missed)
	}
	var junit struct {
		Failure string `xml:"testsuite>testcase>failure"`
	}
	text, err := report.JUnit()
	if err := errors.Join(err, xml.Unmarshal(text, &junit)); err != nil || !strings.Contains(junit.Failure, "<&>") {
		t.Errorf("%v in %s", err, text)
	}
}

func TestATestIsBounded(t *testing.T) {
	endless := `{kind: flow, name: tick, on: [{cron: "* * * * *"}], steps: [{id: keep, set: {text: ` + strings.Repeat("x", 100_000) + `}}]}
---
{kind: test, name: it, steps: [{advance: 9000d}, {expect: {settled: true}}]}`
	ended, cancel := context.WithCancelCause(t.Context())
	cancel(errors.New("out of time"))
	for want, ctx := range map[string]context.Context{"the limit is 64 MiB": t.Context(), "out of time": ended} {
		if report, err := run(ctx, endless); err != nil || !strings.Contains(report.Tests[0].Failure, want) {
			t.Errorf("want %q, got %v, %+v", want, err, report.Tests)
		}
	}
}

func TestTheManualsExamplePasses(t *testing.T) {
	page, err := os.ReadFile("../../docs/tests.md")
	if err != nil {
		t.Fatal(err)
	}
	_, example, _ := strings.Cut(string(page), "```yaml\n")
	example, _, _ = strings.Cut(example, "```")
	if report, err := run(t.Context(), example); err != nil || report.Passed != 1 {
		t.Fatalf("%v, %+v", err, report.Tests)
	}
}

func TestATestCostsTheSameAmongManyFlows(t *testing.T) {
	const tests = 100
	perTest := func(flows int) float64 {
		var text strings.Builder
		for i := range flows {
			fmt.Fprintf(&text, "{kind: flow, name: f%d, on: e%[1]d, steps: [{id: s, set: {a: 1}}]}\n---\n", i)
		}
		file := spec.File{Name: "f.yaml", Text: []byte(text.String() + "{kind: test, name: it, steps: [{send: e0}, {expect: {runs: {name: f0, status: succeeded}}}]}")}
		catalog, err := compile.Files(spec.Limits{}, file)
		if err != nil {
			t.Fatal(err)
		}
		docs, _ := spec.Parse(spec.Limits{}, file)
		one, _ := spec.Tests(docs)
		allocated := func(n int) float64 {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			if report := scenario.Run(t.Context(), catalog, core.DefaultLimits(), slices.Repeat(one, n)); report.Passed != n {
				t.Fatalf("%+v", report.Tests[0])
			}
			runtime.ReadMemStats(&after)
			return float64(after.TotalAlloc - before.TotalAlloc)
		}
		return (allocated(2*tests) - allocated(tests)) / tests
	}
	if few, many := perTest(10), perTest(1000); many > 2*few {
		t.Errorf("a test allocates %.0f bytes among 10 flows, and %.0f among 1,000", few, many)
	}
}

func TestAPatternThatNothingCouldFitIsRefused(t *testing.T) {
	const more = `
{kind: flow, name: outer, on: go, steps: [{id: inner, call: pay}]}
---
{kind: flow, name: idle, on: go, steps: [{id: rest, sleep: 1h}]}
---
{kind: machine, name: lamp, states: {lit: {initial: dim, states: {dim: {}}}}, transitions: [{from: start, event: fitted, to: lit}]}
---
{kind: channel, name: ops, type: webhook, url: "http://ops.test/"}
---
{kind: notification, name: hello, title: a, body: b, channels: [ops]}
---`
	for pattern, failure := range map[string]string{
		"events: {type: unpaid":                              "",
		"events: {type: baton.run...":                        "",
		"events: {type: pushed":                              "",
		"calls: {name: outer, step: charge":                  "",
		"calls: {name: hello, channel: ops":                  "",
		"runs: {path: [..., undo pay/charge (failed), s...]": "",
		"runs: {path: [..., send/ops], at: [check]":          "",
		"entities: {entity: lamp/..., path: [..., dim]":      "",
		"messages: {name: hello":                             "",
		"events: {type: Unpaid":                              `did you mean "unpaid"`,
		"events: {type: due":                                 `unknown event "due"`,
		"calls: {action: HTTP":                               `did you mean "http"`,
		"calls: {step: sorry":                                "no step makes a call",
		"calls: {name: idle, step: charge":                   "no step makes a call",
		"runs: {path: [..., chrage, ...]":                    `did you mean "charge"`,
		"runs: {path: charge":                                "path is a list",
		"runs: {at: [chek]":                                  `did you mean "check"`,
		"runs: {steps: {chrage: {}}":                         `did you mean "charge"`,
		"entities: {entity: door":                            "write machine/key",
		"entities: {state: lit":                              `unknown innermost state "lit"`,
		"entities: {path: [..., opne]":                       `did you mean "open"`,
		"messages: {name: pay":                               `unknown notification "pay"`,
	} {
		report, err := run(t.Context(), more+definitions+"steps: [{expect: {"+pattern+", count: 0}}}]")
		if err != nil {
			t.Fatal(err)
		}
		if got := report.Tests[0].Failure; (got == "") != (failure == "") || !strings.Contains(got, failure) {
			t.Errorf("%s: want the failure %q, got %q", pattern, failure, got)
		}
	}
}

func TestAReceiverIsFoundAsItWasTyped(t *testing.T) {
	report, err := run(t.Context(), `
{kind: channel, name: ops, type: webhook, url: "http://ops.test/"}
---
{kind: notification, name: hello, title: a, body: b, channels: [ops], escalate: [{after: 1h, to: {id: boss}}]}
---
kind: test
name: it
mocks: [{}]
steps:
  - {notify: hello, to: [{phone: 138 0000 0000}, {email: Bob@Example.com}, {id: "13900000000"}]}
  - expect:
      messages: [{to: 13800000000, count: 1}, {to: Bob@Example.com, count: 1}, {to: 13900000000, count: 1}]
      runs: {receiver: 138 0000 0000, count: 1}
  - {operate: ack, run: {receiver: Bob@Example.com}}`)
	if err != nil || report.Passed != 1 {
		t.Fatalf("%v, %+v", err, report.Tests)
	}
}
