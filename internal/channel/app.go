package channel

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"time"

	"baton.example/baton/action"
	"baton.example/baton/internal/expr"
)

// app is an app on DingTalk or WeCom. It keeps its access token, since both limit how often one may be fetched.
type app struct {
	agent   expr.Number
	address string
	fetch   fetchToken
	// turn is a lock that a context can give up on. It guards the fields below.
	turn    chan struct{}
	token   string
	expires time.Time
}

type fetchToken func(context.Context, *message) (token string, life time.Duration, err error)

// newApp returns an app that posts its messages to an address.
func newApp(s settings, address string, fetch fetchToken) (*app, error) {
	agent, err := strconv.ParseInt(s["agent_id"], 10, 64)
	if err != nil {
		return nil, errors.New("agent_id must be a whole number")
	}
	return &app{agent: expr.Int(agent), address: address, fetch: fetch, turn: make(chan struct{}, 1)}, nil
}

// send posts with the token. One can lapse early, so if read finds it stale it gets a fresh one, once.
func (a *app) send(ctx context.Context, m *message, body []byte, read func(*answer) (id string, stale bool, err error)) (_ string, err error) {
	token := ""
	for refreshed := false; ; refreshed = true {
		if token, err = a.tokenOtherThan(ctx, m, token); err != nil {
			// Whatever became of that request, the message has not left.
			failure := &action.Error{Err: fmt.Errorf("cannot get an access token: %w", err), Transient: ctx.Err() != nil}
			if cause, ok := errors.AsType[*action.Error](err); ok {
				failure.Transient, failure.RetryAfter = cause.Transient, cause.RetryAfter
			}
			return "", failure
		}
		answer, err := m.postJSON(ctx, withQuery(a.address, url.Values{"access_token": {token}}), body)
		if err != nil {
			return "", err
		}
		if id, stale, err := read(answer); !stale || refreshed {
			return id, err
		}
	}
}

func (a *app) tokenOtherThan(ctx context.Context, m *message, stale string) (string, error) {
	select {
	case a.turn <- struct{}{}:
		defer func() { <-a.turn }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	if a.token == stale || !time.Now().Before(a.expires) {
		token, life, err := a.fetch(ctx, m)
		if err != nil {
			return "", err
		}
		a.token, a.expires = token, time.Now().Add(life*9/10)
	}
	return a.token, nil
}
