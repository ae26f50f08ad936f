// Package builtin holds the outside actions that every server has.
package builtin

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
	"time"

	"baton.example/baton/action"
	"baton.example/baton/internal/core"
)

// HTTP returns the http action. Its calls share one pool of connections.
func HTTP(limits core.Limits) action.Func {
	return caller{limits: limits, transport: NewTransport()}.call
}

// NewTransport returns a pool of connections. With no http.Client around it,
// it follows no redirect and puts no URL in its errors.
func NewTransport() *http.Transport {
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
		ForceAttemptHTTP2:   true,
		TLSHandshakeTimeout: 10 * time.Second,
		// Lanes bound the calls in flight. The pool has only to keep what they open.
		MaxIdleConns:           4096,
		MaxIdleConnsPerHost:    1024,
		IdleConnTimeout:        90 * time.Second,
		MaxResponseHeaderBytes: 256 << 10,
		HTTP2:                  &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
	}
}

type caller struct {
	transport *http.Transport
	limits    core.Limits
}

func (c caller) call(ctx context.Context, call action.Call) (any, error) {
	// A request may have left once it had a connection. It can have several:
	// the transport sends it again when a kept-alive one breaks unanswered.
	var sends atomic.Int32
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { sends.Add(1) }}
	request, err := newRequest(httptrace.WithClientTrace(ctx, trace), call)
	if err != nil {
		return nil, err
	}
	host := request.URL.Host

	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return nil, NetworkFailure(ctx, host, err, sends.Load() > 0)
	}
	defer func() { _ = response.Body.Close() }()
	output := map[string]any{"status": statusOf(response), "headers": HeadersOf(response.Header), "body": nil}

	content, err := ReadBody(response, c.limits.EventBytes)
	if err != nil {
		failure := NetworkFailure(ctx, host, err, true)
		failure.Output = output
		return nil, failure
	}
	if len(content) <= c.limits.EventBytes { // or it was cut off, and must still look too large
		content, err = TextOf(response.Header, content)
	}
	// The status of a failure says enough without its text.
	if err == nil || response.StatusCode/100 != 2 {
		output["body"], err = BodyOf(content, c.limits)
	}
	if err != nil {
		err = fmt.Errorf("%s answered %d, but %w", host, response.StatusCode, err)
		return nil, &action.Error{Err: err, Unknown: true, Output: output}
	}
	if response.StatusCode/100 != 2 {
		resent := sends.Load() > 1
		failure := StatusFailure(host, response, call.Repeat || resent)
		failure.Unknown = failure.Unknown || resent
		failure.Output = output
		return nil, failure
	}
	return output, nil
}
