// Package check reviews definitions without running them. Its errors are the
// compiler's, which also refuse a save. Its warnings are about designs that run,
// but probably not as their author meant.
package check

import (
	"cmp"
	"slices"

	"baton.example/baton/internal/compile"
	"baton.example/baton/internal/spec"
)

// The severities.
const (
	Error   = "error"
	Warning = "warning"
)

// Finding is one error or warning.
type Finding struct {
	spec.Pos
	Severity string `json:"severity" enum:"error,warning"`
	Code     string `json:"code" doc:"A stable name for the kind of finding."`
	Message  string `json:"message"`
	Fix      string `json:"fix"`
	Place
}

// Place is the part of a definition that a finding is about. It is empty in a document that cannot be read.
type Place struct {
	Kind  string `json:"kind,omitempty"`
	Name  string `json:"name,omitempty"`
	Step  string `json:"step,omitempty"`
	State string `json:"state,omitempty"`
	Row   int    `json:"row,omitempty" doc:"The machine's row, counted from 1."`
}

func (f Finding) String() string {
	return f.Pos.String() + ": " + f.Severity + ": " + f.Message + " [" + f.Code + "]\n    fix: " + f.Fix
}

// Report is the outcome of a check.
type Report struct {
	// Findings is in file order.
	Findings         []Finding
	Errors, Warnings int
	// Documents holds those that could be read, whatever their findings.
	Documents []*spec.Document
}

// Files checks files, together with those of the units in force that they do not
// replace. inForce picks those for the documents, and is nil if there are none.
func Files(limits spec.Limits, inForce func([]*spec.Document) []*compile.Unit, files ...spec.File) Report {
	docs, unread := spec.Parse(limits, files...)
	complete := len(unread) == 0
	var units []*compile.Unit
	if inForce != nil {
		units = inForce(docs)
	}
	units, problems := compile.Replace(units, docs)
	problems = append(problems, unread...)
	kept, drafts := units[:len(units)-len(docs)], make([]draft, len(docs))
	for i, doc := range docs {
		drafts[i] = draft{doc, units[len(kept)+i]}
	}
	places := newAtlas(kept, docs)
	catalog := compile.Assemble(units)
	if complete { // or each mention of an unreadable document would be reported too
		problems = append(problems, compile.Check(units, catalog)...)
	}

	report := Report{Documents: docs}
	report.add(Error, problems, places)
	surroundings := survey(catalog, drafts, complete)
	for _, d := range drafts {
		if !d.unit.Broken {
			report.add(Warning, unsilenced(d.Document, surroundings.review(d), places), places)
		}
	}
	slices.SortStableFunc(report.Findings, func(a, b Finding) int { return cmp.Or(a.Compare(b.Pos), cmp.Compare(a.Message, b.Message)) })
	report.Findings = slices.Compact(report.Findings)
	for _, f := range report.Findings {
		if f.Severity == Error {
			report.Errors++
		}
	}
	report.Warnings = len(report.Findings) - report.Errors
	return report
}

// draft is a document under review.
type draft struct {
	*spec.Document
	unit *compile.Unit
}

func (r *Report) add(severity string, problems spec.Problems, places *atlas) {
	for _, p := range problems {
		r.Findings = append(r.Findings, Finding{p.Pos, severity, p.Code, p.Message, p.Fix(), places.at(p.Pos)})
	}
}
