package api

import (
	"cmp"
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"baton.example/baton/internal/auth"
)

// route declares an operation. Every one goes through typed or plain, which enforce needs.
type route struct {
	// pattern is a method and a path, as http.ServeMux has them.
	pattern     string
	needs       auth.Permission
	id, summary string
	// status is that of success, if it is not 200.
	status int
	// streams lets the body of a plain route take any time, as long as it keeps coming.
	streams bool
	// limit bounds the body of a typed route, if an event's limit does not.
	limit bodyLimit
}

// limitKey names a typed route's bodyLimit in its operation's metadata.
const limitKey = "limit"

// withStatus is an answer of a plain route that has another status than the usual one.
type withStatus struct {
	status int
	Body   any
}

// ownAnswer is an answer of a plain route that writes itself.
type ownAnswer func(http.ResponseWriter)

type callerKey struct{}

// callerOf returns who is making the request of a typed route.
func callerOf(ctx context.Context) auth.Caller { return ctx.Value(callerKey{}).(auth.Caller) }

// noContent is the answer of a route that has nothing to say.
type noContent struct{}

// typed adds a route whose input huma parses and checks, and whose answer is JSON.
func (s *Server) typed[In, Out any](r route, handle func(context.Context, *In) (Out, error)) {
	op := s.operation(r)
	limit := cmp.Or(r.limit, s.eventLimit())
	op.MaxBodyBytes, op.BodyReadTimeout, op.Metadata = limit.bytes, bodyTimeout, map[string]any{limitKey: limit}
	op.Middlewares = huma.Middlewares{func(ctx huma.Context, next func(huma.Context)) {
		request, w := humago.Unwrap(ctx)
		caller, err := s.admit(request, r.needs)
		if err != nil {
			writeProblem(w, s.explain(err))
			return
		}
		defer s.active.Done()
		request.Header.Del("Content-Type") // A body is JSON, even if curl -d calls it a form.
		next(huma.WithValue(ctx, callerKey{}, caller))
	}}
	refusal := func(err error) error {
		if err == nil {
			return nil
		}
		problem := s.explain(err)
		return huma.ErrorWithHeaders(problem, problem.headers())
	}
	if _, silent := any(*new(Out)).(noContent); silent {
		op.DefaultStatus = http.StatusNoContent
		huma.Register(s.huma, op, func(ctx context.Context, in *In) (*struct{}, error) {
			_, err := handle(ctx, in)
			return nil, refusal(err)
		})
		return
	}
	huma.Register(s.huma, op, func(ctx context.Context, in *In) (*struct{ Body Out }, error) {
		out, err := handle(ctx, in)
		if err == nil {
			out, err = s.mask(ctx, callerOf(ctx), out)
		}
		return &struct{ Body Out }{out}, refusal(err)
	})
}

// plain adds a route whose handler reads the request's own bytes, and returns
// its operation, for the caller to describe what the request holds.
func (s *Server) plain(r route, answer *huma.Schema, handle func(*http.Request, auth.Caller) (any, error)) *huma.Operation {
	op := s.describe(r, answer)
	s.mux.HandleFunc(r.pattern, func(w http.ResponseWriter, request *http.Request) {
		caller, err := s.admit(request, r.needs)
		var out any
		if err == nil {
			defer s.active.Done()
			if r.streams {
				request = request.WithContext(request.Context()) // The server keeps its own Body.
				request.Body = patientBody{request.Body, http.NewResponseController(w)}
			}
			if out, err = handle(request, caller); err == nil {
				out, err = s.mask(request.Context(), caller, out)
			}
		}
		if err != nil {
			writeProblem(w, s.explain(err))
		} else if write, ok := out.(ownAnswer); ok {
			write(w)
		} else if unusual, ok := out.(withStatus); ok {
			writeJSON(w, unusual.status, unusual.Body)
		} else if session, ok := out.(withCookie); ok {
			http.SetCookie(w, session.cookie)
			writeJSON(w, op.DefaultStatus, session.body)
		} else {
			writeJSON(w, op.DefaultStatus, out)
		}
	})
	return op
}

var jsonType = []string{"application/json"}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header()["Content-Type"] = jsonType
	w.WriteHeader(status)
	_ = huma.DefaultJSONFormat.Marshal(w, body) // It fails only if the client has gone.
}
