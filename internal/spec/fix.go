package spec

import "strings"

var usualFixes = map[string]string{
	"expression":   "correct the expression; docs/expressions.md has the syntax and the names in scope",
	"duration":     "write a duration such as 500ms, 30s, 5m, 2h or 7d",
	"time":         "write a time with a zone, such as 2027-01-02T15:04:05Z",
	"pattern":      "write words between dots, with * for one word and # for any number",
	"url":          "write a whole URL, with its scheme and host",
	"input-schema": "correct the schema, and keep all of it in this document",
	"syntax":       "check the brackets, quotes and indentation here and just before",
}

// Fix returns the hint, or where the circumstances suggest none, what usually mends this kind of mistake.
func (p Problem) Fix() string {
	if p.Hint != "" {
		return p.Hint
	}
	if what, ok := strings.CutPrefix(p.Code, "unknown-"); ok {
		return "correct the name, or define the " + strings.ReplaceAll(what, "-", " ")
	}
	if fix, ok := usualFixes[p.Code]; ok {
		return fix
	}
	return "correct the value as the message says; baton schema describes each field"
}
