package cli

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func TestQuickstart(t *testing.T) {
	s := newShell(t)
	stop := s.serve("../../examples/quickstart")
	s.prints(`started 1 run.*Status: +succeeded.*"total":5700.*discount +succeeded.*ended`,
		"send", "order.created", `{"orderId": 7, "amount": 6000}`, "--wait")
	s.prints(`Revision: +1\nStorage: +ok`, "status")
	// The token, ready, the flow's own log step, stopping and stopped: none for a request.
	if log := stop(); strings.Count(log, "\n") != 5 || strings.Contains(log, "6000") {
		t.Errorf("the log is:\n%s", log)
	}
	s.fails(exitUnavailable, "no answer from .*baton serve", "runs", "list")

	s.serve()
	s.prints(`price-order +7 +succeeded`, "runs", "list")
}

func TestServeRefusesToStart(t *testing.T) {
	s := newShell(t)
	s.write("flows/bad.yaml", "kind: flow\nname: a\nstepz: []\n")
	s.fails(exitFailed, `bad.yaml:3:1: .*did you mean "steps"`, "serve", s.dir+"/flows")
	s.fails(exitFailed, "absent", "serve", s.dir+"/absent")
	s.fails(exitUsage, "tls-key", "serve", "--tls-cert", "cert.pem")
	s.fails(exitUsage, "text or json", "serve", "--log-format", "xml")
	s.fails(exitUsage, "at least 1", "serve", "--max-hops", "0")

	s.serve()
	s.fails(exitFailed, "another Baton server", "serve")
	s.fails(exitFailed, "in use.*--listen", "serve", "--db", s.dir+"/other.db", "--listen", strings.TrimPrefix(s.env["BATON_URL"], "http://"))
	if _, err := os.Stat(s.dir + "/other.db"); err == nil {
		t.Error("a server without a port opened its database")
	}
	s.env["BATON_MAX_EVENT_SIZE"] = "lots"
	s.fails(exitUsage, "BATON_MAX_EVENT_SIZE", "serve")
}

func TestAFlagOverridesItsVariable(t *testing.T) {
	s := newShell(t)
	s.env["BATON_MAX_EVENT_SIZE"], s.env["BATON_MAX_EVENTS"], s.env["BATON_LOG_FORMAT"] = "1KiB", "1", "json"
	stop := s.serve("--max-events", "2")
	s.fails(exitFailed, "limit", "send", "a", `"`+strings.Repeat("x", 1024)+`"`)
	s.stdin = strings.Repeat(`{"type": "a"}`, 3)
	s.fails(exitFailed, "the limit is 2", "send", "--file", "-")
	s.prints("Sent 3 events", "send", "--file", "-", "--batch", "2")
	s.matches(stop(), `"msg":"stopped"`)
}

func TestALostTokenFile(t *testing.T) {
	s := newShell(t)
	stop := s.serve()
	if err := os.Remove(s.env["BATON_TOKEN_FILE"]); err != nil {
		t.Fatal(err)
	}
	s.fails(exitDenied, "no token: set BATON_TOKEN", "runs", "list")
	stop()

	s.env["BATON_TOKEN"] = "for-a-moment"
	stop = s.serve()
	token, _ := s.exits(exitOK, "token", "create", "admin", "--role", "admin")
	s.write("baton.token", token)
	stop()

	delete(s.env, "BATON_TOKEN")
	s.serve()
	s.prints("admin", "token", "list")
	s.fails(exitDenied, "unknown", "runs", "list", "--token", "for-a-moment")
}

func TestTLS(t *testing.T) {
	s := newShell(t)
	donor := httptest.NewTLSServer(nil) // It has a certificate for loopback, and a client that trusts it.
	defer donor.Close()
	certificate := donor.TLS.Certificates[0]
	key, err := x509.MarshalPKCS8PrivateKey(certificate.PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	s.serve("--tls-cert", s.write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]}))),
		"--tls-key", s.write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))))
	response, err := donor.Client().Get(s.env["BATON_URL"] + "/readyz")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK || response.TLS.Version < tls.VersionTLS12 {
		t.Errorf("got %s over TLS %x", response.Status, response.TLS.Version)
	}
	s.fails(exitUnavailable, "certificate", "status")
}

func TestEveryCommandAndSettingIsDocumented(t *testing.T) {
	page, err := os.ReadFile("../../docs/cli.md")
	if err != nil {
		t.Fatal(err)
	}
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		if cmd.HasParent() && !cmd.HasSubCommands() && !strings.Contains(string(page), "`"+strings.TrimPrefix(cmd.CommandPath(), "baton ")) {
			t.Errorf("docs/cli.md lacks %s", cmd.CommandPath())
		}
		cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			if !strings.Contains(string(page), "--"+flag.Name) {
				t.Errorf("docs/cli.md lacks --%s of %s", flag.Name, cmd.CommandPath())
			}
		})
		for _, child := range cmd.Commands() {
			visit(child)
		}
	}
	visit(new(app).root())
}
