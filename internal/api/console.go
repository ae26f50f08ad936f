package api

import (
	"io/fs"
	"net/http"
	"net/url"
	"strings"
	"time"

	"baton.example/baton/internal/auth"
	"baton.example/baton/web"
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

	// The components write their own styles into the page, hence unsafe-inline for those alone.
	consolePolicy = "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'"
)

// withCookie is an answer of a plain route that also sets a cookie.
type withCookie struct {
	cookie *http.Cookie
	body   any
}

func (s *Server) consoleRoutes() {
	const path = Prefix + "/session"
	s.plain(route{pattern: "GET " + path, needs: auth.Read, id: "getSession", summary: "Say whose token this is"},
		schemaOf[Session](s), func(_ *http.Request, caller auth.Caller) (any, error) { return sessionOf(caller), nil })
	s.plain(route{pattern: "POST " + path, needs: auth.Read, id: "signIn", summary: "Keep the token in a cookie that scripts cannot read"},
		schemaOf[Session](s), func(r *http.Request, caller auth.Caller) (any, error) {
			token, _ := credentialOf(r)
			return withCookie{cookieOf(r, token, int(sessionLife.Seconds())), sessionOf(caller)}, nil
		})
	s.plain(route{pattern: "DELETE " + path, needs: auth.Public, id: "signOut", summary: "Drop the cookie"},
		schemaOf[Session](s), func(r *http.Request, _ auth.Caller) (any, error) {
			return withCookie{cookieOf(r, "", -1), sessionOf(auth.Caller{})}, nil
		})

	assets := http.FileServerFS(web.Files())
	s.mux.HandleFunc("GET /assets/{file}", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable") // A name holds its content's hash.
		assets.ServeHTTP(w, r)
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

// isConsolePage reports whether a request that no route takes is for the console, which does its own routing.
func isConsolePage(r *http.Request) bool {
	return r.Method == http.MethodGet && !strings.HasPrefix(r.URL.Path, "/api/") &&
		(r.URL.Path == "/" || strings.Contains(r.Header.Get("Accept"), "text/html"))
}

func serveConsolePage(w http.ResponseWriter) {
	page, _ := fs.ReadFile(web.Files(), "index.html") // It is embedded.
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", consolePolicy)
	w.Header().Set("Cache-Control", "no-cache")
	_, _ = w.Write(page)
}
