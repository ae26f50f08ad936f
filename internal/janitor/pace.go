package janitor

import (
	"time"

	"baton.example/baton/internal/core"
)

// A batch shares a commit with intake, which waits for as long as the batch takes.
const (
	minBatch      = 128
	idleBatch     = 384
	maxBatch      = 1024
	maxBatchBytes = 4 << 20
)

const (
	// lead is how many records must go for each that is made, so that a backlog shrinks on a server that is never idle.
	lead = 1.25
	// maxOwed keeps a long peak from being paid for long after it.
	maxOwed = 16 * maxBatch
	// busyRest is how many times longer than a batch took the janitor rests, if it is ahead and there is intake.
	busyRest = 8
)

// pace sizes the batches of a sweep, and the rests between them, by what all nodes are making meanwhile.
type pace struct {
	// counted is the id up to which new runs and events have been counted.
	counted core.ID
	// owed is how many records the sweep is short of its lead.
	owed float64
}

func (p *pace) size() int {
	if p.owed == 0 { // Nothing is being made.
		return idleBatch
	}
	return min(max(int(p.owed), minBatch), maxBatch)
}

// after takes note of a batch, and of the records made since the one before, and returns how long to rest.
func (p *pace) after(swept, made int, took time.Duration) time.Duration {
	p.owed = min(max(p.owed-float64(swept), 0)+lead*float64(made), maxOwed)
	switch {
	case p.owed >= maxBatch:
		return 0
	case p.owed > 0:
		return busyRest * took
	}
	return took
}
