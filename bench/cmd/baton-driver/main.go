// Command baton-driver measures Baton as shipped, with default settings, through its public API.
package main

import (
	"flag"
	"time"

	"baton.example/baton/bench/harness"
)

var (
	serverPath  = flag.String("server", "", "the baton program (default: the one beside this one)")
	onPostgres  = flag.Bool("pg", false, "store in PostgreSQL, not SQLite")
	seed        = flag.String("seed", "", "start on a copy of the store that -workload fill kept under this name")
	ruleCount   = flag.Int("rules", harness.Topics, "rules in w3")
	nodeCount   = flag.Int("nodes", 3, "servers in the workload nodes")
	concurrency = flag.Int("concurrency", harness.Clients, "items at a time in each")
)

func main() {
	harness.Main(harness.Peer{Name: "baton", App: work, Workloads: map[string]harness.Workload{
		"w1":       flows{definition: threeCalls}.run,
		"large":    flows{definition: threeCalls, data: withLines(50_000)}.run,
		"parallel": flows{definition: threeBranches, calls: harness.Calls{AnyOrder: true}}.run,
		"waits":    flows{definition: waitThenCall, calls: harness.Calls{Count: 1}, then: "order.paid"}.run,
		"slow":     flows{definition: threeCalls, calls: harness.Calls{Delay: 50 * time.Millisecond}}.run,
		"batch":    flows{definition: threeCalls, batch: 100}.run,
		"nodes":    cluster,
		"notify":   notify,
		"block":    keepSeed(noticeDefinitions(), server.block),
		"worker":   flows{definition: threeTasks, worker: true}.run,
		"each":     each,
		"dead":     deadTarget,
		"w2":       transitions,
		"hot":      hotEntity,
		"w3":       drain,
		"fill":     keepSeed(fillDefinitions, server.fill),
		"backtest": backtest,
		"drop":     dropSeed,
		"lists":    lists,
	}})
}
