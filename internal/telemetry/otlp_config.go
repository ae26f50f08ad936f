package telemetry

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"baton.example/baton/internal/expr"
)

// otlpConfig is what the standard variables of OpenTelemetry say.
type otlpConfig struct {
	endpoint       string
	header         http.Header
	resource       map[string]string
	timeout, delay time.Duration
	// share is the part of all traces to export. With byParent, one that came from outside follows its flag.
	share    float64
	byParent bool
}

// readOTLP returns nil if no collector is named. Its errors quote no value that may be a secret.
func readOTLP(getenv func(string) string) (*otlpConfig, error) {
	get := func(name string) string { return strings.TrimSpace(getenv("OTEL_" + name)) }
	exporter := func(name string) string { return cmp.Or(get("EXPORTER_OTLP_TRACES_"+name), get("EXPORTER_OTLP_"+name)) }
	exporters := strings.ToLower(cmp.Or(get("TRACES_EXPORTER"), "otlp"))
	if exporter("ENDPOINT") == "" || strings.EqualFold(get("SDK_DISABLED"), "true") || !strings.Contains(exporters, "otlp") {
		return nil, nil
	}
	c := &otlpConfig{
		endpoint: cmp.Or(get("EXPORTER_OTLP_TRACES_ENDPOINT"), strings.TrimRight(exporter("ENDPOINT"), "/")+"/v1/traces"),
		header:   http.Header{}, timeout: milliseconds(exporter("TIMEOUT"), 10*time.Second), delay: milliseconds(get("BSP_SCHEDULE_DELAY"), 5*time.Second),
	}
	if u, err := url.Parse(c.endpoint); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("OTEL_EXPORTER_OTLP_ENDPOINT must begin with http:// or https://")
	}
	if err := expr.CheckWebURL(c.endpoint); err != nil {
		return nil, fmt.Errorf("OTEL_EXPORTER_OTLP_ENDPOINT: %w", err)
	}
	if protocol := exporter("PROTOCOL"); protocol != "" && !strings.EqualFold(protocol, "http/protobuf") {
		return nil, fmt.Errorf("OTEL_EXPORTER_OTLP_PROTOCOL is %q, and Baton speaks only http/protobuf", protocol)
	}
	headers, err := pairs("OTEL_EXPORTER_OTLP_HEADERS", exporter("HEADERS"))
	if err != nil {
		return nil, err
	}
	for name, value := range headers {
		c.header.Set(name, value)
	}
	c.header.Set("Content-Type", "application/x-protobuf")
	if c.resource, err = pairs("OTEL_RESOURCE_ATTRIBUTES", get("RESOURCE_ATTRIBUTES")); err != nil {
		return nil, err
	}
	c.resource["service.name"] = cmp.Or(get("SERVICE_NAME"), c.resource["service.name"], "baton")
	return c, c.readSampler(get("TRACES_SAMPLER"), get("TRACES_SAMPLER_ARG"))
}

func (c *otlpConfig) readSampler(name, argument string) (err error) {
	name, c.byParent = strings.CutPrefix(strings.ToLower(cmp.Or(name, "parentbased_always_on")), "parentbased_")
	switch name {
	case "always_on":
		c.share = 1
	case "always_off":
	case "traceidratio":
		if c.share, err = strconv.ParseFloat(cmp.Or(argument, "1"), 64); err != nil || c.share < 0 || c.share > 1 {
			return errors.New("OTEL_TRACES_SAMPLER_ARG must be a number from 0 to 1")
		}
	default:
		return errors.New("OTEL_TRACES_SAMPLER must be always_on, always_off or traceidratio, with or without parentbased_")
	}
	return nil
}

func milliseconds(text string, fallback time.Duration) time.Duration {
	if ms, err := strconv.ParseInt(text, 10, 32); err == nil && ms > 0 {
		return time.Duration(ms) * time.Millisecond
	}
	return fallback
}

// pairs reads a list such as "a=1,b=x%20y".
func pairs(variable, list string) (map[string]string, error) {
	values := map[string]string{}
	for pair := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' }) {
		name, escaped, ok := strings.Cut(pair, "=")
		value, err := url.PathUnescape(strings.TrimSpace(escaped))
		if !ok || err != nil {
			return nil, fmt.Errorf("%s must be a list of name=value, with commas between and percent-encoded values", variable)
		}
		values[strings.TrimSpace(name)] = value
	}
	return values, nil
}
