package channel

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"baton.example/baton/action"
	"baton.example/baton/internal/expr"
)

// tokens keeps an app's access token, since providers limit how often one may be fetched.
type tokens struct {
	fetch func(context.Context, *message) (token string, life time.Duration, err error)
	// turn is a lock that a context can give up on. It guards the fields below.
	turn    chan struct{}
	token   string
	expires time.Time
}

func newTokens(fetch func(context.Context, *message) (string, time.Duration, error)) *tokens {
	return &tokens{fetch: fetch, turn: make(chan struct{}, 1)}
}

// use sends with the token. One can lapse early, so if send finds it stale it gets a fresh one, once.
func (t *tokens) use(ctx context.Context, m *message, send func(token string) (stale bool, err error)) error {
	token := ""
	for refreshed := false; ; refreshed = true {
		var err error
		if token, err = t.get(ctx, m, token); err != nil {
			// Whatever became of that request, the message has not left.
			failure := &action.Error{Err: fmt.Errorf("cannot get an access token: %w", err), Transient: ctx.Err() != nil}
			if cause, ok := errors.AsType[*action.Error](err); ok {
				failure.Transient, failure.RetryAfter = cause.Transient, cause.RetryAfter
			}
			return failure
		}
		if stale, err := send(token); !stale || refreshed {
			return err
		}
	}
}

func (t *tokens) get(ctx context.Context, m *message, stale string) (string, error) {
	select {
	case t.turn <- struct{}{}:
		defer func() { <-t.turn }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	if t.token == stale || !time.Now().Before(t.expires) {
		token, life, err := t.fetch(ctx, m)
		if err != nil {
			return "", err
		}
		t.token, t.expires = token, time.Now().Add(life*9/10)
	}
	return t.token, nil
}

// agentID reads the setting that DingTalk and WeCom both want as a JSON number.
func agentID(s settings) (expr.Number, error) {
	id, err := strconv.ParseInt(s["agent_id"], 10, 64)
	if err != nil {
		return "", errors.New("agent_id must be a whole number")
	}
	return expr.Int(id), nil
}
