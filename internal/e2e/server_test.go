package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"baton.example/baton/internal/testenv"
)

const token = "e2e-token-0123456789abcdef"

var program string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "baton-e2e")
	if err != nil {
		panic(err)
	}
	program = filepath.Join(dir, "baton")
	if out, err := exec.Command("go", "build", "-o", program, "baton.example/baton/cmd/baton").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v: %s", err, out))
	}
	code := m.Run()
	_ = os.RemoveAll(dir)
	os.Exit(code)
}

// server is a baton process that can be killed and started again.
type server struct {
	t    *testing.T
	addr string
	dir  string
	args []string
	env  []string
	cmd  *exec.Cmd
}

// serve starts a server on a directory that holds the given definitions.
func serve(t *testing.T, dsn, definitions string, env ...string) *server {
	s := &server{t: t, addr: "127.0.0.1:" + testenv.FreePort(), dir: t.TempDir(), env: append(env, "BATON_TOKEN="+token)}
	rules := filepath.Join(s.dir, "rules")
	if err := os.Mkdir(rules, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(rules, "rules.yaml"), []byte(definitions), 0o600); err != nil {
		t.Fatal(err)
	}
	s.args = []string{"serve", rules, "--listen", s.addr, "--db", dsn}
	t.Cleanup(s.kill)
	s.start()
	return s
}

// kill ends the process if it still runs, and shows its log if the test has failed.
func (s *server) kill() {
	if s.cmd != nil {
		_ = s.signal(syscall.SIGKILL)
	}
	if s.t.Failed() {
		s.t.Logf("the server's log:\n%s", s.log())
	}
}

func (s *server) start() {
	s.t.Helper()
	log, err := os.OpenFile(filepath.Join(s.dir, "log"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		s.t.Fatal(err)
	}
	defer func() { _ = log.Close() }()
	s.cmd = exec.Command(program, s.args...)
	s.cmd.Dir, s.cmd.Env, s.cmd.Stdout, s.cmd.Stderr = s.dir, append(os.Environ(), s.env...), log, log
	if err := s.cmd.Start(); err != nil {
		s.t.Fatal(err)
	}
	eventually(s.t, "the server to be ready", func() bool {
		status, _ := s.request("GET", "/readyz", "")
		return status == http.StatusOK
	})
}

// signal ends the process, and returns how it exited.
func (s *server) signal(signal os.Signal) error {
	cmd := s.cmd
	s.cmd = nil
	if err := cmd.Process.Signal(signal); err != nil {
		return err
	}
	return cmd.Wait()
}

func (s *server) log() string {
	text, _ := os.ReadFile(filepath.Join(s.dir, "log"))
	return string(text)
}

// request returns a status of zero if the server did not answer.
func (s *server) request(method, path, body string) (int, string) {
	request, _ := http.NewRequest(method, "http://"+s.addr+path, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer func() { _ = response.Body.Close() }()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

func (s *server) api(method, path, body string, reply any) string {
	s.t.Helper()
	status, text := s.request(method, "/api/v1"+path, body)
	if status/100 != 2 {
		s.t.Fatalf("%s %s: %d %s", method, path, status, text)
	}
	if err := json.Unmarshal([]byte(text), reply); err != nil {
		s.t.Fatal(err)
	}
	return text
}

type run struct{ ID, Name, Key, Status, Reason string }

func (s *server) runs(query string) (runs []run) {
	s.t.Helper()
	for cursor := ""; ; {
		var page struct {
			Items []run
			Next  string
		}
		s.api("GET", "/runs?limit=100&"+query+"&cursor="+cursor, "", &page)
		if runs, cursor = append(runs, page.Items...), page.Next; cursor == "" {
			return runs
		}
	}
}

// finish sends an event and returns the one run that it starts, once that has ended or failed.
func (s *server) finish(event string) (r run, text string) {
	s.t.Helper()
	var accepted struct{ Runs []string }
	s.api("POST", "/events", event, &accepted)
	text = s.api("GET", "/runs/"+accepted.Runs[0]+"?wait=30s", "", &r)
	return r, text
}

// eventually polls another process, which has no other way to signal.
func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	deadline, tick := time.After(90*time.Second), time.Tick(20*time.Millisecond)
	for !done() {
		select {
		case <-tick:
		case <-deadline:
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
