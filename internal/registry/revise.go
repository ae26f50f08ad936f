package registry

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/aymanbagabas/go-udiff"

	"baton.example/baton/internal/spec"
)

// ErrStale refuses a save that was edited from a version which is no longer the newest.
var ErrStale = errors.New("the copy is out of date")

// checkBases refuses documents that would overwrite a version which their author has not seen.
func (s *state) checkBases(docs []*spec.Document, stated map[Ref]int64) error {
	var stale []error
	for _, doc := range docs {
		ref := refOf(doc)
		base, known := stated[ref]
		if !known {
			base, known = doc.Base, doc.Base != 0
		}
		newest := s.newest().entries[ref]
		if !known || newest == nil || newest.Version == base || newest.Deleted && base == 0 {
			continue
		}
		did := "saved"
		if newest.Deleted {
			did = "deleted"
		}
		stale = append(stale, fmt.Errorf("%w: it is based on version %d of %s, but %s %s it at %s, as version %d",
			ErrStale, base, ref, spec.Quote(newest.By), did, newest.At, newest.Version))
	}
	return errors.Join(stale...)
}

// Rollback saves the text of an earlier version as a new one.
func (r *Registry) Rollback(ctx context.Context, ref Ref, version int64, request SaveRequest) (Saved, error) {
	old, err := r.Get(ctx, ref.Kind, ref.Name, version)
	if err != nil {
		return Saved{}, err
	}
	if old.Deleted {
		return Saved{}, fmt.Errorf("%w: version %d of %s is its deletion, and has no text", ErrNotFound, version, ref)
	}
	request.Files, request.restores = []spec.File{{Name: old.label(), Text: []byte(old.Source)}}, version
	return r.Save(ctx, request)
}

func (d Definition) label() string { return fmt.Sprintf("%s/%s@%d", d.Kind, d.Name, d.Version) }

// preview says how a new version differs from the one that it replaces, and whom that concerns.
func (o *Outcome) preview(before, after *state) {
	label, text := "/dev/null", ""
	if old := before.newest().entries[o.Ref()]; old != nil && !old.Deleted {
		label, text = old.label(), old.Source
	}
	o.Diff = udiff.Unified(label, o.label(), text, o.Source)
	o.Touched = touched(before.newest(), after.newest(), o.Ref())
}

// touched lists the flows, machines and notifications that a change to some definitions
// reaches: those among them, those that read a var which changes, and their callers.
func touched(before, after *state, changed ...Ref) []Ref {
	vars, found := map[string]bool{}, map[Ref]bool{}
	for _, ref := range changed {
		found[ref] = true
		if ref.Kind == "vars" {
			for name, value := range after.entries[ref].unit.Program.(map[string]any) {
				if !reflect.DeepEqual(value, before.catalog.Vars[name]) {
					vars[name] = true
				}
			}
		}
	}
	queue := slices.Clone(changed)
	add := func(ref Ref, reached bool) {
		if reached && !found[ref] {
			found[ref], queue = true, append(queue, ref)
		}
	}
	for name := range vars {
		for _, u := range after.units {
			add(Ref{u.Kind, u.Name}, u.ReadsVar(name))
		}
	}
	for i := 0; i < len(queue); i++ {
		for _, u := range after.units {
			add(Ref{u.Kind, u.Name}, queue[i].Kind == "flow" && u.Calls(queue[i].Name))
		}
	}
	maps.DeleteFunc(found, func(ref Ref, _ bool) bool {
		return ref.Kind != "flow" && ref.Kind != "machine" && ref.Kind != "notification"
	})
	return slices.SortedFunc(maps.Keys(found), Ref.compare)
}
