package builtin

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"baton.example/baton/action"
)

// NetworkFailure classes a call that got no whole answer. sent says that the request may have left.
func NetworkFailure(ctx context.Context, host string, err error, sent bool) *action.Error {
	if ctx.Err() != nil {
		err = ctx.Err()
	}
	if misconfiguredTLS(err) {
		return &action.Error{Err: fmt.Errorf("cannot connect to %s: %w", host, err)}
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		err = op.Err // without the addresses
	} else if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the connection was closed")
	} else if strings.Contains(err.Error(), "malformed") {
		err = errors.New("what came back is not HTTP") // the original quotes it, and it may echo the URL
	}
	what := "cannot connect to"
	if sent {
		what = "no complete answer from"
	}
	return &action.Error{Err: fmt.Errorf("%s %s: %w", what, host, err), Transient: true, Unavailable: true, Unknown: sent}
}

// misconfiguredTLS reports a failed handshake that no retry will mend: either
// side refuses the other's certificate, or the port does not speak TLS.
func misconfiguredTLS(err error) bool {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	header, garbled := errors.AsType[tls.RecordHeaderError](err)
	op, isOp := errors.AsType[*net.OpError](err)
	return untrusted || garbled && header.Conn != nil || // Conn is set only for the first record
		isOp && op.Op == "remote error" && strings.Contains(op.Err.Error(), "certificate")
}

// StatusFailure classes an answer other than 2xx. repeat says that the target may have seen the call before.
func StatusFailure(host string, response *http.Response, repeat bool) *action.Error {
	status := response.StatusCode
	message := strings.TrimSpace(fmt.Sprintf("%s answered %d %s", host, status, http.StatusText(status)))
	var failure action.Error
	switch {
	case status == http.StatusRequestTimeout, status == http.StatusTooManyRequests:
		failure = action.Error{Transient: true}
	case status == http.StatusServiceUnavailable:
		failure = action.Error{Transient: true, Unavailable: true}
	case status == http.StatusBadGateway, status == http.StatusGatewayTimeout:
		failure = action.Error{Transient: true, Unknown: true, Unavailable: true}
	case status/100 == 5:
		failure = action.Error{Transient: true, Unknown: true}
	case status == http.StatusConflict && repeat:
		// To a repeated Idempotency-Key, 409 means that the first request is still running.
		failure = action.Error{Transient: true, Unknown: true}
	case status/100 == 3:
		message += "; redirects are not followed"
	}
	failure.Err = errors.New(message)
	if failure.Transient {
		failure.RetryAfter = retryAfter(response.Header)
	}
	return &failure
}

// retryAfter reads Retry-After: seconds, or a date on the target's own clock.
func retryAfter(header http.Header) time.Duration {
	text := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(text, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	at, err := http.ParseTime(text)
	if err != nil {
		return 0
	}
	now, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	return max(0, at.Sub(now))
}
