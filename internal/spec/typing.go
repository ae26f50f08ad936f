package spec

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// This file finds the slips of typing that YAML would misread in silence, or
// refuse without naming the cause.

const (
	hintQuotes      = "put it in quotes"
	hintSmartQuotes = `replace the smart quotes with straight ones (" or ')`
	hintColon       = `replace the full-width colon "：" with ": "`
	hintSpace       = "replace the non-breaking, full-width or zero-width space with plain spaces"

	smartQuotes = "“”‘’„"
	oddSpaces   = "\u00a0\u3000\u200b\ufeff"
)

// lineSlips match a line that YAML refused. The group is where the slip is.
var lineSlips = []struct {
	pattern *regexp.Regexp
	hint    string
}{
	{regexp.MustCompile("^(```)"), "remove the Markdown fence"},
	{regexp.MustCompile(`^[ -]*(\t)`), "indent with spaces, not tabs"},
	{regexp.MustCompile(`^[ -]*(?:[\w-]+:)?([` + oddSpaces + `])`), hintSpace},
	{regexp.MustCompile(`^[ -]*[^\s:#]+ ?(：)`), hintColon},
	{regexp.MustCompile(`(?:^[ -]*|[:,\[{] *)([` + smartQuotes + `])`), hintSmartQuotes},
	{regexp.MustCompile(`^[^"']*: +["'][^"']*([` + smartQuotes + `]) *$`), hintSmartQuotes},
	{regexp.MustCompile(`^[ -]*\w+(:)[^\s/]`), "put a space after the colon"},
	{regexp.MustCompile(`^[ -]*[\w-]+: +(!)`), "YAML reads a leading ! as a tag, so " + hintQuotes},
	{regexp.MustCompile(`^[ -]*[\w-]+: +[\[{][^"']*(\$\{)`), "inside { } or [ ], a value with ${...} ends early, so " + hintQuotes},
}

// lineHint names the slip in a line, if any, with its column counted from 0.
func lineHint(line string) (hint string, column int) {
	for _, slip := range lineSlips {
		if at := slip.pattern.FindStringSubmatchIndex(line); at != nil {
			return slip.hint, utf8.RuneCountInString(line[:at[2]])
		}
	}
	return "", 0
}

// innerColon matches a full-width colon in a time or a URL, where no space may follow it.
var innerColon = regexp.MustCompile(`(\b|\dT)\d+：\d|：//`)

// TypingHint names a character in refused text that an editor or an input
// method has likely swapped in. It returns "" if there is none.
func TypingHint(text string) string {
	switch {
	case strings.ContainsAny(text, smartQuotes):
		return hintSmartQuotes
	case innerColon.MatchString(text):
		return `replace the full-width colon "：" with ":"`
	case strings.Contains(text, "："):
		return hintColon
	case strings.ContainsAny(text, oddSpaces):
		return hintSpace
	case strings.ContainsAny(text, "，（）！＝"):
		return "replace the full-width punctuation with ASCII"
	}
	return ""
}

func (p *parser) checkKey(key, value *Node) {
	if key.quote != 0 {
		return
	}
	first, _ := utf8.DecodeRuneInString(key.Text)
	if strings.ContainsRune(smartQuotes+oddSpaces, first) || value.Type == NullType && strings.Contains(key.Text, "：") {
		p.Add(key.Pos(), "typing", "the key "+Quote(key.Text)+" looks mistyped", TypingHint(key.Text))
	}
}

var (
	smartQuoted = regexp.MustCompile(`^[` + smartQuotes + `][^“”„]*[` + smartQuotes + `"']$`)
	wideColon   = regexp.MustCompile(`^[A-Za-z_][\w-]*：`)
)

// checkPlain refuses an unquoted value that was probably meant to be quoted, or to be a mapping.
func (p *parser) checkPlain(n *Node) {
	switch {
	case n.quote != 0 || n.Type != StringType:
	case strings.Trim(n.Text, oddSpaces) != n.Text:
		p.Add(n.Pos(), "typing", "the value "+Quote(n.Text)+" starts or ends with an invisible character", hintSpace+", or "+hintQuotes)
	case smartQuoted.MatchString(n.Text):
		p.Add(n.Pos(), "typing", "the value is in smart quotes, which YAML keeps as text", hintSmartQuotes+", or wrap it in straight ones to keep them")
	case wideColon.MatchString(n.Text) && n.startsLine():
		p.Add(n.Pos(), "typing", "YAML reads this line as text, not as a field", hintColon+", or "+hintQuotes)
	}
}

// thousands matches a group of digits that no list would hold by itself.
var thousands = regexp.MustCompile(`^0\d\d(\.\d+)?$`)

// SplitNumbers finds where a comma has cut a number in two, as in {amount: 1,000}
// or [1,000]. Parse lets them pass, since it reads stored versions too.
func (n *Node) SplitNumbers() (tails []*Node) {
	for i, item := range n.Items {
		if i > 0 && n.Items[i-1].Type == NumberType && item.continuesNumber() && thousands.MatchString(item.Text) {
			tails = append(tails, item)
		}
		tails = append(tails, item.SplitNumbers()...)
	}
	for i, f := range n.Fields {
		if i > 0 && n.Fields[i-1].Value.Type != NullType && f.Value.Type == NullType &&
			f.Key.continuesNumber() && n.source.at(f.Key.locate(len(f.Key.Text))) != ':' {
			tails = append(tails, f.Key)
		}
		tails = append(tails, f.Value.SplitNumbers()...)
	}
	return tails
}

// continuesNumber reports whether n begins with a digit, right after a digit and a comma.
func (n *Node) continuesNumber() bool {
	digit := func(offset int) bool { return unicode.IsDigit(n.source.at(n.start + offset)) }
	return n.start >= 2 && digit(-2) && n.source.at(n.start-1) == ',' && digit(0)
}

func (n *Node) startsLine() bool {
	for i := n.start - 1; i >= n.source.lineStart(n.start); i-- {
		if r := n.source.runes[i]; r != ' ' && r != '-' {
			return false
		}
	}
	return true
}

// cutExpression reports whether a comment starts inside brackets or a string,
// the only places where an expression can hold a #.
func cutExpression(text string) bool {
	depth, quote, escaped := 0, rune(0), false
	for _, r := range text {
		switch {
		case escaped:
			escaped = false
		case quote != 0:
			escaped = r == '\\'
			if r == quote {
				quote = 0
			}
		case strings.ContainsRune("\"'`", r):
			quote = r
		case strings.ContainsRune("([{", r):
			depth++
		case strings.ContainsRune(")]}", r):
			depth--
		}
	}
	return depth > 0 || quote != 0
}

// cutText reports whether the comment after free text reads as more of that
// text: "order #${payload.id}", "ticket #12" or "#general".
func cutText(n *Node) bool {
	space, comment, _ := strings.Cut(n.trailer, "#")
	open := strings.LastIndex(n.Text, "${")
	switch {
	case open >= 0 && !strings.Contains(n.Text[open:], "}"):
		return true
	case n.Type != StringType && n.Text != "":
		return strings.HasPrefix(comment, "${")
	case strings.HasPrefix(strings.TrimSpace(comment), "${"), open < 0 && strings.Contains(comment, "${"):
		return true
	}
	return len(space) <= 1 && comment != "" && comment[0] != ' ' && comment[0] != '\t'
}

func (p *parser) cutShort(n *Node) {
	at := n.source.pos(n.locate(len(n.Text)) + strings.IndexByte(n.trailer, '#'))
	p.Add(at, "yaml-comment", `YAML reads " #" as the start of a comment, which cuts the value short`, hintQuotes+", or move the comment to its own line")
}

// checkText checks a value in which any string is free text.
func (p *parser) checkText(n *Node) {
	p.checkPlain(n)
	if n.trailer != "" && cutText(n) {
		p.cutShort(n)
	}
	for _, item := range n.Items {
		p.checkText(item)
	}
	for _, f := range n.Fields {
		p.checkText(f.Value)
	}
}
