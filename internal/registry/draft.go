package registry

import (
	"context"
	"fmt"
	"math"

	"baton.example/baton/internal/compile"
	"baton.example/baton/internal/spec"
)

// InForce returns what a draft is checked with: the latest units, which must not
// be changed, and the limits of a save.
func (r *Registry) InForce(ctx context.Context) ([]*compile.Unit, spec.Limits, error) {
	err := r.Refresh(ctx)
	return r.state.Load().units, r.limits, err
}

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
