package registry

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"baton.example/baton/internal/program"
	"baton.example/baton/internal/spec"
)

// occupied is a state name that entities are stored with.
type occupied struct {
	MachineState
	entities int64
}

func (o occupied) String() string {
	count := fmt.Sprintf("%d entities", o.entities)
	if o.entities == 1 {
		count = "1 entity"
	}
	return fmt.Sprintf("machine %s has %s in state %s", spec.Quote(o.Machine), count, spec.Quote(o.State))
}

// vacate finds the state names whose entities a machine's next version would harm,
// which is nil for a delete. It returns those that are occupied now. The change asks
// the store to look again as it saves, since entities move meanwhile.
func (r *Registry) vacate(ctx context.Context, change *Change, old, next *program.Machine) ([]occupied, error) {
	if old == nil {
		return nil, nil
	}
	lost := slices.DeleteFunc(slices.Sorted(maps.Keys(old.States)), func(name string) bool { return next != nil && harmTo(name, old, next) == nil })
	if len(lost) == 0 {
		return nil, nil
	}
	counts, err := r.store.Occupancy(ctx, old.Name)
	if err != nil {
		return nil, err
	}
	var found []occupied
	for _, name := range lost {
		state := MachineState{old.Name, name}
		if change.Vacant = append(change.Vacant, state); counts[name] != 0 {
			found = append(found, occupied{state, counts[name]})
		}
	}
	return found, nil
}

// keepOccupied refuses the machines of a save that would leave entities without a state, or without its timers.
func (r *Registry) keepOccupied(ctx context.Context, change *Change, docs []*spec.Document, old, next *program.Catalog) error {
	var problems spec.Problems
	for _, doc := range docs {
		if doc.Kind != "machine" {
			continue
		}
		found, err := r.vacate(ctx, change, old.Machines[doc.Name], next.Machines[doc.Name])
		if err != nil {
			return err
		}
		for _, o := range found {
			h := harmTo(o.State, old.Machines[doc.Name], next.Machines[doc.Name])
			problems.Add(doc.Pos, "occupied-state", o.String()+", "+h.what, h.fix)
		}
	}
	return problems.Err()
}
