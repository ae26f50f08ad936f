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
	// Canary, unless zero, is the percentage of keys that get the new versions.
	Canary int
	// Bases gives the versions that documents were edited from, in place of their
	// stamps. Zero says that one is new. Force heeds neither.
	Bases map[Ref]int64
	Force bool
	// DryRun checks the save and describes it, but stores nothing.
	DryRun bool

	// restores is the version that a rollback goes back to.
	restores int64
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
	// OnTrial says that only the canary's keys get the version.
	OnTrial bool
	// Diff and Touched are set by a dry run: a unified diff, and the flows,
	// machines and notifications that the change reaches.
	Diff    string
	Touched []Ref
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

// Save stores all the documents or none. Its error may be spec.Problems,
// *NeedsAdmin, ErrStale or ErrUnderCanary.
func (r *Registry) Save(ctx context.Context, request SaveRequest) (Saved, error) {
	docs, tests, err := r.parse(request.Files)
	if err != nil {
		return Saved{}, err
	}
	if len(docs)+tests == 0 {
		return Saved{}, spec.Problems{{Pos: spec.Pos{Line: 1, Column: 1}, Code: "empty", Message: "there is no document to save", Hint: "give at least one, with kind and name"}}
	}
	before, after, err := r.commit(ctx, func(s *state) (*Change, error) { return r.plan(ctx, s, docs, request) })
	if err != nil {
		return Saved{}, err
	}
	saved := Saved{Revision: after.catalog.Revision, Definitions: make([]Outcome, len(docs))}
	for i, doc := range docs {
		ref, side := refOf(doc), after
		if request.Canary > 0 {
			side = after.newest()
		}
		o, old := Outcome{Definition: side.entries[ref].Definition}, before.newest().entries[ref]
		o.Changed, o.OnTrial = old == nil || o.Version > old.Version, request.Canary > 0 && after.canary.holds(ref)
		if o.Changed && request.DryRun {
			o.preview(before, after)
		}
		saved.Definitions[i] = o
	}
	return saved, nil
}

// Delete ends a definition with a tombstone. Live runs keep their version. The
// error may be ErrNotFound, ErrInUse, or without admin *NeedsAdmin, if the loss
// of a var would send a call to a new host.
func (r *Registry) Delete(ctx context.Context, kind, name, by string, admin bool) error {
	ref := Ref{kind, name}
	_, _, err := r.commit(ctx, func(s *state) (*Change, error) {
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
			if err := compile.Check(units, catalog).Err(); err != nil {
				return nil, fmt.Errorf("%w; without %s:\n%s", ErrInUse, ref, err.Error())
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
	})
	return err
}

func refOf(doc *spec.Document) Ref { return Ref{doc.Kind, doc.Name} }

// parseAll reads files. If some documents are unreadable it compiles the rest
// anyway, so that one attempt shows as many problems as it can.
func (r *Registry) parseAll(files []spec.File) ([]*spec.Document, error) {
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
		if err == nil {
			before.seal(change)
		}
		if after = before; err != nil || len(change.Definitions)+len(change.DirHashes) == 0 {
			return err
		}
		if change.Base = before.catalog.Revision; len(change.Definitions) == 0 {
			return r.store.SaveDefinitions(ctx, change)
		}
		if after, err = before.with(change.Definitions); err != nil || change.dryRun {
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

// plan checks documents together with the current definitions, on each side that they join.
func (r *Registry) plan(ctx context.Context, s *state, docs []*spec.Document, request SaveRequest) (*Change, error) {
	sides := s.sides()
	if request.Canary > 0 {
		sides = []*state{s.newest()}
	}
	changed := slices.DeleteFunc(slices.Clone(docs), sides[0].has)
	if err := s.admit(docs, changed, request); err != nil {
		return nil, err
	}
	change := &Change{dryRun: request.DryRun}
	if len(changed) > 0 {
		var units []*compile.Unit
		var catalog *program.Catalog
		for _, side := range sides {
			var err error
			if units, catalog, err = side.check(docs, changed, request.Admin); err != nil {
				return nil, err
			}
		}
		if err := r.keepOccupied(ctx, change, changed, s.catalog, catalog); err != nil {
			return nil, err
		}
		for i, unit := range units[len(units)-len(changed):] {
			s.addVersion(change, changed[i], unit, request)
		}
	}
	if request.Canary > 0 {
		s.widen(change, request.By, request.Canary)
	}
	return change, nil
}

// admit refuses a save that is out of date, or at odds with the canary.
func (s *state) admit(docs, changed []*spec.Document, request SaveRequest) error {
	if request.Canary > 0 {
		if err := s.admitCanary(docs, changed); err != nil {
			return err
		}
	} else if i := slices.IndexFunc(changed, func(doc *spec.Document) bool { return s.canary.holds(refOf(doc)) }); i >= 0 {
		return s.canary.inTheWay(refOf(changed[i]))
	}
	if request.Force {
		return nil
	}
	return s.checkBases(changed, request.Bases)
}

// check links the changed documents into one side. Their units come last, in order.
func (s *state) check(docs, changed []*spec.Document, admin bool) ([]*compile.Unit, *program.Catalog, error) {
	units, catalog, problems := s.link(changed)
	if len(problems) > 0 {
		// Again with the unchanged ones, so that a problem in one cites the user's file.
		_, _, problems = s.link(slices.DeleteFunc(slices.Clone(docs), func(doc *spec.Document) bool {
			return !s.has(doc) && !slices.Contains(changed, doc)
		}))
		return nil, nil, problems.Err()
	}
	if admin {
		return units, catalog, nil
	}
	return units, catalog, s.authorize(units, catalog)
}

func (s *state) addVersion(change *Change, doc *spec.Document, unit *compile.Unit, request SaveRequest) {
	d := s.successor(refOf(doc), request.By)
	listens := unit.Listens()
	if old := s.entries[d.Ref()]; old != nil {
		listens = slices.Concat(old.listens, listens)
	}
	d.Source, d.Hash, d.Listens = doc.Source, doc.Hash, encodeListens(listens)
	if request.restores == 0 {
		change.add(d, "definition.save")
		return
	}
	change.add(d, "definition.rollback")
	change.Audits[len(change.Audits)-1].Detail += fmt.Sprintf(", with the text of version %d", request.restores)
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
	d := Definition{Kind: ref.Kind, Name: ref.Name, Version: 1, Revision: s.catalog.Revision + 1, By: by, At: now()}
	if old := s.newest().entries[ref]; old != nil {
		d.Version += old.Version
	}
	return d
}

func (c *Change) add(d Definition, action string) {
	c.Definitions = append(c.Definitions, d)
	c.audit(d.By, action, d.Kind+"/"+d.Name, fmt.Sprintf("version %d", d.Version))
}

func (c *Change) audit(by, action, target, detail string) {
	c.Audits = append(c.Audits, core.Audit{At: now(), By: by, Action: action, Target: target, Detail: detail})
}

func now() core.Time { return core.TimeOf(time.Now()) }
