package registry

import (
	"context"
	"errors"
	"strings"

	"baton.example/baton/internal/compile"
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
	// spendsDocs says that the documents were read for one plan, which may drop their bodies.
	spendsDocs bool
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

// ErrInUse refuses to delete a definition that others or unfinished runs refer to, or a machine that has entities.
var ErrInUse = errors.New("the definition is in use")

// Save stores all the documents or none. Its error may be spec.Problems,
// *NeedsAdmin, ErrStale or ErrUnderCanary.
func (r *Registry) Save(ctx context.Context, request SaveRequest) (Saved, error) {
	docs, tests, err := r.parse(request.Files, nil)
	if err != nil {
		return Saved{}, err
	}
	if len(docs)+tests == 0 {
		return Saved{}, spec.Problems{{Line: 1, Column: 1, Code: "empty", Message: "there is no document to save", Hint: "give at least one, with kind and name"}}
	}
	before, after, err := r.commit(ctx, func(s *state) (*Change, error) { return r.plan(ctx, s, docs, request) })
	if err != nil {
		return Saved{}, err
	}
	saved := Saved{Revision: after.catalog.Revision, Definitions: make([]Outcome, len(docs))}
	var reach impact
	if request.DryRun {
		reach = impactBetween(before.newest(), after.newest())
	}
	for i, doc := range docs {
		ref, side := refOf(doc), after
		if request.Canary > 0 {
			side = after.newest()
		}
		o, old := Outcome{Definition: side.entries[ref].Definition}, before.newest().entries[ref]
		o.Changed, o.OnTrial = old == nil || o.Version > old.Version, request.Canary > 0 && after.canary.holds(ref)
		if o.Changed && request.DryRun {
			o.Diff, o.Touched = o.diffFrom(old), reach.of(ref)
		}
		saved.Definitions[i] = o
	}
	return saved, nil
}

// parse returns the documents to store. Tests are only checked for form.
func (r *Registry) parse(files []spec.File, known map[string]spec.Known) (docs []*spec.Document, tests int, err error) {
	all, err := r.parseAll(files, known)
	_, docs = spec.Tests(all)
	return docs, len(all) - len(docs), err
}

// parseAll reads files. If some documents are unreadable it compiles the rest
// anyway, so that one attempt shows as many problems as it can.
func (r *Registry) parseAll(files []spec.File, known map[string]spec.Known) ([]*spec.Document, error) {
	docs, problems := spec.ParseUnknown(r.limits, known, files...)
	if len(problems) > 0 {
		_, more := compile.Replace(nil, docs)
		problems = append(problems, more...)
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
