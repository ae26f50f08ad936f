package builtin

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"baton.example/baton/action"
	"baton.example/baton/internal/expr"
)

// CheckHTTP returns the error with which the http action would refuse a call, and sends nothing.
func CheckHTTP(call action.Call) error {
	_, err := newRequest(context.Background(), call)
	return err
}

// newRequest builds a call's request. Its errors quote no value, since any may hold a secret.
func newRequest(ctx context.Context, call action.Call) (*http.Request, error) {
	header, err := headerOf(call)
	if err != nil {
		return nil, err
	}
	body, err := encodeBody(call.With["body"], header)
	if err != nil {
		return nil, err
	}
	method := http.MethodPost
	if given := call.With["method"]; given != nil {
		if method, _ = given.(string); !isToken(method) {
			return nil, errors.New("method must be a word such as GET or POST")
		}
	}
	address, _ := call.With["url"].(string)
	request, err := http.NewRequestWithContext(ctx, strings.ToUpper(method), strings.TrimSpace(address), bytes.NewReader(body))
	if err != nil || request.URL.Hostname() == "" || request.URL.Scheme != "http" && request.URL.Scheme != "https" {
		return nil, errors.New("url must be a valid URL that begins with http:// or https://")
	}

	query, err := encodeForm("query", call.With["query"])
	if err != nil {
		return nil, err
	}
	written := percentEncode(request.URL.RawQuery, ` "<>`)
	if written != "" && query != "" {
		written += "&"
	}
	request.URL.RawQuery = written + query

	request.Header = header
	if host := header.Get("Host"); host != "" {
		request.Host = host
	}
	if user := request.URL.User; user != nil && header["Authorization"] == nil {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	return request, nil
}

func headerOf(call action.Call) (http.Header, error) {
	header := make(http.Header, 4)
	if err := eachText("headers", call.With["headers"], func(name, text string) error {
		if !isToken(name) {
			return fmt.Errorf("headers: %.80q is not a header name", name)
		}
		if strings.ContainsFunc(text, func(r rune) bool { return r < ' ' && r != '\t' || r == 0x7f }) {
			return fmt.Errorf("headers: the value of %s has a line break or another control character", name)
		}
		header.Add(name, text)
		return nil
	}); err != nil {
		return nil, err
	}
	// The transport decompresses an answer only if it asked for the compression itself.
	delete(header, "Accept-Encoding")
	setDefault(header, "User-Agent", "baton")
	if call.Traceparent != "" {
		setDefault(header, "Traceparent", call.Traceparent)
	}
	if call.IdempotencyKey != "" {
		// A structured-field string holds only printable ASCII.
		setDefault(header, "Idempotency-Key", `"`+percentEncode(call.IdempotencyKey, `"\%`)+`"`)
	}
	return header, nil
}

func setDefault(header http.Header, canonicalName, value string) {
	if header[canonicalName] == nil {
		header[canonicalName] = []string{value}
	}
}

// encodeBody returns the bytes of body, and sets a Content-Type if header has none.
func encodeBody(body any, header http.Header) ([]byte, error) {
	if body == nil {
		return nil, nil
	}
	if text, ok := body.(string); ok {
		setDefault(header, "Content-Type", "text/plain; charset=utf-8")
		return []byte(text), nil
	}
	if strings.HasPrefix(strings.ToLower(header.Get("Content-Type")), "application/x-www-form-urlencoded") {
		form, err := encodeForm("a form's body", body)
		return []byte(form), err
	}
	setDefault(header, "Content-Type", "application/json")
	return expr.Encode(body), nil
}

// encodeForm writes an object as a query or a form, sorted by name.
func encodeForm(what string, object any) (string, error) {
	if object == nil {
		return "", nil
	}
	form := url.Values{}
	err := eachText(what, object, func(name, text string) error {
		form.Add(name, text)
		return nil
	})
	return form.Encode(), err
}

// eachText visits the members of an object as text. A list repeats its name, and null is left out.
func eachText(what string, object any, visit func(name, text string) error) error {
	members, ok := object.(map[string]any)
	if !ok && object != nil {
		return fmt.Errorf("%s must be an object of names and values", what)
	}
	for name, member := range members {
		items, isList := member.([]any)
		if !isList {
			items = []any{member}
		}
		for _, item := range items {
			if item == nil {
				continue
			}
			text, _ := expr.Text(item) // only null has no text
			if err := visit(name, text); err != nil {
				return err
			}
		}
	}
	return nil
}

// percentEncode escapes the bytes that are not printable ASCII, and those in also.
func percentEncode(text, also string) string {
	var b strings.Builder
	b.Grow(len(text))
	for _, c := range []byte(text) {
		if c < ' ' || c > '~' || strings.IndexByte(also, c) >= 0 {
			const digits = "0123456789ABCDEF"
			b.Write([]byte{'%', digits[c>>4], digits[c&15]})
		} else {
			b.WriteByte(c)
		}
	}
	return b.String()
}

// isToken reports whether HTTP allows text as a method or a header name.
func isToken(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool {
		return r <= ' ' || r > '~' || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, r)
	})
}
