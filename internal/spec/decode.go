package spec

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Mapping is embedded in each struct of a document, and holds the node it was read from.
type Mapping struct{ *Node }

func (m *Mapping) bind(n *Node) { m.Node = n }

// Named is one entry of a mapping whose keys the user chooses.
type Named[T any] struct {
	Name  Name
	Value T
}

// field is what a struct's tags say: `spec:"name,options" doc:"…" enum:"a,b" min:"1" max:"9"`.
// One without a name is only the short form, or the rest.
type field struct {
	name, doc string
	index     []int
	enum      []string
	min, max  int
	// The options.
	required bool
	one      bool // one item may stand for a list of one
	short    bool // this field's value may stand for the whole mapping
	named    bool // a slice of Named, written as a mapping
	blank    bool // an entry of that mapping may have nothing after its name
	rest     bool // a slice of Named for the keys that no other field has
}

var fieldCache sync.Map // reflect.Type to []*field

func fieldsOf(t reflect.Type) []*field {
	if cached, ok := fieldCache.Load(t); ok {
		return cached.([]*field)
	}
	var fields []*field
	for _, sf := range reflect.VisibleFields(t) {
		tag, ok := sf.Tag.Lookup("spec")
		if !ok {
			continue
		}
		name, options, _ := strings.Cut(tag, ",")
		has := func(option string) bool { return slices.Contains(strings.Split(options, ","), option) }
		bound := func(key string, fallback int) int {
			if n, err := strconv.Atoi(sf.Tag.Get(key)); err == nil {
				return n
			}
			return fallback
		}
		f := &field{
			name: name, doc: sf.Tag.Get("doc"), index: sf.Index,
			min: bound("min", -math.MaxInt32), max: bound("max", math.MaxInt32),
			required: has("required"), one: has("one"), short: has("short"), named: has("named"), blank: has("blank"), rest: has("rest"),
		}
		if enum, ok := sf.Tag.Lookup("enum"); ok {
			f.enum = strings.Split(enum, ",")
		}
		fields = append(fields, f)
	}
	fieldCache.Store(t, fields)
	return fields
}

var leafType = reflect.TypeFor[leaf]()

// decode fills v, which is a leaf, a struct, or a pointer to or slice of those.
func (p *parser) decode(n *Node, v reflect.Value, f *field) {
	switch {
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		p.decode(n, v.Elem(), f)
	case v.Kind() == reflect.Slice && f.named:
		p.decodeNamed(n, v, f)
	case v.Kind() == reflect.Slice:
		p.decodeList(n, v, f)
	case v.Type().Implements(leafType):
		v.Field(0).Set(reflect.ValueOf(n))
		v.Interface().(leaf).check(p, f)
	default:
		p.decodeStruct(n, v, f)
	}
}

func (p *parser) decodeList(n *Node, v reflect.Value, f *field) {
	items := n.Items
	switch {
	case n.Type != ListType && f.one:
		items = []*Node{n}
	case n.Type != ListType:
		p.wrongType(n, f, "a list")
	case len(items) == 0 && f.required:
		p.Add(n.Pos(), "empty", f.name+" is empty", "give it at least one item")
	}
	v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	for i, item := range items {
		p.decode(item, v.Index(i), f)
	}
}

func (p *parser) decodeNamed(n *Node, v reflect.Value, f *field) {
	if n.Type != MapType {
		p.wrongType(n, f, "a mapping")
	}
	for _, entry := range n.Fields {
		p.ordered = append(p.ordered, entry.Key.Text)
		p.appendNamed(entry, v, f)
	}
}

func (p *parser) appendNamed(entry Field, list reflect.Value, f *field) {
	item := reflect.New(list.Type().Elem()).Elem()
	p.decode(entry.Key, item.Field(0), &field{name: "the name"})
	p.decode(entry.Value, item.Field(1), &field{name: Quote(entry.Key.Text), required: true, blank: f.blank})
	list.Set(reflect.Append(list, item))
}

func (p *parser) decodeStruct(n *Node, v reflect.Value, parent *field) {
	v.Addr().Interface().(interface{ bind(*Node) }).bind(n)
	fields := fieldsOf(v.Type())
	if n.Type == NullType && parent.blank {
		return
	}
	if n.Type != MapType {
		if i := slices.IndexFunc(fields, func(f *field) bool { return f.short }); i >= 0 {
			short := *fields[i]
			short.name = parent.name
			p.decode(n, v.FieldByIndex(short.index), &short)
		} else {
			p.wrongType(n, parent, "a mapping")
		}
		return
	}
	misspelled, before := false, len(p.Problems)
	for _, entry := range n.Fields {
		if i := slices.IndexFunc(fields, func(f *field) bool { return f.name == entry.Key.Text && f.name != "" }); i >= 0 {
			p.decode(entry.Value, v.FieldByIndex(fields[i].index), fields[i])
			continue
		}
		if i := slices.IndexFunc(fields, func(f *field) bool { return f.rest }); i >= 0 {
			p.appendNamed(entry, v.FieldByIndex(fields[i].index), fields[i])
			continue
		}
		misspelled = true
		var names []string
		for _, f := range fields {
			if f.name != "" {
				names = append(names, f.name)
			}
		}
		p.Unknown(entry.Key.Pos(), "field", entry.Key.Text, slices.Values(names))
		if hint := TypingHint(entry.Key.Text); hint != "" {
			p.Problems[len(p.Problems)-1].Hint = hint
		}
	}
	for _, f := range fields {
		if f.required && !misspelled && n.Get(f.name) == nil {
			p.Missing(n.Pos(), fmt.Sprintf("%q is missing", f.name), f.doc)
		}
	}
	if whole, ok := v.Interface().(interface{ verify(*parser) }); ok && len(p.Problems) == before {
		whole.verify(p)
	}
}
