package intake

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"baton.example/baton/internal/charset"
	"baton.example/baton/internal/core"
)

// HTTP reads the request that posts events: one object, a list of them, or
// CloudEvents in any of their three modes. many says that the sender gave a
// list, and so expects one back. One bad event refuses them all.
func HTTP(header http.Header, body []byte, limits core.Limits, maxEvents int) (events []core.Event, many bool, err error) {
	contentType := header.Get("Content-Type")
	media := mediaType(contentType)
	cloud := strings.HasPrefix(media, cloudMedia)

	var event core.Event
	binary := !cloud && (header.Get("Ce-Specversion") != "" || header.Get("Ce-Type") != "")
	if !binary {
		if body, err = Text(contentType, body); err != nil {
			return nil, false, err
		}
	}
	id := IDOfKey(header, body)
	switch json := trim(body); {
	case binary:
		attribute := func(name string) any { return headerText(header.Get("Ce-" + name)) }
		event, err = binaryCloudEvent(attribute, contentType, charset.Of(contentType), body, limits)
	case opensWith(json, '['):
		events, err = readList(json, cloud, limits, maxEvents)
		for i := 0; id != "" && i < len(events); i++ {
			events[i].ID = cmp.Or(events[i].ID, id+"-"+strconv.Itoa(i))
		}
		return events, true, err
	default:
		event, err = readObject(json, cloud, limits)
	}
	if err != nil {
		return nil, false, err
	}
	event.ID = cmp.Or(event.ID, id)
	return []core.Event{event}, false, nil
}

// IDOfKey makes an id of a request's Idempotency-Key, whose sender expects a repeat to be harmless. It is "" without
// one. The body is part of it, since a service may pass one key on to several requests, and none may be lost.
func IDOfKey(header http.Header, body []byte) string {
	key := header.Get("Idempotency-Key")
	if key == "" {
		return ""
	}
	return fmt.Sprintf("key-%.16x", sha256.Sum256(append([]byte(key+"\n"), body...)))
}

// headerText undoes the quoting and percent-encoding of a CloudEvents header.
// Many senders encode nothing, so text that does not decode stands as it is.
func headerText(text string) string {
	if unquoted, err := strconv.Unquote(text); err == nil && text[0] == '"' {
		text = unquoted
	}
	if decoded, err := url.PathUnescape(text); err == nil {
		return decoded
	}
	return text
}

func readList(json []byte, cloud bool, limits core.Limits, maxEvents int) ([]core.Event, error) {
	var items [][]byte
	if err := split(json, limits, func(_ string, item []byte) bool {
		items = append(items, item)
		return len(items) <= maxEvents
	}); err != nil {
		return nil, err
	}
	if len(items) > maxEvents {
		return nil, tooLarge("the request holds too many events; the limit is %d (--max-events)", maxEvents)
	}
	events := make([]core.Event, len(items))
	for i, item := range items {
		var err error
		if events[i], err = readObject(item, cloud, limits); err != nil {
			return nil, within(fmt.Sprintf("the event at index %d", i), err)
		}
	}
	return events, nil
}

// fields holds the members of an event in JSON, unparsed. Absent ones are nil.
type fields struct {
	id, typ, source, time, data []byte
	// Only a CloudEvent has these.
	specVersion, dataContentType, dataBase64, traceparent []byte
	// stranger is the first member that a plain event may not have.
	stranger *string
	// misnamed is the first member that looks meant for data, and is no extension attribute of a CloudEvent.
	misnamed *string
}

func (f *fields) take(name string, value []byte) bool {
	switch name {
	case "id":
		f.id = value
	case "type":
		f.typ = value
	case "source":
		f.source = value
	case "time":
		f.time = value
	case "data":
		f.data = value
	case "specversion":
		f.specVersion = value
	case "datacontenttype":
		f.dataContentType = value
		f.stranger = cmp.Or(f.stranger, new(name))
	case "traceparent":
		f.traceparent = value
		f.stranger = cmp.Or(f.stranger, new(name))
	case "data_base64":
		f.dataBase64 = value
		f.stranger = cmp.Or(f.stranger, new(name))
	default:
		f.stranger = cmp.Or(f.stranger, new(name))
		// An attribute is never an object or a list.
		if strings.EqualFold(name, "data") || (opensWith(value, '{') || opensWith(value, '[')) && meant(name) == "data" {
			f.misnamed = cmp.Or(f.misnamed, new(name))
		}
	}
	return true
}

// readObject reads one event in JSON. With a specversion it is a CloudEvent,
// whatever its content type says.
func readObject(json []byte, cloud bool, limits core.Limits) (core.Event, error) {
	if !opensWith(json, '{') {
		return core.Event{}, invalid(`an event must be a JSON object such as {"id": "1", "type": "order.created", "data": {}}`)
	}
	var f fields
	if err := split(json, limits, f.take); err != nil {
		return core.Event{}, err
	}
	if cloud || f.specVersion != nil {
		return f.cloudEvent(limits)
	}
	if f.stranger != nil {
		return core.Event{}, invalid("unknown field %.80q; %s", *f.stranger, hint(*f.stranger))
	}
	event, err := newEvent(scalar(f.id), scalar(f.typ), scalar(f.source), scalar(f.time))
	if err == nil && f.data != nil {
		event.Data, err = checkJSON("data", f.data, limits)
	}
	event.Source = cmp.Or(event.Source, "api")
	return event, err
}

// newEvent makes an event, without data, from the values that a sender gave.
func newEvent(id, typ, source, time any) (event core.Event, err error) {
	if event.ID, err = asText("id", id); err != nil {
		return event, err
	}
	if event.Type, err = asText("type", typ); err != nil {
		return event, err
	}
	if event.Source, err = asText("source", source); err != nil {
		return event, err
	}
	if event.Time, err = asTime(time); err != nil {
		return event, err
	}
	if event.Type == "" {
		return event, invalid("type is required")
	}
	return event, CheckNames(&event)
}

// synonyms maps what senders write, in lower case and without separators, to the field they mean.
var synonyms = map[string]string{
	"id": "id", "eventid": "id", "messageid": "id",
	"type": "type", "eventtype": "type", "event": "type", "name": "type", "topic": "type",
	"data": "data", "payload": "data", "body": "data",
	"time": "time", "timestamp": "time",
	"source": "source",
}

var separators = strings.NewReplacer("_", "", "-", "", " ", "")

// meant returns the field that an unknown one may stand for, or "".
func meant(unknown string) string { return synonyms[separators.Replace(strings.ToLower(unknown))] }

func hint(unknown string) string {
	if field := meant(unknown); field != "" {
		return fmt.Sprintf("did you mean %q?", field)
	}
	return `an event has id, type, data, source and time, and your own fields go inside "data"`
}
