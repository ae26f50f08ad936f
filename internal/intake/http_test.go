package intake_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/intake"
)

var limits = core.Limits{EventBytes: 200, Nesting: 3}

func header(lines ...string) http.Header {
	h := http.Header{}
	for _, line := range lines {
		name, value, _ := strings.Cut(line, ": ")
		h.Add(name, value)
	}
	return h
}

// show writes an outcome as "source|id|type|time|data", "error: ..." or "too large: ...".
func show(event core.Event, err error) string {
	if refusal, ok := errors.AsType[*intake.Error](err); ok && refusal.TooLarge {
		return "too large: " + err.Error()
	} else if ok {
		return "error: " + err.Error()
	} else if err != nil {
		return fmt.Sprintf("a %T", err)
	}
	return fmt.Sprintf("%s|%s|%s|%d|%s", event.Source, event.ID, event.Type, event.Time, event.Data)
}

// expect compares outcomes. A want that ends in "…" gives only the beginning.
func expect(t *testing.T, got, want string) {
	t.Helper()
	if start, cut := strings.CutSuffix(want, "…"); got != want && (!cut || !strings.HasPrefix(got, start)) {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestHTTP(t *testing.T) {
	const cloud = `{"specversion":"1.0","id":"1","source":"/s","type":"t","traceparent":"x"`
	structured := header("Content-Type: Application/CloudEvents+JSON; charset=utf-8")
	binary := func(contentType string) http.Header {
		return header("ce-specversion: 1.0", "ce-id: 100%", `ce-source: "/caf%C3%A9%2520"`, "ce-type: t", "Content-Type: "+contentType)
	}
	tests := []struct {
		name       string
		header     http.Header
		body, want string
	}{
		{"plain", nil, `{"id":"a","type":"t","data":{"n":12345678901234567890,"s":"a\u0000b"}}`, `api|a|t|0|{"n":12345678901234567890,"s":"a\u0000b"}`},
		{"from curl, with a BOM", header("Content-Type: application/x-www-form-urlencoded"), "\uFEFF {\"type\": \"t\", \"data\": 1 }\r\n", "api||t|0|1"},
		{"numeric id", nil, `{"id":9007199254740993,"type":"t","source":"s","time":"1970-01-01 08:00:01+08:00","data":null}`, "s|9007199254740993|t|1000|"},
		{"list", nil, `[{"type":"a"}, {"type":"b"}]`, "many api||a|0| api||b|0|"},
		{"empty list", nil, `[]`, "many"},
		{"bad item", nil, `[{"type":"a"},{"id":"b"}]`, "error: the event at index 1: type is required"},
		{"broken item", nil, `[{"type":"a"},{"type":b}]`, `error: invalid JSON at byte 22, in "/1/type"…`},
		{"too many", nil, `[{},{},{}]`, "too large: the request holds too many events; the limit is 2 (--max-events)"},
		{"payload", nil, `{"type":"t","payload":1}`, `error: unknown field "payload"; did you mean "data"?`},
		{"own field", nil, `{"type":"t","orderId":1}`, `error: unknown field "orderId"; an event has…`},
		{"empty", nil, ``, "error: an event must be a JSON object…"},
		{"two objects", nil, `{"type":"a"} {"type":"b"}`, "error: invalid JSON at byte 12: more text follows the value"},
		{"repeated field", nil, `{"type":"a","type":"b"}`, "error: invalid JSON…"},
		{"id of the wrong kind", nil, `{"type":"t","id":{}}`, "error: id must be a string or a number"},
		{"Baton's source", nil, `{"type":"t","source":"baton"}`, `error: the source "baton" is kept for Baton's own events…`},
		{"an entity's source", nil, `{"type":"t","source":"machine:order/7"}`, `error: the source "machine:order/7" is kept…`},
		{"a notification's source", nil, `[{"type":"t","source":"notification:n"}]`, `error: the event at index 0: the source "notification:n" is kept…`},
		{"Baton's type", nil, `{"type":"baton.alert.firing","source":"baton-eu"}`, "baton-eu||baton.alert.firing|0|"},
		{"space after the type", nil, `{"type":"order.paid "}`, `error: the type "order.paid " begins or ends with white space…`},
		{"wide space before the type", nil, `{"type":"\u3000t"}`, `error: the type "\u3000t" begins or ends with white space…`},
		{"space around a CloudEvent's type", nil, `{"specversion":"1.0","id":"1","source":"s","type":" t"}`, `error: the type " t" begins or ends…`},
		{"space inside the type", nil, `{"type":"order paid"}`, "api||order paid|0|"},
		{"long id", nil, `{"type":"t","id":"` + strings.Repeat("x", 513) + `"}`, "error: id is 513 bytes long; the limit is 512"},
		{"long type", nil, `{"type":"` + strings.Repeat("x", 256) + `"}`, "error: type is 256 bytes long; the limit is 255"},
		{"large data", nil, `{"type":"t","data":"` + strings.Repeat("x", 199) + `"}`, "too large: data is 201 bytes long; the limit for an event is 200 (--max-event-size)"},
		{"as deep as allowed", nil, `[{"type":"t","data":[[[]]]}]`, "many api||t|0|[[[]]]"},
		{"too deep", nil, `{"type":"t","data":[[[[]]]]}`, "error: data: JSON is nested too deeply at byte 3; the limit is 3 levels (--max-nesting)"},
		{"bottomless", nil, strings.Repeat("[", 20000), "error: JSON is nested too deeply at byte 3; the limit is 3 levels (--max-nesting)"},

		{"structured", structured, cloud + `,"data":{"a":1}}`, `/s|1|t|0|{"a":1}`},
		{"structured, unlabelled", nil, cloud + `}`, `/s|1|t|0|`},
		{"structured, Data", structured, cloud + `,"Data":1}`, `error: unknown field "Data"; did you mean "data"?`},
		{"structured, payload", structured, cloud + `,"payload":{"n":1}}`, `error: unknown field "payload"; did you mean "data"?`},
		{"structured, an attribute named body", structured, cloud + `,"body":"x"}`, "/s|1|t|0|"},
		{"structured, payload beside data", structured, cloud + `,"payload":{},"data":1}`, "/s|1|t|0|1"},
		{"structured, no source", structured, `{"specversion":"1.0","id":"1","type":"t"}`, "error: a CloudEvent must have a source"},
		{"structured, no version", structured, `{"type":"t"}`, "error: a CloudEvent must have the specversion…"},
		{"structured, Baton's source", structured, `{"specversion":"1.0","id":"1","type":"t","source":"baton"}`, `error: the source "baton" is kept…`},
		{"binary, Baton's source", header("ce-specversion: 1.0", "ce-id: 1", "ce-source: %62aton", "ce-type: t"), "", `error: the source "baton" is kept…`},
		{"batch", header("Content-Type: application/cloudevents-batch+json"), "[" + cloud + "}]", "many /s|1|t|0|"},
		{"base64 of JSON", structured, cloud + `,"datacontenttype":"application/json","data_base64":"eyJhIjoxfQ=="}`, `/s|1|t|0|{"a":1}`},
		{"base64 of bytes", structured, cloud + `,"data_base64":"/wA="}`, `/s|1|t|0|"/wA="`},
		{"bad base64", structured, cloud + `,"data_base64":"!"}`, "error: data_base64 is not base64"},
		{"binary JSON", binary("application/json"), "[1]\n", "/café%20|100%|t|0|[1]"},
		{"binary, unlabelled", binary(""), `{"a":1}`, `/café%20|100%|t|0|{"a":1}`},
		{"binary text", binary("text/plain"), "12\n", `/café%20|100%|t|0|"12\n"`},
		{"binary, broken JSON", binary("application/vnd.x+json"), "{", "error: data: invalid JSON…"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			events, many, err := intake.HTTP(test.header, []byte(test.body), limits, 2)
			var got []string
			if err != nil {
				got = append(got, show(core.Event{}, err))
			} else if many {
				got = append(got, "many")
			}
			for _, event := range events {
				got = append(got, show(event, nil))
			}
			expect(t, strings.Join(got, " "), test.want)
		})
	}
}

func TestDamagedRequestsGiveAnErrorOrValidData(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		body := []byte(`[{"id":7,"type":"t","data":{"a":[1,"é"]}} , {"type":"u","data":"x"}]`)
		for range rapid.IntRange(1, 3).Draw(t, "edits") {
			body[rapid.IntRange(0, len(body)-1).Draw(t, "at")] = rapid.SampledFrom([]byte("{}[]\",: 0\xff")).Draw(t, "byte")
		}
		events, _, err := intake.HTTP(nil, body, limits, 10)
		if err != nil && strings.Contains(err.Error(), "<nil>") || err == nil && expr.Validate(body, 10) != nil {
			t.Fatalf("%s: %v", body, err)
		}
		for _, event := range events {
			if event.Data != nil && expr.Validate(event.Data, limits.Nesting) != nil {
				t.Fatalf("%s gave the data %s", body, event.Data)
			}
		}
	})
}

func TestARequestIsReadInItsCharset(t *testing.T) {
	const gbk = "\"\xd6\xa3\xce\xb0\""
	for _, c := range []struct {
		header     http.Header
		body, want string
	}{
		{header("Content-Type: application/json; charset=GBK"), `{"type":"t","data":` + gbk + `}`, `api||t|0|"郑伟"`},
		{header("Content-Type: application/json; charset=ISO-8859-1"), `[{"type":"t","data":"郑伟"}]`, `api||t|0|"郑伟"`},
		{header("Content-Type: application/json; charset=GBK", "Ce-Specversion: 1.0", "Ce-Id: 1", "Ce-Source: s", "Ce-Type: t"), gbk, `s|1|t|0|"郑伟"`},
		{header(), `{"specversion":"1.0","id":"1","source":"s","type":"t","datacontenttype":"text/plain;charset=GBK","data_base64":"1qM="}`, `s|1|t|0|"郑"`},
	} {
		events, _, err := intake.HTTP(c.header, []byte(c.body), limits, 1)
		expect(t, show(append(events, core.Event{})[0], err), c.want)
	}
}
