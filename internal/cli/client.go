package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"baton.example/baton/internal/api"
	"baton.example/baton/internal/auth"
)

const (
	// requestTimeout leaves room for the longest wait that the server grants.
	requestTimeout = api.MaxWait + time.Minute
	// busyRetries bounds the tries against a server that answers 429.
	busyRetries = 60
)

// httpClient follows no redirect, which would turn a POST into a GET that seems to succeed.
var httpClient = &http.Client{
	Timeout:       requestTimeout,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// request is one call of the API. Its path is relative to api.Prefix.
type request struct {
	method, path string
	query        url.Values
	contentType  string
	body         []byte
	// stream is sent in place of body, once, and may take any time.
	stream io.Reader
}

func get(path string, query url.Values) request {
	return request{method: http.MethodGet, path: path, query: query}
}

func post(path string, body []byte) request {
	return request{method: http.MethodPost, path: path, contentType: "application/json", body: body}
}

func put(path string, body []byte) request {
	return request{method: http.MethodPut, path: path, contentType: "application/json", body: body}
}

func (r request) with(query url.Values) request {
	r.query = query
	return r
}

func remove(path string) request { return request{method: http.MethodDelete, path: path} }

// encode writes a request's body. The JSON inside it has been checked, so this cannot fail.
func encode(body any) []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(body); err != nil {
		panic(err)
	}
	return text.Bytes()
}

// call makes a request and decodes its answer. A refusal is an *api.Problem.
func (a *app) call[T any](ctx context.Context, r request) (answer T, err error) {
	body, err := a.do(ctx, r)
	if err != nil {
		return answer, err
	}
	if err := json.Unmarshal(body, &answer); err != nil {
		return answer, fmt.Errorf("the answer is not Baton's; check --url: %w", err)
	}
	return answer, nil
}

// do makes a request, again if the server is busy, and returns the body of its answer.
func (a *app) do(ctx context.Context, r request) ([]byte, error) {
	for try := 0; ; try++ {
		response, err := a.roundTrip(ctx, r)
		if err != nil {
			return nil, err
		}
		body, err := io.ReadAll(response.Body)
		if err := errors.Join(err, response.Body.Close()); err != nil {
			return nil, exitf(exitUnavailable, "the server's answer was cut short: %w", err)
		}
		if response.StatusCode < http.StatusMultipleChoices {
			return body, nil
		}
		if response.StatusCode != http.StatusTooManyRequests || try == busyRetries || r.stream != nil {
			return nil, problemOf(response, body)
		}
		seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
		select {
		case <-time.After(time.Duration(max(seconds, 1)) * time.Second):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

func problemOf(response *http.Response, body []byte) *api.Problem {
	problem := &api.Problem{}
	if json.Unmarshal(body, problem) != nil || problem.Detail == "" {
		problem.Detail = fmt.Sprintf("%s answered %s, and not as Baton does; check --url", response.Request.URL.Host, response.Status)
	}
	problem.Status = response.StatusCode
	return problem
}

func (a *app) roundTrip(ctx context.Context, r request) (*http.Response, error) {
	base, err := url.Parse(strings.TrimRight(a.url, "/"))
	if err != nil || base.Scheme != "http" && base.Scheme != "https" {
		return nil, exitf(exitUsage, "--url must be an address such as http://%s", defaultListen)
	}
	if err := api.CheckPath(r.path); err != nil {
		return nil, exitError{err, exitUsage}
	}
	token, err := a.findToken()
	if err != nil {
		return nil, err
	}
	client, body := *httpClient, io.Reader(bytes.NewReader(r.body))
	if r.stream != nil {
		client.Timeout, body = 0, r.stream
	}
	req, err := http.NewRequestWithContext(ctx, r.method, base.String()+api.Prefix+r.path, body)
	if err != nil {
		return nil, err
	}
	req.URL.RawQuery = r.query.Encode()
	if r.contentType != "" {
		req.Header.Set("Content-Type", r.contentType)
	}
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := client.Do(req)
	switch {
	case err != nil && ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err != nil:
		return nil, exitf(exitUnavailable, "no answer from %s: %w\nStart a server with 'baton serve', or name one with --url or BATON_URL.",
			base.Redacted(), errors.Unwrap(err))
	case token == "" && response.StatusCode == http.StatusUnauthorized:
		_ = response.Body.Close()
		return nil, exitf(exitDenied, "no token: set BATON_TOKEN or --token, or run this where the server wrote %s", a.tokenFile)
	}
	return response, nil
}

// findToken returns "" if there is none, so that a server that is down is reported first.
func (a *app) findToken() (string, error) {
	if a.token != "" {
		return a.token, nil
	}
	token, err := auth.ReadFile(a.tokenFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", exitError{err, exitDenied}
	}
	return token, nil
}
