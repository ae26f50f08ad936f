package spec

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"baton.example/baton/internal/expr"
)

// Pos is a place in a file. Lines and columns count characters from 1.
type Pos struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Column int    `json:"column"`
}

func (p Pos) String() string {
	return strings.TrimPrefix(fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column), ":")
}

// Compare orders positions by file, line and column.
func (p Pos) Compare(q Pos) int {
	return cmp.Or(cmp.Compare(p.File, q.File), p.Line-q.Line, p.Column-q.Column)
}

// Problem is one mistake in a definition.
type Problem struct {
	Pos
	// Code names the kind of mistake, and is stable.
	Code    string `json:"code"`
	Message string `json:"message"`
	// Hint is a likely fix. It may be empty until Problems.Err.
	Hint string `json:"hint,omitempty"`
}

func (p Problem) String() string {
	if p.Hint == "" {
		return fmt.Sprintf("%s: %s", p.Pos, p.Message)
	}
	return fmt.Sprintf("%s: %s; %s", p.Pos, p.Message, p.Hint)
}

// Problems is an error that lists every mistake found.
type Problems []Problem

func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = p.String()
	}
	return strings.Join(lines, "\n")
}

// Err returns the problems in file order, each once and with its Fix, or nil if there are none.
func (ps Problems) Err() error {
	if len(ps) == 0 {
		return nil
	}
	for i, p := range ps {
		ps[i].Hint = p.Fix()
	}
	slices.SortFunc(ps, func(a, b Problem) int {
		return cmp.Or(a.Compare(b.Pos), cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(ps)
}

// Add appends a problem.
func (ps *Problems) Add(at Pos, code, message, hint string) {
	*ps = append(*ps, Problem{at, code, message, hint})
}

// Unknown reports a name that is not among the known ones, with the nearest as a hint.
func (ps *Problems) Unknown(at Pos, what, name string, known iter.Seq[string]) {
	const hinted = 100 // each hint reads every known name, so a flood goes without
	hint := ""
	if len(*ps) < hinted {
		hint = suggest(name, slices.Sorted(known))
	}
	ps.Add(at, "unknown-"+strings.ReplaceAll(what, " ", "-"), fmt.Sprintf("unknown %s %s", what, Quote(name)), hint)
}

// Missing reports a field that was left out, with the sentence that describes it as a hint.
func (ps *Problems) Missing(at Pos, message, doc string) {
	ps.Add(at, "missing-field", message, "add it: "+strings.ToLower(doc[:1])+strings.TrimSuffix(doc[1:], "."))
}

// Quote makes a user's text short and safe to print.
func Quote(text string) string {
	const limit = 80
	if runes := []rune(text); len(runes) > limit {
		text = string(runes[:limit]) + "…"
	}
	return fmt.Sprintf("%q", text)
}

func suggest(name string, known []string) string {
	const listed = 24
	switch best := expr.Nearest(name, known...); {
	case best != "":
		return fmt.Sprintf("did you mean %s?", Quote(best))
	case len(known) == 0 || len(known) > listed:
		return ""
	}
	for i, candidate := range known {
		known[i] = strings.Trim(Quote(candidate), `"`)
	}
	return "choose from " + strings.Join(known, ", ")
}
