package api

import (
	"net/http"

	"baton.example/baton/internal/auth"
)

func (s *Server) metricsRoute() {
	metrics := s.Telemetry.Handler(s.Engine.Status, s.Brokers.Status)
	op := s.plain(route{pattern: "GET /metrics", needs: auth.Read, id: "getMetrics", summary: "Get this node's metrics, for Prometheus"},
		textSchema, func(r *http.Request, _ auth.Caller) (any, error) {
			return ownAnswer(func(w http.ResponseWriter) { metrics.ServeHTTP(w, r) }), nil
		})
	op.Responses["200"].Content = content(textSchema, "text/plain")
}
