package check

import (
	"slices"
	"strings"
	"unicode"

	"baton.example/baton/internal/spec"
)

// The codes of the warnings.
const (
	unreachableStep  = "unreachable-step"
	unreachableState = "unreachable-state"
	deadEnd          = "dead-end"
	noDeadline       = "no-deadline"
	noCatchAll       = "no-catch-all"
	hiddenRow        = "hidden-row"
	hiddenRule       = "hidden-rule"
	unboundEvent     = "unbound-event"
	missingView      = "missing-view"
	quotedNumber     = "quoted-number"
	zonelessTime     = "zoneless-time"
	undoNeedsOutput  = "undo-needs-output"
	unknownCode      = "unknown-code"
)

var silenceable = []string{unreachableStep, unreachableState, deadEnd, noDeadline, noCatchAll, hiddenRow, hiddenRule, unboundEvent, missingView, quotedNumber, zonelessTime, undoNeedsOutput}

const directive = "baton:ignore"

// unsilenced drops the warnings that a comment silences, and adds one for each code there that names none.
//
// A comment covers its line, and the step, state or row that begins there. At the top it covers the document.
func unsilenced(doc *spec.Document, warnings spec.Problems, places *atlas) spec.Problems {
	type cover struct {
		code  string
		line  int
		place Place
	}
	var kept spec.Problems
	covered := map[cover]bool{}
	var begins map[int]Place
	for _, comment := range doc.Comments() {
		codes, ok := strings.CutPrefix(strings.ToLower(strings.ReplaceAll(comment.Text, "：", ":")), directive)
		if !ok {
			continue
		}
		if begins == nil {
			begins = beginnings(doc, places)
		}
		codes, _, _ = strings.Cut(codes, ":") // the reason follows
		list := strings.FieldsFunc(codes, func(r rune) bool { return r == ',' || r == '，' || unicode.IsSpace(r) })
		if len(list) == 0 {
			kept.Add(comment.Pos, unknownCode, directive+" names no code", "write # "+directive+" CODE: the reason")
		}
		for _, code := range list {
			if !slices.Contains(silenceable, code) {
				kept.Unknown(comment.Pos, "code", code, slices.Values(silenceable))
				kept[len(kept)-1].Message = spec.Quote(code) + " is not the code of a warning, and only those can be silenced"
			}
			covered[cover{code: code, line: comment.About}] = true
			if place, ok := begins[comment.About]; ok {
				covered[cover{code: code, place: place}] = true
			}
		}
	}
	for _, w := range warnings {
		if !covered[cover{code: w.Code, line: w.Line}] && !covered[cover{code: w.Code, place: places.at(w.Pos)}] &&
			!covered[cover{code: w.Code, line: doc.Meta().Pos().Line}] {
			kept = append(kept, w)
		}
	}
	return kept
}

// beginnings returns the steps, states and rows of a document by their first line.
func beginnings(doc *spec.Document, places *atlas) map[int]Place {
	begins, seen := map[int]Place{}, map[Place]bool{{Kind: doc.Kind, Name: doc.Name}: true}
	for n := range doc.Meta().All() {
		if place := places.at(n.Pos()); !seen[place] {
			seen[place], begins[n.Pos().Line] = true, place
		}
	}
	return begins
}
