package api

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"
	"unicode"

	"baton.example/baton/internal/auth"
	"baton.example/baton/internal/core"
	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/spec"
	"baton.example/baton/internal/store"
)

// Token is an access token, without its secret.
type Token struct {
	ID      string    `json:"id"`
	Name    string    `json:"name"`
	Role    string    `json:"role"`
	Actions []string  `json:"actions,omitempty" doc:"The actions that a worker may serve."`
	Created time.Time `json:"created"`
	By      string    `json:"by"`
	Expires time.Time `json:"expires,omitzero"`
}

// NewToken asks for a token.
type NewToken struct {
	Name      string   `json:"name" minLength:"1" maxLength:"100" doc:"Who holds it, as histories and the audit log will say."`
	Role      string   `json:"role" doc:"One of sender, worker, viewer, operator, editor and admin."`
	Actions   []string `json:"actions,omitempty" maxItems:"1000" doc:"The actions that it may serve. A worker needs at least one, and no other role takes any."`
	ExpiresIn string   `json:"expires_in,omitempty" example:"90d" doc:"Without it, the token lasts until it is revoked."`
}

// CreatedToken is a token with its secret, which is shown only this once.
type CreatedToken struct {
	Token
	Secret string `json:"token"`
}

func tokenOf(t store.Token) Token {
	return Token{t.ID.String(), t.Name, t.Role, t.Actions, t.Created.Go(), t.By, timeOf(t.Expires)}
}

func (s *Server) tokenRoutes() {
	const path = Prefix + "/tokens"
	s.typed(route{pattern: "POST " + path, needs: auth.Administer, status: http.StatusCreated, id: "createToken", summary: "Make a token"},
		s.createToken)
	s.typed(route{pattern: "GET " + path, needs: auth.Administer, id: "listTokens", summary: "List tokens"}, s.listTokens)
	s.typed(route{pattern: "DELETE " + path + "/{id}", needs: auth.Administer, id: "revokeToken", summary: "Revoke a token"}, s.revokeToken)
}

func (s *Server) createToken(ctx context.Context, in *struct{ Body NewToken }) (CreatedToken, error) {
	name := strings.TrimSpace(in.Body.Name)
	if !isLine(name) {
		return CreatedToken{}, problemf(http.StatusUnprocessableEntity, "a token's name must be visible text on one line")
	}
	role, err := auth.ParseRole(in.Body.Role)
	if err != nil {
		return CreatedToken{}, problemf(http.StatusUnprocessableEntity, "%v", err)
	}
	if err := s.checkScope(role, in.Body.Actions); err != nil {
		return CreatedToken{}, err
	}
	var life time.Duration
	if in.Body.ExpiresIn != "" {
		if life, err = expr.Duration(in.Body.ExpiresIn); err != nil || life <= 0 {
			return CreatedToken{}, problemf(http.StatusUnprocessableEntity, "a token expires in a duration such as 12h or 90d")
		}
	}
	token, secret, err := s.Tokens.Create(ctx, auth.Caller{Name: name, Role: role, Actions: in.Body.Actions}, life, callerOf(ctx).Name)
	return CreatedToken{tokenOf(token), secret}, err
}

func isLine(text string) bool { return text != "" && !strings.ContainsFunc(text, unicode.IsControl) }

// checkScope checks the actions of a new token. They need not exist yet, since their worker announces them.
func (s *Server) checkScope(role auth.Role, actions []string) error {
	switch {
	case role == auth.Worker && len(actions) == 0:
		return problemf(http.StatusUnprocessableEntity, "a worker's token must name the actions that it may serve: give actions, or --action")
	case role != auth.Worker && len(actions) > 0:
		return problemf(http.StatusUnprocessableEntity, "only a worker's token names actions")
	}
	for _, name := range actions {
		if !isLine(name) || name != strings.TrimSpace(name) || len(name) > spec.MaxNameBytes || strings.Contains(name, "*") {
			return problemf(http.StatusUnprocessableEntity, "%s is not the name of an action: name each one in full", spec.Quote(name))
		}
		if err := s.forWorkers(name); err != nil {
			return err
		}
	}
	return nil
}

func (s *Server) listTokens(ctx context.Context, in *Paging) (List[Token], error) {
	tokens, next, err := paged(*in, func(t store.Token) int64 { return int64(t.ID) },
		func(before int64, limit int) ([]store.Token, error) {
			return s.Store.Tokens(ctx, core.ID(before), limit)
		})
	return List[Token]{each(tokens, tokenOf), next}, err
}

func (s *Server) revokeToken(ctx context.Context, in *ByID) (noContent, error) {
	id, err := in.parse()
	if err == nil {
		err = s.Tokens.Revoke(ctx, id, callerOf(ctx).Name)
	}
	if errors.Is(err, store.ErrNotFound) {
		err = problemf(http.StatusNotFound, "there is no token %s", id)
	}
	return noContent{}, err
}
