package expr

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/parser/lexer"
)

// A tree is a parsed expression. Positions in it count runes.
//
// expr-lang refuses two things that Baton needs: integers beyond 64 bits, and
// names with combining marks, as in Thai or Hindi. The parser is shown
// underscores in their place, and the tree keeps what they hide.
type tree struct {
	source string
	runes  []rune
	root   ast.Node
	hidden map[int]string
}

func parse(source string) (*tree, error) {
	if strings.TrimSpace(source) == "" {
		return nil, &SyntaxError{Message: "the expression is empty"}
	}
	t := &tree{source: source, runes: []rune(source), hidden: map[int]string{}}
	shown, tokens := []rune(source), lexer.New()
	tokens.Reset(file.NewSource(hideMarks(source)))
	for { // One at a time, since a list of them is fifty times the size of the text.
		token, err := tokens.Next()
		if err != nil {
			return nil, syntaxError(source, err)
		}
		if token.Is(lexer.EOF) {
			break
		}
		if token.Kind != lexer.Identifier && token.Kind != lexer.Number {
			continue
		}
		text := string(t.runes[token.From:token.To])
		long := token.Kind == lexer.Number && len(text) > 18 && strings.Trim(text, "0123456789_") == ""
		if long || text != token.Value {
			t.hidden[token.From] = text
			copy(shown[token.From:], []rune(strings.Repeat("_", token.To-token.From)))
		}
	}
	parsed, err := parser.Parse(string(shown))
	if err != nil {
		return nil, syntaxError(source, err)
	}
	t.root = parsed.Node
	return t, nil
}

func hideMarks(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsMark(r) {
			return '_'
		}
		return r
	}, s)
}

// reveal puts back the text of a node that was hidden from the parser.
func (t *tree) reveal(n ast.Node, text *string) string {
	if hidden, ok := t.hidden[n.Location().From]; ok {
		*text = hidden
	}
	return *text
}

// stringOf returns the value of n if it is a string literal or a field's name.
func (t *tree) stringOf(n ast.Node) (string, bool) {
	s, ok := n.(*ast.StringNode)
	if !ok {
		return "", false
	}
	return t.reveal(s, &s.Value), true
}

func (t *tree) errorAt(n ast.Node, format string, args ...any) error {
	return &SyntaxError{byteOffset(t.source, n.Location().From), fmt.Sprintf(format, args...)}
}

// syntaxError restates an error of expr-lang, with a hint for the usual slips.
func syntaxError(source string, err error) *SyntaxError {
	located, ok := errors.AsType[*file.Error](err)
	if !ok {
		return &SyntaxError{Message: err.Error()}
	}
	e := &SyntaxError{byteOffset(source, located.From), located.Message}
	rest := source[e.Offset:]
	r, _ := utf8.DecodeRuneInString(rest)
	switch {
	case e.Message == "unexpected token EOF":
		e.Message = "the expression ends too soon"
	case strings.HasSuffix(e.Message, "exceeds maximum allowed nodes"):
		e.Message = fmt.Sprintf("the expression is too long; the limit is %d parts", maxNodes)
	case strings.ContainsRune("“”‘’", r):
		e.Message += `; use straight quotes, " or '`
	case r >= '！' && r <= '～':
		e.Message += fmt.Sprintf("; it is a full-width character, so write %c", r-'！'+'!')
	case r == '=':
		e.Message += "; compare with == or !="
	case r == '{' && strings.HasSuffix(source[:e.Offset], "$"):
		e.Offset--
		e.Message = "this is already an expression, so leave out ${ and }"
	}
	return e
}

func byteOffset(s string, runes int) int {
	for offset := range s {
		if runes <= 0 {
			return offset
		}
		runes--
	}
	return len(s)
}

// closingBrace finds the } that ends the expression at the start of s, whose
// marks are hidden, and returns the number of runes before it.
func closingBrace(s string) (int, error) {
	tokens := lexer.New()
	tokens.Reset(file.NewSource(s))
	for depth := 0; ; {
		token, err := tokens.Next()
		switch {
		case err != nil:
			return 0, err
		case token.Is(lexer.EOF):
			return 0, errors.New("${ is not closed by }; write $${ for a literal ${")
		case token.Is(lexer.Bracket, "{"):
			depth++
		case token.Is(lexer.Bracket, "}"):
			if depth--; depth < 0 {
				return token.From, nil
			}
		}
	}
}
