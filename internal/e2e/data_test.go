package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"baton.example/baton/internal/testenv"
)

func TestDataPassesUnchanged(t *testing.T) {
	testenv.Databases(t, func(t *testing.T, dsn string) {
		seen := make(chan string, 10)
		shop := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			seen <- r.RequestURI + " " + string(body)
			if strings.HasPrefix(r.URL.Path, "/broken") {
				w.WriteHeader(http.StatusInternalServerError)
				_, _ = w.Write([]byte("a\x00b\xff"))
			}
		}))
		defer shop.Close()
		s := serve(t, dsn, fmt.Sprintf(`
kind: flow
name: echo
key: payload.id
on: [{event: go, when: payload.n == 9007199254740993}]
steps:
  - {id: a, do: http, with: {url: "%s/${payload.path}/${payload.id}", body: "${payload}"}, retry: {attempts: 1}}
`, shop.URL))

		for _, c := range []struct{ id, path, key, uri, status string }{
			{`12345678901234567890`, "ok", "12345678901234567890", "/ok/12345678901234567890", "succeeded"},
			{`"a\u0000b"`, "ok", "a\x00b", "/ok/a%00b", "succeeded"},
			{`"7/unfreeze?"`, "broken", "7/unfreeze?", "/broken/7%2Funfreeze%3F", "failed"},
			{`".."`, "ok", "..", "", "failed"},
		} {
			payload := fmt.Sprintf(`{"id":%s,"n":9007199254740993,"path":%q}`, c.id, c.path)
			r, text := s.finish(`{"type": "go", "data": ` + payload + `}`)
			if r.Key != c.key || r.Status != c.status || !strings.Contains(text, payload) {
				t.Errorf("%s gave %s", payload, text)
			}
			if c.uri != "" {
				if got := <-seen; got != c.uri+" "+payload {
					t.Errorf("%s was sent as %s", payload, got)
				}
			}
			if c.path == "broken" && !strings.Contains(text, `a\u0000b`) {
				t.Errorf("the answer is not in the history: %s", text)
			}
		}
		if len(seen) > 0 {
			t.Errorf("a request was made to %s", <-seen)
		}
	})
}

func TestSecretsAreNeverStoredOrShown(t *testing.T) {
	const secret = "s3cr3t-9f8e7d6c5b4a"
	got := make(chan string, 1)
	shop := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		got <- r.Header.Get("Authorization")
		w.Header().Set("X-Echo", r.Header.Get("Authorization"))
		http.Error(w, "bad token "+r.Header.Get("Authorization"), http.StatusUnauthorized)
	}))
	defer shop.Close()
	dsn := filepath.Join(t.TempDir(), "baton.db")
	s := serve(t, dsn, fmt.Sprintf(`
kind: flow
name: leaky
on: [{event: go}]
steps:
  - {id: a, do: http, with: {url: "http://%s/${secrets.T}?t=${secrets.T}"}, retry: {attempts: 1}, on_error: b}
  - {id: b, do: http, with: {url: "%s", headers: {Authorization: "Bearer ${secrets.T}"}}}
`, "127.0.0.1:"+testenv.FreePort(), shop.URL), "BATON_SECRET_T="+secret)

	r, shown := s.finish(`{"type": "go"}`)
	if header := <-got; r.Status != "failed" || header != "Bearer "+secret || !strings.Contains(shown, "bad token") {
		t.Fatalf("the target saw %q, and the run is %s", header, shown)
	}
	_ = s.signal(syscall.SIGKILL) // This leaves the write-ahead log to be searched too.
	places := map[string]string{"the run": shown, "the log": s.log()}
	files, _ := filepath.Glob(dsn + "*")
	for _, file := range files {
		text, _ := os.ReadFile(file)
		places[file] = string(text)
	}
	if !strings.Contains(places[dsn+"-wal"], "bad token") {
		t.Error("the history was not found in the database's files")
	}
	for place, text := range places {
		if strings.Contains(text, secret) {
			t.Errorf("the secret is in %s", place)
		}
	}
}
