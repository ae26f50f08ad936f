// Package spec reads definitions: YAML or JSON files become typed documents in
// which every value knows its position.
//
// The struct of each kind drives decoding, the errors for unknown fields, and
// the JSON Schema for editors. A new kind is a struct and a row in kinds.
package spec

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"path"
	"reflect"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"baton.example/baton/internal/expr"
)

var kinds = map[string]reflect.Type{
	"flow":         reflect.TypeFor[Flow](),
	"machine":      reflect.TypeFor[Machine](),
	"notification": reflect.TypeFor[Notification](),
	"channel":      reflect.TypeFor[Channel](),
	"contact":      reflect.TypeFor[Contact](),
	"vars":         reflect.TypeFor[Vars](),
	"broker":       reflect.TypeFor[Broker](),
	"action":       reflect.TypeFor[Action](),
	"hook":         reflect.TypeFor[Hook](),
	"alert":        reflect.TypeFor[Alert](),
	"target":       reflect.TypeFor[Target](),
	"test":         reflect.TypeFor[Test](),
}

// File is the content of a file, or of a request, with the name that problems cite.
type File struct {
	Name string
	Text []byte
}

// Limits bounds one document. A field left zero takes its default.
type Limits struct {
	// Bytes bounds the text, and apart from that what aliases add. The default is 1 MiB.
	Bytes int
	// Nesting bounds the depth of lists and mappings. The default is 100.
	Nesting int
}

// Document is one definition.
type Document struct {
	Kind, Name string
	// Pos is where the name stands.
	Pos Pos
	// Source is the document's own text, comments included.
	Source string
	// Hash is equal for documents with the same meaning and the same comments.
	Hash string
	// Body points to the kind's struct, such as *Flow.
	Body any
	// Base is the version that its Stamp names, or zero.
	Base int64
}

// Meta holds the fields that every kind has.
type Meta struct {
	Mapping
	Kind        Text  `spec:"kind,required" doc:"What the document defines."`
	Name        Name  `spec:"name,required" doc:"A name in any script, unique within the kind."`
	Description Prose `spec:"description" doc:"A note for people."`
}

// Parse reads every document of the files. It returns those that are sound,
// and the problems of the others.
func Parse(limits Limits, files ...File) ([]*Document, Problems) {
	return ParseUnknown(limits, nil, files...)
}

// Known identifies a document that has been read before.
type Known struct{ Kind, Name, Hash string }

// ParseUnknown is Parse, but does not read again a document whose Source is among
// the known ones. That document has no Body, and its Pos is where its text begins.
func ParseUnknown(limits Limits, known map[string]Known, files ...File) ([]*Document, Problems) {
	p := parser{limits: Limits{cmp.Or(limits.Bytes, 1<<20), cmp.Or(limits.Nesting, 100)}, known: known}
	var documents []*Document
	seen := map[[2]string]Pos{}
	for _, file := range files {
		for _, part := range p.split(file) {
			doc := p.document(part)
			if doc == nil {
				continue
			}
			id := [2]string{doc.Kind, doc.Name}
			if first, ok := seen[id]; ok {
				p.Add(doc.Pos, "duplicate-name", fmt.Sprintf("%s %s is also defined at %s", doc.Kind, Quote(doc.Name), first), "rename or remove one")
				continue
			}
			seen[id] = doc.Pos
			documents = append(documents, doc)
		}
	}
	return documents, p.Problems
}

type parser struct {
	limits Limits
	known  map[string]Known
	// ordered lists the keys of the current document whose order has a meaning, such as its states.
	ordered []any
	// bases holds the stamps of the current file, by kind and name.
	bases map[[2]string]int64
	Problems
}

// part is the text of one document.
type part struct {
	text   string
	origin Pos
	json   bool
}

// comment also matches a # within a quoted value, which errs on the side of storing an edit.
var comment = regexp.MustCompile(`(?m)(?:^|[ \t])#.*`)

func (p part) comments() (comments []any) {
	if !p.json {
		for _, text := range comment.FindAllString(p.text, -1) {
			comments = append(comments, strings.TrimSpace(text))
		}
	}
	return comments
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func (p *parser) split(file File) []part {
	start := Pos{file.Name, 1, 1}
	decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), file.Text)
	text := lineEnds.Replace(string(decoded))
	if bad := badByte(text); err != nil || bad >= 0 {
		p.Add(advance(start, text[:max(bad, 0)]), "encoding", "the file is not UTF-8 text", "save it as UTF-8")
		return nil
	}
	text = p.unstamp(text)
	parts, offset, err := splitJSON(text, start)
	switch {
	case err == nil:
		return parts
	case strings.EqualFold(path.Ext(file.Name), ".json"):
		line := text[strings.LastIndexByte(text[:offset], '\n')+1:]
		line, _, _ = strings.Cut(line, "\n")
		p.Add(advance(start, text[:offset]), "syntax", "invalid JSON: "+err.Error(), TypingHint(line))
		return nil
	}
	return splitYAML(text, start)
}

// badByte returns the offset of the first NUL or invalid byte, or -1.
func badByte(text string) int {
	for i, r := range text {
		if r == 0 || r == utf8.RuneError && !strings.HasPrefix(text[i:], "\uFFFD") {
			return i
		}
	}
	return -1
}

// advance returns the position after text.
func advance(p Pos, text string) Pos {
	if last := strings.LastIndexByte(text, '\n'); last >= 0 {
		p.Line, p.Column, text = p.Line+strings.Count(text, "\n"), 1, text[last+1:]
	}
	p.Column += utf8.RuneCountInString(text)
	return p
}

// document returns nil for a part that is empty or has problems.
func (p *parser) document(part part) *Document {
	if len(part.text) > p.limits.Bytes {
		p.Add(part.origin, "too-large", fmt.Sprintf("the definition is %d bytes; the limit is %d (--max-definition-size)", len(part.text), p.limits.Bytes), "split it into several documents")
		return nil
	}
	text := part.text
	if !strings.HasSuffix(text, "\n") {
		text += "\n" // or a block scalar would depend on being last in its file
	}
	if k, ok := p.known[text]; ok {
		return &Document{Kind: k.Kind, Name: k.Name, Pos: part.origin, Source: text, Hash: k.Hash}
	}
	before := len(p.Problems)
	read := p.readYAML
	if part.json {
		read = p.readJSON
	}
	root := read(text, newSource(text, part.origin))
	if root == nil || len(p.Problems) > before {
		return nil
	}
	kind := root.Get("kind")
	switch {
	case root.Type != MapType:
		p.Add(root.Pos(), "type", "a document must be a mapping with kind and name", cmp.Or(TypingHint(root.Text), "put a line of --- between documents"))
		return nil
	case kind == nil:
		p.Add(root.Pos(), "missing-field", `the document has no "kind"`, "add one, such as kind: flow")
		return nil
	case kinds[kind.Text] == nil:
		p.Unknown(kind.Pos(), "kind", kind.Text, maps.Keys(kinds))
		return nil
	}
	p.ordered = nil
	body := reflect.New(kinds[kind.Text])
	p.decode(root, body.Elem(), &field{name: "the " + kind.Text})
	if len(p.Problems) > before {
		return nil
	}
	name, hash := root.Get("name"), sha256.Sum256(expr.Encode([]any{root.Data(), p.ordered, part.comments()}))
	return &Document{kind.Text, name.Text, name.Pos(), strings.Clone(text), hex.EncodeToString(hash[:]), body.Interface(), p.bases[[2]string{kind.Text, name.Text}]}
}

func (p *parser) tooDeep(at Pos) {
	p.Add(at, "too-deep", fmt.Sprintf("the nesting is deeper than the limit of %d (--max-nesting)", p.limits.Nesting), "flatten the value")
}

// distinct drops and reports the keys that a mapping repeats, and returns the set of keys.
func (p *parser) distinct(n *Node) map[string]*Node {
	seen := make(map[string]*Node, len(n.Fields))
	kept := n.Fields[:0]
	for _, f := range n.Fields {
		if first := seen[f.Key.Text]; first != nil {
			p.Add(f.Key.Pos(), "duplicate-key", fmt.Sprintf("%s is already set on line %d", Quote(f.Key.Text), first.Pos().Line), "remove one, or add the - or --- that is missing between them")
			continue
		}
		seen[f.Key.Text] = f.Key
		kept = append(kept, f)
	}
	n.Fields = kept
	return seen
}
