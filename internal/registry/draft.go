package registry

import (
	"context"
	"slices"

	"baton.example/baton/internal/compile"
	"baton.example/baton/internal/program"
	"baton.example/baton/internal/spec"
)

// Draft is the definitions as they would be after a save that has not been made.
type Draft struct {
	// InForce is the stable side, even for a draft that joins the canary.
	InForce, Catalog *program.Catalog
	Tests            []*spec.Test
	// Changed lists the flows, machines and notifications that may differ between the
	// two. If no document differs, they all count as if they did.
	Changed []Ref
}

// sideFor returns the side that documents would be saved to. A new text for a
// definition under the canary can only join the canary.
func (s *state) sideFor(docs []*spec.Document) *state {
	if slices.ContainsFunc(docs, func(doc *spec.Document) bool { return s.canary.holds(refOf(doc)) && !s.has(doc) }) {
		return s.trial
	}
	return s
}

// InForce returns what a draft is checked with: the latest units of the side that
// it would be saved to, which must not be changed, and the limits of a save.
func (r *Registry) InForce(ctx context.Context) (func([]*spec.Document) []*compile.Unit, spec.Limits, error) {
	err := r.Refresh(ctx)
	s := r.state.Load()
	return func(docs []*spec.Document) []*compile.Unit { return s.sideFor(docs).units }, r.limits, err
}

// Draft compiles files together with the side that they would be saved to. Its error may be spec.Problems.
func (r *Registry) Draft(ctx context.Context, files []spec.File) (*Draft, error) {
	all, err := r.parseAll(files, nil)
	if err != nil {
		return nil, err
	}
	if err := r.Refresh(ctx); err != nil {
		return nil, err
	}
	tests, docs := spec.Tests(all)
	stable := r.state.Load()
	units, catalog, problems := stable.sideFor(docs).link(compile.Drafts{}, docs)
	if err := problems.Err(); err != nil {
		return nil, err
	}
	draft := &Draft{compile.Assemble(stable.units), catalog, tests, stable.changedBy(docs, &state{units: units, catalog: catalog})}
	for _, c := range []*program.Catalog{draft.InForce, catalog} {
		c.Revision = stable.catalog.Revision
		c.Index()
	}
	return draft, nil
}

// changedBy works out Draft.Changed, given the documents of a draft and the state that they lead to.
func (s *state) changedBy(docs []*spec.Document, after *state) []Ref {
	before, edited := s, slices.DeleteFunc(slices.Clone(docs), s.has)
	if len(edited) == 0 {
		before, edited = newState(nil), docs
	}
	var refs []Ref
	for _, doc := range edited {
		refs = append(refs, refOf(doc))
	}
	if s.sideFor(docs) != s {
		for _, held := range s.canary.Stable {
			refs = append(refs, held.Ref())
		}
	}
	if slices.ContainsFunc(refs, func(ref Ref) bool { return ref.Kind == "channel" || ref.Kind == "contact" }) {
		for name := range after.catalog.Notifications {
			refs = append(refs, Ref{"notification", name})
		}
	}
	return impactBetween(before, after).of(refs...)
}
