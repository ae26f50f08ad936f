package cli

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
)

// shell runs commands as one user would, with its own variables and files.
type shell struct {
	*testing.T
	dir   string
	env   map[string]string
	stdin string
}

func newShell(t *testing.T) *shell {
	t.Parallel()
	dir := t.TempDir()
	return &shell{T: t, dir: dir, env: map[string]string{
		"BATON_LISTEN": "127.0.0.1:0", "BATON_DB": filepath.Join(dir, "baton.db"), "BATON_TOKEN_FILE": filepath.Join(dir, "baton.token"),
	}}
}

func (s *shell) write(name, text string) string {
	path := filepath.Join(s.dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		s.Fatal(err)
	}
	return path
}

func (s *shell) getenv() func(string) string {
	env := maps.Clone(s.env)
	return func(name string) string { return env[name] }
}

// exits runs a command that must end with a code, and returns its output and its notes.
func (s *shell) exits(want int, args ...string) (stdout, stderr string) {
	s.Helper()
	var out, notes strings.Builder
	if code := Run(s.Context(), args, System{strings.NewReader(s.stdin), &out, &notes, s.getenv()}); code != want {
		s.Fatalf("baton %s: exit code %d, want %d\n%s%s", strings.Join(args, " "), code, want, &out, &notes)
	}
	return out.String(), notes.String()
}

// prints runs a command that must succeed, with output that matches a pattern.
func (s *shell) prints(pattern string, args ...string) {
	s.Helper()
	out, _ := s.exits(exitOK, args...)
	s.matches(out, pattern)
}

// fails runs a command that must fail, with a message that matches a pattern.
func (s *shell) fails(code int, pattern string, args ...string) {
	s.Helper()
	_, notes := s.exits(code, args...)
	s.matches(notes, pattern)
}

func (s *shell) matches(text, pattern string) {
	s.Helper()
	if !regexp.MustCompile("(?s)" + pattern).MatchString(text) {
		s.Fatalf("want a match for %s in:\n%s", pattern, text)
	}
}

func jsonOf[T any](s *shell, args ...string) (value T) {
	s.Helper()
	out, _ := s.exits(exitOK, append(args, "--json")...)
	if err := json.Unmarshal([]byte(out), &value); err != nil {
		s.Fatalf("%v in %s", err, out)
	}
	return value
}

// serverLog keeps a server's log, and says when it is ready.
type serverLog struct {
	mu    sync.Mutex
	text  strings.Builder
	ready chan string
}

func (l *serverLog) Write(line []byte) (int, error) {
	if match := regexp.MustCompile(`ready.*(https?://[0-9.:]+)`).FindSubmatch(line); match != nil {
		l.ready <- string(match[1])
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(line)
}

// serve starts a server and points the shell at it. stop ends it and returns its log.
func (s *shell) serve(args ...string) (stop func() string) {
	s.Helper()
	ctx, cancel := context.WithCancel(s.Context())
	log, exited := &serverLog{ready: make(chan string, 1)}, make(chan int, 1)
	system := System{Err: log, Getenv: s.getenv()}
	go func() { exited <- Run(ctx, append([]string{"serve"}, args...), system) }()
	select {
	case s.env["BATON_URL"] = <-log.ready:
	case code := <-exited:
		s.Fatalf("serve ended with %d:\n%s", code, &log.text)
	}
	stop = sync.OnceValue(func() string {
		cancel()
		if code := <-exited; code != exitOK {
			s.Errorf("serve ended with %d:\n%s", code, &log.text)
		}
		return log.text.String()
	})
	s.Cleanup(func() { stop() })
	return stop
}
