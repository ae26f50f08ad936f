package main

import "baton.example/baton/bench/harness"

// defaultRows are the groups that run unless -rows names others.
const defaultRows = "flows,machines,notifications,cluster"

// bigStore is how many a filled store holds: of finished runs and of sleeping ones, or of blocked addresses.
const bigStore = 1_000_000

// The peers' flags are the best that short trials found. Each n makes the
// throughput phase last a few seconds on two cores.
var (
	restateW1  = job{peer: "restate", args: "-workload w1 -service -partitions 2 -invocations 128 -batch 256 -app-gogc 400", n: 4000}
	riverW1    = job{peer: "river", args: "-workload w1 -cooldown 2ms -poll 2ms -workers 1000 -pool 32 -app-gogc 400", n: 1500}
	dbosW1     = job{peer: "dbos", args: "-workload w1 -pool 20 -app-gogc 400", n: 1500}
	temporalW1 = job{peer: "temporal", args: "-workload w1 -serial 50 " + temporalFlags, n: 150}
	ceilingW1  = job{peer: "ceiling", args: "-workload w1 -app-gogc 400", n: 15_000}
	restateW2  = job{peer: "restate", args: "-workload w2 -partitions 4 -batch 256 -app-gogc 400", n: 6000}
	pgxW2      = job{peer: "pgx", args: "-workload w2 -pool 16 -app-gogc 400", n: 20_000}
	temporalW2 = job{peer: "temporal", args: "-workload w2 -serial 50 " + temporalFlags, n: 1000}
	bareW3     = job{peer: "amqp", args: "-workload w3 -app-gogc 400", n: 200_000}

	w1         = job{peer: baton, args: "-workload w1", n: 15_000}
	w1Worker   = job{peer: baton, args: "-workload worker -app-gogc 400", n: 10_000}
	w1Big      = job{peer: baton, args: "-workload w1", n: 15_000, filledBy: "fill"}
	w2         = job{peer: baton, args: "-workload w2", n: 30_000}
	hot        = job{peer: baton, args: "-workload hot", n: 100_000}
	w3         = job{peer: baton, args: "-workload w3 -rules 100", n: 200_000}
	w3Many     = job{peer: baton, args: "-workload w3 -rules 10000", n: 200_000}
	eachSmall  = job{peer: baton, args: "-workload each", n: 10_000}
	eachBig    = job{peer: baton, args: "-workload each", n: 100_000}
	dead       = job{peer: baton, args: "-workload dead", n: 1_000_000, once: true}
	notify     = job{peer: baton, args: "-workload notify", n: 20_000, filledBy: "block"}
	oneNode    = job{peer: baton, args: "-workload nodes -nodes 1 -serial 1", n: 3000}
	threeNodes = job{peer: baton, args: "-workload nodes -nodes 3 -serial 1", n: 9000}
	listSmall  = job{peer: baton, args: "-workload lists -serial 30", n: 1000}
	listBig    = job{peer: baton, args: "-workload lists -serial 30", n: 1000, filledBy: "fill"}
)

const temporalFlags = "-eager -pollers 16 -partitions 1 -transfer-poll-rps 1000 -server-gogc 400 -app-gogc 400"

// table is everything that can be measured. -rows takes a row's group or its id.
var table = []row{
	{group: "flows", id: "w1", title: "W1 three-call flow", of: rate(w1),
		against: times("Restate", rate(restateW1)), must: atLeast(3), aim: atLeast(4)},
	{group: "flows", id: "worker", title: "W1 through a worker process", of: rate(w1Worker),
		against: times("Restate", rate(restateW1)), must: atLeast(1.5)},
	{group: "flows", id: "w1-peers", title: "W1 three-call flow", of: rate(w1), against: times("DBOS", rate(dbosW1))},
	{group: "flows", id: "w1-peers", title: "W1 three-call flow", of: rate(w1), against: times("River", rate(riverW1))},
	{group: "flows", id: "w1-peers", title: "W1 three-call flow", of: rate(w1), against: times("Temporal", rate(temporalW1))},
	{group: "flows", id: "latency", title: "W1 latency, one run at a time, p50", of: p50(w1),
		against: timesLower("best peer", p50(restateW1), p50(dbosW1), p50(riverW1), p50(temporalW1)), must: atLeast(1.5), aim: atLeast(2)},
	{group: "flows", id: "w3", title: "W3 drain 200,000 messages, 100 rules", of: rate(w3),
		against: percent("bare consumer", rate(bareW3)), must: atLeast(25), aim: atLeast(40)},
	{group: "flows", id: "rules", title: "W3 with 10,000 rules", of: rate(w3Many),
		against: percent("100 rules", rate(w3)), must: atLeast(90)},
	{group: "flows", id: "backtest", title: "Back-test of 200,000 events, 100 rules, one changed",
		of:      rate(job{peer: baton, args: "-workload backtest", n: 200_000}),
		against: times("W3", rate(w3)), must: atLeast(2)},
	{group: "flows", id: "big", title: "W1 with a million finished and a million sleeping runs", of: rate(w1Big),
		against: percent("empty store", rate(w1)), must: atLeast(75), aim: atLeast(90)},
	{group: "flows", id: "each", title: "`each` over 100,000 items, time per item", of: perItem(eachBig),
		against: times("10,000 items", perItem(eachSmall)), must: atMost(1.3)},
	{group: "flows", id: "memory", title: "Memory, idle", of: idleMemory(w1), must: atMost(40)},
	{group: "flows", id: "memory", title: "Memory, peak under W1", of: peakMemory(w1), must: atMost(256), aim: atMost(128)},
	{group: "flows", id: "dead", title: "Memory, peak with a million runs behind a dead target", of: peakMemory(dead),
		must: atMost(256), aim: atMost(128)},
	{group: "flows", id: "start", title: "Start to ready, on the store of two million runs", of: startup(w1Big),
		against: percent("Restate, empty", startup(restateW1)), must: atMost(50)},
	{group: "flows", id: "disk", title: "Disk per W1 run", of: disk(w1), must: atMost(2000), aim: atMost(1000)},

	{group: "machines", id: "w2", title: "W2 entity transition", only: sqlite, of: rate(w2),
		against: times("Restate", rate(restateW2)), must: atLeast(4), aim: atLeast(6)},
	{group: "machines", id: "w2", title: "W2 entity transition", only: postgres, of: rate(w2),
		against: times("one SQL statement", rate(pgxW2)), must: atLeast(1.5), aim: atLeast(2)},
	{group: "machines", id: "w2-peers", title: "W2 entity transition", of: rate(w2), against: times("Temporal", rate(temporalW2))},
	{group: "machines", id: "hot", title: "One hot entity, 64 clients", of: rate(hot)},
	{group: "machines", id: "hot", title: "A transition after 100,000 earlier ones, p50", of: p50Of(hot, "old"),
		against: times("new entity", p50Of(hot, "new"))},

	{group: "notifications", id: "notify", title: "Notifications through the whole chain, a million addresses blocked", of: rate(notify),
		against: times("W1", rate(w1)), must: atLeast(1)},

	{group: "cluster", id: "nodes", title: "Three nodes, with a 100 ms target as the limit", only: postgres, of: rate(threeNodes),
		against: times("one node", rate(oneNode)), must: atLeast(2.5)},

	{group: "wide", id: "ceiling", title: "W1 three-call flow", of: rate(w1), against: percent("no storage", rate(ceilingW1))},
	variation("large", "W1 with 50 kB payloads", "", 2000),
	variation("parallel", "W1 with the calls in parallel branches", "", 12_000),
	variation("waits", "A wait for a second event, then one call", "", 12_000),
	variation("slow", "W1 with a 50 ms target", " -serial 5", 2000),
	variation("batch", "W1 with 100 events a request", "", 20_000),

	list("newest", "list the newest"),
	list("name", "list by flow"),
	list("status", "list by status"),
	list("key", "list by key"),
	list("none", "list by flow and status, no match"),
	list("overview", "the overview"),
	list("run", "one run"),
	list("search", "search by key"),
}

// variation compares the rate of one of Baton's other workloads with that of W1.
func variation(workload, title, args string, n int) row {
	return row{group: "wide", id: workload, title: title,
		of: rate(job{peer: baton, args: "-workload " + workload + args, n: n}), against: percent("W1", rate(w1))}
}

// list compares a query on the big store and on a small one.
func list(query, title string) row {
	return row{group: "lists", id: "lists", title: "Among two million runs, " + title + ", p50",
		of: p50Of(listBig, query), against: times("2,000 runs", p50Of(listSmall, query)), must: atMost(2)}
}

func rate(j job) figure {
	return figure{j, "/s", func(r harness.Result) float64 { return r.PerSecond }}
}

func perItem(j job) figure {
	return figure{j, " µs", func(r harness.Result) float64 { return 1e6 / r.PerSecond }}
}

func p50(j job) figure {
	return figure{j, " ms", func(r harness.Result) float64 { return r.SerialP50 }}
}

func p50Of(j job, request string) figure {
	return figure{j, " ms", func(r harness.Result) float64 { return r.P50[request] }}
}

func startup(j job) figure {
	return figure{j, " ms", func(r harness.Result) float64 { return r.Startup }}
}

func idleMemory(j job) figure {
	return figure{j, " MiB", func(r harness.Result) float64 { return r.IdleMiB["server"] }}
}

func peakMemory(j job) figure {
	return figure{j, " MiB", func(r harness.Result) float64 { return r.PeakMiB["server"] }}
}

func disk(j job) figure {
	return figure{j, " B", func(r harness.Result) float64 { return float64(r.DiskBytes) }}
}
