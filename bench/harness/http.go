package harness

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"
)

var keepAlive = &http.Client{
	Timeout:   time.Minute,
	Transport: &http.Transport{MaxIdleConnsPerHost: 2048, DisableCompression: true},
}

// throttled counts the requests that were answered with 429.
var throttled atomic.Int64

// Token is sent as a bearer token with every request, unless it is empty.
var Token string

// Post sends in as JSON and decodes the reply into out, unless out is nil.
// A non-empty idempotencyKey is sent as the Idempotency-Key header.
// Status 409 is returned as ErrRejected.
func Post(ctx context.Context, url, idempotencyKey string, in, out any) error {
	body, err := json.Marshal(in)
	if err != nil {
		return err
	}
	return Send(ctx, http.MethodPost, url, "application/json", idempotencyKey, body, out)
}

// Get decodes the JSON at url into out, unless out is nil.
func Get(ctx context.Context, url string, out any) error {
	return Send(ctx, http.MethodGet, url, "", "", nil, out)
}

// Send is Post with any method and body. Like any well-behaved sender, it
// answers a 429 by waiting as long as it is told to and sending again.
func Send(ctx context.Context, method, url, contentType, idempotencyKey string, body []byte, out any) error {
	req, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	if contentType != "" {
		req.Header.Set("Content-Type", contentType)
	}
	if Token != "" {
		req.Header.Set("Authorization", "Bearer "+Token)
	}
	if idempotencyKey != "" {
		req.Header.Set("Idempotency-Key", idempotencyKey)
	}
	resp, err := keepAlive.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	switch {
	case err != nil:
		return err
	case resp.StatusCode == http.StatusTooManyRequests:
		throttled.Add(1)
		seconds, _ := strconv.Atoi(resp.Header.Get("Retry-After")) // Without one, a second.
		if err := Sleep(ctx, time.Duration(max(seconds, 1))*time.Second); err != nil {
			return err
		}
		return Send(ctx, method, url, contentType, idempotencyKey, body, out)
	case resp.StatusCode == http.StatusConflict:
		return fmt.Errorf("%w: %s", ErrRejected, reply)
	case resp.StatusCode >= 300:
		return fmt.Errorf("%s %s: %s: %s", method, url, resp.Status, reply)
	case out == nil:
		return nil
	}
	return json.Unmarshal(reply, out)
}

// Engine is what a peer offers. A peer that lacks a workload leaves its field nil.
type Engine struct {
	// Start begins a W1 run and returns once the start is durable.
	Start func(context.Context, Order) error
	// Apply performs a W2 transition and returns once it is durable.
	Apply func(context.Context, Transition) (Entity, error)
}

// Serve puts the engine behind HTTP on the app's address.
func (e Engine) Serve() error {
	mux := http.NewServeMux()
	if e.Start != nil {
		mux.Handle("POST /start", jsonHandler(func(ctx context.Context, o Order) (struct{}, error) {
			return struct{}{}, e.Start(ctx, o)
		}))
	}
	if e.Apply != nil {
		mux.Handle("POST /apply", jsonHandler(e.Apply))
	}
	return http.ListenAndServe(AppAddr(), mux)
}

// engineAt is the client of Engine.Serve.
func engineAt(baseURL string) Engine {
	return Engine{
		Start: func(ctx context.Context, o Order) error {
			return Post(ctx, baseURL+"/start", "", o, nil)
		},
		Apply: func(ctx context.Context, t Transition) (e Entity, err error) {
			err = Post(ctx, baseURL+"/apply", "", t, &e)
			return e, err
		},
	}
}

func jsonHandler[In, Out any](handle func(context.Context, In) (Out, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var in In
		if err := json.NewDecoder(r.Body).Decode(&in); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		out, err := handle(r.Context(), in)
		switch {
		case errors.Is(err, ErrRejected):
			http.Error(w, err.Error(), http.StatusConflict)
		case err != nil:
			http.Error(w, err.Error(), http.StatusInternalServerError)
		default:
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(out) // The client reports a lost reply.
		}
	}
}
