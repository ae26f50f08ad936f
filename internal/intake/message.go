package intake

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"baton.example/baton/internal/charset"
	"baton.example/baton/internal/core"
	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/program"
)

// Delivery is a message as a broker hands it over. Properties that the
// producer did not set are zero.
type Delivery struct {
	ID, RoutingKey, Exchange   string
	ContentType, CorrelationID string
	ContentEncoding            string
	Type, AppID                string
	Timestamp                  time.Time
	// Headers holds values, as package expr defines them.
	Headers map[string]any
	Body    []byte
}

// Message reads a message that was kept as a dead letter.
func Message(broker *program.Broker, vars map[string]any, raw core.RawMessage, limits core.Limits) (core.Event, error) {
	envelope, _ := decode(raw.Envelope).(map[string]any)
	text := func(name string) string {
		value, _ := envelope[name].(string)
		return value
	}
	d := Delivery{
		ID: text("id"), RoutingKey: text("routing_key"), Exchange: text("exchange"),
		ContentType: text("content_type"), CorrelationID: text("correlation_id"),
		Type: text("type"), AppID: text("app_id"), ContentEncoding: text("content_encoding"), Body: raw.Body,
	}
	d.Headers, _ = envelope["headers"].(map[string]any)
	d.Timestamp, _ = time.Parse(time.RFC3339, text("timestamp")) // zero if there is none
	return d.Event(broker, vars, limits)
}

// Event reads the message. The event has no id if the message gives none.
func (d *Delivery) Event(broker *program.Broker, vars map[string]any, limits core.Limits) (core.Event, error) {
	event, err := d.read(broker, vars, limits)
	for name, value := range d.Headers {
		if event.Cause.Span == nil && strings.EqualFold(name, "traceparent") {
			event.Cause.Span = spanIn(value)
		}
	}
	return event, err
}

func (d *Delivery) read(broker *program.Broker, vars map[string]any, limits core.Limits) (core.Event, error) {
	structured := strings.HasPrefix(mediaType(d.ContentType), cloudMedia)
	if !structured && d.cloudAttribute("specversion") != nil {
		return binaryCloudEvent(d.cloudAttribute, d.ContentType, d.charset(), d.Body, limits)
	}
	text, err := textIn(d.charset(), "the body", d.Body)
	if err != nil {
		return core.Event{}, err
	}
	if structured {
		return readObject(trim(text), true, limits)
	}

	data, err := checkJSON("the body", trim(text), limits)
	if err != nil {
		return core.Event{}, err
	}
	event := core.Event{Source: Source(broker), ID: d.ID, Type: d.RoutingKey, Data: data}
	if d.dated() {
		event.Time = core.TimeOf(d.Timestamp)
	}
	var env *expr.Env
	if broker.ID != nil || broker.Payload != nil {
		env = &expr.Env{expr.Message: d.envelope(), expr.Body: decode(data), expr.Vars: vars}
	}
	if broker.ID != nil {
		event.ID, err = mapText("id", broker.ID, env)
	} else if event.ID == "" {
		event.ID, err = eventID(data, limits)
	}
	if err == nil && broker.Payload != nil {
		event.Data, err = mapPayload(broker.Payload, env, limits)
	}
	if err != nil {
		return core.Event{}, err
	}
	return event, CheckNames(&event)
}

// charset is in the content type, or else in the content encoding, where Spring and Celery put it.
func (d *Delivery) charset() string { return cmp.Or(charset.Of(d.ContentType), d.ContentEncoding) }

// Reject returns the input that keeps the message as a dead letter, for [Message] to read again.
// fresh is an id that nothing else has, for a message that cannot be told from another by itself.
func (d *Delivery) Reject(broker *program.Broker, reason error, fresh string) core.Reject {
	return core.Reject{
		Source: Source(broker),
		Type:   strings.ToValidUTF8(d.RoutingKey, "\uFFFD"),
		Reason: reason.Error(),
		Raw:    core.RawMessage{Broker: broker.Name, Envelope: expr.Encode(d.envelope()), Body: d.Body, ID: cmp.Or(d.identity(broker), fresh)},
	}
}

// identity is the same in every delivery of a message whose id would be its event's, and otherwise "".
// It covers the content too, so that a message is kept even if its producer has used the id before.
func (d *Delivery) identity(broker *program.Broker) string {
	if d.ID == "" || broker.ID != nil {
		return ""
	}
	sent := *d
	sent.Headers = map[string]any{}
	for name, value := range d.Headers {
		if name != "x-delivery-count" && name != "x-acquired-count" { // A quorum queue adds these.
			sent.Headers[name] = value
		}
	}
	return fmt.Sprintf("%x", sha256.Sum256(slices.Concat(expr.Encode([]any{broker.Name, sent.envelope()}), d.Body)))
}

// Source is the source of a broker's events, unless they are CloudEvents.
func Source(broker *program.Broker) string { return "broker:" + broker.Name }

// envelope is what mappings see as message. A property that is not set is null.
func (d *Delivery) envelope() map[string]any {
	orNull := func(text string) any {
		if text == "" {
			return nil
		}
		return text
	}
	envelope := map[string]any{
		"id": orNull(d.ID), "routing_key": d.RoutingKey, "exchange": d.Exchange, "headers": d.Headers,
		"content_type": orNull(d.ContentType), "correlation_id": orNull(d.CorrelationID),
		"timestamp": nil, "type": orNull(d.Type), "app_id": orNull(d.AppID), "content_encoding": orNull(d.ContentEncoding),
	}
	if d.dated() {
		envelope["timestamp"] = core.TimeOf(d.Timestamp).String()
	}
	return envelope
}

// dated reports whether the timestamp can be believed. AMQP counts seconds,
// and a producer that writes milliseconds lands in a year of five digits.
func (d *Delivery) dated() bool {
	return d.Timestamp.Unix() > 0 && d.Timestamp.UTC().Year() <= 9999
}

// cloudAttribute finds a CloudEvents attribute, under either prefix of the AMQP binding.
func (d *Delivery) cloudAttribute(name string) any {
	for header, value := range d.Headers {
		if rest, ok := cutPrefixFold(header, "cloudEvents"); ok && (rest == "_"+name || rest == ":"+name) {
			return value
		}
	}
	return nil
}

// eventID finds the event_id of a body without parsing the rest of it.
func eventID(body []byte, limits core.Limits) (string, error) {
	if !opensWith(body, '{') {
		return "", nil
	}
	var id []byte
	if err := split(body, limits, func(name string, value []byte) bool {
		if name == "event_id" {
			id = value
		}
		return id == nil
	}); err != nil {
		return "", err
	}
	return asText("event_id", scalar(id))
}
