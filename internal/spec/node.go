package spec

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"

	"baton.example/baton/internal/expr"
)

// Type is the JSON type of a Node.
type Type uint8

// The types.
const (
	NullType Type = iota
	BoolType
	NumberType
	StringType
	ListType
	MapType
)

// Node is one value of a document, with aliases and merge keys resolved.
type Node struct {
	Type Type
	// Text is a scalar as it was typed, without quotes and escapes.
	Text   string
	Items  []*Node
	Fields []Field

	source *source
	start  int
	// quote is the character that opens the scalar, or 0 if it is plain.
	quote rune
	// trailer is the comment after a plain scalar, with the space before it.
	trailer string
}

// Field is one entry of a mapping.
type Field struct{ Key, Value *Node }

// Given reports whether the document has this value.
func (n *Node) Given() bool { return n != nil }

// Or returns the text, or a default if the value was left out.
func (n *Node) Or(fallback string) string {
	if n == nil {
		return fallback
	}
	return n.Text
}

// Get returns the value of a mapping's field, or nil.
func (n *Node) Get(key string) *Node {
	if n != nil {
		for _, f := range n.Fields {
			if f.Key.Text == key {
				return f.Value
			}
		}
	}
	return nil
}

// Data returns the node as an expr value, taking `${` as plain text.
func (n *Node) Data() any {
	switch n.Type {
	case BoolType:
		return strings.EqualFold(n.Text, "true")
	case NumberType:
		return expr.Number(n.Text)
	case StringType:
		return n.Text
	case ListType:
		list := make([]any, len(n.Items))
		for i, item := range n.Items {
			list[i] = item.Data()
		}
		return list
	case MapType:
		object := make(map[string]any, len(n.Fields))
		for _, f := range n.Fields {
			object[f.Key.Text] = f.Value.Data()
		}
		return object
	default:
		return nil
	}
}

// Pos returns where the node starts.
func (n *Node) Pos() Pos { return n.source.pos(n.start) }

// PosAt returns where the byte at an offset in Text was typed.
func (n *Node) PosAt(offset int) Pos { return n.source.pos(n.locate(offset)) }

// locate walks Text and the source side by side. They differ only in quoting,
// escapes and white space, so it is enough to pair up what is not white space.
func (n *Node) locate(offset int) int {
	raw, at := n.source.runes, n.start
	switch n.quote {
	case '"', '\'':
		at++
	case '|', '>':
		at = n.source.lineEnd(at)
	}
	end := at
	for i, r := range n.Text {
		if unicode.IsSpace(r) {
			continue
		}
		for at < len(raw) {
			typed, width := n.unescape(raw[at:])
			if !unicode.IsSpace(typed) {
				if i >= offset {
					return at
				}
				at += width
				break
			}
			at += width
		}
		end = at
	}
	return min(end, len(raw))
}

// unescape measures the first character of raw. Of an escape's meaning it keeps
// only whether it is white space.
func (n *Node) unescape(raw []rune) (r rune, width int) {
	switch {
	case n.quote == '\'' && raw[0] == '\'':
		return '\'', 2
	case n.quote != '"' || raw[0] != '\\' || len(raw) < 2:
		return raw[0], 1
	case strings.ContainsRune("nrtvfNLP_ \t\n", raw[1]):
		return ' ', 2
	}
	width = min(2+hexDigits[raw[1]], len(raw))
	code, err := strconv.ParseInt(string(raw[2:width]), 16, 32)
	if err != nil {
		return raw[1], 2
	}
	if utf16.IsSurrogate(rune(code)) {
		width *= 2
	}
	return rune(code), width
}

var hexDigits = map[rune]int{'x': 2, 'u': 4, 'U': 8}

// source is the text of one document, indexed as the YAML parser counts it.
type source struct {
	origin Pos
	runes  []rune
	lines  []int // where each starts
}

func newSource(text string, origin Pos) *source {
	s := &source{origin: origin, runes: []rune(text), lines: []int{0}}
	for i, r := range s.runes {
		if r == '\n' || r == '\u0085' || r == '\u2028' || r == '\u2029' {
			s.lines = append(s.lines, i+1)
		}
	}
	return s
}

func (s *source) index(line, column int) int {
	return min(s.lines[min(max(line, 1), len(s.lines))-1]+max(column, 1)-1, len(s.runes))
}

// line returns the line that holds an index, counting from 0.
func (s *source) line(index int) int {
	next, _ := slices.BinarySearch(s.lines, index+1)
	return next - 1
}

func (s *source) lineStart(index int) int { return s.lines[s.line(index)] }

func (s *source) lineEnd(index int) int {
	if next := s.line(index) + 1; next < len(s.lines) {
		return s.lines[next] - 1
	}
	return len(s.runes)
}

func (s *source) at(index int) rune {
	if index >= len(s.runes) {
		return 0
	}
	return s.runes[index]
}

func (s *source) pos(index int) Pos {
	line := s.line(index)
	if line == 0 {
		return Pos{s.origin.File, s.origin.Line, s.origin.Column + index}
	}
	return Pos{s.origin.File, s.origin.Line + line, index - s.lines[line] + 1}
}
