package api

import (
	"net/http"

	"baton.example/baton/internal/auth"
	"baton.example/baton/internal/core"
)

func (s *Server) metricsRoute() {
	r := route{pattern: "GET /metrics", needs: auth.Read, id: "getMetrics", summary: "Get this node's metrics, for Prometheus"}
	s.describe(r, textSchema).Responses["200"].Content = content(textSchema, "text/plain")
	metrics := s.Telemetry.Handler(s.Engine.Status, s.Brokers.Status)
	s.mux.HandleFunc(r.pattern, func(w http.ResponseWriter, request *http.Request) {
		if _, err := s.admit(request, r.needs); err != nil {
			writeProblem(w, s.explain(err))
			return
		}
		defer s.active.Done()
		metrics.ServeHTTP(w, request)
	})
}

// spanOf is the trace that a request is part of, or nil.
func spanOf(r *http.Request) *core.Span { return core.ParseTraceparent(r.Header.Get("Traceparent")) }
