package main

import (
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	measureEvery = 100 * time.Millisecond
	// The work of collecting goes by the rate of allocation over the percent. One
	// percent for this many bytes in measureEvery aims at a fortieth of a core.
	bytesPerPercent = 40 << 10
	// The percent stays between Go's default, and twice that with extraRoom on top.
	leastPercent = 100
	extraRoom    = 32 << 20
	// Each change of it stops the world, so it moves in steps.
	percentStep = 20
)

// fitHeap sizes the heap to the load, for as long as the process lives. A busy server
// would collect a small heap dozens of times a second. A quiet one would spread over a
// large one, where each page that it touches for the first time delays a request.
func fitHeap() {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/heap/allocs:bytes"}}
	percent := leastPercent
	var before, recent uint64
	for range time.Tick(measureEvery) {
		metrics.Read(samples)
		live, allocated := samples[0].Value.Uint64(), samples[1].Value.Uint64()
		// The rate falls by halves, or one slow commit would bring on a collection.
		recent, before = max(allocated-before, recent/2), allocated
		if wanted := gcPercent(live, recent); wanted != percent {
			percent = wanted
			debug.SetGCPercent(percent)
		}
	}
}

// gcPercent is how far a live heap may grow before a collection, given what is allocated in measureEvery.
func gcPercent(live, allocated uint64) int {
	most := 2*leastPercent + 100*extraRoom/max(live, 4<<20) // Go reckons with no smaller heap.
	percent := min(max(allocated/bytesPerPercent, leastPercent), most)
	return int(percent - percent%percentStep)
}
