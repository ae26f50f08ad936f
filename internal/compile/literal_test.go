package compile_test

import (
	"strings"
	"testing"

	"baton.example/baton/internal/compile"
	"baton.example/baton/internal/spec"
)

func setting(template string) string { return head + "steps:\n- id: a\n  set:\n    x: " + template }

// refusedOnlyAtASave is checkProblems for checks that must let a stored version load.
func refusedOnlyAtASave(t *testing.T, cases []problem) {
	t.Helper()
	checkProblems(t, cases)
	for _, c := range cases {
		docs, problems := spec.Parse(spec.Limits{}, spec.File{Text: []byte(strings.Replace(c.text, "§", "", 1))})
		if len(problems) == 0 {
			_, problems = compile.Restore(docs[0], 1, 1)
		}
		if len(problems) > 0 {
			t.Errorf("%s\nonce stored, it does not load: %v", c.text, problems)
		}
	}
}

func TestALiteralThatMustFailIsRefused(t *testing.T) {
	refusedOnlyAtASave(t, []problem{
		{"expression", "not an offset", setting(`订单 ${now.In("UTC")} ${"单" + now.In("§Asia/Shanghai").Format("15")}`)},
		{"expression", "must be a string", setting(`${now.In(§8)}`)},
		{"expression", "not a duration", setting(`${now + duration("§7 days")}`)},
		{"expression", "not a duration", setting(`${map(payload.a, "§1w" | duration())}`)},
		{"expression", "needs a unit", head + "on:\n  event: e\n  when: now - date(event.time) > duration(§30)"},
		{"expression", "no time zone", setting(`${date("§2027-01-04")}`)},
		{"expression", "does not fit", setting(`${date("§2027-01-04", "02/01/2006", "UTC")}`)},
		{"expression", "not an offset", setting(`${date(payload.at, "§+8")}`)},
		{"expression", "not an offset", setting(`${date(payload.at, "20060102", "§CST")}`)},
		{"expression", "abbreviation", setting(`${date(payload.at, "§2006 MST", payload.zone)}`)},
		{"expression", "write Z07:00", setting(`${date(payload.at, "§2006-01-02T15:04:05Z", "+08:00")}`)},
		{"expression", "write Z07:00", setting(`${now.In("+08:00").Format("§15:04:05Z")}`)},
		{"layout", `write "2006"`, setting(`${date("2027", "§yyyy", "UTC")}`)},
		{"expression", "seconds or milliseconds", setting(`${fromUnix(§1798894513000)}`)},
		{"expression", `"asc" or "desc"`, setting(`${sort(payload.a, "§DESC")}`)},
		{"expression", `"asc" or "desc"`, setting(`${sortBy(payload.a, .n, "§down")}`)},
		{"expression", "whole number", setting(`${round(payload.n, §0.01)}`)},
		{"expression", "not a number", setting(`${float("§1,5")}`)},
		{"expression", "JSON", setting(`${fromJSON("§{a}")}`)},
	})
	checkProblems(t, []problem{{"expression", "not a duration", "kind: vars\nname: v\nvalues:\n  a: ${duration('§soon')}"}})
}

func TestSoundLiteralsAreAllowed(t *testing.T) {
	if _, err := compile.Sources(setting(`${[now.In("-05:00"), now.In(payload.zone).Format("15:04:05Z"), duration("-1d"), duration(payload.n + "d"), ` +
		`date("2027-01-04", payload.zone), date("04/01/2027", "02/01/2006", "UTC"), sort(payload.a, payload.way), sortBy(payload.a, .n, "desc"), reduce(payload.a, .n, "x")]}`)); err != nil {
		t.Error(err)
	}
}

func TestAnEventTypeWithSpaceAroundItIsRefused(t *testing.T) {
	refusedOnlyAtASave(t, []problem{
		{"event-type", "white space", "{kind: flow, name: f, on: §'order.paid ', steps: [{id: a, sleep: 1s}]}"},
		{"event-type", "white space", head + "key: payload.id\nsteps: [{id: a, wait: {event: §' paid'}, timeout: 1s}]"},
		{"event-type", "white space", head + "steps: [{id: a, do: emit, with: {type: §'paid.${payload.how} '}}]"},
		{"event-type", "white space", "{kind: machine, name: m, states: {a: {}}, transitions: [{from: start, event: §'made ', to: a}]}"},
	})
}
