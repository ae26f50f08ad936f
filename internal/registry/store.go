package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/spec"
)

// Ref names a definition. Names are unique within a kind.
type Ref struct{ Kind, Name string }

// Definition is one version of one document. Versions are never changed or removed.
type Definition struct {
	Kind, Name string
	// Version counts from 1 for each definition. Revision is that of the save that made it.
	Version, Revision int64
	// Source is the document's text, comments included. It is UTF-8 without NUL.
	Source string
	// Hash is equal for documents with the same meaning and comments.
	Hash string
	// Listens is JSON text, or empty: what this version and all
	// earlier ones listen for. Only the registry reads it.
	Listens string
	// Deleted marks a tombstone, which has no Source or Hash.
	Deleted bool
	By      string
	At      core.Time
}

// Ref returns the name of the definition that d is a version of.
func (d Definition) Ref() Ref { return Ref{d.Kind, d.Name} }

// Store is what the registry needs of a database. Its methods may be called
// concurrently, and each reads one snapshot.
type Store interface {
	// DefinitionsSince returns the newest version, tombstones included, of each
	// definition that changed after a revision, in any order. It is called every
	// second, and must be cheap when there is none.
	DefinitionsSince(ctx context.Context, revision int64) ([]Definition, error)
	// DefinitionsAt returns a definition's newest version whose Revision is at
	// most revision, even a tombstone. With an empty name it does so for every
	// definition of the kind.
	DefinitionsAt(ctx context.Context, kind, name string, revision int64) ([]Definition, error)
	// DefinitionVersions returns up to limit of a definition's versions below
	// the given one, newest first.
	DefinitionVersions(ctx context.Context, kind, name string, below int64, limit int) ([]Definition, error)
	// DirHashes returns all that Change.DirHashes has stored.
	DirHashes(ctx context.Context) (map[Ref]string, error)
	// Occupancy counts a machine's entities by the state that they are stored with. Empty states are left out.
	Occupancy(ctx context.Context, machine string) (map[string]int64, error)
	// HasLiveRuns reports whether a run with a name is unfinished. A failed one is.
	HasLiveRuns(ctx context.Context, name string) (bool, error)
	// LiveRuns returns up to limit unfinished runs, newest first. Their ids are below before, unless that is zero.
	LiveRuns(ctx context.Context, before core.ID, limit int) ([]*core.Run, error)
	// SaveDefinitions writes a change in one durable transaction. It returns
	// ErrConflict, and writes nothing, unless Change.Base is the latest revision.
	SaveDefinitions(ctx context.Context, change *Change) error
}

// ErrConflict says that another save came first.
var ErrConflict = errors.New("definitions changed since they were read")

// Change is one save.
type Change struct {
	// Base is the revision that the change was checked against; a new database
	// is at 0. The revision becomes the highest of the Definitions', at least Base+1, and without any stays.
	Base int64
	// Definitions are new versions, perhaps many thousands.
	Definitions []Definition
	// DirHashes are added or replaced: the Hash that the directory last gave for a definition.
	DirHashes map[Ref]string
	Audits    []core.Audit
	// Vacant lists states that must have no entity, or the save is refused with ErrConflict.
	Vacant []MachineState

	// canary, if set, takes the place of the one there is.
	canary     *Canary
	endsCanary bool
	dryRun     bool
}

// MachineState names one state of one machine.
type MachineState struct{ Machine, State string }

func (r Ref) String() string { return spec.Quote(r.Kind + "/" + r.Name) }

func (r Ref) compare(other Ref) int {
	return cmp.Or(cmp.Compare(r.Kind, other.Kind), cmp.Compare(r.Name, other.Name))
}

func refOf(doc *spec.Document) Ref { return Ref{doc.Kind, doc.Name} }

func (d Definition) label() string { return fmt.Sprintf("%s/%s@%d", d.Kind, d.Name, d.Version) }

// Document reads a stored version. It applies no limits, as they may have been higher at the save.
func (d Definition) Document() (*spec.Document, error) {
	file := spec.File{Name: d.label(), Text: []byte(d.Source)}
	docs, problems := spec.Parse(spec.Limits{Bytes: math.MaxInt, Nesting: math.MaxInt}, file)
	if len(docs) != 1 {
		return nil, d.unusable(problems)
	}
	return docs[0], nil
}

// unusable does not wrap the problems: they are no mistakes of whoever is saving now.
func (d Definition) unusable(problems spec.Problems) error {
	return fmt.Errorf("the stored version %d of %s does not compile: %s", d.Version, d.Ref(), problems.Error())
}
