package api

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"baton.example/baton/internal/auth"
	"baton.example/baton/internal/core"
	"baton.example/baton/internal/engine"
	"baton.example/baton/internal/intake"
	"baton.example/baton/internal/registry"
	"baton.example/baton/internal/spec"
)

const problemType = "application/problem+json"

// Problem is the body of every refusal, as RFC 9457 defines it.
type Problem struct {
	Title   string   `json:"title"`
	Status  int      `json:"status"`
	Detail  string   `json:"detail"`
	Errors  []Fault  `json:"errors,omitempty"`
	State   string   `json:"state,omitempty" doc:"The state of the entity that rejected an event."`
	Allowed []string `json:"allowed,omitzero" doc:"The event types that this state has rows for, or defers."`
}

// Fault is one mistake: in a definition, with its position, or in a part of the request.
type Fault struct {
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
	Column   int    `json:"column,omitempty"`
	Location string `json:"location,omitempty" doc:"The part of the request, such as query.limit."`
	Code     string `json:"code,omitempty" doc:"A stable name for the kind of mistake in a definition."`
	Message  string `json:"message"`
	Hint     string `json:"hint,omitempty" doc:"A likely fix."`
}

func (f Fault) String() string {
	switch {
	case f.Line > 0:
		return spec.Problem{File: f.File, Line: f.Line, Column: f.Column, Message: f.Message, Hint: f.Hint}.String()
	case f.Location != "":
		return f.Location + ": " + f.Message
	}
	return f.Message
}

func problemf(status int, format string, args ...any) *Problem {
	return &Problem{Title: http.StatusText(status), Status: status, Detail: fmt.Sprintf(format, args...)}
}

func (p *Problem) Error() string { return p.Detail }

// GetStatus makes a Problem a huma.StatusError.
func (p *Problem) GetStatus() int { return p.Status }

// ContentType makes a Problem a huma.ContentTypeFilter.
func (p *Problem) ContentType(string) string { return problemType }

func (p *Problem) headers() http.Header {
	switch p.Status {
	case http.StatusUnauthorized:
		return http.Header{"Www-Authenticate": {"Bearer"}}
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		return http.Header{"Retry-After": {"1"}}
	}
	return nil
}

func writeProblem(w http.ResponseWriter, p *Problem) {
	maps.Copy(w.Header(), p.headers())
	w.Header().Set("Content-Type", problemType)
	w.WriteHeader(p.Status)
	_ = huma.DefaultJSONFormat.Marshal(w, p) // It fails only if the client has gone.
}

// adoptProblem gives huma's own refusals the shape of all others.
func adoptProblem(ctx huma.Context, _ string, body any) (any, error) {
	model, ok := body.(*huma.ErrorModel)
	if !ok {
		return body, nil
	}
	if model.Status == http.StatusRequestEntityTooLarge {
		return ctx.Operation().Metadata[limitKey].(bodyLimit).refusal(), nil
	}
	problem := problemf(model.Status, "%s", model.Detail)
	for _, detail := range model.Errors {
		problem.Errors = append(problem.Errors, Fault{Location: detail.Location, Message: detail.Message})
	}
	return problem, nil
}

var refusalStatus = map[core.RefusalKind]int{
	core.NotFound:  http.StatusNotFound,
	core.Conflict:  http.StatusConflict,
	core.Forbidden: http.StatusForbidden,
	core.Invalid:   http.StatusUnprocessableEntity,
	core.Internal:  http.StatusInternalServerError,
}

// explain is the one place where errors become answers.
func (s *Server) explain(err error) *Problem {
	if problem, ok := errors.AsType[*Problem](err); ok {
		return problem
	}
	if refusal, ok := errors.AsType[*core.Refusal](err); ok {
		return problemf(refusalStatus[refusal.Kind], "%s", refusal.Message)
	}
	if unread, ok := errors.AsType[*intake.Error](err); ok {
		if unread.TooLarge {
			return problemf(http.StatusRequestEntityTooLarge, "%s", unread.Message)
		}
		return problemf(http.StatusUnprocessableEntity, "%s", unread.Message)
	}
	if mistakes, ok := errors.AsType[spec.Problems](err); ok {
		problem := problemf(http.StatusUnprocessableEntity, "the definitions would have mistakes, so nothing was changed")
		for _, m := range mistakes {
			if m.Code == "too-large" {
				problem.Status, problem.Title = http.StatusRequestEntityTooLarge, http.StatusText(http.StatusRequestEntityTooLarge)
			}
			problem.Errors = append(problem.Errors,
				Fault{File: m.File, Line: m.Line, Column: m.Column, Code: m.Code, Message: m.Message, Hint: m.Hint})
		}
		return problem
	}
	if needsAdmin, ok := errors.AsType[*registry.NeedsAdmin](err); ok {
		return problemf(http.StatusForbidden, "%v", needsAdmin)
	}
	switch {
	case errors.Is(err, auth.ErrUnknown):
		return problemf(http.StatusUnauthorized, "%v", err)
	case errors.Is(err, registry.ErrNotFound), errors.Is(err, registry.ErrNoCanary):
		return problemf(http.StatusNotFound, "%v", err)
	case errors.Is(err, registry.ErrInUse), errors.Is(err, registry.ErrStale), errors.Is(err, registry.ErrUnderCanary):
		return problemf(http.StatusConflict, "%v", err)
	case errors.Is(err, engine.ErrBusy):
		return problemf(http.StatusTooManyRequests, "the server is busy and took nothing; send it again")
	case errors.Is(err, engine.ErrStopped):
		return problemf(http.StatusServiceUnavailable, "the server is stopping")
	case errors.Is(err, context.Canceled):
		return problemf(http.StatusServiceUnavailable, "the request was cancelled")
	case !errors.Is(err, engine.ErrUnavailable): // The engine logs its own.
		s.Logger.Error("a request could not use the database", "error", err)
	}
	return problemf(http.StatusServiceUnavailable, "the database is unavailable; a change may or may not have been stored")
}
