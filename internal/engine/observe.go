package engine

import (
	"iter"
	"time"

	"baton.example/baton/internal/core"
)

// Committed tells Config.Observe of a batch that is stored. Nothing in it may be changed or kept.
type Committed struct {
	*Batch
	// Took is how long the store took.
	Took time.Duration
	turn *turn
}

// Messages yields what the batch applied, each with its reply.
func (c Committed) Messages() iter.Seq2[core.Message, Reply] {
	return func(yield func(core.Message, Reply) bool) {
		for _, jobs := range [...][]*job{c.turn.results, c.turn.reports, c.turn.wakes, c.turn.requests} {
			for _, j := range jobs {
				for i, reply := range j.replies {
					if !yield(j.messages[i], reply) {
						return
					}
				}
			}
		}
	}
}
