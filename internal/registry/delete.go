package registry

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"baton.example/baton/internal/compile"
	"baton.example/baton/internal/program"
	"baton.example/baton/internal/spec"
)

// Delete ends a definition with a tombstone. Live runs keep their version. The
// error may be ErrNotFound, ErrInUse, or without admin *NeedsAdmin, if the loss
// of a var would send a call to a new host.
func (r *Registry) Delete(ctx context.Context, kind, name, by string, admin bool) error {
	ref := Ref{kind, name}
	plan := func(s *state) (*Change, error) { return r.planDelete(ctx, s, ref, by, admin) }
	if compile.TakenLate(kind) {
		// Reading the live runs may take long, so it follows the quick refusals and does not hold the turn.
		if err := r.Refresh(ctx); err != nil {
			return err
		}
		s := r.state.Load()
		if _, err := plan(s); err != nil {
			return err
		}
		if err := r.keepNeeded(ctx, s, ref); err != nil {
			return err
		}
	}
	_, _, err := r.commit(ctx, plan)
	return err
}

func (r *Registry) planDelete(ctx context.Context, s *state, ref Ref, by string, admin bool) (*Change, error) {
	if s.canary.holds(ref) {
		return nil, s.canary.inTheWay(ref)
	}
	old := s.entries[ref]
	if old == nil || old.Deleted {
		return nil, fmt.Errorf("%w: %s", ErrNotFound, ref)
	}
	for _, side := range s.sides() {
		units := slices.DeleteFunc(slices.Clone(side.units), func(u *compile.Unit) bool { return u == old.unit })
		catalog := compile.Assemble(units)
		if problems, broken := errors.AsType[spec.Problems](compile.Check(units, catalog).Err()); broken {
			for i := range problems {
				problems[i].Hint = "" // They are for a misspelling.
			}
			return nil, fmt.Errorf("%w; without %s:\n%s", ErrInUse, ref, problems.Error())
		}
		if why, err := r.stranded(ctx, side, catalog.Vars, false); err != nil {
			return nil, err
		} else if why != "" {
			return nil, fmt.Errorf("%w: %s", ErrInUse, why)
		}
		if !admin {
			if err := side.authorize(units, catalog); err != nil {
				return nil, err
			}
		}
	}
	change := &Change{}
	machine, _ := old.unit.Program.(*program.Machine)
	switch found, err := r.vacate(ctx, change, machine, nil); {
	case err != nil:
		return nil, err
	case len(found) > 0:
		return nil, fmt.Errorf("%w: %s; delete its entities first", ErrInUse, found[0])
	}
	tombstone := s.successor(ref, by)
	tombstone.Deleted, tombstone.Listens = true, old.Listens
	change.add(tombstone, "definition.delete")
	return change, nil
}
