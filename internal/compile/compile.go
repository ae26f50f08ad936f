// Package compile turns documents into programs. Each document is compiled alone,
// into a Unit; then Assemble gathers units into a catalog, and Check finds the
// mistakes that only show between them.
package compile

import (
	"fmt"
	"slices"

	"baton.example/baton/internal/program"
	"baton.example/baton/internal/spec"
)

// Document compiles one version of a definition. The unit is fit to run only if
// there are no problems, but is always fit to Check.
func Document(doc *spec.Document, version, revision int64) (*Unit, spec.Problems) {
	return document(doc, version, revision, false)
}

// Restore is Document for a stored version. It refuses only what cannot be built,
// and attempts no proof that a run would fail, so a check that a later release adds
// never keeps a server from starting. Put each new check behind Unit.restored.
func Restore(doc *spec.Document, version, revision int64) (*Unit, spec.Problems) {
	return document(doc, version, revision, true)
}

func document(doc *spec.Document, version, revision int64, restored bool) (*Unit, spec.Problems) {
	c := &compiler{written: map[string]bool{}, unit: &Unit{restored: restored, Kind: doc.Kind, Name: doc.Name, Version: version, Revision: revision, pos: doc.Pos}}
	switch body := doc.Body.(type) {
	case *spec.Flow:
		c.unit.Program = c.flow(body)
	case *spec.Machine:
		c.unit.Program = c.machine(body)
	case *spec.Notification:
		c.unit.Program = c.notification(body)
	case *spec.Channel:
		c.unit.Program = c.channel(body)
	case *spec.Contact:
		c.unit.Program = c.contact(body)
	case *spec.Vars:
		c.unit.Program = c.vars(body)
	case *spec.Broker:
		c.unit.Program = c.broker(body)
	case *spec.Action:
		c.unit.Program = c.announced(body)
	case *spec.Hook:
		c.unit.Program = c.hook(body)
	case *spec.Alert:
		c.unit.Program = c.alert(body)
	case *spec.Target:
		c.unit.Program = c.target(body)
	}
	c.checkNumberTyping(doc)
	c.noteVarUses()
	c.unit.Broken = len(c.Problems) > 0
	return c.unit, c.Problems
}

// Replace compiles drafts in place of the units with their kinds and names. The drafts' units come last, in order.
func Replace(units []*Unit, drafts []*spec.Document) ([]*Unit, spec.Problems) {
	return Drafts{}.Replace(units, drafts)
}

// Drafts remembers what documents compiled to, so that each can join several sets of units, and lose its Body.
type Drafts map[*spec.Document]draft

type draft struct {
	unit     *Unit
	problems spec.Problems
}

// Compile compiles a document, unless it has before.
func (d Drafts) Compile(doc *spec.Document) {
	if _, ok := d[doc]; !ok {
		unit, problems := Document(doc, 0, 0)
		d[doc] = draft{unit, problems}
	}
}

// Replace is the function of that name, but compiles no document twice.
func (d Drafts) Replace(units []*Unit, drafts []*spec.Document) (_ []*Unit, problems spec.Problems) {
	replaced := make(map[[2]string]bool, len(drafts))
	for _, doc := range drafts {
		replaced[[2]string{doc.Kind, doc.Name}] = true
	}
	units = slices.DeleteFunc(slices.Clone(units), func(u *Unit) bool { return replaced[[2]string{u.Kind, u.Name}] })
	for _, doc := range drafts {
		d.Compile(doc)
		units, problems = append(units, d[doc].unit), append(problems, d[doc].problems...)
	}
	return units, problems
}

// Files compiles and links files as version 1 of everything, at revision 1.
// The error is a spec.Problems.
func Files(limits spec.Limits, files ...spec.File) (*program.Catalog, error) {
	docs, problems := spec.Parse(limits, files...)
	complete := len(problems) == 0
	units := make([]*Unit, len(docs))
	for i, doc := range docs {
		var found spec.Problems
		units[i], found = Document(doc, 1, 1)
		problems = append(problems, found...)
	}
	catalog := Assemble(units)
	if complete { // or each mention of an unreadable document would be reported too
		problems = append(problems, Check(units, catalog)...)
	}
	if err := problems.Err(); err != nil {
		return nil, err
	}
	catalog.Revision, catalog.VarsRevision = 1, 1
	return catalog.Index(), nil
}

// Sources is Files for texts without names, under the default limits.
func Sources(texts ...string) (*program.Catalog, error) {
	files := make([]spec.File, len(texts))
	for i, text := range texts {
		files[i] = spec.File{Name: fmt.Sprintf("source%d", i+1), Text: []byte(text)}
	}
	return Files(spec.Limits{}, files...)
}

// compiler goes on after a problem, with nil for what it could not build, so
// that one pass reports them all.
type compiler struct {
	spec.Problems
	unit *Unit
	// reads holds the uses of payload and data, and stepReads those of steps.
	reads, stepReads []read
	// site is where the expressions in hand are worked out, and needs what they cannot do without.
	site  *site
	needs []need
	// undoOf is the step whose undo is in hand, if its outcome can be unknown.
	undoOf string
	typed  []typed
	// written holds the fields of data that something sets.
	written map[string]bool
}
