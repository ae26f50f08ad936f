package worker

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	// maxBatch is the server's limit on the tasks in a request.
	maxBatch = 1000
	pollWait = 20 * time.Second
	// answerWait is how long the server may take, apart from a poll's wait.
	answerWait            = 10 * time.Second
	firstPause, lastPause = 50 * time.Millisecond, time.Second
)

type announcement struct {
	Description string          `json:"description,omitempty"`
	With        json.RawMessage `json:"with,omitempty"`
}

type poll struct {
	Worker  string   `json:"worker"`
	Results []result `json:"results,omitempty"`
	Extend  []string `json:"extend,omitempty"`
	Max     int      `json:"max"`
	WaitMS  int64    `json:"wait_ms"`
	LeaseMS int64    `json:"lease_ms"`
}

type result struct {
	ID     string          `json:"id"`
	Output json.RawMessage `json:"output,omitempty"`
	Error  *failure        `json:"error,omitempty"`
}

type failure struct {
	Message      string `json:"message"`
	Transient    bool   `json:"transient"`
	Unknown      bool   `json:"unknown"`
	RetryAfterMS int64  `json:"retry_after_ms"`
}

type polled struct {
	Tasks []task   `json:"tasks"`
	Stale []string `json:"stale"`
}

type task struct {
	ID             string          `json:"id"`
	With           json.RawMessage `json:"with"`
	IdempotencyKey string          `json:"idempotency_key"`
	Run            string          `json:"run"`
	Step           string          `json:"step"`
	Attempt        int             `json:"attempt"`
	Repeat         bool            `json:"repeat"`
	TimeoutMS      int64           `json:"timeout_ms"`
	Traceparent    string          `json:"traceparent"`
}

// Refusal is an answer that asking again will not change, such as that to a wrong token.
type Refusal struct {
	Status int
	Detail string
}

func (r *Refusal) Error() string {
	return fmt.Sprintf("the server answered %d: %s", r.Status, r.Detail)
}

// blamesBody reports whether a request without one of its results might pass.
func (r *Refusal) blamesBody() bool {
	return r.Status == http.StatusRequestEntityTooLarge || r.Status == http.StatusUnprocessableEntity || r.Status == http.StatusBadRequest
}

// ask repeats a request until it is answered or refused, or ctx ends.
func (l *lane) ask(ctx context.Context, method, suffix string, wait time.Duration, in, out any) error {
	body, err := json.Marshal(in)
	if err != nil {
		return &Refusal{http.StatusBadRequest, err.Error()}
	}
	for pause := firstPause; ; pause = min(2*pause, lastPause) {
		err := l.try(ctx, method, suffix, wait, body, out)
		if _, refused := errors.AsType[*Refusal](err); err == nil || refused || ctx.Err() != nil {
			return err
		}
		if pause == firstPause {
			l.Logger.Warn("the server does not answer; the worker keeps trying", "action", l.action.Name, "error", err)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (l *lane) try(ctx context.Context, method, suffix string, wait time.Duration, body []byte, out any) error {
	ctx, cancel := context.WithTimeout(ctx, wait+answerWait)
	defer cancel()
	address := strings.TrimSuffix(l.URL, "/") + "/api/v1/actions/" + url.PathEscape(l.action.Name) + suffix
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(l.Token))
	request.Header.Set("Content-Type", "application/json")
	response, err := l.Client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	switch status := response.StatusCode; {
	case err != nil:
		return err
	case status == http.StatusOK:
		return json.Unmarshal(answer, out)
	case status >= 500, status == http.StatusTooManyRequests, status == http.StatusRequestTimeout:
		return errors.New(response.Status)
	}
	var problem struct {
		Detail string
		Errors []struct{ Message string }
	}
	_ = json.Unmarshal(answer, &problem) // A proxy's answer has only its status.
	for _, mistake := range problem.Errors {
		problem.Detail += "; " + mistake.Message
	}
	return &Refusal{response.StatusCode, cmp.Or(problem.Detail, response.Status)}
}
