// Package api serves Baton over HTTP. Its exported types are the JSON that it
// reads and writes, and the OpenAPI document is generated from them.
package api

import (
	"context"
	"log/slog"
	"net/http"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/danielgtaylor/huma/v2"

	"baton.example/baton/action"
	"baton.example/baton/internal/auth"
	"baton.example/baton/internal/core"
	"baton.example/baton/internal/engine"
	runhistory "baton.example/baton/internal/history"
	"baton.example/baton/internal/program"
	"baton.example/baton/internal/rabbitmq"
	"baton.example/baton/internal/registry"
	"baton.example/baton/internal/secret"
	"baton.example/baton/internal/store"
	"baton.example/baton/internal/telemetry"
)

// Prefix begins the path of every route but the hooks, the links that acknowledge, and the health checks.
const Prefix = "/api/v1"

// Engine is what the API needs of an *engine.Engine.
type Engine interface {
	Do(ctx context.Context, messages ...core.Message) ([]engine.Reply, error)
	Watch(run core.ID) (ended <-chan struct{}, release func())
	Work(ctx context.Context, work engine.Work) (tasks []engine.Task, stale []engine.Ticket, err error)
	Status() engine.Status
}

// Config holds the parts that a Server presents.
type Config struct {
	Engine   Engine
	Store    *store.DB
	Registry *registry.Registry
	Brokers  *rabbitmq.Brokers
	Tokens   *auth.Tokens
	Links    *auth.Links
	Secrets  *secret.Source
	Logger   *slog.Logger
	// Telemetry is what observes the engine.
	Telemetry *telemetry.Recorder
	// Mask names the fields of users' data that a viewer may not see.
	Mask []string
	// Send is the action that sends on a channel.
	Send action.Func
	// GoActions names the actions that the embedding program has added.
	GoActions []string

	Limits core.Limits
	// RequestBytes bounds the body of a request, and RequestEvents the events in it.
	RequestBytes, RequestEvents int
}

// Server is the http.Handler of the API.
type Server struct {
	Config
	mux  *http.ServeMux
	huma huma.API

	presence presence

	// stopping is closed by Drain. mu orders that before any later active.Add.
	stopping chan struct{}
	mu       sync.RWMutex
	active   sync.WaitGroup
	// simulating counts the tests, trials and back-tests under way.
	simulating atomic.Int32
}

// New returns a server. It calls none of its parts until a request comes.
func New(config Config) *Server {
	s := &Server{Config: config, mux: http.NewServeMux(), stopping: make(chan struct{})}
	s.huma = newHuma(s.mux)
	s.eventRoutes()
	s.definitionRoutes()
	s.actionRoutes()
	s.checkRoutes()
	s.rolloutRoutes()
	s.workRoutes()
	s.runRoutes()
	s.operationRoutes()
	s.machineRoutes()
	s.notificationRoutes()
	s.ackRoutes()
	s.blocklistRoutes()
	s.inboxRoutes()
	s.deadLetterRoutes()
	s.observingRoutes()
	s.testRoutes()
	s.backtestRoutes()
	s.metricsRoute()
	s.tokenRoutes()
	s.auditRoute()
	s.backupRoutes()
	s.healthRoutes()
	s.sessionRoutes()
	s.consoleRoutes()
	s.publishOpenAPI()
	s.mux.HandleFunc("/", s.noRoute)
	return s
}

// ServeHTTP answers one request.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	defer func() {
		if cause := recover(); cause != nil {
			s.Logger.Error("a request panicked", "route", r.Pattern, "cause", cause, "stack", string(debug.Stack()))
			writeProblem(w, problemf(http.StatusInternalServerError, "a fault in Baton; the server's log has the details"))
		}
	}()
	w.Header()["X-Content-Type-Options"] = noSniff
	if strings.Contains(r.URL.RawPath, "/%2") {
		s.serveEscaped(w, r)
	} else {
		s.mux.ServeHTTP(w, r)
	}
}

var noSniff = []string{"nosniff"}

// Drain makes the server refuse new work and ends its long polls. The channel
// is closed once the requests in hand have been answered. Call it once.
func (s *Server) Drain() (idle <-chan struct{}) {
	s.mu.Lock()
	close(s.stopping)
	s.mu.Unlock()
	done := make(chan struct{})
	go func() {
		s.active.Wait()
		close(done)
	}()
	return done
}

func (s *Server) draining() bool {
	select {
	case <-s.stopping:
		return true
	default:
		return false
	}
}

// admit lets a request in if its token has the permission. The caller then owes a call of s.active.Done.
func (s *Server) admit(r *http.Request, needs auth.Permission) (caller auth.Caller, err error) {
	s.mu.RLock()
	if s.draining() {
		s.mu.RUnlock()
		return caller, engine.ErrStopped
	}
	s.active.Add(1)
	s.mu.RUnlock()
	if caller, err = s.authorize(r, needs); err != nil {
		s.active.Done()
	}
	return caller, err
}

func (s *Server) authorize(r *http.Request, needs auth.Permission) (caller auth.Caller, err error) {
	if needs == auth.Public {
		return caller, nil
	}
	if caller, ok := r.Context().Value(localKey{}).(auth.Caller); ok {
		return caller, nil
	}
	token, err := credentialOf(r)
	if err != nil {
		return caller, err
	}
	if caller, err = s.Tokens.Identify(r.Context(), token); err == nil && !caller.Role.May(needs) {
		err = problemf(http.StatusForbidden, "the token %q has the role %s, and this needs %s",
			caller.Name, caller.Role, strings.Join(needs.Holders(), " or "))
	}
	return caller, err
}

// noRoute tells a wrong method from a wrong path.
func (s *Server) noRoute(w http.ResponseWriter, r *http.Request) {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodDelete} {
		if _, pattern := s.mux.Handler(&http.Request{Method: method, URL: r.URL}); pattern != r.Pattern {
			allowed = append(allowed, method)
		}
	}
	if len(allowed) == 0 && isConsolePage(r) {
		serveConsolePage(w)
		return
	}
	if len(allowed) == 0 {
		writeProblem(w, problemf(http.StatusNotFound, "there is no such route; %s/openapi.json lists them", Prefix))
		return
	}
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	writeProblem(w, problemf(http.StatusMethodNotAllowed, "this route takes %s", strings.Join(allowed, " or ")))
}

// apply has the engine take one message, and returns its reply.
func (s *Server) apply(ctx context.Context, message core.Message) (any, error) {
	replies, err := s.Engine.Do(ctx, message)
	if err != nil {
		return nil, err
	}
	return replies[0].Value, replies[0].Err
}

// load reads one record, which is nil if it is absent.
func (s *Server) load[R core.Record](ctx context.Context, key core.Key) (R, error) {
	return runhistory.Load[R](ctx, s.Store, key)
}

// latest returns the catalog with every save so far, on whichever node.
func (s *Server) latest(ctx context.Context) (*program.Catalog, error) {
	err := s.Registry.Refresh(ctx)
	return s.Registry.Current(), err
}
