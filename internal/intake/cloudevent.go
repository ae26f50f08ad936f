package intake

import (
	"encoding/base64"
	"strings"
	"unicode/utf8"

	"baton.example/baton/internal/charset"
	"baton.example/baton/internal/core"
	"baton.example/baton/internal/expr"
)

// cloudMedia begins the media types of the structured and batch modes.
const cloudMedia = "application/cloudevents"

// newCloudEvent is newEvent, with what CloudEvents also requires.
func newCloudEvent(specVersion, id, typ, source, time any) (core.Event, error) {
	if version, _ := asText("specversion", specVersion); version != "1.0" {
		return core.Event{}, invalid(`a CloudEvent must have the specversion "1.0"`)
	}
	event, err := newEvent(id, typ, source, time)
	switch {
	case err != nil:
		return event, err
	case event.ID == "":
		return event, invalid("a CloudEvent must have an id")
	case event.Source == "":
		return event, invalid("a CloudEvent must have a source")
	}
	return event, nil
}

// cloudEvent reads the structured mode, where attributes and data share one object.
func (f *fields) cloudEvent(limits core.Limits) (core.Event, error) {
	event, err := newCloudEvent(scalar(f.specVersion), scalar(f.id), scalar(f.typ), scalar(f.source), scalar(f.time))
	if err != nil {
		return event, err
	}
	event.Cause.Span = spanIn(scalar(f.traceparent))
	encoded := scalar(f.dataBase64)
	if encoded == nil {
		if f.data != nil {
			event.Data, err = checkJSON("data", f.data, limits)
		} else if f.misnamed != nil { // Taken without its data, the event would use up its id.
			err = invalid("unknown field %.80q; %s", *f.misnamed, hint(*f.misnamed))
		}
		return event, err
	}
	if scalar(f.data) != nil {
		return event, invalid("a CloudEvent has data or data_base64, not both")
	}
	text, isText := encoded.(string)
	content, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "=\r\n"))
	if !isText || err != nil {
		return event, invalid("data_base64 is not base64")
	}
	contentType, _ := scalar(f.dataContentType).(string)
	event.Data, err = cloudData(contentType, charset.Of(contentType), content, limits)
	return event, err
}

// binaryCloudEvent reads the binary mode, where the transport's headers hold
// the attributes and the body is the data.
func binaryCloudEvent(attribute func(name string) any, contentType, declared string, body []byte, limits core.Limits) (core.Event, error) {
	event, err := newCloudEvent(attribute("specversion"), attribute("id"), attribute("type"), attribute("source"), attribute("time"))
	if err == nil {
		event.Cause.Span = spanIn(attribute("traceparent"))
		event.Data, err = cloudData(contentType, declared, body, limits)
	}
	return event, err
}

// cloudData gives data of any media type as JSON: itself, a string of its
// text, or a string of its bytes in base64. declared is its charset.
func cloudData(contentType, declared string, content []byte, limits core.Limits) (_ []byte, err error) {
	if err := checkSize("data", content, limits); err != nil || len(content) == 0 {
		return nil, err
	}
	media := mediaType(contentType)
	unlabelled := media == "" || media == formMedia // what curl sends when told nothing
	isJSON := strings.HasSuffix(media, "/json") || strings.HasSuffix(media, "+json")
	// Frameworks put a charset on images too.
	if isJSON || unlabelled || strings.HasPrefix(media, "text/") || strings.HasSuffix(media, "xml") {
		if content, err = textIn(declared, "data", content); err != nil {
			return nil, err
		}
	}
	switch json := trim(content); {
	case isJSON,
		unlabelled && (opensWith(json, '{') || opensWith(json, '[') || expr.Validate(json, 0) == nil):
		return checkJSON("data", json, limits)
	case media == "application/octet-stream" || !utf8.Valid(content):
		return expr.Encode(base64.StdEncoding.EncodeToString(content)), nil
	}
	return expr.Encode(string(content)), nil
}

// spanIn reads a traceparent, and gives nil for anything else.
func spanIn(value any) *core.Span {
	text, _ := value.(string)
	return core.ParseTraceparent(text)
}
