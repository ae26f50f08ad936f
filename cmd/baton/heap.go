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
	// The heap may always double, as by Go's default. Under load it may grow
	// by steadyTimes what is steadily in use and extraRoom more, up to mostRoom.
	leastPercent = 100
	steadyTimes  = 3
	extraRoom    = 24 << 20
	mostRoom     = 192 << 20
	// What counts as steady rises by this much in measureEvery, so that a burst is not multiplied.
	steadyRise = 1 << 20
	// Each change of it stops the world, so it moves in steps.
	percentStep = 20
)

// fitHeap sizes the heap to the load, for as long as the process lives. A busy server
// would collect a small heap dozens of times a second. A quiet one would spread over a
// large one, where each page that it touches for the first time delays a request.
func fitHeap() {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/heap/allocs:bytes"}}
	percent := leastPercent
	var before, recent, steady uint64
	for range time.Tick(measureEvery) {
		metrics.Read(samples)
		live, allocated := samples[0].Value.Uint64(), samples[1].Value.Uint64()
		// The rate falls by halves, or one slow commit would bring on a collection.
		recent, before = max(allocated-before, recent/2), allocated
		steady = min(live, steady+steadyRise)
		if wanted := gcPercent(live, steady, recent); wanted != percent {
			percent = wanted
			debug.SetGCPercent(percent)
		}
	}
}

// gcPercent is how far a live heap may grow before a collection, given what is allocated in measureEvery.
func gcPercent(live, steady, allocated uint64) int {
	most := 100 * min(steadyTimes*steady+extraRoom, mostRoom) / max(live, 4<<20) // Go reckons with no smaller heap.
	percent := max(min(allocated/bytesPerPercent, most), leastPercent)
	return int(percent - percent%percentStep)
}
