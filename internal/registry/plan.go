package registry

import (
	"context"
	"fmt"
	"slices"
	"time"

	"baton.example/baton/internal/compile"
	"baton.example/baton/internal/core"
	"baton.example/baton/internal/program"
	"baton.example/baton/internal/spec"
)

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
		drafts := compile.Drafts{}
		for _, doc := range changed {
			if drafts.Compile(doc); request.spendsDocs {
				doc.Body = nil // or the trees and the programs would all be held at once
			}
		}
		var units []*compile.Unit
		var catalog *program.Catalog
		for _, side := range sides {
			var err error
			if units, catalog, err = side.check(drafts, docs, changed, request.Admin); err != nil {
				return nil, err
			}
			if err = r.keepKeys(ctx, side, changed, catalog.Vars, request.Canary > 0); err != nil {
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
	meant := changed
	if request.restores != 0 {
		meant = docs // Even to the stable text: whoever rolls back expects the canary's to be gone.
	}
	if request.Canary > 0 {
		if err := s.admitCanary(docs, changed); err != nil {
			return err
		}
	} else if i := slices.IndexFunc(meant, func(doc *spec.Document) bool { return s.canary.holds(refOf(doc)) }); i >= 0 {
		return s.canary.inTheWay(refOf(meant[i]))
	}
	if request.Force {
		return nil
	}
	return s.checkBases(changed, request.Bases)
}

// check links the changed documents into one side. Their units come last, in order.
func (s *state) check(drafts compile.Drafts, docs, changed []*spec.Document, admin bool) ([]*compile.Unit, *program.Catalog, error) {
	units, catalog, problems := s.link(drafts, changed)
	if len(problems) > 0 {
		// Again with the unchanged ones, so that a problem in one cites the user's file.
		_, _, problems = s.link(drafts, slices.DeleteFunc(slices.Clone(docs), func(doc *spec.Document) bool {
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
func (s *state) link(drafts compile.Drafts, docs []*spec.Document) ([]*compile.Unit, *program.Catalog, spec.Problems) {
	units, problems := drafts.Replace(s.units, docs)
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
