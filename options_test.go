package baton_test

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"baton.example/baton"
)

func openAllowing(t *testing.T, hosts ...string) (*baton.Node, error) {
	return baton.Open(t.Context(), baton.Options{
		DB: filepath.Join(t.TempDir(), "db"), Limits: baton.Limits{AllowHosts: hosts}, Logger: slog.New(slog.DiscardHandler),
	})
}

func TestAllowedHostsMayHaveSpacesAroundThem(t *testing.T) {
	ctx := t.Context()
	target := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer target.Close()
	node := must(openAllowing(t, "*.shop.test", " [::1]:80", " "+target.Listener.Addr().String(), ""))
	defer func() { _ = node.Close(ctx) }()
	if err := node.Load(ctx, `{kind: flow, name: a, on: a, steps: [{id: a, do: http, with: {url: "${payload}"}}]}`); err != nil {
		t.Fatal(err)
	}
	if run := must(node.Wait(ctx, must(node.Publish(ctx, baton.Event{Type: "a", Data: target.URL})).Runs[0])); run.Status != "succeeded" {
		t.Errorf("the run is %s: %s", run.Status, run.Reason)
	}
}

func TestAnAllowedHostThatCannotMatchIsRefused(t *testing.T) {
	for _, host := range []string{"https://shop.test", "shop.test/orders", "a.test b.test", "a.test,b.test", "*", "*.shop.test:8443"} {
		node, err := openAllowing(t, host)
		if err == nil {
			_ = node.Close(t.Context())
		}
		if err == nil || !strings.Contains(err.Error(), "host, host:port or *.domain") {
			t.Errorf("%s: got %v", host, err)
		}
	}
}
