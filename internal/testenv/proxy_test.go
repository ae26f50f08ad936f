package testenv

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"
)

func TestProxyBreaksAndMends(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	proxy := Proxy(t, server.Listener.Addr().String())
	for _, step := range []struct {
		name    string
		act     func()
		reaches bool
	}{
		{"cut", proxy.Cut, true}, {"down", proxy.Down, false}, {"up after down", proxy.Up, true},
		{"stall", proxy.Stall, false}, {"up after stall", proxy.Up, true},
	} {
		step.act()
		client := http.Client{Timeout: 100 * time.Millisecond, Transport: &http.Transport{DisableKeepAlives: true}}
		if step.reaches {
			client.Timeout = patience
		}
		response, err := client.Get("http://" + proxy.Addr())
		if err == nil {
			_ = response.Body.Close()
		}
		if (err == nil) != step.reaches {
			t.Fatalf("%s: got error %v", step.name, err)
		}
	}
}
