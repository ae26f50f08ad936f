package diagram

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/mattn/go-runewidth"
)

// oneLine turns all that could end a line, or drive a terminal, into single spaces.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.In(r, unicode.Cc, unicode.Bidi_Control)
	}), " ")
}

// escape rewrites the ASCII punctuation of a text, except the harmless, and what only joins two words.
func escape(text, harmless string, spell func(rune) string) string {
	runes := []rune(oneLine(text))
	inWord := func(i int) bool {
		return i >= 0 && i < len(runes) && (unicode.IsLetter(runes[i]) || unicode.IsDigit(runes[i]))
	}
	var out strings.Builder
	for i, r := range runes {
		joins := strings.ContainsRune("._-", r) && inWord(i-1) && inWord(i+1) && !strings.EqualFold(string(runes[max(i-3, 0):i]), "www")
		if r > unicode.MaxASCII || r == ' ' || inWord(i) || joins || strings.ContainsRune(harmless, r) {
			out.WriteRune(r)
		} else {
			out.WriteString(spell(r))
		}
	}
	return out.String()
}

// markdown keeps a text from being read as Markdown or HTML, in a heading, a paragraph or a cell.
func markdown(text string) string {
	return escape(text, `,;?/"'{}(`, func(r rune) string {
		if r == '<' { // not every renderer honours a backslash before a tag
			return "&lt;"
		}
		return `\` + string(r)
	})
}

// The width of a label in columns, and its most lines. The tables have the whole text.
const labelWidth, labelLines = 36, 4

// mermaid makes a label of some lines of text, which nothing in them can break out of.
func mermaid(lines ...string) string {
	var out []string
	for _, line := range lines {
		for _, part := range wrap(oneLine(line)) {
			part = escape(part, ",/?", func(r rune) string { return fmt.Sprintf("#%d;", r) })
			// Mermaid finds "direction TB" anywhere in a line, even in quotes.
			out = append(out, direction.ReplaceAllString(part, "$1#32;"))
		}
	}
	if len(out) == 0 {
		return "#32;"
	}
	return strings.Join(out, "<br>")
}

// wrap breaks a text after spaces and slashes, or failing those anywhere.
func wrap(text string) (lines []string) {
	for text != "" {
		if len(lines) == labelLines-1 {
			return append(lines, runewidth.Truncate(text, labelWidth, "…"))
		}
		line := runewidth.Truncate(text, labelWidth, "")
		if i := strings.LastIndexAny(line, " /"); line != text && i > 0 {
			line = line[:i+1]
		}
		lines, text = append(lines, strings.TrimSpace(line)), text[len(line):]
	}
	return lines
}

var direction = regexp.MustCompile(`(?i)(direction) `)
