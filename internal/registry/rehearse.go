package registry

import (
	"context"
	"maps"
	"reflect"
	"slices"

	"baton.example/baton/internal/compile"
	"baton.example/baton/internal/program"
	"baton.example/baton/internal/spec"
)

// Draft is the definitions in force as they would be after a save that has not been made.
type Draft struct {
	InForce, Catalog *program.Catalog
	Tests            []*spec.Test
	// Changed lists the definitions whose text differs, and those that use a var, channel or
	// contact that does. If no document differs, they all count as if they did.
	Changed []Ref
}

// Draft compiles files together with the definitions in force. Its error may be spec.Problems.
func (r *Registry) Draft(ctx context.Context, files []spec.File) (*Draft, error) {
	all, err := r.parseAll(files)
	if err != nil {
		return nil, err
	}
	if err := r.Refresh(ctx); err != nil {
		return nil, err
	}
	s := r.state.Load()
	tests, docs := spec.Tests(all)
	units, catalog, problems := s.link(docs)
	if err := problems.Err(); err != nil {
		return nil, err
	}
	draft := &Draft{InForce: compile.Assemble(s.units), Catalog: catalog, Tests: tests}
	for _, c := range []*program.Catalog{draft.InForce, catalog} {
		c.Revision = s.catalog.Revision
		c.Index()
	}
	edited := slices.DeleteFunc(slices.Clone(docs), func(doc *spec.Document) bool {
		old := s.entries[refOf(doc)]
		return old != nil && old.Hash == doc.Hash
	})
	var vars []string
	if len(edited) == 0 {
		edited = docs
		for _, u := range units[len(units)-len(docs):] {
			if values, ok := u.Program.(map[string]any); ok {
				vars = slices.AppendSeq(vars, maps.Keys(values))
			}
		}
	}
	for _, name := range slices.AppendSeq(slices.Collect(maps.Keys(catalog.Vars)), maps.Keys(draft.InForce.Vars)) {
		if !reflect.DeepEqual(catalog.Vars[name], draft.InForce.Vars[name]) {
			vars = append(vars, name)
		}
	}
	reroutes := false
	for _, doc := range edited {
		draft.Changed, reroutes = append(draft.Changed, refOf(doc)), reroutes || doc.Kind == "channel" || doc.Kind == "contact"
	}
	for _, u := range units {
		if slices.ContainsFunc(vars, u.ReadsVar) || reroutes && u.Kind == "notification" {
			draft.Changed = append(draft.Changed, Ref{u.Kind, u.Name})
		}
	}
	return draft, nil
}

// parse returns the documents to store. Tests are only checked for form.
func (r *Registry) parse(files []spec.File) (docs []*spec.Document, tests int, err error) {
	all, err := r.parseAll(files)
	_, docs = spec.Tests(all)
	return docs, len(all) - len(docs), err
}
