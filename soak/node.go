package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	"baton.example/baton/internal/testenv"
)

var (
	token  = rand.Text()
	client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 16}}
)

// node is a Baton process.
type node struct {
	testenv.Process
	name, url string
	// links are its ways to the database and the broker.
	links []*testenv.TCPProxy
	// busy is held by the fault that acts on it.
	busy sync.Mutex
}

func (s *soak) newNode(name, db, broker string) *node {
	addr := "127.0.0.1:" + testenv.FreePort()
	n := &node{name: name, url: "http://" + addr}
	n.Process = testenv.Process{
		Log: filepath.Join(s.dir, name+".log"),
		Command: func() *exec.Cmd {
			cmd := exec.Command(s.server, "serve", "--listen", addr, "--db", db)
			cmd.Env = []string{"BATON_TOKEN=" + token, "BATON_SECRET_AMQP_URL=" + broker}
			return cmd
		},
		Ready: func(ctx context.Context) error { return n.request(ctx, http.MethodGet, "/readyz", nil, nil) },
	}
	return n
}

// refusal is an answer other than a success.
type refusal struct {
	status int
	detail string
}

func (r refusal) Error() string { return fmt.Sprintf("status %d: %s", r.status, r.detail) }

// statusOf is zero unless err is a refusal.
func statusOf(err error) int {
	r, _ := errors.AsType[refusal](err)
	return r.status
}

// request decodes the answer into reply, unless that is nil.
func (n *node) request(ctx context.Context, method, path string, body []byte, reply any) error {
	request, err := http.NewRequestWithContext(ctx, method, n.url+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	switch {
	case err != nil:
		return err
	case response.StatusCode/100 != 2:
		return refusal{response.StatusCode, string(text)}
	case reply == nil:
		return nil
	}
	return json.Unmarshal(text, reply)
}

// balancer is one client's way to a cluster. It stays with a node until that fails it.
type balancer struct {
	nodes []*node
	turn  int
}

// request asks until a node answers. Only what Baton tells a client to send again is sent again.
func (b *balancer) request(ctx context.Context, method, path string, body []byte, reply any) error {
	// A paused node is soon given up on, and a slow one gets longer each time.
	for patience := 3 * time.Second; ; b.turn++ {
		attempt, cancel := context.WithTimeout(ctx, patience)
		err := b.nodes[b.turn%len(b.nodes)].request(attempt, method, "/api/v1"+path, body, reply)
		if attempt.Err() != nil {
			patience *= 2
		}
		cancel()
		if status := statusOf(err); err == nil {
			return nil
		} else if status != 0 && status != http.StatusServiceUnavailable && status != http.StatusTooManyRequests {
			return fmt.Errorf("%s %s: %w", method, path, err)
		}
		if ended := sleep(ctx, 100*time.Millisecond); ended != nil {
			return fmt.Errorf("%w; the last attempt at %s %s: %w", ended, method, path, err)
		}
	}
}

func (b *balancer) save(ctx context.Context, definitions string) error {
	return b.request(ctx, http.MethodPut, "/definitions", []byte(definitions), nil)
}

func (b *balancer) get(ctx context.Context, path string, reply any) error {
	return b.request(ctx, http.MethodGet, path, nil, reply)
}

func (b *balancer) deliver(ctx context.Context, events []event) error {
	return b.request(ctx, http.MethodPost, "/events", encode(events), nil)
}

func encode[T []event | payload](value T) []byte {
	text, _ := json.Marshal(value) // These hold only strings and numbers.
	return text
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}

// until polls a condition, for other processes have no way to signal.
func until(ctx context.Context, done func() bool) error {
	for !done() {
		if err := sleep(ctx, 20*time.Millisecond); err != nil {
			return err
		}
	}
	return nil
}
