package telemetry

import (
	"fmt"
	"strings"
	"testing"

	"baton.example/baton/internal/core"
)

func configOf(settings string) (*otlpConfig, error) {
	env := map[string]string{}
	for setting := range strings.FieldsSeq(settings) {
		name, value, _ := strings.Cut(setting, "=")
		env["OTEL_"+name] = value
	}
	return readOTLP(func(name string) string { return env[name] })
}

const collector = "EXPORTER_OTLP_ENDPOINT=http://collector.example/base/ "

func TestStandardVariables(t *testing.T) {
	for settings, want := range map[string]string{
		"":                                 "off",
		collector + "SDK_DISABLED=TRUE":    "off",
		collector + "TRACES_EXPORTER=none": "off",
		collector:                          "http://collector.example/base/v1/traces",
		collector + "EXPORTER_OTLP_TRACES_ENDPOINT=https://traces.example/in": "https://traces.example/in",
		collector + "EXPORTER_OTLP_PROTOCOL=grpc":                             "only http/protobuf",
		collector + "EXPORTER_OTLP_HEADERS=key":                               "name=value",
		collector + "TRACES_SAMPLER=traceidratio TRACES_SAMPLER_ARG=2":        "from 0 to 1",
		"EXPORTER_OTLP_ENDPOINT=http://u:12/x@collector.example":              "percent-encode",
		"EXPORTER_OTLP_ENDPOINT=collector.example:4318":                       "must begin with http://",
	} {
		got := "off"
		if c, err := configOf(settings); err != nil {
			got = fmt.Sprint(err)
		} else if c != nil {
			got = c.endpoint
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", settings, got, want)
		}
	}
}

func TestSamplingTakesItsShareAndFollowsTheCaller(t *testing.T) {
	c, err := configOf(collector + "TRACES_SAMPLER=parentbased_traceidratio TRACES_SAMPLER_ARG=0.1")
	if err != nil {
		t.Fatal(err)
	}
	taken := 0
	for id := range core.ID(10_000) {
		if c.samples(&core.Run{ID: id + 1}) {
			taken++
		}
	}
	if taken < 900 || taken > 1100 {
		t.Errorf("took %d of 10000", taken)
	}
	for flag, want := range map[string]bool{"00": false, "01": true} {
		span := core.ParseTraceparent("00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-" + flag)
		if c.samples(&core.Run{ID: 1, Cause: core.Cause{Span: span}}) != want {
			t.Errorf("the flag %s was not followed", flag)
		}
	}
}
