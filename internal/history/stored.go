package history

import (
	"context"
	"errors"
	"slices"
	"strings"

	"baton.example/baton/internal/auth"
	"baton.example/baton/internal/core"
	"baton.example/baton/internal/engine"
	"baton.example/baton/internal/expr"
)

// Store is what a replay reads of a database. It has no way to write.
type Store interface {
	Load(ctx context.Context, keys []core.Key) ([]engine.Stored, error)
	// EventsBetween returns the first page of the events whose Seq is in [from, to), oldest first.
	EventsBetween(ctx context.Context, from, to core.ID) ([]*core.Event, error)
	// RunsBetween is the same for the runs with one of some names.
	RunsBetween(ctx context.Context, names []string, from, to core.ID) ([]*core.Run, error)
}

// LoadSize is the most keys to give Load at once.
const LoadSize = 256

// ErrDeleted says that retention has deleted what was being read.
var ErrDeleted = errors.New("its history has been deleted")

// Load reads one record, which is nil if it is absent.
func Load[R core.Record](ctx context.Context, store Store, key core.Key) (record R, err error) {
	stored, err := store.Load(ctx, []core.Key{key})
	if err == nil {
		record, _ = stored[0].Record.(R)
	}
	return record, err
}

// Read returns the first pages of a history.
func Read(ctx context.Context, store Store, owner core.ID, pages int64) (h Pages, err error) {
	keys := make([]core.Key, pages)
	for i := range keys {
		keys[i] = core.PageKey(owner, int64(i)+1)
	}
	for chunk := range slices.Chunk(keys, LoadSize) {
		stored, err := store.Load(ctx, chunk)
		if err != nil {
			return nil, err
		}
		for _, s := range stored {
			page, ok := s.Record.(*core.Page)
			if !ok {
				return nil, ErrDeleted
			}
			h = append(h, page)
		}
	}
	return h, nil
}

// Input returns the message that brought in a stored event: a Publish, a Fire or a Notify.
// The roles of a sender are not stored, so one that was not forbidden has them all.
func Input(ctx context.Context, store Store, e *core.Event) (core.Message, error) {
	if entity, direct := strings.CutPrefix(e.Source, "machine:"); direct && e.Answer != nil {
		fire := core.Fire{ID: e.ID, Type: e.Type, Data: e.Data}
		fire.Machine, fire.Key, _ = strings.Cut(entity, "/")
		if e.Answer.Refusal == nil || e.Answer.Refusal.Kind != core.Forbidden {
			fire.Sender.Roles = auth.RoleNames()
		}
		return fire, nil
	}
	name, direct := strings.CutPrefix(e.Source, "notification:")
	if !direct || e.Type != "baton.notify" {
		return core.Publish{Event: core.Event{Source: e.Source, ID: e.ID, Type: e.Type, Time: e.Time, Data: e.Data, Cause: e.Cause}}, nil
	}
	to := []any{}
	for _, run := range e.Runs {
		page, err := Load[*core.Page](ctx, store, core.PageKey(run, 1))
		if err != nil {
			return nil, err
		}
		if page != nil {
			receiver, _ := expr.Decode(page.Entries[0].Input) // The core wrote it.
			to = append(to, receiver)
		}
	}
	return core.Notify{Name: name, ID: e.ID, To: to, Data: e.Data}, nil
}
