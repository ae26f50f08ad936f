package sim

import (
	"context"
	"errors"
	"fmt"

	"baton.example/baton/internal/core"
)

// ErrTooLarge halts a simulation that has outgrown its Bound.
var ErrTooLarge = errors.New("the simulation holds too many runs and entities")

// Bound halts the simulation, and sets Err, once a context ends or its records
// take more than about so many bytes. It looks between one change and the next.
func (s *Sim) Bound(ctx context.Context, bytes int) { s.ctx, s.maxWeight = ctx, bytes }

func (s *Sim) halted() bool {
	switch {
	case s.Err != nil || s.ctx == nil:
	case s.weight > s.maxWeight:
		s.Err = fmt.Errorf("%w: the limit is %d MiB", ErrTooLarge, s.maxWeight>>20)
	case s.ctx.Err() != nil:
		s.Err = context.Cause(s.ctx)
	}
	return s.Err != nil
}

// Weight is about the bytes that the records take.
func (s *Sim) Weight() int { return s.weight }

func weigh(record core.Record) int {
	const overhead = 300
	size := overhead
	switch r := record.(type) {
	case nil:
		return 0
	case *core.Event:
		size += len(r.Data)
	case *core.Entity: // Its data is also held parsed.
		size += 2*overhead + 3*len(r.Data)
	case *core.InboxItem:
		size += len(r.Title) + len(r.Body)
	case *core.Run:
		size += overhead * len(r.Threads)
	case *core.Page:
		for _, e := range r.Entries {
			size += overhead + len(e.Input) + len(e.Output) + len(e.Note)
		}
	}
	return size
}

// Forget deletes what no later change can need: finished runs and those given up, their
// histories and those of entities, dead letters, inboxes, and the events that nothing
// holds. A repeat of such an event is no longer known for one.
func (s *Sim) Forget(givenUp func(*core.Run) bool) {
	held := map[string]bool{}
	for key, record := range s.Records {
		switch r := record.(type) {
		case *core.Run:
			if r.Status.Final() || givenUp(r) {
				s.Put(key, nil)
			} else {
				held[r.Event] = true
			}
		case *core.Mailbox:
			for _, letter := range r.Letters {
				held[letter.Event] = true
			}
		case *core.Entity:
			for _, event := range r.Held {
				held[event.Event] = true
			}
		case *core.DeadLetter, *core.Inbox, *core.InboxItem:
			s.Put(key, nil)
		}
	}
	for key := range s.Records {
		if key.Table == core.Events && !held[key.Name] || key.Table == core.Pages && s.Run(key.ID) == nil {
			s.Put(key, nil)
		}
	}
}
