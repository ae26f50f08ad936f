package core_test

import (
	"testing"

	"baton.example/baton/internal/core"
)

func TestParseTraceparent(t *testing.T) {
	const ids = "-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-"
	for header, want := range map[string]string{
		"00" + ids + "01": "00" + ids + "01", " 00" + ids + "00\t": "00" + ids + "00", "01" + ids + "09-more": "00" + ids + "01",
		"": "", "ff" + ids + "01": "", "00" + ids + "01-more": "", "01" + ids + "01more": "", "00" + ids + "0g": "", "00" + ids + "--": "",
		"00-00000000000000000000000000000000-00f067aa0ba902b7-01": "", "00-4bf92f3577b34da6a3ce929d0e0e4736-0000000000000000-01": "",
	} {
		got := ""
		if span := core.ParseTraceparent(header); span != nil {
			got = span.Traceparent()
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", header, got, want)
		}
	}
}
