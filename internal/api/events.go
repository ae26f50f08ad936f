package api

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"baton.example/baton/internal/auth"
	"baton.example/baton/internal/core"
	"baton.example/baton/internal/engine"
	"baton.example/baton/internal/intake"
)

// Event is something that happened.
type Event struct {
	ID     string          `json:"id,omitempty" doc:"Unique within the source. Without one or an Idempotency-Key header, a repeat cannot be recognised."`
	Type   string          `json:"type"`
	Source string          `json:"source,omitempty"`
	Time   time.Time       `json:"time,omitzero"`
	Data   json.RawMessage `json:"data,omitempty"`
}

// Accepted says that an event is stored.
type Accepted struct {
	ID          string   `json:"id"`
	Duplicate   bool     `json:"duplicate"`
	Runs        []string `json:"runs" doc:"The runs that the event started, the first time it came."`
	DeadLetters []Missed `json:"dead_letters,omitempty" doc:"The dead letters that it has just become."`
}

// Missed says why a flow, a machine or a notification could not take an event.
type Missed struct {
	ID     string `json:"id" doc:"The id of the dead letter."`
	Reason string `json:"reason"`
}

func acceptedOf(reply any) Accepted {
	accepted := reply.(core.Accepted)
	return Accepted{accepted.ID, accepted.Duplicate, each(accepted.Runs, core.ID.String), each(accepted.Missed, missedOf)}
}

func missedOf(letter *core.DeadLetter) Missed { return Missed{letter.ID.String(), letter.Reason} }

func (s *Server) eventRoutes() {
	anything := &huma.Schema{}
	send := s.plain(route{
		pattern: "POST " + Prefix + "/events", needs: auth.Send, status: http.StatusAccepted,
		id: "sendEvents", summary: "Send an event, an array of events, or CloudEvents",
	}, oneOrMany(s.schemaOf[Accepted]()), s.sendEvents)
	send.RequestBody = &huma.RequestBody{Content: content(anything, "application/cloudevents+json", "application/cloudevents-batch+json")}
	send.RequestBody.Content["application/json"] = &huma.MediaType{Schema: oneOrMany(s.schemaOf[Event]())}
	s.typed(route{pattern: "GET " + Prefix + "/events/{id}", needs: auth.Read, id: "getEffects", summary: "Say what an event has done"}, s.getEffects)

	hook := s.plain(route{
		pattern: "POST /hooks/{name}", needs: auth.Public, status: http.StatusAccepted,
		id: "callHook", summary: "Call a hook, with the token or signature that its definition asks for",
	}, s.schemaOf[Accepted](), s.callHook)
	hook.RequestBody = &huma.RequestBody{Content: content(anything, "application/json", "application/x-www-form-urlencoded")}
	hook.Parameters = append(hook.Parameters, &huma.Param{Name: "token", In: "query", Schema: textSchema})
}

func (s *Server) sendEvents(r *http.Request, _ auth.Caller) (any, error) {
	body, err := s.readRequest(r)
	if err != nil {
		return nil, err
	}
	events, many, err := intake.HTTP(r.Header, body, s.Limits, s.RequestEvents)
	if err != nil {
		return nil, err
	}
	if len(events) == 0 {
		return []Accepted{}, nil
	}
	span := spanOf(r)
	replies, err := s.Engine.Do(r.Context(), each(events, func(e core.Event) core.Message {
		e.Cause.Span = cmp.Or(e.Cause.Span, span)
		return core.Publish{Event: e}
	})...)
	if err != nil {
		return nil, err
	}
	for i, reply := range replies {
		if reply.Err != nil {
			problem := s.explain(reply.Err)
			if many {
				problem.Detail = fmt.Sprintf("the event at index %d was refused, and others may be stored: %s", i, problem.Detail)
			}
			return nil, problem
		}
	}
	if !many {
		return acceptedOf(replies[0].Value), nil
	}
	return each(replies, func(reply engine.Reply) Accepted { return acceptedOf(reply.Value) }), nil
}

func (s *Server) callHook(r *http.Request, _ auth.Caller) (any, error) {
	name := r.PathValue("name")
	if s.Registry.Current().Hooks[name] == nil { // Another node may have just saved it.
		if err := s.Registry.Refresh(r.Context()); err != nil {
			return nil, err
		}
	}
	catalog := s.Registry.Current()
	hook := catalog.Hooks[name]
	if hook == nil {
		return nil, problemf(http.StatusNotFound, "there is no hook %.80q", name)
	}
	body, err := readBody(r, s.eventLimit())
	if err != nil {
		return nil, err
	}
	secret, err := s.Secrets.Render(cmp.Or(hook.HMACSecret, hook.Token), catalog.Vars)
	if err != nil {
		s.Logger.Error("a hook's secret cannot be read", "hook", name, "error", err)
		return nil, problemf(http.StatusServiceUnavailable, "this hook is not ready; the server's log says why")
	}
	if !intake.Verify(hook, secret, r.Header, r.URL.Query(), body) {
		return nil, problemf(http.StatusUnauthorized, "the hook's token or signature is missing or wrong")
	}
	event, err := intake.Hook(hook, catalog.Vars, r.Header, body, s.Limits)
	if err != nil {
		return nil, err
	}
	event.Cause.Span = spanOf(r)
	reply, err := s.apply(r.Context(), core.Publish{Event: event})
	if err != nil {
		return nil, err
	}
	return acceptedOf(reply), nil
}

// spanOf is the trace that a request is part of, or nil.
func spanOf(r *http.Request) *core.Span { return core.ParseTraceparent(r.Header.Get("Traceparent")) }
