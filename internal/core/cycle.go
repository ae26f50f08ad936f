package core

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"time"
)

// Cycle is the cell that counts how often the consequences of one event have come
// back to a flow that they had been through. The limit on hops bounds only their
// depth: a flow that emits its own trigger twice would start 2³² runs within it.
type Cycle struct {
	Rounds int  `cbor:"1,keyasint"`
	Until  Time `cbor:"2,keyasint"`
}

const (
	maxRounds = 10_000
	// cycleMemory is how long rounds are counted for.
	cycleMemory = time.Hour
)

func (c *Cycle) clone() Record { return &Cycle{c.Rounds, c.Until} }

// mark is the run's bit in Cause.Trail. Flows that share one are only counted sooner.
func (r *Run) mark() uint64 {
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(r.Name))
	return 1 << ((hash.Sum32() + uint32(r.Part)) % 64)
}

// effect is the cause of an event that the run raises.
func (r *Run) effect() Cause {
	c := r.Cause
	c.Run, c.Hops, c.Root, c.Trail = r.ID, c.Hops+1, cmp.Or(c.Root, r.ID), c.Trail|r.mark()
	return c
}

// checkCycles refuses an event from a run whose chain of causes is too long or too busy.
func (r *runner) checkCycles() error {
	if r.Cause.Hops >= r.Limits.Hops {
		return fmt.Errorf("events have caused events %d times in a row, which is the limit (--max-hops)", r.Limits.Hops)
	}
	if r.Cause.Trail&r.mark() == 0 {
		return nil
	}
	cycle := r.edit[Cycle](Key{Table: Cycles, N: int64(r.Cause.Root)})
	cycle.Until = cmp.Or(cycle.Until, r.Now.Add(cycleMemory))
	if cycle.Rounds++; cycle.Rounds > maxRounds {
		return fmt.Errorf("the events that run %s began have gone round in a cycle %d times within an hour, which is the limit", r.Cause.Root, maxRounds)
	}
	return nil
}

func (tx *tx) sweepCycle(key Key) {
	if cycle := tx.get[*Cycle](key); cycle != nil && cycle.Until <= tx.Now {
		tx.put(key, nil)
	}
}

// follow continues the chain of causes of an event that the run has waited for.
// The run keeps its starter and its trace.
func (r *Run) follow(cause Cause) {
	cause.Run, cause.Span, cause.Alerted = r.Cause.Run, r.Cause.Span, r.Cause.Alerted
	if cmp.Or(cause.Root, r.ID) != cmp.Or(r.Cause.Root, r.ID) {
		cause.Span = r.heldSpan()
	}
	r.Cause = cause
}
