package core

import (
	"maps"
	"slices"
)

// Rename is a new id that a migration gave a step. History, from which undos work, keeps the old one.
type Rename struct {
	_        struct{} `cbor:",toarray"`
	From, To string
	// At is the migration's entry.
	At Ref
}

func (r *Run) noteRenames(mapping map[string]string, at Ref) {
	for _, from := range slices.Sorted(maps.Keys(mapping)) {
		if to := mapping[from]; to != from {
			r.Renames = append(slices.Clip(r.Renames), Rename{From: from, To: to, At: at})
		}
	}
}

// renamedSince reports whether an id has come to mean another step, or none, since an entry.
func (r *Run) renamedSince(id string, since Ref) bool {
	return slices.ContainsFunc(r.Renames, func(x Rename) bool { return since.before(x.At) && (x.From == id || x.To == id) })
}

// underPresentIDs returns the outputs that were bound as of an entry, by the ids that their steps have now.
func (r *Run) underPresentIDs(outputs []Binding, asOf Ref) []Binding {
	outputs = slices.Clone(outputs)
	for i := range outputs {
		since := asOf
		for _, x := range r.Renames {
			if since.before(x.At) && x.From == outputs[i].Name {
				outputs[i].Name, since = x.To, x.At // One migration renames a step once.
			}
		}
	}
	return outputs
}
