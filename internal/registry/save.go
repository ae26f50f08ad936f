package registry

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"baton.example/baton/internal/compile"
	"baton.example/baton/internal/core"
	"baton.example/baton/internal/program"
	"baton.example/baton/internal/spec"
)

// SaveRequest is a set of documents to save together.
type SaveRequest struct {
	Files []spec.File
	By    string
	// Admin allows new hosts, and secrets in new places.
	Admin bool
}

// Saved is the result of a save.
type Saved struct {
	// Revision is the catalog's, after the save.
	Revision int64
	// Definitions has one item per document, in the request's order.
	Definitions []Outcome
}

// Outcome is the version in force for one document of a save.
type Outcome struct {
	Definition
	// Changed says that this save made the version.
	Changed bool
}

// NeedsAdmin refuses a change that only an admin may make.
type NeedsAdmin struct {
	// Reasons says what the change does, each with a position.
	Reasons []string
}

func (e *NeedsAdmin) Error() string {
	return "only an admin may save this change: " + strings.Join(e.Reasons, "; ")
}

// ErrInUse refuses to delete a definition that others refer to, or a machine that has entities.
var ErrInUse = errors.New("the definition is in use")

// Save stores all the documents or none. Its error may be spec.Problems or *NeedsAdmin.
func (r *Registry) Save(ctx context.Context, request SaveRequest) (Saved, error) {
	docs, err := r.parse(request.Files)
	if err != nil {
		return Saved{}, err
	}
	if len(docs) == 0 {
		return Saved{}, spec.Problems{{Pos: spec.Pos{Line: 1, Column: 1}, Code: "empty", Message: "there is no document to save", Hint: "give at least one, with kind and name"}}
	}
	before, after, err := r.commit(ctx, func(s *state) (*Change, error) { return r.plan(ctx, s, docs, request.By, request.Admin) })
	if err != nil {
		return Saved{}, err
	}
	saved := Saved{Revision: after.catalog.Revision, Definitions: make([]Outcome, len(docs))}
	for i, doc := range docs {
		e := after.entries[refOf(doc)]
		saved.Definitions[i] = Outcome{e.Definition, e != before.entries[refOf(doc)]}
	}
	return saved, nil
}

// Delete ends a definition with a tombstone. Live runs keep their version. The
// error may be ErrNotFound, ErrInUse, or without admin *NeedsAdmin, if the loss
// of a var would send a call to a new host.
func (r *Registry) Delete(ctx context.Context, kind, name, by string, admin bool) error {
	ref := Ref{kind, name}
	_, _, err := r.commit(ctx, func(s *state) (*Change, error) {
		old := s.entries[ref]
		if old == nil || old.Deleted {
			return nil, fmt.Errorf("%w: %s", ErrNotFound, ref)
		}
		units := slices.DeleteFunc(slices.Clone(s.units), func(u *compile.Unit) bool { return u == old.unit })
		catalog := compile.Assemble(units)
		if err := compile.Check(units, catalog).Err(); err != nil {
			return nil, fmt.Errorf("%w; without %s:\n%s", ErrInUse, ref, err.Error())
		}
		if !admin {
			if err := s.authorize(units, catalog); err != nil {
				return nil, err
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
	})
	return err
}

func refOf(doc *spec.Document) Ref { return Ref{doc.Kind, doc.Name} }

// parse reads files. If some documents are unreadable it compiles the rest
// anyway, so that one attempt shows as many problems as it can.
func (r *Registry) parse(files []spec.File) ([]*spec.Document, error) {
	docs, problems := spec.Parse(r.limits, files...)
	if len(problems) > 0 {
		for _, doc := range docs {
			_, more := compile.Document(doc, 0, 0)
			problems = append(problems, more...)
		}
	}
	return docs, problems.Err()
}

// commit stores the change that plan makes of the latest state, and plans again
// whenever another node was quicker. Each such conflict is someone's progress.
func (r *Registry) commit(ctx context.Context, plan func(*state) (*Change, error)) (before, after *state, err error) {
	attempt := func() error {
		newer, err := r.store.DefinitionsSince(ctx, r.Current().Revision)
		if err != nil {
			return err
		}
		if err := r.adopt(newer); err != nil {
			return err
		}
		before = r.state.Load()
		change, err := plan(before)
		if after = before; err != nil || len(change.Definitions)+len(change.DirHashes) == 0 {
			return err
		}
		if change.Base = before.catalog.Revision; len(change.Definitions) == 0 {
			return r.store.SaveDefinitions(ctx, change)
		}
		if after, err = before.with(change.Definitions); err != nil {
			return err
		}
		if err := r.store.SaveDefinitions(ctx, change); err != nil {
			return err
		}
		r.swap(after)
		return nil
	}
	for err = ErrConflict; errors.Is(err, ErrConflict); {
		err = r.inTurn(ctx, attempt)
	}
	return before, after, err
}

// plan checks documents together with the current definitions.
func (r *Registry) plan(ctx context.Context, s *state, docs []*spec.Document, by string, admin bool) (*Change, error) {
	changed := slices.DeleteFunc(slices.Clone(docs), func(doc *spec.Document) bool {
		old := s.entries[refOf(doc)]
		return old != nil && old.Hash == doc.Hash
	})
	change := &Change{}
	if len(changed) == 0 {
		return change, nil
	}
	units, catalog, problems := s.link(changed)
	if len(problems) > 0 {
		// Again with the unchanged ones, so that a problem in one cites the user's file.
		_, _, problems = s.link(docs)
		return nil, problems.Err()
	}
	if !admin {
		if err := s.authorize(units, catalog); err != nil {
			return nil, err
		}
	}
	if err := r.keepOccupied(ctx, change, changed, s.catalog, catalog); err != nil {
		return nil, err
	}
	fresh := units[len(units)-len(changed):]
	for i, doc := range changed {
		d := s.successor(refOf(doc), by)
		d.Source, d.Hash = doc.Source, doc.Hash
		listens := fresh[i].Listens()
		if old := s.entries[d.Ref()]; old != nil {
			listens = slices.Concat(old.listens, listens)
		}
		d.Listens = encodeListens(listens)
		change.add(d, "definition.save")
	}
	return change, nil
}

// link compiles documents, and checks them with the current units that they do not
// replace. The documents' units come last, in order.
func (s *state) link(docs []*spec.Document) ([]*compile.Unit, *program.Catalog, spec.Problems) {
	replaced := make(map[Ref]bool, len(docs))
	for _, doc := range docs {
		replaced[refOf(doc)] = true
	}
	units := slices.DeleteFunc(slices.Clone(s.units), func(u *compile.Unit) bool { return replaced[Ref{u.Kind, u.Name}] })
	var problems spec.Problems
	for _, doc := range docs {
		unit, found := compile.Document(doc, 0, 0)
		units, problems = append(units, unit), append(problems, found...)
	}
	catalog := compile.Assemble(units)
	return units, catalog, append(problems, compile.Check(units, catalog)...)
}

// authorize refuses units that need a grant which the current ones lack.
func (s *state) authorize(units []*compile.Unit, catalog *program.Catalog) error {
	const shown = 20
	granted := compile.Grants(s.units, s.catalog.Vars)
	var reasons []string
	for grant, at := range compile.Grants(units, catalog.Vars) {
		if _, ok := granted[grant]; !ok {
			reasons = append(reasons, fmt.Sprintf("%s %s", at, grant))
		}
	}
	if len(reasons) == 0 {
		return nil
	}
	slices.Sort(reasons)
	if len(reasons) > shown {
		reasons = append(reasons[:shown], fmt.Sprintf("and %d more", len(reasons)-shown))
	}
	return &NeedsAdmin{reasons}
}

// successor starts the next version of a definition.
func (s *state) successor(ref Ref, by string) Definition {
	d := Definition{Kind: ref.Kind, Name: ref.Name, Version: 1, Revision: s.catalog.Revision + 1, By: by, At: core.TimeOf(time.Now())}
	if old := s.entries[ref]; old != nil {
		d.Version += old.Version
	}
	return d
}

func (c *Change) add(d Definition, action string) {
	c.Definitions = append(c.Definitions, d)
	c.Audits = append(c.Audits, core.Audit{At: d.At, By: d.By, Action: action, Target: d.Kind + "/" + d.Name, Detail: fmt.Sprintf("version %d", d.Version)})
}
