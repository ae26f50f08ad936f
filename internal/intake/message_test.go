package intake_test

import (
	"cmp"
	"errors"
	"maps"
	"testing"
	"time"

	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/intake"
	"baton.example/baton/internal/program"
)

func TestMessage(t *testing.T) {
	type message = intake.Delivery
	full := message{
		ID: "m", Exchange: "x", ContentType: "text/plain", CorrelationID: "c", Type: "T", AppID: "a",
		Timestamp: time.Unix(1, 0), Headers: map[string]any{"n": expr.Number("1")},
	}
	cloud := map[string]any{"cloudEvents_specversion": "1.0", "cloudEvents:id": "1", "cloudEvents_source": "/s", "cloudEvents_type": "t"}
	forged := maps.Clone(cloud)
	forged["cloudEvents_source"] = "baton"
	tests := []struct {
		name, id, payload string
		message           message
		body, want        string
	}{
		{"no properties", "", "", message{}, "\uFEFF{\"a\": 1}\n", `broker:main||k|0|{"a": 1}`},
		{"message id first", "", "", message{ID: "m"}, `{"event_id":"e"}`, `broker:main|m|k|0|{"event_id":"e"}`},
		{"event_id", "", "body.data", message{}, `{"data":{"event_id":1},"event_id":12345678901234567890}`, `broker:main|12345678901234567890|k|0|{"event_id":1}`},
		{"a list has no event_id", "", "", message{}, `["event_id"]`, `broker:main||k|0|["event_id"]`},
		{"null id", "message.correlation_id", "", message{ID: "m"}, `1`, `broker:main||k|0|1`},
		{"no headers", "message.headers.n ?? 5", "", message{}, `1`, `broker:main|5|k|0|1`},
		{"every property", "message.headers.n", "message", full, `{}`, `broker:main|1|k|1000|{"app_id":"a","content_encoding":null,"content_type":"text/plain","correlation_id":"c",` +
			`"exchange":"x","headers":{"n":1},"id":"m","routing_key":"k","timestamp":"1970-01-01T00:00:01Z","type":"T"}`},
		{"timestamp in milliseconds", "", "", message{Timestamp: time.Unix(1798894513000, 0)}, `1`, `broker:main||k|0|1`},
		{"GBK that is valid UTF-8 too", "", "", message{ContentEncoding: "GBK"}, "\"\xd6\xa3\xce\xb0\"", `broker:main||k|0|"郑伟"`},
		{"the content type's charset first", "", "", message{ContentType: "text/plain; Charset=GBK", ContentEncoding: "UTF-8"}, "\"\xd6\xa3\"", `broker:main||k|0|"郑"`},
		{"Java's UTF-16", "", "", message{ContentEncoding: "UTF-16"}, "\xfe\xff\x00\"\x90\xd1\x00\"\x00\n", `broker:main||k|0|"郑"`},
		{"an encoding that is no charset", "", "", message{ContentEncoding: "identity"}, `"郑"`, `broker:main||k|0|"郑"`},
		{"unknown charset", "", "", message{ContentEncoding: "klingon"}, "\"\xb3\xc9\"", `error: the body: the charset "klingon" is unknown`},
		{"a media type for an encoding", "", "", message{ContentEncoding: "application/json"}, `"郑"`, `broker:main||k|0|"郑"`},
		{"ASCII in an unknown charset", "", "", message{ContentEncoding: "klingon"}, `1`, `broker:main||k|0|1`},
		{"not in its charset", "", "", message{ContentEncoding: "GBK"}, `"郑"`, `error: the body: some bytes do not fit the declared charset "GBK"`},
		{"a true U+FFFD", "", "", message{ContentEncoding: "GB18030"}, "\"\x84\x31\xa4\x37\"", "broker:main||k|0|\"\uFFFD\""},
		{"CloudEvent in GBK", "", "", message{Headers: cloud, ContentType: "text/plain", ContentEncoding: "GBK"}, "\xd6\xa3", `/s|1|t|0|"郑"`},
		{"bytes have no charset", "", "", message{Headers: cloud, ContentType: "image/png;charset=ISO-8859-1"}, "\x89", `/s|1|t|0|"iQ=="`},
		{"empty", "", "", message{}, ``, "error: the body: invalid JSON: it is empty"},
		{"cut short", "", "", message{}, `{`, "error: the body: invalid JSON…"},
		{"space after the routing key", "", "", message{RoutingKey: "k "}, `1`, `error: the type "k " begins or ends with white space…`},
		{"failed mapping", "", "body.data", message{}, `{}`, "error: payload: …"},
		{"binary CloudEvent", "body.x", "body.x", message{Headers: cloud, ContentType: "text/plain"}, `hi`, `/s|1|t|0|"hi"`},
		{"Baton's source in a header", "", "", message{Headers: forged}, `1`, `error: the source "baton" is kept…`},
		{"Baton's source in the body", "", "", message{ContentType: "application/cloudevents+json"},
			`{"specversion":"1.0","id":"1","source":"baton","type":"t"}`, `error: the source "baton" is kept…`},
		{"published by Baton", "", "", message{ID: "m", AppID: "baton"}, `{"source":"baton"}`, `broker:main|m|k|0|{"source":"baton"}`},
		{"structured CloudEvent", "body.x", "body.x", message{ContentType: "application/cloudevents+json"},
			`{"specversion":"1.0","id":"1","source":"/s","type":"t","data":2}`, `/s|1|t|0|2`},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			broker := &program.Broker{Name: "main", ID: mapping(t, test.id), Payload: mapping(t, test.payload)}
			d := test.message
			d.RoutingKey, d.Body = cmp.Or(d.RoutingKey, "k"), []byte(test.body)
			expect(t, show(d.Event(broker, nil, limits)), test.want)

			// Kept as a dead letter, it reads the same.
			expect(t, show(intake.Message(broker, nil, d.Reject(broker, errors.New("why"), "fresh").Raw, limits)), test.want)
		})
	}
}
