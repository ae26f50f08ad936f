package scenario_test

import "testing"

const requests = `
{kind: broker, name: main, url: "${secrets.AMQP}"}
---
{kind: channel, name: ali, type: aliyun-sms, key_id: k, key_secret: "${secrets.K}", sign_name: s}
---
{kind: channel, name: tx, type: tencent-sms, key_id: k, key_secret: "${secrets.K}", app_id: "1"}
---
{kind: notification, name: ali, body: x, channels: [{name: ali, template: T, params: {a: "${payload.n}"}}]}
---
{kind: notification, name: tx, body: x, channels: [{name: tx, template: T, params: ["${payload.n}"]}]}
---
{kind: action, name: pack, with: {properties: {n: {type: integer}}}}
---
{kind: flow, name: pack, on: pack, steps: [{id: c, do: pack, with: {n: "${payload.n}"}}]}
---
{kind: flow, name: publish, on: publish, steps: [{id: c, do: publish, with: {broker: main, routing_key: "${payload.n}", body: 1}}]}
---
kind: flow
name: http
on: http
steps: [{id: c, do: http, with: {url: "${secrets.BASE}/x", headers: {X-N: "${payload.n}"}}}]
output: {body: "${steps.c.body}"}
---
kind: test
name: it
`

func passes(t *testing.T, test string) {
	t.Helper()
	report, err := run(t.Context(), requests+test)
	if err != nil {
		t.Fatal(err)
	}
	if failure := report.Tests[0].Failure; failure != "" {
		t.Errorf("%s\n%s", test, failure)
	}
}

func TestARequestThatItsActionRefusesFails(t *testing.T) {
	for step, reason := range map[string]string{
		`{send: http, data: {n: "a\nb"}}`:                               "line break",
		`{send: publish, data: {n: [1]}}`:                               "routing_key must be a string",
		`{send: pack, data: {n: x}}`:                                    "integer",
		`{notify: ali, data: {n: null}, to: {phone: "+8613500000000"}}`: "params.a is null",
		`{notify: tx, data: {n: null}, to: {phone: "+8613500000000"}}`:  "params[0] is null",
	} {
		passes(t, "mocks: [{optional: true}]\nsteps: ["+step+", {expect: {runs: {status: failed, reason: '..."+reason+"...'}}}]")
	}
}

func TestARefusedRequestUsesUpOnlyAMockOfThatRefusal(t *testing.T) {
	const steps = `steps: [{send: http, data: {n: "\n"}}, {send: http, data: {n: a}}, {expect: {runs: [{status: failed}, {output: {body: 7}}]}}]`
	passes(t, "mocks: [{times: 1, body: 7}]\n"+steps)
	passes(t, "mocks: [{times: 1, fail: 'headers: the value of X-N has a line break or another control character'}, {body: 7}]\n"+steps)
}

func TestAMockedBodyIsReadAsARealOne(t *testing.T) {
	for body, want := range map[string]string{`'{"code":0}'`: "{code: 0}", "plain": "plain", "''": "null"} {
		passes(t, "mocks: [{body: "+body+"}]\nsteps: [{send: http, data: {n: a}}, {expect: {runs: {status: succeeded, output: {body: "+want+"}}}}]")
	}
}
