package api

import (
	"io/fs"
	"net/http"
	"strings"

	"baton.example/baton/web"
)

// The components write their own styles into the page, hence unsafe-inline for those alone.
const consolePolicy = "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'"

func (s *Server) consoleRoutes() {
	assets := http.FileServerFS(web.Files())
	s.mux.HandleFunc("GET /assets/{file}", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable") // A name holds its content's hash.
		assets.ServeHTTP(w, r)
	})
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
