package intake_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"testing"
	"unicode/utf8"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/intake"
	"baton.example/baton/internal/program"
)

// FuzzEvents gives the same bytes to every way in. Each must refuse them, or give events that are fit to store.
func FuzzEvents(f *testing.F) {
	const cloud = `{"specversion": "1.0", "id": "1", "source": "/s", "type": "t", "time": "2027-01-02T03:04:05Z", "data_base64": "e30="}`
	f.Add("application/json", "", []byte(`{"id": 12345678901234567890, "type": "a.b", "data": {"n": [1e9, "\u0000"]}}`))
	f.Add("", "", []byte("\uFEFF[{\"type\": \"a\", \"event_id\": 1}, {\"type\": \"b\"}]\r\n"))
	f.Add("application/cloudevents+json", "", []byte(cloud))
	f.Add("application/cloudevents-batch+json", "", []byte("["+cloud+"]"))
	f.Add("text/plain", "a%20b", []byte("text \xff"))
	f.Add("application/json", "1", []byte(`[[[[[[[[[[1]]]]]]]]]]`))
	f.Add("application/x-www-form-urlencoded", "", []byte("type=a&id=%C3%A9&id=2"))
	limits := core.Limits{EventBytes: 300, ValueBytes: 300, Nesting: 8}
	f.Fuzz(func(t *testing.T, contentType, attribute string, body []byte) {
		judge := func(way string, err error, events ...core.Event) {
			if err != nil {
				if _, ok := errors.AsType[*intake.Error](err); !ok {
					t.Fatalf("%s: %v does not blame the input", way, err)
				}
				return
			}
			for _, e := range events {
				if len(e.Data) > limits.EventBytes || len(e.Data) > 0 && (!json.Valid(e.Data) || !utf8.Valid(e.Data)) ||
					e.Type == "" || len(e.Type) > core.MaxTypeBytes || max(len(e.ID), len(e.Source)) > core.MaxNameBytes {
					t.Fatalf("%s: accepted %q %q %q %q", way, e.Source, e.ID, e.Type, e.Data)
				}
			}
		}
		header := http.Header{"Content-Type": {contentType}}
		delivery := intake.Delivery{RoutingKey: "k", ContentType: contentType, Headers: map[string]any{}, Body: body}
		if attribute != "" { // This makes it a CloudEvent in binary mode.
			for name, value := range map[string]string{"specversion": "1.0", "id": attribute, "source": attribute, "type": attribute} {
				header.Set("Ce-"+name, value)
				delivery.Headers["cloudEvents_"+name] = value
			}
		}
		events, _, err := intake.HTTP(header, body, limits, 3)
		judge("HTTP", err, events...)
		event, err := intake.Hook(&program.Hook{Type: mapping(t, "body.type"), ID: mapping(t, "body?.id")}, nil, header, body, limits)
		judge("hook", err, event)
		for _, broker := range []*program.Broker{{}, {ID: mapping(t, "body?.id"), Payload: mapping(t, "body?.data")}} {
			event, err := delivery.Event(broker, nil, limits)
			judge("broker", err, event)
			event, err = intake.Message(broker, nil, delivery.Reject(broker, errors.ErrUnsupported, "fresh").Raw, limits)
			judge("dead letter", err, event)
		}
	})
}
