package api

import (
	"net/http"
	"net/url"
	"strings"
	"time"

	"baton.example/baton/internal/auth"
)

// Session says who is signed in to the console.
type Session struct {
	Name     string   `json:"name"`
	Role     string   `json:"role"`
	Includes []string `json:"includes" doc:"Every role whose rights this one has."`
}

const (
	sessionCookie = "baton_session"
	sessionLife   = 12 * time.Hour
)

// withCookie is an answer of a plain route that also sets a cookie.
type withCookie struct {
	cookie *http.Cookie
	body   any
}

func (s *Server) sessionRoutes() {
	const path = Prefix + "/session"
	s.plain(route{pattern: "GET " + path, needs: auth.Read, id: "getSession", summary: "Say whose token this is"},
		s.schemaOf[Session](), func(_ *http.Request, caller auth.Caller) (any, error) { return sessionOf(caller), nil })
	s.plain(route{pattern: "POST " + path, needs: auth.Read, id: "signIn", summary: "Keep the token in a cookie that scripts cannot read"},
		s.schemaOf[Session](), func(r *http.Request, caller auth.Caller) (any, error) {
			token, _ := credentialOf(r)
			return withCookie{cookieOf(r, token, int(sessionLife.Seconds())), sessionOf(caller)}, nil
		})
	s.plain(route{pattern: "DELETE " + path, needs: auth.Public, id: "signOut", summary: "Drop the cookie"},
		s.schemaOf[Session](), func(r *http.Request, _ auth.Caller) (any, error) {
			return withCookie{cookieOf(r, "", -1), sessionOf(auth.Caller{})}, nil
		})
}

func sessionOf(caller auth.Caller) Session {
	return Session{caller.Name, string(caller.Role), caller.Role.Includes()}
}

func cookieOf(r *http.Request, token string, maxAge int) *http.Cookie {
	return &http.Cookie{
		Name: sessionCookie, Value: url.QueryEscape(token), Path: Prefix, MaxAge: maxAge, HttpOnly: true, SameSite: http.SameSiteStrictMode,
		Secure: r.TLS != nil || strings.HasPrefix(r.Header.Get("Origin"), "https://"), // A proxy may have ended the TLS.
	}
}

// sameOrigin stops pages on other ports and subdomains, which SameSite lets through.
var sameOrigin = http.NewCrossOriginProtection()

// credentialOf finds the token in a request's Authorization header, or else in the console's cookie.
func credentialOf(r *http.Request) (string, error) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if token = strings.TrimSpace(token); token != "" && strings.EqualFold(scheme, "Bearer") {
		return token, nil
	}
	cookie, err := r.Cookie(sessionCookie)
	if err != nil {
		return "", problemf(http.StatusUnauthorized, "this route needs the header Authorization: Bearer TOKEN")
	}
	if sameOrigin.Check(r) != nil {
		return "", problemf(http.StatusForbidden, "the console's cookie does not count in a request from another site")
	}
	token, _ = url.QueryUnescape(cookie.Value) // What cannot be read is no token.
	return token, nil
}
