package api

import (
	"errors"
	"net/http"
	"net/url"
	"strings"
)

// Path joins segments, each of which stays one segment, even "..".
func Path(segments ...string) string {
	var path strings.Builder
	for _, segment := range segments {
		path.WriteString("/" + strings.ReplaceAll(url.PathEscape(segment), ".", "%2E"))
	}
	return path.String()
}

// CheckPath refuses a Path with an empty segment, which would name another route.
func CheckPath(path string) error {
	if strings.Contains(path+"/", "//") {
		return errors.New("a name, key or id is empty")
	}
	return nil
}

// serveEscaped routes a path that may hold a key of "/", which the mux would take for a trailing slash.
func (s *Server) serveEscaped(w http.ResponseWriter, r *http.Request) {
	segments := strings.Split(r.URL.EscapedPath(), "/")
	r = r.Clone(r.Context())
	r.URL.RawPath = strings.Join(each(segments, func(segment string) string {
		if strings.EqualFold(segment, "%2F") {
			return "%FF" // No key is this, since it is not UTF-8.
		}
		return segment
	}), "/")
	r.URL.Path, _ = url.PathUnescape(r.URL.RawPath) // An escaped path always can be.
	var handler http.Handler
	handler, r.Pattern = s.mux.Handler(r)
	for i, part := range strings.Split(r.Pattern, "/") {
		if name := strings.Trim(part, "{}"); name != part {
			value, _ := url.PathUnescape(segments[i])
			r.SetPathValue(name, value)
		}
	}
	handler.ServeHTTP(w, r)
}
