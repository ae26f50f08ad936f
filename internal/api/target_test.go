package api_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"baton.example/baton"
	"baton.example/baton/internal/testenv"
)

// target is a server that definitions call. It keeps the bodies that each path was sent.
type target struct {
	url string

	mu      sync.Mutex
	bodies  map[string][]string
	answers map[string][]string
}

func newTarget(t *testing.T) *target {
	s := &target{bodies: map[string][]string{}, answers: map[string][]string{}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		status, text, _ := strings.Cut(s.take(r.URL.Path, string(body)), " ")
		code, err := strconv.Atoi(status)
		if err != nil {
			<-r.Context().Done()
			return
		}
		w.WriteHeader(code)
		_, _ = io.WriteString(w, text)
	}))
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

// script sets a path's next answers, each a status and a body, or "hang". The last one repeats.
func (s *target) script(path string, answers ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.answers[path] = answers
}

func (s *target) take(path, body string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.bodies[path] = append(s.bodies[path], body)
	answers := s.answers[path]
	if len(answers) == 0 {
		return "200"
	}
	s.answers[path] = answers[min(1, len(answers)-1):]
	return answers[0]
}

func (s *target) got(path string) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.bodies[path])
}

// fill puts the target's address in place of TARGET.
func (s *target) fill(yaml string) string { return strings.ReplaceAll(yaml, "TARGET", s.url) }

// onTwoNodes runs a test on two nodes that share PostgreSQL, and on the one node that SQLite allows.
func onTwoNodes(t *testing.T, test func(a, b client)) {
	t.Parallel()
	testenv.Databases(t, func(t *testing.T, dsn string) {
		a := open(t, baton.Options{DB: dsn})
		b := a
		if strings.HasPrefix(dsn, "postgres") {
			b = open(t, baton.Options{DB: dsn})
		}
		test(a, b)
	})
}

// atOnce calls do n times at the same moment, on two nodes in turn.
func atOnce[T any](n int, a, b client, do func(c client, i int) T) []T {
	results, start := make([]T, n), make(chan struct{})
	var all sync.WaitGroup
	for i := range n {
		all.Go(func() {
			<-start
			results[i] = do([]client{a, b}[i%2], i)
		})
	}
	close(start)
	all.Wait()
	return results
}

// run names one case of a test that shares its node.
func (c client) run(name string, test func(c client)) {
	c.Run(name, func(t *testing.T) {
		c.T = t
		test(c)
	})
}

func pluck[From, To any](from []From, part func(From) To) (to []To) {
	for _, item := range from {
		to = append(to, part(item))
	}
	return to
}
