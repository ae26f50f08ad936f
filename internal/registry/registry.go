// Package registry keeps the versions of definitions, and the catalog of those in
// force. A save is checked whole, stored in one transaction, and only then seen.
package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"

	"baton.example/baton/internal/compile"
	"baton.example/baton/internal/program"
	"baton.example/baton/internal/spec"
)

// ErrNotFound says that there is no such definition or version.
var ErrNotFound = errors.New("no such definition")

// Options configures a Registry. The zero value is usable.
type Options struct {
	Limits spec.Limits
	Logger *slog.Logger
}

// Registry is one node's view of the definitions. It is safe for concurrent use.
type Registry struct {
	store  Store
	limits spec.Limits
	logger *slog.Logger

	state atomic.Pointer[state]
	// turn is held by whoever may replace state. Unlike a mutex, it lets a waiter give up.
	turn   chan struct{}
	dirErr atomic.Pointer[error]
	// loaded is the digest of the directory that LoadDir last put in force.
	loaded atomic.Pointer[string]
	// listed is the directory as it was last read, in force or not.
	listed atomic.Pointer[listing]
}

// Open loads and compiles the current definitions.
func Open(ctx context.Context, store Store, options Options) (*Registry, error) {
	r := &Registry{store: store, limits: options.Limits, logger: cmp.Or(options.Logger, slog.Default()), turn: make(chan struct{}, 1)}
	r.state.Store(newState(map[Ref]*entry{}).index())
	if err := r.Refresh(ctx); err != nil {
		return nil, err
	}
	return r, nil
}

// Current returns the catalog in force.
func (r *Registry) Current() *program.Catalog { return r.state.Load().catalog }

// Changed returns a channel that is closed when the catalog is next replaced.
// Take it before calling Current.
func (r *Registry) Changed() <-chan struct{} { return r.state.Load().replaced }

// Refresh adopts what other nodes have saved.
func (r *Registry) Refresh(ctx context.Context) error {
	// Look before queueing, so that a long save does not hold up an idle check.
	newer, err := r.store.DefinitionsSince(ctx, r.Current().Revision)
	if err != nil || len(newer) == 0 {
		return err
	}
	return r.inTurn(ctx, func() error { return r.adopt(newer) })
}

func (r *Registry) inTurn(ctx context.Context, do func() error) error {
	select {
	case r.turn <- struct{}{}:
		defer func() { <-r.turn }()
		return do()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// adopt takes in those of the stored versions that are still news. The caller has the turn.
func (r *Registry) adopt(stored []Definition) error {
	current := r.state.Load()
	stored = slices.DeleteFunc(stored, func(d Definition) bool { return d.Revision <= current.catalog.Revision })
	if len(stored) == 0 {
		return nil
	}
	next, err := current.with(stored)
	if err == nil {
		r.swap(next)
	}
	return err
}

func (r *Registry) swap(next *state) { close(r.state.Swap(next).replaced) }

// At returns a catalog that holds a definition as it was at a revision, if there
// was one. An empty name asks for all of that kind.
func (r *Registry) At(ctx context.Context, kind, name string, revision int64) (*program.Catalog, error) {
	units, err := r.unitsAt(ctx, kind, name, revision)
	if err != nil {
		return nil, err
	}
	return compile.Assemble(units), nil
}

func (r *Registry) unitsAt(ctx context.Context, kind, name string, revision int64) ([]*compile.Unit, error) {
	stored, err := r.store.DefinitionsAt(ctx, kind, name, revision)
	if err == nil {
		err = r.holdBack(ctx, stored, revision)
	}
	if err != nil {
		return nil, err
	}
	var units []*compile.Unit
	for _, d := range stored {
		if d.Deleted {
			continue
		}
		unit, err := compileStored(d)
		if err != nil {
			return nil, err
		}
		units = append(units, unit)
	}
	return units, nil
}

// List returns the current version of every definition, by kind and then name.
func (r *Registry) List() []Definition {
	entries := r.state.Load().entries
	list := make([]Definition, 0, len(entries))
	for _, e := range entries {
		if !e.Deleted {
			list = append(list, e.Definition)
		}
	}
	slices.SortFunc(list, func(a, b Definition) int { return a.Ref().compare(b.Ref()) })
	return list
}

// Versions returns up to limit versions of a definition, tombstones included,
// newest first. It starts below the given version, or with zero at the newest.
func (r *Registry) Versions(ctx context.Context, kind, name string, below int64, limit int) ([]Definition, error) {
	if err := r.Refresh(ctx); err != nil {
		return nil, err
	}
	newest := r.state.Load().newest().entries[Ref{kind, name}]
	if newest == nil {
		return nil, fmt.Errorf("%w: %s", ErrNotFound, Ref{kind, name})
	}
	return r.store.DefinitionVersions(ctx, kind, name, cmp.Or(below, newest.Version+1), limit)
}

// Get returns one version of a definition, or with zero the one in force.
func (r *Registry) Get(ctx context.Context, kind, name string, version int64) (Definition, error) {
	if err := r.Refresh(ctx); err != nil {
		return Definition{}, err
	}
	if s := r.state.Load(); version == 0 && s.canary.holds(Ref{kind, name}) && !s.entries[Ref{kind, name}].Deleted {
		return s.entries[Ref{kind, name}].Definition, nil
	}
	below := version
	if version != 0 {
		below++
	}
	switch found, err := r.Versions(ctx, kind, name, below, 1); {
	case err != nil:
		return Definition{}, err
	case version != 0 && (len(found) == 0 || found[0].Version != version):
		return Definition{}, fmt.Errorf("%w: %s has no version %d", ErrNotFound, Ref{kind, name}, version)
	case version == 0 && found[0].Deleted:
		return Definition{}, fmt.Errorf("%w: %s was deleted", ErrNotFound, Ref{kind, name})
	default:
		return found[0], nil
	}
}
