package registry

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"baton.example/baton/internal/core"
)

// pageSize bounds the runs or versions that are held at once.
const pageSize = 500

// pin is a definition as of a revision.
type pin struct {
	Ref
	revision int64
}

// keepNeeded refuses to delete a definition that an unfinished run names in
// its own version, which may since have been replaced or deleted.
func (r *Registry) keepNeeded(ctx context.Context, s *state, needed Ref) error {
	// There may be millions of runs, so they are read only if there is something to find.
	if named, err := r.onceNamed(ctx, s, needed); err != nil || !named {
		return err
	}
	seen := map[pin]bool{}
	for before := core.ID(0); ; {
		runs, err := r.store.LiveRuns(ctx, before, pageSize)
		if err != nil || len(runs) == 0 {
			return err
		}
		for _, run := range runs {
			owner := Ref{run.Kind.String(), run.Name}
			if needs, err := r.needs(ctx, pin{owner, run.Revision}, needed, seen); err != nil {
				return err
			} else if needs {
				return fmt.Errorf("%w: run %s of %s is unfinished, and its version refers to %s; let the runs of that version end, or cancel or migrate them", ErrInUse, run.ID, owner, needed)
			}
			before = run.ID
		}
	}
}

// onceNamed reports whether the text of a version that runs may have, and that is no longer in force, has the name in it.
func (r *Registry) onceNamed(ctx context.Context, s *state, needed Ref) (bool, error) {
	for ref, e := range s.newest().entries {
		if ref == needed || !slices.Contains([]string{"flow", "machine", "notification"}, ref.Kind) {
			continue
		}
		for below := e.Version; below > 1; below -= pageSize {
			versions, err := r.store.DefinitionVersions(ctx, ref.Kind, ref.Name, below, pageSize)
			if err != nil {
				return false, err
			}
			// An escape, as in JSON, can spell the name another way.
			if slices.ContainsFunc(versions, func(d Definition) bool {
				return strings.Contains(d.Source, needed.Name) || strings.Contains(d.Source, `\`)
			}) {
				return true, nil
			}
		}
	}
	return false, nil
}

// needs reports whether a pinned definition names another, itself or through the flows that it calls.
func (r *Registry) needs(ctx context.Context, p pin, needed Ref, seen map[pin]bool) (bool, error) {
	if seen[p] {
		return false, nil
	}
	seen[p] = true
	units, err := r.unitsAt(ctx, p.Kind, p.Name, p.revision)
	if err != nil || len(units) == 0 {
		return false, err
	}
	if units[0].Needs(needed.Kind, needed.Name) {
		return true, nil
	}
	_, flows := units[0].Uses()
	for _, name := range flows {
		if needs, err := r.needs(ctx, pin{Ref{"flow", name}, p.revision}, needed, seen); needs || err != nil {
			return needs, err
		}
	}
	return false, nil
}
