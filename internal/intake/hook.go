package intake

import (
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"

	"baton.example/baton/internal/charset"
	"baton.example/baton/internal/core"
	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/program"
)

const formMedia = "application/x-www-form-urlencoded"

// Hook reads a call to a hook, once [Verify] has passed it. The body is JSON or a form.
func Hook(hook *program.Hook, vars map[string]any, header http.Header, body []byte, limits core.Limits) (core.Event, error) {
	data, err := hookBody(header.Get("Content-Type"), body, limits)
	if err != nil {
		return core.Event{}, err
	}
	event := core.Event{Source: "hook:" + hook.Name, Data: data}
	env := expr.Env{expr.Headers: hookHeaders(header), expr.Body: decode(data), expr.Vars: vars}

	if event.Type, err = mapText("type", hook.Type, &env); err != nil {
		return event, err
	}
	if event.Type == "" {
		return event, invalid("type: the hook's expression gave no type for this call")
	}
	if hook.ID != nil {
		if event.ID, err = mapText("id", hook.ID, &env); err != nil {
			return event, err
		}
	}
	if hook.Payload != nil {
		if event.Data, err = mapPayload(hook.Payload, &env, limits); err != nil {
			return event, err
		}
	}
	return event, CheckNames(&event)
}

// hookBody returns the body as JSON. Senders label JSON as a form when they
// set no content type, so an opening bracket counts for more than the label.
func hookBody(contentType string, raw []byte, limits core.Limits) ([]byte, error) {
	media, body := mediaType(contentType), trim(raw)
	switch {
	case len(body) == 0:
		return nil, nil
	case strings.HasPrefix(media, "multipart/"):
		return nil, invalid("the body must be JSON or %s, not multipart", formMedia)
	case media != formMedia || opensWith(body, '{') || opensWith(body, '['):
		text, err := Text(contentType, raw)
		if err != nil {
			return nil, err
		}
		return checkJSON("the body", trim(text), limits)
	}
	return formBody(charset.Of(contentType), body, limits)
}

// formBody applies the charset to each name and value, since percent-encoding hides their bytes.
func formBody(declared string, body []byte, limits core.Limits) ([]byte, error) {
	if err := checkSize("the body", body, limits); err != nil {
		return nil, err
	}
	// In a form, unlike a URL, a semicolon is only ever text.
	form, err := url.ParseQuery(strings.ReplaceAll(string(body), ";", "%3B"))
	if err != nil {
		return nil, within("the form", err)
	}
	object := make(map[string]any, len(form))
	for name, texts := range form {
		if name, err = formText(declared, name, name); err != nil {
			return nil, err
		}
		values := make([]any, len(texts))
		for i, text := range texts {
			if values[i], err = formText(declared, name, text); err != nil {
				return nil, err
			}
		}
		if object[name] = values; len(values) == 1 {
			object[name] = values[0]
		}
	}
	return expr.Encode(object), nil
}

func formText(declared, field, raw string) (string, error) {
	text, err := charset.Decode(declared, []byte(raw))
	if err != nil {
		return "", invalid("the form field %.80q: %v", field, err)
	}
	if !utf8.Valid(text) {
		return "", invalid("the form field %.80q is not UTF-8 text", field)
	}
	return string(text), nil
}

// hookHeaders leaves out credentials, so that no mapping can store them.
func hookHeaders(header http.Header) map[string]any {
	headers := make(map[string]any, len(header))
	for name, values := range header {
		if name = strings.ToLower(name); !program.IsCredentialHeader(name) {
			headers[name] = strings.Join(values, ", ")
		}
	}
	return headers
}
