package builtin

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A placeholder is a ? or a $1 in a statement.
type placeholder struct {
	// param is its index in params.
	param      int
	start, end int
	// before and after are the code on each side, in lower case, with quotes and comments blanked.
	before, after string
}

// A syntax matches the tokens that tell a placeholder from text that only looks like one.
type syntax struct {
	tokens         *regexp.Regexp
	nestedComments bool
}

// word is a token so that the $1 in price$1, or the e in like'x', begins nothing.
const word = `[\w[:^ascii:]][\w$[:^ascii:]]*`

// quoted matches text in quotes. A doubled quote reads as two such texts.
func quoted(quote string, backslashes bool) string {
	if backslashes {
		return quote + `(?:[^\\` + quote + `]|\\.)*` + quote
	}
	return quote + `[^` + quote + `]*` + quote
}

func tokens(patterns ...string) *regexp.Regexp {
	return regexp.MustCompile(`(?s)` + strings.Join(append(patterns, `/\*`, word), "|"))
}

// mySQLSyntax takes whether a backslash escapes in each kind of quote. What /*! holds is code.
func mySQLSyntax(inSingle, inDouble bool) syntax {
	return syntax{tokens: tokens(`\?`, quoted("'", inSingle), quoted(`"`, inDouble), quoted("`", false), `(?:#|--[\x00-\x09\x0b-\x20])[^\n]*`, `/\*M?!`)}
}

func postgresSyntax(backslashes bool) syntax {
	const escapeString, dollarQuote = `[eE]'(?:[^\\']|\\.|'')*'`, `\$[\w[:^ascii:]]*\$`
	return syntax{tokens(`\$\d+`, dollarQuote, escapeString, quoted("'", backslashes), quoted(`"`, false), `--[^\r\n]*`), true}
}

func (s syntax) placeholders(statement string) (found []placeholder) {
	code := []byte(statement)
	for at := 0; ; {
		match := s.tokens.FindStringIndex(statement[at:])
		if match == nil {
			break
		}
		start, end := at+match[0], at+match[1]
		token, blank := statement[start:end], ""
		number, err := strconv.Atoi(token[1:])
		switch {
		case token == "?":
			found = append(found, placeholder{param: len(found), start: start, end: end})
		case token[0] == '$' && err == nil:
			found = append(found, placeholder{param: number - 1, start: start, end: end})
		case token[0] == '$':
			_, rest, _ := strings.Cut(statement[end:], token)
			end, blank = len(statement)-len(rest), "'"
		case token == "/*":
			end, blank = s.commentEnd(statement, end), " "
		case token[0] == '#' || token[0] == '-':
			blank = " "
		case strings.ContainsAny(token, "'\"`"):
			blank = token[len(token)-1:]
		}
		copy(code[start:end], strings.Repeat(blank, end-start))
		at = end
	}
	for i, c := range code { // bytes.ToLower could move the offsets.
		if 'A' <= c && c <= 'Z' {
			code[i] += 'a' - 'A'
		}
	}
	text := string(code)
	for i, p := range found {
		found[i].before, found[i].after = text[:p.start], text[p.end:]
	}
	return found
}

func (s syntax) commentEnd(statement string, at int) int {
	for depth := 1; depth > 0 && at < len(statement); at++ {
		if strings.HasPrefix(statement[at:], "*/") {
			depth, at = depth-1, at+1
		} else if s.nestedComments && strings.HasPrefix(statement[at:], "/*") {
			depth, at = depth+1, at+1
		}
	}
	return at
}

var (
	opensIn  = regexp.MustCompile(`\b(not\s+)?in\s*\(\s*$`)
	closes   = regexp.MustCompile(`^\s*\)`)
	subquery = regexp.MustCompile(`(?s)^\s*(select|with)\b.*\b(from|where)\b`)
	lastWord = regexp.MustCompile(`(\w*)\s*$`)
)

// aloneIn returns the "in (" or "not in (" that holds p and nothing else, or "".
func (p placeholder) aloneIn() string {
	if !closes.MatchString(p.after) {
		return ""
	}
	return opensIn.FindString(p.before)
}

// searchers look for a value among several, and would take a list's JSON for one of them.
var searchers = []string{"in", "any", "all", "some", "find_in_set", "field", "string_to_array"}

// searched reports whether p is within the brackets of a searcher, with nothing between that reads JSON.
func (p placeholder) searched() bool {
	for i, depth := len(p.before)-1, 0; i >= 0; i-- {
		switch c := p.before[i]; {
		case c == ')':
			depth++
		case c == '(' && depth > 0:
			depth--
		case c == '(':
			caller := lastWord.FindStringSubmatch(p.before[:i])[1]
			if strings.HasPrefix(caller, "json") || subquery.MatchString(p.before[i+1:]) {
				return false
			} else if slices.Contains(searchers, caller) {
				return true
			}
		}
	}
	return false
}

func (p placeholder) misplacedList(spelling string) error {
	return unfit{fmt.Errorf("params[%d] is a list, which would be compared as one text there; to match its items, put it alone in IN (%s)", p.param, spelling)}
}

// checkItems checks a list that stands alone in IN ( ).
func (p placeholder) checkItems(list []any) error {
	if slices.ContainsFunc(list, isList) {
		return unfit{fmt.Errorf("params[%d] holds a list within its list; IN takes a flat list of values", p.param)}
	}
	return nil
}

func isList(value any) bool {
	_, ok := value.([]any)
	return ok
}
