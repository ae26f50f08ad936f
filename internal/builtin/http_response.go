package builtin

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"baton.example/baton/internal/charset"
	"baton.example/baton/internal/core"
	"baton.example/baton/internal/expr"
)

func statusOf(response *http.Response) expr.Number { return expr.Int(int64(response.StatusCode)) }

// HeadersOf leaves out cookies, which are credentials, and the headers that
// describe only this one transfer and would be stored with every call.
func HeadersOf(header http.Header) map[string]any {
	headers := map[string]any{}
	for name, values := range header {
		switch name {
		case "Set-Cookie", "Date", "Content-Length", "Transfer-Encoding", "Trailer",
			"Connection", "Keep-Alive", "Proxy-Connection", "Proxy-Authenticate", "Te", "Upgrade":
		default:
			headers[strings.ToLower(name)] = strings.ToValidUTF8(strings.Join(values, ", "), "\uFFFD")
		}
	}
	return headers
}

// ReadBody reads one byte more than limit at most, after any decompression.
func ReadBody(response *http.Response, limit int) ([]byte, error) {
	if response.StatusCode == http.StatusSwitchingProtocols {
		return nil, nil // its body is the connection itself, which no timeout would end
	}
	return io.ReadAll(io.LimitReader(response.Body, int64(limit)+1))
}

// TextOf reads an answer's content by the charset in its header.
func TextOf(header http.Header, content []byte) ([]byte, error) {
	// The transport drops this header once it has undone gzip.
	if coding := header.Get("Content-Encoding"); len(content) > 0 && charset.Compressed(coding) {
		return nil, fmt.Errorf("its Content-Encoding is %.80q, which was not asked for", coding)
	}
	text, err := charset.Decode(charset.Of(header.Get("Content-Type")), content)
	if errors.Is(err, charset.ErrDamaged) {
		return text, nil // as with UTF-8, a character that is cut short must not undo a call
	}
	return text, err
}

// BodyOf gives JSON as its value and anything else as text. It ignores the
// media type, which targets often get wrong.
func BodyOf(content []byte, limits core.Limits) (any, error) {
	if len(content) > limits.EventBytes {
		return nil, fmt.Errorf("its body is too large; the limit for a response is %d bytes (--max-event-size)", limits.EventBytes)
	}
	if len(content) == 0 {
		return nil, nil
	}
	content = bytes.ToValidUTF8(bytes.TrimPrefix(content, []byte("\uFEFF")), []byte("\uFFFD"))
	value, err := expr.Decode(content)
	if err != nil {
		return string(content), nil // not JSON
	}
	if err := expr.Validate(content, limits.Nesting); err != nil {
		return nil, fmt.Errorf("its %w", err)
	}
	return value, nil
}
