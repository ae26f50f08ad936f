package telemetry

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"baton.example/baton/action"
	"baton.example/baton/internal/builtin"
)

const (
	// queuedSpans wait for the collector. Further ones are dropped.
	queuedSpans     = 16_384
	spansPerRequest = 512
	exportAttempts  = 3
)

// exporter sends spans to a collector over OTLP/HTTP.
type exporter struct {
	*otlpConfig
	logger    *slog.Logger
	dropped   prometheus.Counter
	queue     chan span
	transport *http.Transport
	failing   bool
}

func newExporter(config *otlpConfig, logger *slog.Logger, dropped prometheus.Counter) *exporter {
	return &exporter{otlpConfig: config, logger: logger, dropped: dropped, queue: make(chan span, queuedSpans), transport: builtin.NewTransport()}
}

// add never waits.
func (x *exporter) add(s span) {
	select {
	case x.queue <- s:
	default:
		x.dropped.Inc()
	}
}

// run exports until stop is closed and the queue is empty, or ctx ends.
func (x *exporter) run(ctx context.Context, stop <-chan struct{}) {
	defer x.transport.CloseIdleConnections()
	var batch []span
	for tick := time.Tick(x.delay); ctx.Err() == nil; {
		select {
		case s := <-x.queue:
			if batch = append(batch, s); len(batch) < spansPerRequest {
				continue
			}
		case <-tick:
		case <-stop:
			if len(x.queue) == 0 {
				x.export(ctx, batch)
				return
			}
			continue
		}
		x.export(ctx, batch)
		batch = batch[:0]
	}
}

func (x *exporter) export(ctx context.Context, spans []span) {
	if len(spans) == 0 {
		return
	}
	body := encodeSpans(x.resource, spans)
	err := x.post(ctx, body)
	for attempt := 1; attempt < exportAttempts && ctx.Err() == nil; attempt++ {
		failure, ok := errors.AsType[*action.Error](err)
		if !ok || !failure.Transient {
			break
		}
		select {
		case <-time.After(max(time.Duration(attempt)*time.Second, min(failure.RetryAfter, time.Minute))):
			err = x.post(ctx, body)
		case <-ctx.Done():
		}
	}
	if err != nil {
		if x.dropped.Add(float64(len(spans))); !x.failing {
			x.logger.Warn("spans are being dropped", "error", err)
		}
	}
	x.failing = err != nil
}

// retryable lists the answers after which OTLP allows another attempt.
var retryable = []int{http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout}

func (x *exporter) post(ctx context.Context, body []byte) error {
	ctx, cancel := context.WithTimeout(ctx, x.timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, x.endpoint, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = x.header
	response, err := x.transport.RoundTrip(request)
	if err != nil {
		return builtin.NetworkFailure(ctx, request.URL.Host, err, true)
	}
	defer func() { _ = response.Body.Close() }()
	_, _ = builtin.ReadBody(response, 64<<10) // Only so that the connection can be used again.
	if response.StatusCode/100 == 2 {
		return nil
	}
	failure := builtin.StatusFailure(request.URL.Host, response, false)
	failure.Transient = slices.Contains(retryable, response.StatusCode)
	return failure
}
