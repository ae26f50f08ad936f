package engine

import (
	"context"
	"errors"
	"time"

	"baton.example/baton/internal/core"
)

// Store is what the engine needs of a database. Its methods may be called concurrently.
type Store interface {
	// Load returns one Stored per key, in order. Keys are distinct, and never of core.Programs.
	Load(ctx context.Context, keys []core.Key) ([]Stored, error)
	// Commit writes the batch durably and whole. After ErrConflict or
	// ErrStaleCatalog nothing was written; after another error, nobody knows.
	Commit(ctx context.Context, batch *Batch) error
	// Alone runs a function while other nodes' commits wait, for a few seconds at most.
	Alone(ctx context.Context, run func() error) error
	// Lanes returns the earliest due time in each lane that has tasks.
	// Its cost does not grow with the number of tasks.
	Lanes(ctx context.Context) (map[string]core.Time, error)
	// Due returns up to limit of a lane's tasks that are due by a time, earliest
	// first. Other nodes are not given the same tasks for a few seconds.
	Due(ctx context.Context, lane string, by core.Time, limit int) ([]core.Task, error)
	// Beat renews a node's lease, by the database's clock, and returns the nodes
	// whose leases hold. A lease of zero ends it.
	Beat(ctx context.Context, node core.ID, lease time.Duration) (live []core.ID, err error)
}

// The errors by which Commit refuses a batch.
var (
	// ErrConflict says that a record's version was not the one expected.
	ErrConflict = errors.New("a record changed since it was read")
	// ErrStaleCatalog says that definitions were saved after Batch.Revision.
	ErrStaleCatalog = errors.New("definitions changed since they were read")
)

// Stored is a record as the database has it. An absent record is the zero Stored.
type Stored struct {
	Record core.Record
	// Version is the Stamp of the batch that last wrote a mutable record.
	// It is 1 for an immutable one.
	Version int64
	// Size is the length of the stored form.
	Size int
}

// Batch is one transaction.
type Batch struct {
	// Stamp becomes the version of each record written. Stamps are not reused,
	// so a cell that is deleted and made again never passes for its old self.
	Stamp int64
	// Revision, if not negative, must be the latest revision of the definitions.
	Revision int64
	// Alone says that the batch is committed from within Store.Alone.
	Alone bool
	// Checks are records that were read and not written. Each key appears once
	// in Checks and Writes together.
	Checks []Check
	Writes []Write
	// Done tasks are deleted, if present, before New ones are added, if absent.
	Done, New []core.Task
	Audits    []core.Audit
	// Counts are added to the totals, and to the figures of the minute At. Each state appears once.
	Counts []core.Count
	At     core.Time
}

func (b *Batch) count(c core.Count) {
	for i := range b.Counts {
		if b.Counts[i].State == c.State && b.Counts[i].Machine == c.Machine {
			b.Counts[i].Add(c)
			return
		}
	}
	b.Counts = append(b.Counts, c)
}

// Check demands that a record has a version, or with zero that it is absent.
type Check struct {
	Key     core.Key
	Version int64
}

// Write replaces the record that its Check demands.
type Write struct {
	Check
	// Record is nil to delete. Body is its stored form.
	Record core.Record
	Body   []byte
	// Before is the record being replaced, so that unchanged indexed columns can be left alone.
	Before core.Record
}
