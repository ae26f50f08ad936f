package api

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"

	"baton.example/baton/internal/auth"
)

type localKey struct{}

// Local answers a request of the program that embeds Baton, as an admin with a
// name, and reads the answer into out. A refusal is a *Problem. The library goes
// this way so that it has the same checks, limits and answers as any client.
func (s *Server) Local(ctx context.Context, by, method, path, contentType string, body []byte, out any) error {
	ctx = context.WithValue(ctx, localKey{}, auth.Caller{Name: by, Role: auth.Admin})
	request, err := http.NewRequestWithContext(ctx, method, Prefix+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	if err := CheckPath(request.URL.EscapedPath()); err != nil {
		return problemf(http.StatusUnprocessableEntity, "%v", err)
	}
	request.Header.Set("Content-Type", contentType)
	answer := &recorder{header: http.Header{}}
	s.ServeHTTP(answer, request)
	if answer.status < http.StatusMultipleChoices {
		return json.Unmarshal(answer.Bytes(), out)
	}
	problem := problemf(answer.status, "%s", http.StatusText(answer.status))
	_ = json.Unmarshal(answer.Bytes(), problem) // Without a body, the status says it all.
	return problem
}

type recorder struct {
	bytes.Buffer
	header http.Header
	status int
}

func (r *recorder) Header() http.Header    { return r.header }
func (r *recorder) WriteHeader(status int) { r.status = status }
