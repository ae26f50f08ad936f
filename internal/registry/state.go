package registry

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"baton.example/baton/internal/compile"
	"baton.example/baton/internal/program"
	"baton.example/baton/internal/spec"
)

// state is the definitions at one revision. It never changes once built.
type state struct {
	entries map[Ref]*entry
	// units holds those of the live entries, oldest first.
	units    []*compile.Unit
	catalog  *program.Catalog
	replaced chan struct{}

	// record is the last one of a canary. While there is a canary, this state is
	// its stable side, and trial the other.
	record Definition
	canary *Canary
	trial  *state
}

// entry is the version of a definition that is in force.
type entry struct {
	Definition
	// unit is nil for a tombstone.
	unit *compile.Unit
	// listens is Definition.Listens, compiled.
	listens []program.Listen
}

func newState(entries map[Ref]*entry) *state {
	s := &state{entries: entries, replaced: make(chan struct{})}
	ordered := slices.SortedFunc(maps.Values(entries), func(a, b *entry) int {
		return cmp.Or(cmp.Compare(a.Revision, b.Revision), a.Ref().compare(b.Ref()))
	})
	for _, e := range ordered {
		if e.unit != nil {
			s.units = append(s.units, e.unit)
		}
	}
	s.catalog = compile.Assemble(s.units)
	known := map[listen]bool{}
	for _, unit := range s.units {
		for _, l := range unit.Listens() {
			known[listenOf(l)] = true
		}
	}
	for _, e := range ordered {
		s.catalog.Revision = e.Revision
		if e.Kind == "vars" {
			s.catalog.VarsRevision = e.Revision
		}
		for _, l := range e.listens {
			if id := listenOf(l); !known[id] {
				known[id] = true
				s.catalog.Retired = append(s.catalog.Retired, l)
			}
		}
	}
	return s
}

func (s *state) index() *state {
	s.catalog.Index()
	return s
}

// newest returns the side that has the newest version of everything.
func (s *state) newest() *state { return cmp.Or(s.trial, s) }

// sides returns the stable side, and then the canary's if there is one.
func (s *state) sides() []*state { return slices.Compact([]*state{s, s.newest()}) }

// with returns the state after newer versions. They are compiled from their
// stored form even on the node that saves them, so every node runs the same
// thing, and nothing is stored that could not be loaded again.
func (s *state) with(newer []Definition) (*state, error) {
	entries, record := maps.Clone(s.newest().entries), s.record
	for _, d := range newer {
		var err error
		if d.Ref() == canaryRef {
			record = d
		} else if entries[d.Ref()], err = s.entryOf(d); err != nil {
			return nil, err
		}
	}
	canary, err := s.canary, error(nil)
	if record.Source != s.record.Source {
		if canary, err = canaryOf(record); err != nil {
			return nil, err
		}
	}
	next := newState(entries)
	if canary != nil {
		trial := next
		trial.catalog.Revision, trial.catalog.Unbroken = record.Revision-1, record.Revision-1
		entries = maps.Clone(entries)
		for _, d := range canary.Stable {
			d.Listens = entries[d.Ref()].Listens // The stable side serves the runs of both.
			if entries[d.Ref()], err = s.entryOf(d); err != nil {
				return nil, err
			}
		}
		next = newState(entries)
		next.canary, next.trial = canary, trial.index()
		next.catalog.Canary = &program.Canary{Catalog: trial.catalog, Share: canary.Share}
	}
	next.record = record
	next.catalog.Revision, next.catalog.Unbroken = max(next.catalog.Revision, record.Revision), record.Revision
	return next.index(), nil
}

// entryOf compiles a version, unless it is the one in force: a canary names its stable versions anew at each save.
func (s *state) entryOf(d Definition) (e *entry, err error) {
	if old := s.entries[d.Ref()]; old != nil && old.Definition == d {
		return old, nil
	}
	e = &entry{Definition: d}
	if e.listens, err = decodeListens(d.Listens); err != nil {
		return nil, fmt.Errorf("reading what %s listens for: %w", d.Ref(), err)
	}
	if !d.Deleted {
		e.unit, err = compileStored(d)
	}
	return e, err
}

// has reports whether a document would change nothing.
func (s *state) has(doc *spec.Document) bool {
	e := s.entries[refOf(doc)]
	return e != nil && e.Hash == doc.Hash
}

// sources identifies the definitions in force by their text.
func (s *state) sources() map[string]spec.Known {
	known := make(map[string]spec.Known, len(s.entries))
	for _, e := range s.entries {
		if !e.Deleted {
			known[e.Source] = spec.Known{Kind: e.Kind, Name: e.Name, Hash: e.Hash}
		}
	}
	return known
}

func compileStored(d Definition) (*compile.Unit, error) {
	doc, err := d.Document()
	if err != nil {
		return nil, err
	}
	unit, problems := compile.Restore(doc, d.Version, d.Revision)
	if len(problems) > 0 {
		return nil, d.unusable(problems)
	}
	return unit, nil
}
