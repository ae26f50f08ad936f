package main

import (
	"encoding/json"
	"hash/crc32"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"time"

	"baton.example/baton/soak/check"
)

// callTime keeps calls in flight long enough for faults to meet them.
const callTime = 20 * time.Millisecond

// target stands for every outside system, and keeps a ledger of the calls that it gets.
type target struct {
	*httptest.Server

	mu     sync.Mutex
	ledger []check.Call
	seen   map[string]bool
}

func startTarget() *target {
	t := &target{seen: map[string]bool{}}
	t.Server = httptest.NewServer(t)
	return t
}

func (t *target) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	request, err := io.ReadAll(r.Body)
	var body struct {
		Title, Line string
		Place       int
	}
	if err != nil || json.Unmarshal(request, &body) != nil {
		w.WriteHeader(http.StatusBadRequest) // The caller was killed as it wrote.
		return
	}
	served := t.record(check.Call{
		Name: r.URL.Path + body.Title, Request: string(request), Line: body.Line, Place: body.Place,
		IdempotencyKey: r.Header.Get("Idempotency-Key") + r.Header.Get("Webhook-Id"),
	})
	if time.Sleep(callTime); !served {
		w.WriteHeader(http.StatusInternalServerError)
	}
}

// record notes a call, and refuses the first attempt of one in fifty.
func (t *target) record(call check.Call) (served bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	call.Served = t.seen[call.Name] || crc32.ChecksumIEEE([]byte(call.Name))%50 != 0
	t.ledger, t.seen[call.Name] = append(t.ledger, call), true
	return call.Served
}

// calls returns the ledger so far, and how many of its calls are repeats.
func (t *target) calls() (ledger []check.Call, repeats int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clip(t.ledger), len(t.ledger) - len(t.seen)
}
