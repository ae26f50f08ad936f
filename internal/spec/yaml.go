package spec

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"
)

// splitYAML cuts a file at its document markers, which YAML allows nowhere else
// at the start of a line. Cutting first lets each document keep its text, meet
// the size limit before it is parsed, and fail alone.
func splitYAML(text string, at Pos) []part {
	var parts []part
	start, offset, filled := 0, 0, false
	cut := func(end, next int) {
		if filled {
			parts = append(parts, part{text: text[start:end], origin: at})
		}
		at, start, filled = advance(at, text[start:next]), next, false
	}
	for line := range strings.Lines(text) {
		end := offset + len(line)
		switch {
		case isMarker(line, "..."):
			cut(offset, end)
		case isMarker(line, "---"):
			if filled || start == offset { // otherwise what came before is this document's heading
				next := offset
				if strings.TrimSpace(line) == "---" {
					next = end
				}
				cut(offset, next)
			}
			filled = hasContent(line[3:])
		case line[0] != '%':
			filled = filled || hasContent(line)
		}
		offset = end
	}
	cut(offset, offset)
	return parts
}

func isMarker(line, marker string) bool {
	rest, ok := strings.CutPrefix(line, marker)
	return ok && (rest == "" || strings.ContainsRune(" \t\n", rune(rest[0])))
}

func hasContent(line string) bool {
	line = strings.TrimSpace(line)
	return line != "" && line[0] != '#'
}

type yamlReader struct {
	*parser
	source *source
	// aliases counts those being expanded, and added is the size of what they gave.
	aliases, added int
	stopped        bool
}

func (p *parser) readYAML(text string, s *source) *Node {
	var root *Node
	loader, err := yaml.NewLoader(strings.NewReader(text))
	for err == nil {
		var doc yaml.Node
		if err = loader.Load(&doc); err != nil || len(doc.Content) == 0 {
			continue
		}
		r := yamlReader{parser: p, source: s}
		switch n := r.node(doc.Content[0], 1); {
		case n.Type == NullType:
		case root == nil:
			root = n
		default:
			p.Add(n.Pos(), "syntax", "a second document starts here", "put a line of --- between documents")
		}
	}
	if !errors.Is(err, io.EOF) {
		p.syntaxError(err, text, s)
	}
	return root
}

func (p *parser) syntaxError(err error, text string, s *source) {
	load, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		p.Add(s.origin, "syntax", "invalid YAML: "+err.Error(), "")
		return
	}
	at := s.index(load.Mark.Line, load.Mark.Column)
	if load.Stage == yaml.ReaderStage {
		at = len([]rune(text[:min(load.Mark.Index, len(text))]))
	}
	if strings.Contains(load.Message, "max depth") {
		p.tooDeep(s.pos(at))
		return
	}
	// The parser often notices a mistake a line late, and then says where the construct began.
	suspects := []int{at, max(s.lineStart(at)-1, 0)}
	if load.ContextMark.Line > 0 {
		suspects = append(suspects, s.index(load.ContextMark.Line, load.ContextMark.Column))
	}
	for _, suspect := range suspects {
		start := s.lineStart(suspect)
		if hint, column := lineHint(string(s.runes[start:s.lineEnd(suspect)])); hint != "" {
			p.Add(s.pos(start+column), "syntax", "invalid YAML: "+load.Message, hint)
			return
		}
	}
	p.Add(s.pos(at), "syntax", "invalid YAML: "+load.Message, `check the indentation; if a value holds ": " or starts with a symbol, put it in quotes`)
}

func (r *yamlReader) node(y *yaml.Node, depth int) *Node {
	n := &Node{source: r.source, start: r.source.index(y.Line, y.Column)}
	if r.aliases > 0 {
		r.added += len(y.Value) + 4
	}
	switch {
	case r.stopped:
		return n
	case r.added > r.limits.Bytes:
		r.Add(n.Pos(), "too-large", fmt.Sprintf("aliases expand the definition past the limit of %d bytes (--max-definition-size)", r.limits.Bytes), "move what is shared to vars or to a called flow")
		r.stopped = true
		return n
	case y.Kind == yaml.AliasNode:
		r.aliases++
		defer func() { r.aliases-- }()
		return r.node(y.Alias, depth)
	case y.Kind != yaml.ScalarNode && depth > r.limits.Nesting:
		r.tooDeep(n.Pos())
		r.stopped = true
		return n
	}
	if y.Anchor != "" && y.Kind == yaml.ScalarNode && r.source.at(n.start) == '&' {
		for n.start += 1 + len([]rune(y.Anchor)); y.Value != "" && unicode.IsSpace(r.source.at(n.start)); {
			n.start++
		}
	}
	// The parser drops a lone "!" without a trace, so look at the source too.
	if y.Style&yaml.TaggedStyle != 0 || r.source.at(n.start) == '!' {
		r.Add(n.Pos(), "yaml-tag", "YAML reads a value that starts with ! as a tag, and drops that part", hintQuotes)
		return n
	}
	switch y.Kind {
	case yaml.SequenceNode:
		n.Type = ListType
		for _, item := range y.Content {
			n.Items = append(n.Items, r.node(item, depth+1))
		}
	case yaml.MappingNode:
		r.mapping(n, y, depth)
	default:
		r.scalar(n, y)
	}
	return n
}

var number = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$`)

// scalar types a value by JSON's rules, so that 0755, NO and a date stay text.
func (r *yamlReader) scalar(n *Node, y *yaml.Node) {
	n.Type, n.Text = StringType, y.Value
	if y.Style != 0 {
		n.quote = r.source.at(n.start)
		return
	}
	switch n.Text {
	case "", "~", "null", "Null", "NULL":
		n.Type = NullType
	case "true", "True", "TRUE", "false", "False", "FALSE":
		n.Type = BoolType
	default:
		if number.MatchString(n.Text) {
			n.Type = NumberType
		}
	}
	end := n.locate(len(n.Text))
	next := end
	for r.source.at(next) == ' ' || r.source.at(next) == '\t' {
		next++
	}
	if r.source.at(next) == '#' {
		n.trailer = string(r.source.runes[end:r.source.lineEnd(end)])
	}
}

func (r *yamlReader) mapping(n *Node, y *yaml.Node, depth int) {
	n.Type = MapType
	var merged []*Node
	for i := 0; i+1 < len(y.Content); i += 2 {
		key, value := r.node(y.Content[i], depth+1), r.node(y.Content[i+1], depth+1)
		switch {
		case r.stopped:
			return
		case key.Type >= ListType:
			r.Add(key.Pos(), "type", "a key must be text", "write expressions as ${...}; if this is text, "+hintQuotes)
		case key.Text == "<<" && key.quote == 0 && value.Type == ListType:
			merged = append(merged, value.Items...)
		case key.Text == "<<" && key.quote == 0:
			merged = append(merged, value)
		default:
			r.checkKey(key, value)
			n.Fields = append(n.Fields, Field{key, value})
		}
	}
	seen := r.distinct(n)
	for _, other := range merged {
		if other.Type != MapType {
			r.Add(other.Pos(), "type", "<< merges only mappings", "write <<: *anchor")
		}
		for _, f := range other.Fields {
			if seen[f.Key.Text] == nil {
				seen[f.Key.Text] = f.Key
				n.Fields = append(n.Fields, f)
			}
		}
	}
}
