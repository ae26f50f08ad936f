package builtin_test

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"baton.example/baton/action"
	"baton.example/baton/internal/builtin"
	"baton.example/baton/internal/core"
	"baton.example/baton/internal/expr"
)

var limits = core.Limits{EventBytes: 1000, Nesting: 3}

func serve(t *testing.T, handler http.HandlerFunc) string {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func to(url string) action.Call {
	return action.Call{With: map[string]any{"url": url + "/private?token=private"}, IdempotencyKey: "k"}
}

// class writes a failure's flags, having checked that its text keeps the URL to itself.
func class(t *testing.T, err error) string {
	t.Helper()
	failure, ok := errors.AsType[*action.Error](err)
	if !ok {
		return fmt.Sprint(err)
	}
	if text := err.Error(); strings.Contains(text, "private") || !strings.Contains(text, "127.0.0.1") {
		t.Errorf("the error should name the host and no more: %s", text)
	}
	class := "permanent"
	if failure.Transient {
		class = "transient"
	}
	if failure.Unknown {
		class += " unknown"
	}
	if failure.Unavailable {
		class += " unavailable"
	}
	if failure.RetryAfter > 0 {
		class += " " + failure.RetryAfter.String()
	}
	return class
}

func TestRequest(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, _ = fmt.Fprintf(w, "%s %s|%s|%s|%s|%s", r.Method, r.RequestURI, r.Header.Get("Idempotency-Key"), r.Header.Get("Authorization"), r.Header.Get("Content-Type"), body)
	})
	tests := []struct{ with, key, want string }{
		{`{"url":"http://HOST/a%2Fb","body":{"n":12345678901234567890}}`, "k", `POST /a%2Fb|"k"||application/json|{"n":12345678901234567890}`},
		{`{"url":"http://HOST","body":"hi","method":"put"}`, `单"%`, `PUT /|"%E5%8D%95%22%25"||text/plain; charset=utf-8|hi`},
		{`{"url":"http://u:p@HOST?a=b c","method":"GET","query":{"l":[1,true],"q":"x&y=#","z":null}}`, "k", `GET /?a=b%20c&l=1&l=true&q=x%26y%3D%23|"k"|Basic dTpw||`},
		{`{"url":"http://HOST","headers":{"content-type":"application/x-www-form-urlencoded","idempotency-key":7},"body":{"a":"1 2"}}`, "k", `POST /|7||application/x-www-form-urlencoded|a=1+2`},
		{`{"url":"http://HOST","headers":{"X-Note":"a\r\nb"}}`, "k", "headers: the value of X-Note has a line break or another control character"},
		{`{"url":"http://HOST","headers":{"X Note":"a"}}`, "k", `headers: "X Note" is not a header name`},
		{`{"url":"http://HOST","query":"a=b"}`, "k", "query must be an object of names and values"},
		{`{"url":"http://HOST","method":1}`, "k", "method must be a word such as GET or POST"},
		{`{"url":"HOST/private"}`, "k", "url must be a valid URL that begins with http:// or https://"},
	}
	for _, test := range tests {
		with, _ := expr.Decode([]byte(strings.ReplaceAll(test.with, "HOST", strings.TrimPrefix(url, "http://"))))
		output, err := builtin.HTTP(limits)(t.Context(), action.Call{With: with.(map[string]any), IdempotencyKey: test.key})
		got := class(t, err)
		if err == nil {
			got = output.(map[string]any)["body"].(string)
		}
		if got != test.want {
			t.Errorf("%s\ngot  %s\nwant %s", test.with, got, test.want)
		}
	}
}

func TestOutput(t *testing.T) {
	for body, want := range map[string]string{
		"\uFEFF{\"n\": 12345678901234567890}": `{"n":12345678901234567890}`,
		"a\x00b\xff":                          "\"a\\u0000b\uFFFD\"",
		"{":                                   `"{"`,
		"":                                    "null",
	} {
		output, err := builtin.HTTP(limits)(t.Context(), to(serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/html")
			w.Header().Set("Set-Cookie", "session=1")
			w.Header()["X-Tag"] = []string{"a", "b"}
			_, _ = io.WriteString(w, body)
		})))
		want = `{"body":` + want + `,"headers":{"content-type":"text/html","x-tag":"a, b"},"status":200}`
		if got := string(expr.Encode(output)); got != want {
			t.Errorf("got  %s, %v\nwant %s", got, err, want)
		}
	}
}

func TestStatuses(t *testing.T) {
	tests := []struct {
		status           int
		repeat           bool
		retryAfter, want string
	}{
		{307, false, "", "permanent"},
		{400, true, "5", "permanent"},
		{408, false, "soon", "transient"},
		{409, false, "", "permanent"},
		{409, true, "", "transient unknown"},
		{429, false, "7", "transient 7s"},
		{500, false, "", "transient unknown"},
		{502, false, "", "transient unknown unavailable"},
		{503, false, "Mon, 01 Jan 2001 00:02:00 GMT", "transient unavailable 2m0s"},
		{504, false, "", "transient unknown unavailable"},
	}
	for _, test := range tests {
		call := to(serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Date", "Mon, 01 Jan 2001 00:00:00 GMT")
			w.Header().Set("Retry-After", test.retryAfter)
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(test.status)
			_, _ = io.WriteString(w, "why")
		}))
		call.Repeat = test.repeat
		_, err := builtin.HTTP(limits)(t.Context(), call)
		if got := class(t, err); got != test.want {
			t.Fatalf("%d: got %s, want %s", test.status, got, test.want)
		}
		if failure, _ := errors.AsType[*action.Error](err); failure.Output.(map[string]any)["body"] != "why" {
			t.Errorf("%d: the output is %v", test.status, failure.Output)
		}
	}
}

func TestTrouble(t *testing.T) {
	raw := func(answer string) string {
		return serve(t, func(w http.ResponseWriter, _ *http.Request) {
			conn, _, _ := http.NewResponseController(w).Hijack()
			_, _ = io.WriteString(conn, answer)
			_ = conn.Close()
		})
	}
	untrusted := httptest.NewUnstartedServer(nil)
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	compressed := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		zip := gzip.NewWriter(w)
		_, _ = zip.Write(make([]byte, 1001))
		_ = zip.Close()
	})
	tests := []struct{ url, want, text string }{
		{raw(""), "transient unknown unavailable", "closed"},
		{raw("HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf"), "transient unknown unavailable", "closed"},
		{raw("POST /private HTTP/1.1\r\n\r\n"), "transient unknown unavailable", "not HTTP"},
		{raw("HTTP/1.1 200 OK\r\n\r\n[[[[]]]]"), "permanent unknown", "the limit is 3 levels"},
		{compressed, "permanent unknown", "the limit for a response is 1000 bytes"},
		{untrusted.URL, "permanent", "certificate"},
		{strings.Replace(compressed, "http", "https", 1), "permanent", "TLS"},
		{func() string { gone := httptest.NewServer(nil); gone.Close(); return gone.URL }(), "transient unavailable", "refused"},
	}
	for _, test := range tests {
		_, err := builtin.HTTP(limits)(t.Context(), to(test.url))
		if got := class(t, err); got != test.want || !strings.Contains(err.Error(), test.text) {
			t.Errorf("got %s (%v), want %s (%s)", got, err, test.want, test.text)
		}
	}
}

func TestTimeout(t *testing.T) {
	url := serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
	defer cancel()
	_, err := builtin.HTTP(limits)(ctx, to(url))
	if got := class(t, err); got != "transient unknown unavailable" || !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %s (%v)", got, err)
	}
}

func TestConflictAfterTheTransportSendsAgain(t *testing.T) {
	var requests atomic.Int32
	call := to(serve(t, func(w http.ResponseWriter, _ *http.Request) {
		switch requests.Add(1) {
		case 2:
			panic(http.ErrAbortHandler)
		case 3:
			w.WriteHeader(http.StatusConflict)
		}
	}))
	do := builtin.HTTP(limits)
	if _, err := do(t.Context(), call); err != nil {
		t.Fatal(err)
	}
	if _, err := do(t.Context(), call); class(t, err) != "transient unknown" {
		t.Errorf("got %s (%v)", class(t, err), err)
	}
}

func TestConnectionsAreKept(t *testing.T) {
	const width = 64
	var arrived sync.WaitGroup
	var opened atomic.Int32
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		arrived.Done()
		arrived.Wait()
	}))
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			opened.Add(1)
		}
	}
	server.Start()
	defer server.Close()
	do := builtin.HTTP(limits)
	for range 3 {
		var calls sync.WaitGroup
		arrived.Add(width)
		for range width {
			calls.Go(func() {
				if _, err := do(t.Context(), to(server.URL)); err != nil {
					t.Error(err)
				}
			})
		}
		calls.Wait()
	}
	if opened.Load() != width {
		t.Errorf("three rounds of %d calls opened %d connections", width, opened.Load())
	}
}
