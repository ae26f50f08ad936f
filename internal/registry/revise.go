package registry

import (
	"context"
	"errors"
	"fmt"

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

// diffFrom returns a unified diff from the version that d replaces, which may be nil.
func (d Definition) diffFrom(old *entry) string {
	if old == nil || old.Deleted {
		return udiff.Unified("/dev/null", d.label(), "", d.Source)
	}
	return udiff.Unified(old.label(), d.label(), old.Source, d.Source)
}
