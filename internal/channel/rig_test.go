package channel

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"baton.example/baton/action"
	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/program"
	"baton.example/baton/internal/secret"
)

const (
	ackLink    = "https://baton.example/ack/r1.1700000000.c2lnbmVkLWxpbms"
	theSecret  = "s3cr3t-of-the-provider"
	signingKey = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"
	urlToken   = "robot0token0in0the0url"
)

// trusted has a certificate for 127.0.0.1 that this process trusts.
var trusted *tls.Config

func TestMain(m *testing.M) {
	transport.Proxy = nil
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		if !strings.HasPrefix(address, "127.0.0.1:") {
			panic("a test tried to reach " + address)
		}
		return new(net.Dialer).DialContext(ctx, network, address)
	}
	server := httptest.NewTLSServer(nil)
	server.Close()
	trusted = &tls.Config{Certificates: server.TLS.Certificates}
	roots := must(os.CreateTemp("", "roots"))
	defer os.Remove(roots.Name())
	must(roots.Write(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	os.Setenv("SSL_CERT_FILE", roots.Name())
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// rig is a Sender with one channel, named "c".
type rig struct {
	*testing.T
	*Sender
	catalog *program.Catalog
}

func (r *rig) Current() *program.Catalog { return r.catalog }

func newRig(t *testing.T, typ string, given settings) *rig {
	t.Setenv("BATON_SECRET_S", theSecret)
	t.Setenv("BATON_SECRET_KEY", signingKey)
	r := &rig{T: t}
	r.define(typ, given)
	r.Sender = New(Config{Catalogs: r, Secrets: secret.FromEnv(), AckURL: func(string) (string, error) { return ackLink, nil }})
	return r
}

func (r *rig) define(typ string, given settings) {
	fields := map[string]*expr.Template{}
	for name, value := range given {
		fields[name] = must(expr.ParseText(value, expr.ScopeOf(expr.Vars, expr.Secrets)))
	}
	channel := &program.Channel{Name: "c", Type: typ, Settings: expr.Object(fields)}
	r.catalog = &program.Catalog{Channels: map[string]*program.Channel{"c": channel}}
}

func (r *rig) secretFile(name, value string) {
	path := filepath.Join(r.TempDir(), "secret")
	must(0, os.WriteFile(path, []byte(value+"\n"), 0o600))
	r.Setenv("BATON_SECRET_"+name+"_FILE", path)
}

// try sends a usual message with some fields replaced, and checks what holds for every result.
func (r *rig) try(ctx context.Context, changes object) (any, *action.Error) {
	r.Helper()
	with := object{
		"channel": "c", "notification": "LATE", "title": "Title", "body": "Body ${ack_url}", "template": "T1",
		"to": object{"phone": "+8613800001111", "email": "ann@example.com", "dingtalk": "ann", "wecom": "ann"},
	}
	maps.Copy(with, changes)
	output, err := r.Send(ctx, action.Call{With: with, IdempotencyKey: "r1-c1", Run: "r1"})
	failure, ok := errors.AsType[*action.Error](err)
	if err != nil && (!ok || failure.Unavailable || failure.Output != nil) {
		r.Errorf("the error is %#v", err)
	}
	shown := fmt.Sprint(output, err)
	for _, private := range []string{"c2lnbmVkLWxpbms", theSecret, signingKey[6:], urlToken, "access0token", "/robot/send"} {
		if strings.Contains(shown, private) {
			r.Errorf("%q gives away %q", shown, private)
		}
	}
	return output, failure
}

// expect sends, and checks the class of the result and some words of its error.
func (r *rig) expect(changes object, class, words string) {
	r.Helper()
	_, failure := r.try(r.Context(), changes)
	if got := classOf(failure); got != class || failure != nil && !strings.Contains(failure.Error(), words) {
		r.Errorf("got %s (%v), want %s with %q", got, failure, class, words)
	}
}

func classOf(failure *action.Error) string {
	switch {
	case failure == nil:
		return "sent"
	case !failure.Transient && !failure.Unknown:
		return "permanent"
	case !failure.Transient:
		return "unknown but not transient"
	case failure.Unknown:
		return "unknown"
	case failure.RetryAfter > 0:
		return "throttled " + expr.FormatDuration(failure.RetryAfter)
	}
	return "retry"
}

// received is a request as a provider sees it.
type received struct {
	*http.Request
	t    *testing.T
	body []byte
}

func serve(t *testing.T, handle func(http.ResponseWriter, received)) *httptest.Server {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		handle(w, received{r, t, must(io.ReadAll(r.Body))})
	}))
	t.Cleanup(server.Close)
	return server
}

// json returns the part of the body that a path of names leads to.
func (r received) json(path ...string) (value any) {
	same(r.t, "parsing the body", json.Unmarshal(r.body, &value), nil)
	same(r.t, "JSON content type", strings.HasPrefix(r.Header.Get("Content-Type"), "application/json"), true)
	for _, name := range path {
		fields, _ := value.(map[string]any)
		value = fields[name]
	}
	return value
}

func same(t *testing.T, what string, got, want any) {
	t.Helper()
	if got, want := fmt.Sprintf("%#v", got), fmt.Sprintf("%#v", want); got != want {
		t.Errorf("%s: got %.300s, want %.300s", what, got, want)
	}
}
