package expr

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A part is a piece of a string: literal text, an expression, or a secret, whose
// text is its placeholder.
type part struct {
	text   string
	expr   *Expr
	secret string
}

// ParseText compiles a string in which ${ ... } is an expression and $${ is a
// literal ${. A string that is only one expression keeps that value's type.
// Errors are of type [*SyntaxError], with an offset in s.
func ParseText(s string, scope Scope) (*Template, error) {
	parts, err := splitParts(s, scope)
	if err != nil {
		return nil, err
	}
	t := &Template{parts: parts}
	for _, p := range parts {
		if p.expr != nil {
			t.variable, t.reads = true, append(t.reads, p.expr.reads...)
		}
		if p.secret != "" {
			t.variable, t.secrets = true, append(t.secrets, p.secret)
		}
	}
	if !t.variable {
		return Literal(strings.ReplaceAll(s, "$${", "${")), nil
	}
	return t.finish(), nil
}

func splitParts(s string, scope Scope) ([]part, error) {
	var parts []part
	// The lexer reads shown, which has the runes of rest with marks hidden.
	rest, shown := s, hideMarks(s)
	for {
		text, after, found := cutOpening(rest)
		if text != "" {
			parts = append(parts, part{text: validText(strings.ReplaceAll(text, "$${", "${"))})
		}
		if !found {
			return parts, nil
		}
		_, shown, _ = cutOpening(shown)
		runes, err := closingBrace(shown)
		if err != nil {
			return nil, shifted(syntaxError(after, err), len(s)-len(after))
		}
		end := byteOffset(after, runes)
		p, err := parsePart(after[:end], scope)
		if err != nil {
			return nil, shifted(err, len(s)-len(after))
		}
		parts = append(parts, p)
		rest, shown = after[end+1:], shown[byteOffset(shown, runes)+1:]
	}
}

// cutOpening cuts s around the first ${ that is not part of $${.
func cutOpening(s string) (before, after string, found bool) {
	for at := 0; ; at += len("${") {
		i := strings.Index(s[at:], "${")
		if i < 0 {
			return s, "", false
		}
		if at += i; !strings.HasSuffix(s[:at], "$") {
			return s[:at], s[at+len("${"):], true
		}
	}
}

func shifted(err error, offset int) error {
	if syntax, ok := errors.AsType[*SyntaxError](err); ok {
		syntax.Offset += offset
	}
	return err
}

func parsePart(source string, scope Scope) (part, error) {
	e, refusal := Compile(source, scope)
	if refusal == nil || !scope.Has(Secrets) {
		return part{expr: e}, refusal
	}
	// No expression may read a secret, but one that stands alone is a part of its own.
	t, err := parse(source)
	if err != nil {
		return part{}, err
	}
	name, ok := t.secret()
	switch {
	case !ok:
		return part{}, refusal
	case !secretName.MatchString(name):
		return part{}, t.errorAt(t.root, "a secret's name is part of an environment variable's, so it may hold only A-Z, a-z, 0-9 and _")
	}
	return part{text: placeholder(name), secret: name}, nil
}

// validText replaces invalid UTF-8 now, as Encode would later, which would move
// the offsets of splices.
func validText(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }

func (r *renderer) interpolate(parts []part) (any, error) {
	var b strings.Builder
	for _, p := range parts {
		text, err := r.partText(p, b.Len())
		if err != nil {
			return nil, err
		}
		b.WriteString(text)
	}
	return b.String(), nil
}

// partText returns the text of a part that will be written at offset.
func (r *renderer) partText(p part, offset int) (string, error) {
	if p.secret != "" {
		r.splices = append(r.splices, Splice{Path: slices.Clone(r.path), Offset: offset, Name: p.secret})
	}
	if p.expr == nil {
		return p.text, nil
	}
	v, err := p.expr.eval(r.frame)
	if err != nil {
		return "", err
	}
	text, err := Text(v)
	if err != nil {
		return "", fmt.Errorf("%s: %w", p.expr.root, err)
	}
	return validText(text), nil
}
