package janitor

import "time"

// A batch shares a commit with intake, which waits for as long as the batch takes.
const (
	minBatch      = 128
	maxBatch      = 1024
	maxBatchBytes = 4 << 20
)

// lead is how many times faster than it was written history should go. Runs
// and events take turns, so half of this is what gains on a backlog.
const lead = 4

// pace sizes the batches of one table, and the rests between them.
type pace struct{ size int }

// after takes note of a batch that covered some span of history, and returns how
// long to rest. A sweep that is gaining leaves the engine alone for half the time.
// One that is not, as on a server that is always busy, takes more of each commit.
func (p *pace) after(covered, took time.Duration) time.Duration {
	spare := covered/lead - took
	if spare < 0 {
		p.size = min(p.size*2, maxBatch)
		return 0
	}
	p.size = max(p.size/2, minBatch)
	return min(spare, took)
}
