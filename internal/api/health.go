package api

import (
	"net/http"
	"time"

	"baton.example/baton/internal/auth"
	"baton.example/baton/internal/engine"
	"baton.example/baton/internal/rabbitmq"
)

// Health is what anyone may know of a node. Status has the details.
type Health struct {
	Status  string `json:"status" enum:"ok,degraded,stopping"`
	Storage string `json:"storage" enum:"ok,down"`
	Brokers string `json:"brokers" enum:"ok,down" doc:"Down if any broker is."`
}

// Status is the state of the node that answers, and of all that are alive.
type Status struct {
	NodeStatus
	Nodes []NodeStatus `json:"nodes" doc:"Oldest first, this one included. The others are as of the last 2 seconds."`
}

// NodeStatus is the state of one node.
type NodeStatus struct {
	Node           string         `json:"node"`
	Host           string         `json:"host"`
	Build          string         `json:"build"`
	Started        time.Time      `json:"started"`
	Revision       int64          `json:"revision" doc:"The revision of the definitions in force."`
	StorageError   string         `json:"storage_error,omitempty"`
	DirectoryError string         `json:"directory_error,omitempty" doc:"Why the watched directory was last refused."`
	DirectoryDrift []string       `json:"directory_drift,omitempty" doc:"Where the definitions in force are not those of the watched directory."`
	Brokers        []BrokerStatus `json:"brokers"`
	Lanes          []LaneStatus   `json:"lanes"`
}

// BrokerStatus is the state of a node's connection to a broker.
type BrokerStatus struct {
	Name      string `json:"name"`
	Connected bool   `json:"connected"`
	Error     string `json:"error,omitempty"`
	Blocked   string `json:"blocked,omitempty" doc:"Why the broker is holding back publishers."`
	Received  int64  `json:"received"`
	Rejected  int64  `json:"rejected" doc:"Messages that became dead letters."`
	WithoutID int64  `json:"without_id" doc:"Messages that had no id, so that a repeat of one cannot be recognised."`
}

// LaneStatus is the state of a node's calls to one target.
type LaneStatus struct {
	Name     string `json:"name"`
	InFlight int    `json:"in_flight"`
	Limit    int    `json:"limit"`
	Backlog  bool   `json:"backlog" doc:"Calls are due and waiting."`
	Open     bool   `json:"open" doc:"The circuit breaker is open."`
}

func (s *Server) healthRoutes() {
	s.typed(route{pattern: "GET " + Prefix + "/status", needs: auth.Read, id: "getStatus", summary: "Get the state of every node"}, s.getStatus)

	s.plain(route{pattern: "GET /readyz", needs: auth.Public, id: "getReadiness", summary: "Ask whether this node takes requests"},
		s.schemaOf[Health](), func(*http.Request, auth.Caller) (any, error) {
			if s.Engine.Status().Storage != nil {
				return nil, problemf(http.StatusServiceUnavailable, "the database is unavailable")
			}
			return s.health(), nil
		})

	// It bypasses admit, so that a node that is stopping is not taken for dead.
	alive := route{pattern: "GET /healthz", needs: auth.Public, id: "getHealth", summary: "Ask whether this node is alive"}
	s.describe(alive, s.schemaOf[Health]())
	s.mux.HandleFunc(alive.pattern, func(w http.ResponseWriter, _ *http.Request) { writeJSON(w, http.StatusOK, s.health()) })
}

func (s *Server) health() Health {
	health := Health{Status: "ok", Storage: "ok", Brokers: "ok"}
	if s.Engine.Status().Storage != nil {
		health.Status, health.Storage = "degraded", "down"
	}
	for _, broker := range s.Brokers.Status() {
		if !broker.Connected {
			health.Status, health.Brokers = "degraded", "down"
		}
	}
	if s.draining() {
		health.Status = "stopping"
	}
	return health
}

func (s *Server) nodeStatus() NodeStatus {
	node := s.Engine.Status()
	return NodeStatus{
		Node: node.Node.String(), Host: hostname(), Build: Build(), Started: node.Node.Time().Go(),
		Revision:     s.Registry.Current().Revision,
		StorageError: textOf(node.Storage), DirectoryError: textOf(s.Registry.DirError()), DirectoryDrift: s.Registry.DirDrift(),
		Brokers: each(s.Brokers.Status(), func(b rabbitmq.Status) BrokerStatus {
			return BrokerStatus{b.Name, b.Connected, b.Error, b.Blocked, b.Received, b.Rejected, b.WithoutID}
		}),
		Lanes: each(node.Lanes, func(l engine.LaneStatus) LaneStatus { return LaneStatus(l) }),
	}
}

func textOf(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}
