package api

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"time"

	"baton.example/baton/action"
	"baton.example/baton/internal/channel"
	"baton.example/baton/internal/core"
	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/intake"
	"baton.example/baton/internal/program"
)

// testTimeout is how long the test of a channel waits for its provider.
const testTimeout = 15 * time.Second

// ChannelTest asks for one message on a channel.
type ChannelTest struct {
	To   json.RawMessage `json:"to,omitempty" doc:"A contact's name, or an object with any of id, phone and email."`
	With json.RawMessage `json:"with,omitempty" doc:"An object of overrides, as in a notification's channels: title, body, an SMS template."`
}

// Tested is what a provider made of a test message.
type Tested struct {
	Outcome string          `json:"outcome" enum:"sent,throttled,retry,permanent,unknown"`
	Detail  string          `json:"detail,omitempty" doc:"Why it was not sent."`
	Output  json.RawMessage `json:"output,omitempty"`
}

type channelInput struct {
	Named
	Body *ChannelTest
}

func (s *Server) testChannel(ctx context.Context, in *channelInput) (Tested, error) {
	catalog, err := s.latest(ctx)
	if err != nil {
		return Tested{}, err
	}
	c := catalog.Channel(in.Name)
	switch {
	case c == nil:
		return Tested{}, problemf(http.StatusNotFound, "there is no channel %.80q", in.Name)
	case c.Type == program.Inbox:
		return Tested{}, problemf(http.StatusUnprocessableEntity, "%s is an inbox, which has no provider to test", c.Name)
	case in.Body == nil:
		in.Body = &ChannelTest{}
	}
	with, err := testMessage(c, in.Body.With)
	if err != nil {
		return Tested{}, err
	}
	receiver, err := s.testReceiver(ctx, catalog, c, in.Body.To)
	if err != nil {
		return Tested{}, err
	}
	with["channel"], with["notification"], with["to"] = c.Name, "test", map[string]any(receiver)

	// The record comes first, so that no message goes out without one.
	act := core.Audit{At: core.TimeOf(time.Now()), By: callerOf(ctx).Name, Action: "channel.test", Target: c.Name, Detail: receiver.Identity()}
	if err := s.Store.AddAudit(ctx, act); err != nil {
		return Tested{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, testTimeout)
	defer cancel()
	tested := testedOf(s.Send(ctx, action.Call{With: with, IdempotencyKey: "test-" + rand.Text(), Attempt: 1}))
	tested.Detail = s.Secrets.Scrub(tested.Detail, c.Settings.Secrets()).(string) // As the engine would.
	return tested, nil
}

func testMessage(c *program.Channel, overrides []byte) (map[string]any, error) {
	with := map[string]any{"title": "Baton test", "body": "This is a test of the channel " + c.Name + "."}
	if overrides == nil {
		return with, nil
	}
	value, _ := expr.Decode(overrides) // A mistake leaves no object.
	fields, isObject := value.(map[string]any)
	if !isObject {
		return nil, problemf(http.StatusUnprocessableEntity, "with must be an object")
	}
	for name, value := range fields {
		named := func(f channel.Field) bool { return f.Name == name }
		if name != "title" && name != "body" && !slices.ContainsFunc(channel.Lookup(c.Type).Overrides, named) {
			return nil, problemf(http.StatusUnprocessableEntity, "with: a message on %s has no field %.80q", c.Type, name)
		}
		with[name] = value
	}
	return with, nil
}

func (s *Server) testReceiver(ctx context.Context, catalog *program.Catalog, c *program.Channel, json []byte) (core.Receiver, error) {
	to, err := intake.Receivers(json, s.Limits)
	if err != nil {
		return nil, err
	}
	receivers, err := core.Receivers(catalog, to, s.Limits.Region)
	switch {
	case err != nil:
		return nil, problemf(http.StatusUnprocessableEntity, "to: %v", err)
	case len(receivers) > 1:
		return nil, problemf(http.StatusUnprocessableEntity, "to: a test has one receiver")
	case c.Address != "" && receivers[0][c.Address] == nil:
		return nil, problemf(http.StatusUnprocessableEntity, "to: %s needs the receiver's %s", c.Name, c.Address)
	}
	for _, field := range core.AddressFields {
		if text, given := receivers[0][field].(string); given {
			if entry, err := s.load[*core.Blocked](ctx, core.BlockedKey(text, s.Limits.Region)); err != nil {
				return nil, err
			} else if entry != nil {
				return nil, problemf(http.StatusConflict, "%s is on the blocklist", entry.Address)
			}
		}
	}
	return receivers[0], nil
}

func testedOf(output any, err error) Tested {
	if err == nil {
		return Tested{Outcome: "sent", Output: expr.Encode(output)}
	}
	tested := Tested{Outcome: "permanent", Detail: err.Error()}
	if failure, ok := errors.AsType[*action.Error](err); ok {
		switch tested.Output = expr.Encode(failure.Output); {
		case failure.Unknown:
			tested.Outcome = "unknown"
		case failure.RetryAfter > 0:
			tested.Outcome = "throttled"
		case failure.Transient:
			tested.Outcome = "retry"
		}
	}
	return tested
}
