package registry

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/spec"
)

// A canary is stored among the definitions, as a record that holds some of them
// back at their earlier versions. While there is one, each save takes two
// revisions. The first is the canary's side, with the newest version of
// everything. The second is that of the record, and is the stable side.
var canaryRef = Ref{"canary", "canary"}

// Canary is the new versions that a share of the keys use. There is at most one.
type Canary struct {
	// Share is a percentage.
	Share int
	// Revision, By and At are those of the save that began it.
	Revision int64
	By       string
	At       core.Time
	// Stable holds what the other keys use instead: a tombstone, for a new definition.
	Stable []Definition

	// held indexes Stable, in a canary that was read from its record.
	held map[Ref]bool
}

var (
	// ErrNoCanary says that there is no canary to act on.
	ErrNoCanary = errors.New("there is no canary")
	// ErrUnderCanary refuses a change that has to wait for the canary's end.
	ErrUnderCanary = errors.New("promote or abort the canary first")
)

// Side tells which side a run with a revision is on. It is on neither if it is older than the canary.
func (c *Canary) Side(revision int64) (canary, either bool) {
	return (revision-c.Revision)%2 == 0, revision >= c.Revision
}

func (c *Canary) holds(ref Ref) bool {
	return c != nil && c.held[ref]
}

func (c *Canary) inTheWay(of Ref) error {
	return fmt.Errorf("%s is under the canary that %s began at %s: %w", of, spec.Quote(c.By), c.At, ErrUnderCanary)
}

// canaryOf reads a record. A tombstone gives nil.
func canaryOf(record Definition) (*Canary, error) {
	if record.Source == "" {
		return nil, nil
	}
	c := &Canary{held: map[Ref]bool{}}
	if err := json.Unmarshal([]byte(record.Source), c); err != nil {
		return nil, fmt.Errorf("reading the canary of revision %d: %w", record.Revision, err)
	}
	for _, d := range c.Stable {
		c.held[d.Ref()] = true
	}
	return c, nil
}

// seal ends a change with the record of the canary that it leaves, if there is or was one.
func (s *state) seal(change *Change) {
	next := change.canary
	if next == nil && !change.endsCanary {
		next = s.canary
	}
	if next == nil && s.canary == nil || len(change.Audits) == 0 {
		return
	}
	last := change.Audits[len(change.Audits)-1]
	record := Definition{
		Kind: canaryRef.Kind, Name: canaryRef.Name, Version: s.record.Version + 1, Revision: s.catalog.Revision + 1,
		Deleted: next == nil, By: last.By, At: last.At,
	}
	if next != nil {
		record.Source, record.Revision = s.record.Source, record.Revision+1
	}
	if change.canary != nil {
		text, _ := json.Marshal(next) // strings, numbers and booleans cannot fail
		record.Source = string(text)
	}
	change.Definitions = append(change.Definitions, record)
}

// widen makes a change begin a canary, or add to the one there is.
func (s *state) widen(change *Change, by string, share int) {
	next := Canary{Revision: s.catalog.Revision + 1, By: by, At: now()}
	if s.canary != nil {
		next = *s.canary
		next.Stable = slices.Clone(next.Stable)
	}
	for _, d := range change.Definitions {
		switch old := s.entries[d.Ref()]; {
		case s.canary.holds(d.Ref()):
		case old != nil:
			next.Stable = append(next.Stable, old.Definition)
		default:
			next.Stable = append(next.Stable, Definition{Kind: d.Kind, Name: d.Name, Deleted: true})
		}
	}
	if len(next.Stable) > 0 && next.Share != share {
		change.audit(by, "canary.share", "canary", fmt.Sprintf("%d%%", share))
	}
	next.Share, change.canary = share, &next
}

// admitCanary refuses a save that cannot be a canary, or that has nothing to do with the one there is.
func (s *state) admitCanary(docs, changed []*spec.Document) error {
	var problems spec.Problems
	for _, doc := range changed {
		switch doc.Kind {
		case "flow", "notification", "vars":
		case "machine":
			problems.Add(doc.Pos, "no-canary", "a machine cannot have a canary, because entities always use the current table", "save it without one")
		default:
			problems.Add(doc.Pos, "no-canary", "only flows, notifications and vars can have a canary", "save the "+doc.Kind+" first, without one")
		}
	}
	related := slices.ContainsFunc(docs, func(doc *spec.Document) bool { return s.canary.holds(refOf(doc)) })
	if len(problems) == 0 && s.canary != nil && !related {
		return fmt.Errorf("there can be one canary at a time, and %w", s.canary.inTheWay(s.canary.Stable[0].Ref()))
	}
	return problems.Err()
}

// Trial is a canary as it stands.
type Trial struct {
	Canary
	// Newest holds the versions on trial, in the order of Stable.
	Newest []Definition
	// Touched lists the flows, machines and notifications whose runs may differ between the sides.
	Touched []Ref
	// Mark names the canary as it stands. SetShare, Promote and Abort take one, and
	// return ErrStale if the canary has changed since. An empty one fits any canary.
	Mark string
}

// Trial returns the canary, or ErrNoCanary.
func (r *Registry) Trial(ctx context.Context) (Trial, error) {
	if err := r.Refresh(ctx); err != nil {
		return Trial{}, err
	}
	s := r.state.Load()
	if s.canary == nil {
		return Trial{}, ErrNoCanary
	}
	trial, refs := Trial{Canary: *s.canary, Mark: s.mark()}, make([]Ref, len(s.canary.Stable))
	for i, d := range s.canary.Stable {
		refs[i], trial.Newest = d.Ref(), append(trial.Newest, s.trial.entries[d.Ref()].Definition)
	}
	trial.Touched = impactBetween(s, s.trial).of(refs...)
	return trial, nil
}

// mark changes with the versions on trial and with the share, but not with other saves.
func (s *state) mark() string {
	newest := s.canary.Revision
	for _, d := range s.canary.Stable {
		newest = max(newest, s.trial.entries[d.Ref()].Revision)
	}
	return fmt.Sprintf("%d-%d", newest, s.canary.Share)
}

// SetShare gives the canary another percentage of the keys.
func (r *Registry) SetShare(ctx context.Context, by, mark string, share int) error {
	return r.steer(ctx, mark, func(s *state, change *Change) { s.widen(change, by, share) })
}

// Promote puts the canary's versions in force for all keys.
func (r *Registry) Promote(ctx context.Context, by, mark string) error {
	return r.steer(ctx, mark, func(s *state, change *Change) {
		change.endsCanary = true
		for _, d := range s.canary.Stable {
			change.audit(by, "canary.promote", d.Kind+"/"+d.Name, fmt.Sprintf("version %d", s.trial.entries[d.Ref()].Version))
		}
	})
}

// Abort ends the canary by rolling its definitions back to their stable texts. It
// counts as later than any edit of their files, which would otherwise undo it at once.
func (r *Registry) Abort(ctx context.Context, by, mark string) error {
	return r.steer(ctx, mark, func(s *state, change *Change) {
		change.endsCanary, change.DirHashes = true, map[Ref]string{}
		listed := cmp.Or(r.listed.Load(), &listing{})
		for _, stable := range s.canary.Stable {
			if hash, has := listed.files[stable.Ref()]; has {
				change.DirHashes[stable.Ref()] = hash
			}
			d := s.successor(stable.Ref(), by)
			d.Source, d.Hash, d.Deleted, d.Listens = stable.Source, stable.Hash, stable.Deleted, s.trial.entries[d.Ref()].Listens
			change.add(d, "canary.abort")
		}
	})
}

func (r *Registry) steer(ctx context.Context, mark string, fill func(*state, *Change)) error {
	_, _, err := r.commit(ctx, func(s *state) (*Change, error) {
		if s.canary == nil {
			return nil, ErrNoCanary
		}
		if mark != "" && mark != s.mark() {
			return nil, fmt.Errorf("%w: the canary has changed since you looked, so nothing was done", ErrStale)
		}
		change := &Change{}
		fill(s, change)
		return change, nil
	})
	return err
}

// holdBack replaces, among the newest versions as of a revision, those that a canary held back in it.
func (r *Registry) holdBack(ctx context.Context, newest []Definition, revision int64) error {
	records, err := r.store.DefinitionsAt(ctx, canaryRef.Kind, canaryRef.Name, revision)
	if err != nil || len(records) == 0 || records[0].Revision != revision {
		return err
	}
	c, err := canaryOf(records[0])
	if c == nil {
		return err
	}
	for _, stable := range c.Stable {
		if i := slices.IndexFunc(newest, func(d Definition) bool { return d.Ref() == stable.Ref() }); i >= 0 {
			newest[i] = stable
		}
	}
	return nil
}
