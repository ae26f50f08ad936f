package baton

import (
	"errors"
	"net/http"

	"baton.example/baton/internal/api"
)

// The kinds of Error, for errors.Is.
var (
	// ErrInvalid says that a definition or a request has a mistake, or is past a limit.
	ErrInvalid = errors.New("invalid")
	// ErrNotFound says that there is no such run, machine, entity or notification.
	ErrNotFound = errors.New("not found")
	// ErrRejected says that things as they stand do not allow it, as when an entity's state has no row for an event.
	ErrRejected = errors.New("rejected")
	// ErrUnavailable says that the node is busy or its database has failed. The
	// request may have taken effect: repeat it with the same id.
	ErrUnavailable = errors.New("unavailable")
	// ErrClosed says that Close has been called.
	ErrClosed = errors.New("closed")
)

// Error is a node's refusal.
type Error struct {
	// Kind is one of the errors above.
	Kind    error
	Message string
	// Mistakes lists what is wrong in definitions.
	Mistakes []Mistake
	// State is that of the entity that rejected an event, and Allowed the event types that it takes.
	State   string
	Allowed []string
}

// Mistake is one mistake in a definition. Code is a stable name for its kind, and Hint a likely fix.
type Mistake struct {
	File                string
	Line, Column        int
	Code, Message, Hint string
}

func (e *Error) Error() string { return e.Message }
func (e *Error) Unwrap() error { return e.Kind }

func (n *Node) errorOf(p *api.Problem) *Error {
	e := &Error{Kind: ErrInvalid, Message: p.Detail, State: p.State, Allowed: p.Allowed}
	switch {
	case p.Status == http.StatusNotFound:
		e.Kind = ErrNotFound
	case p.Status == http.StatusConflict, p.Status == http.StatusForbidden:
		e.Kind = ErrRejected
	case p.Status == http.StatusServiceUnavailable && n.closed.Load():
		e.Kind = ErrClosed
	case p.Status == http.StatusTooManyRequests, p.Status >= http.StatusInternalServerError:
		e.Kind = ErrUnavailable
	}
	for _, f := range p.Errors {
		e.Message += "\n" + f.String()
		e.Mistakes = append(e.Mistakes, Mistake{f.File, f.Line, f.Column, f.Code, f.Message, f.Hint})
	}
	return e
}
