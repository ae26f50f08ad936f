package api

import (
	"context"
	"encoding/json"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"

	"baton.example/baton/internal/store"
)

// reportEvery is how old a node's account of itself may be.
const reportEvery = 2 * time.Second

// release is set by the linker in "make dist".
var release string

// Build is the release's version, or else the one that the go command recorded.
var Build = sync.OnceValue(func() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
})

func hostname() string {
	name, _ := os.Hostname()
	return name
}

// Report keeps this node's status where the other nodes can read it, until ctx ends.
func (s *Server) Report(ctx context.Context) {
	for tick := time.Tick(reportEvery); s.Store.Shared(); {
		report, _ := json.Marshal(s.nodeStatus())
		_ = s.Store.Report(ctx, s.Engine.Status().Node, report) // The engine logs an outage.
		select {
		case <-tick:
		case <-ctx.Done():
			return
		}
	}
}

func (s *Server) getStatus(ctx context.Context, _ *struct{}) (Status, error) {
	ctx, cancel := context.WithTimeout(ctx, reportEvery)
	defer cancel()
	own := s.nodeStatus()
	// An outage is when this route is needed most, so it then answers for this node alone.
	peers, err := s.Store.Peers(ctx, s.Engine.Status().Node)
	if err != nil && own.StorageError == "" {
		own.StorageError = err.Error()
	}
	nodes := append(each(peers, func(peer store.Peer) NodeStatus {
		status := NodeStatus{Node: peer.ID.String(), Started: peer.ID.Time().Go(), Brokers: []BrokerStatus{}, Lanes: []LaneStatus{}}
		_ = json.Unmarshal(peer.Report, &status) // A node that has just started has made none.
		return status
	}), own)
	slices.SortFunc(nodes, func(a, b NodeStatus) int { return strings.Compare(a.Node, b.Node) })
	return Status{own, nodes}, nil
}
