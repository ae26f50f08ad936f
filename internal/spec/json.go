package spec

import (
	"encoding/json/jsontext"
	"errors"
	"io"
	"strings"
	"unicode/utf8"
)

// JSON has a reader of its own because it is not quite YAML: the YAML parser
// refuses the surrogate pairs in which many encoders write emoji.

func newJSONDecoder(text string) *jsontext.Decoder {
	return jsontext.NewDecoder(strings.NewReader(text), jsontext.AllowDuplicateNames(true))
}

// splitJSON cuts a series of documents, or of arrays of documents. With an error
// it returns that error's offset.
func splitJSON(text string, at Pos) (parts []part, offset int, err error) {
	d := newJSONDecoder(text)
	for err == nil {
		if kind := d.PeekKind(); kind == ']' || kind == '[' && d.StackDepth() == 0 {
			_, err = d.ReadToken()
			continue
		}
		var value jsontext.Value
		if value, err = d.ReadValue(); err == nil {
			start := int(d.InputOffset()) - len(value)
			at, offset = advance(at, text[offset:start]), start
			parts = append(parts, part{text[start : start+len(value)], at, true})
		}
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return nil, min(int(syntax.ByteOffset), len(text)), syntax.Err
	}
	if !errors.Is(err, io.EOF) {
		return nil, offset, err
	}
	return parts, 0, nil
}

type jsonReader struct {
	*parser
	decoder *jsontext.Decoder
	text    string
	source  *source
	// offset and index are one place, in bytes and in characters.
	offset, index int
}

func (p *parser) readJSON(text string, s *source) *Node {
	r := jsonReader{parser: p, decoder: newJSONDecoder(text), text: text, source: s}
	return r.node()
}

// node returns nil after a problem that ends the reading.
func (r *jsonReader) node() *Node {
	start := len(r.text) - len(strings.TrimLeft(r.text[r.decoder.InputOffset():], " \t\n,:"))
	r.index, r.offset = r.index+utf8.RuneCountInString(r.text[r.offset:start]), start
	n := &Node{source: r.source, start: r.index}
	token, err := r.decoder.ReadToken()
	if err != nil {
		r.Add(n.Pos(), "syntax", err.Error(), "")
		return nil
	}
	switch token.Kind() {
	case '[':
		n.Type = ListType
		return r.children(n, ']')
	case '{':
		n.Type = MapType
		return r.children(n, '}')
	case '"':
		n.Type, n.quote = StringType, '"'
	case '0':
		n.Type = NumberType
	case 't', 'f':
		n.Type = BoolType
	default:
		n.Type = NullType
	}
	n.Text = token.String()
	return n
}

func (r *jsonReader) children(n *Node, closer jsontext.Kind) *Node {
	if r.decoder.StackDepth() > r.limits.Nesting {
		r.tooDeep(n.Pos())
		return nil
	}
	var key *Node
	for r.decoder.PeekKind() != closer {
		switch child := r.node(); {
		case child == nil:
			return nil
		case n.Type == ListType:
			n.Items = append(n.Items, child)
		case key == nil:
			key = child
		default:
			n.Fields, key = append(n.Fields, Field{key, child}), nil
		}
	}
	_, _ = r.decoder.ReadToken() // the closer, just seen
	r.distinct(n)
	return n
}
