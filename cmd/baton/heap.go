package main

import (
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	measureEvery = 100 * time.Millisecond
	// The work of collecting goes by the rate of allocation over the percent. One
	// percent for this many bytes in measureEvery holds it to a fortieth of a core.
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
	percent, before := leastPercent, uint64(0)
	for range time.Tick(measureEvery) {
		metrics.Read(samples)
		live, allocated := samples[0].Value.Uint64(), samples[1].Value.Uint64()
		if wanted := gcPercent(live, allocated-before); wanted != percent {
			percent = wanted
			debug.SetGCPercent(percent)
		}
		before = allocated
	}
}

// gcPercent is how far a live heap may grow before a collection, given what was allocated in the last measureEvery.
func gcPercent(live, allocated uint64) int {
	most := 2*leastPercent + 100*extraRoom/max(live, 4<<20) // Go reckons with no smaller heap.
	percent := min(max(allocated/bytesPerPercent, leastPercent), most)
	return int(percent - percent%percentStep)
}
