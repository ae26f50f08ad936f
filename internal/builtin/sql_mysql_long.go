package builtin

import (
	"regexp"
	"slices"
	"strings"

	"baton.example/baton/internal/expr"
)

// The server compares a text column with a number as floats, and so it does a DECIMAL column with
// the texts in an IN. Only column = text is exact whatever the column's type, which Baton cannot
// see. So that is the form in which a number too long for a float, such as an id, is looked up.

const (
	floatDigits = 15

	identifier = "(?:[a-z_[:^ascii:]][\\w$[:^ascii:]]*|`+)"
	column     = identifier + `(?:\.` + identifier + `)*`
	equality   = `\s*(?:=|<>|!=|<=>)\s*`
	// conditionStart is what no arithmetic binds across.
	conditionStart = `(?:[(,]|\b(?:where|and|or|not|on|when|having|select)\b)\s*`
)

var (
	columnBefore  = regexp.MustCompile(`[\s(,]` + column + equality + `$`)
	endsOperand   = regexp.MustCompile(`^\s*(?:$|[),;]|(?:and|or|then|where|order|group|having|limit|for|on|join|left|inner|union|returning)\b)`)
	startsOperand = regexp.MustCompile(conditionStart + `$`)
	columnAfter   = regexp.MustCompile(`^` + equality + column)
	columnIn      = regexp.MustCompile(conditionStart + `(` + column + `)\s+(not\s+)?in\s*\(\s*$`)
	restOfIn      = regexp.MustCompile(`^(?:\s*,\s*\?)*\s*\)`)
)

func isLong(value any) bool {
	n, _ := value.(expr.Number)
	return len(strings.TrimLeft(strings.Replace(string(n), ".", "", 1), "-0")) > floatDigits && !strings.ContainsAny(string(n), "eE")
}

// asText returns a long number as text, and anything else as it is.
func asText(value any) any {
	if isLong(value) {
		return string(value.(expr.Number))
	}
	return value
}

// equalsColumn reports whether p is all of one side of an equality, and a column is the other.
func (p placeholder) equalsColumn() bool {
	if other := columnAfter.FindString(p.after); other != "" {
		return startsOperand.MatchString(p.before) && endsOperand.MatchString(p.after[len(other):])
	}
	return columnBefore.MatchString(p.before) && endsOperand.MatchString(p.after)
}

// A membership is column IN (?, ?), or column IN (?) with a list.
type membership struct {
	start, columnEnd, end int
	negated               bool
	items                 []any
}

// longIn returns the membership whose first placeholder is p, if it holds a long number.
func longIn(p placeholder, params []any) (in membership, ok bool) {
	rest := restOfIn.FindString(p.after)
	if rest == "" {
		return in, false
	}
	in.items = params[p.param:][:1+strings.Count(rest, "?")]
	if list, ok := in.items[0].([]any); ok && len(in.items) == 1 {
		in.items = list
	}
	if !slices.ContainsFunc(in.items, isLong) || slices.ContainsFunc(in.items, isList) {
		return in, false
	}
	match := columnIn.FindStringSubmatchIndex(p.before)
	if match == nil {
		return in, false
	}
	in.start, in.columnEnd, in.end, in.negated = match[2], match[3], p.end+len(rest), match[4] >= 0
	return in, true
}

// equalities writes a membership as (column = ? OR column = ?).
func (b *binding) equalities(p placeholder, column string, in membership) error {
	joint, operator := " OR ", " = "
	if in.negated {
		joint, operator = " AND ", " <> "
	}
	lead := "("
	for _, item := range in.items {
		b.statement.WriteString(lead + column + operator)
		if err := b.value(p, asText(item)); err != nil {
			return err
		}
		lead = joint
	}
	b.statement.WriteByte(')')
	return nil
}
