package registry

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"

	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/program"
	"baton.example/baton/internal/spec"
)

const strandedHint = "leave the var as it is, and use one with a new name in the key"

// keepKeys refuses a save whose vars would cut runs off from their events.
func (r *Registry) keepKeys(ctx context.Context, s *state, docs []*spec.Document, vars map[string]any, onTrial bool) error {
	i := slices.IndexFunc(docs, func(doc *spec.Document) bool { return doc.Kind == "vars" })
	if i < 0 {
		return nil
	}
	why, err := r.stranded(ctx, s, vars, onTrial)
	if why == "" {
		return err
	}
	var problems spec.Problems
	problems.Add(docs[i].Pos, "var-in-key", why, strandedHint)
	return problems.Err()
}

// stranded says which runs would miss their events under other vars, if any would. A run's key
// comes from the vars that it began with, while events are led to it by the stable ones of today.
// So a canary would strand even the runs that have yet to begin.
func (r *Registry) stranded(ctx context.Context, s *state, vars map[string]any, onTrial bool) (string, error) {
	changes := func(l program.Listen) bool { return readsChanged(l.Key, s.catalog.Vars, vars) }
	callers := sync.OnceValue(func() impact { return impactBetween(s, s) })
	for _, ref := range slices.SortedFunc(maps.Keys(s.entries), Ref.compare) {
		e := s.entries[ref]
		i := slices.IndexFunc(e.listens, changes)
		if i < 0 {
			continue
		}
		why := fmt.Sprintf("the key %s of %s reads a var that this changes", spec.Quote(e.listens[i].Key.Source()), ref)
		if onTrial && e.unit != nil && slices.ContainsFunc(e.unit.Listens(), changes) {
			return why + ", so the canary's runs would miss their events", nil
		}
		for _, owner := range callers().of(ref) { // A called flow waits in its caller's run.
			if live, err := r.store.HasLiveRuns(ctx, owner.Name); err != nil {
				return "", err
			} else if live {
				return fmt.Sprintf("%s, so the unfinished runs of %s would miss their events", why, owner), nil
			}
		}
	}
	return "", nil
}

func readsChanged(key *expr.Expr, before, after map[string]any) bool {
	return slices.ContainsFunc(key.Reads(), func(read expr.Read) bool {
		return read.Root == expr.Vars && !reflect.DeepEqual(partOf(before, read.Path), partOf(after, read.Path))
	})
}

// partOf follows a path for as long as it leads through maps.
func partOf(value any, path []string) any {
	if fields, ok := value.(map[string]any); ok && len(path) > 0 {
		return partOf(fields[path[0]], path[1:])
	}
	return value
}
