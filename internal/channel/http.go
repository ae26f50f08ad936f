package channel

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"baton.example/baton/action"
	"baton.example/baton/internal/builtin"
)

// maxAnswer bounds what is read of an answer, in bytes.
const maxAnswer = 64 << 10

var transport = builtin.NewTransport()

var errURL = errors.New("url must be a valid URL that begins with http:// or https://")

// answer is what a provider said over HTTP.
type answer struct {
	response *http.Response
	host     string
	body     []byte
	to       *message
}

// verdict is what one of a provider's codes means. The zero value is a permanent refusal.
type verdict struct {
	retry, unknown bool
	// wait marks a rate limit, and says how long it is likely to last.
	wait time.Duration
	fix  string
}

// request makes one HTTP request. It takes over header.
func (m *message) request(ctx context.Context, method, address string, header http.Header, body []byte) (*answer, error) {
	// The transport takes another connection only if nothing reached the server on the last.
	var sent atomic.Bool
	trace := &httptrace.ClientTrace{
		GetConn: func(string) { sent.Store(false) },
		GotConn: func(httptrace.GotConnInfo) { sent.Store(true) },
	}
	request, err := http.NewRequestWithContext(httptrace.WithClientTrace(ctx, trace), method, address, bytes.NewReader(body))
	if err != nil || request.URL.Hostname() == "" || request.URL.Scheme != "http" && request.URL.Scheme != "https" {
		return nil, errURL
	}
	request.Header, m.private = header, append(m.private, address)
	header.Set("User-Agent", "baton")
	if m.traceparent != "" {
		header.Set("Traceparent", m.traceparent)
	}
	if user := request.URL.User; user != nil && header["Authorization"] == nil {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return nil, builtin.NetworkFailure(ctx, request.URL.Host, err, sent.Load())
	}
	defer func() { _ = response.Body.Close() }()
	// A broken body will not parse as a success, and the status still counts.
	content, _ := builtin.ReadBody(response, maxAnswer)
	if text, err := builtin.TextOf(response.Header, content); err == nil {
		content = text
	}
	return &answer{response: response, host: request.URL.Host, body: content, to: m}, nil
}

func (m *message) postJSON(ctx context.Context, address string, body []byte) (*answer, error) {
	return m.request(ctx, http.MethodPost, address, http.Header{"Content-Type": {jsonType}}, body)
}

const jsonType = "application/json; charset=utf-8"

// object is a JSON object, as expr.Encode takes it.
type object = map[string]any

func (a *answer) ok() bool { return a.response.StatusCode/100 == 2 }

// decode reads an answer's JSON. Unless all of it fits, the reply is empty.
func (a *answer) decode[Reply any]() (reply Reply) {
	if json.Unmarshal(a.body, &reply) != nil {
		return *new(Reply)
	}
	return reply
}

// judge is for a provider whose every answer has a code, of which one means success.
func (a *answer) judge(provider, success, code, said string, v verdict) error {
	switch {
	case code == success && a.ok():
		return nil
	case code == success || code == "":
		return a.unexpected()
	}
	return a.refusal(provider, code, said, v)
}

// unexpected classes, by its status alone, an answer that is neither a success nor a refusal with a code.
func (a *answer) unexpected() *action.Error {
	if a.ok() {
		err := fmt.Errorf("%s answered %d, but not as the provider does; check the channel's url, and any proxy on the way", a.host, a.response.StatusCode)
		return &action.Error{Err: err, Transient: true, Unknown: true}
	}
	failure := builtin.StatusFailure(a.host, a.response, false)
	if a.response.StatusCode == http.StatusTooManyRequests && failure.RetryAfter == 0 {
		failure.RetryAfter = 10 * time.Second
	}
	return failure
}

// refusal explains a provider's code. A status that asks for a retry or leaves doubt adds to the verdict.
func (a *answer) refusal(provider, code, said string, v verdict) *action.Error {
	failure := &action.Error{}
	if !a.ok() {
		failure = a.unexpected()
	}
	failure.Err = errors.New(explain(provider+" answered "+a.to.quote(code), a.to.quote(said), v.fix))
	failure.Transient = failure.Transient || v.retry || v.unknown || v.wait > 0
	failure.Unknown = failure.Unknown || v.unknown
	failure.RetryAfter = max(failure.RetryAfter, v.wait)
	return failure
}

// paid doubts every server error, even 503: a second SMS costs money and annoys.
func (a *answer) paid(err error) error {
	if failure, ok := errors.AsType[*action.Error](err); ok && a.response.StatusCode/100 == 5 {
		failure.Unknown = true
	}
	return err
}

func explain(what, said, fix string) string {
	if said != "" {
		what += " (" + said + ")"
	}
	if fix != "" {
		what += "; " + fix
	}
	return what
}

// withQuery adds to the query that an address already has.
func withQuery(address string, query url.Values) string {
	address, _, _ = strings.Cut(address, "#")
	if strings.Contains(address, "?") {
		return address + "&" + query.Encode()
	}
	return address + "?" + query.Encode()
}

func mac(key []byte, data string) []byte {
	h := hmac.New(sha256.New, key)
	h.Write([]byte(data))
	return h.Sum(nil)
}
