package expr

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"
)

// A hop is one .field, [index] or [from:to] of a path.
type hop struct {
	node, receiver ast.Node
	optional       bool // written with ?.

	name     string   // of a constant field
	key      *operand // a computed field or index
	isSlice  bool
	from, to *operand
}

// path compiles a name or other operand with the hops that follow it.
func (c *compiler) path(n ast.Node, lenient bool) evaluator {
	base, hops := c.hops(n)
	var start evaluator
	if name, ok := base.(*ast.IdentifierNode); ok {
		optional := lenient || slices.ContainsFunc(hops, func(h hop) bool { return h.optional })
		start = c.identifier(name, Read{Path: constantNames(hops), Optional: optional})
	} else {
		start = c.lower(base, lenient || hops[0].optional)
	}
	if len(hops) == 0 {
		return start
	}
	return func(f *frame) (any, error) {
		v, err := start(f)
		for i := 0; err == nil && i < len(hops); i++ {
			h := &hops[i]
			// ?. excuses the hop that it is part of, and the one before.
			excused := lenient || h.optional || v != nil && i+1 < len(hops) && hops[i+1].optional
			var found bool
			if v, found, err = h.follow(f, v, excused); !found {
				break
			}
		}
		return v, err
	}
}

// hops takes a path apart, first hop first.
func (c *compiler) hops(n ast.Node) (base ast.Node, hops []hop) {
	for {
		var h hop
		switch n := n.(type) {
		case *ast.MemberNode:
			h = hop{node: n, receiver: n.Node, optional: n.Optional}
			var isConstant bool
			if h.name, isConstant = c.stringOf(n.Property); !isConstant {
				h.key = c.optionalOperand(n.Property)
			}
		case *ast.SliceNode:
			h = hop{node: n, receiver: n.Node, optional: n.Optional, isSlice: true}
			h.from, h.to = c.optionalOperand(n.From), c.optionalOperand(n.To)
		case *ast.ChainNode:
			h.receiver = n.Node
		default:
			slices.Reverse(hops)
			return n, hops
		}
		if n = h.receiver; h.node != nil {
			hops = append(hops, h)
			c.nodes++
		}
	}
}

func (c *compiler) optionalOperand(n ast.Node) *operand {
	if n == nil {
		return nil
	}
	return new(c.operand(n))
}

func constantNames(hops []hop) (names []string) {
	for _, h := range hops {
		if h.key != nil || h.isSlice {
			break
		}
		names = append(names, h.name)
	}
	return names
}

// follow takes the hop from v. Finding nothing is an error, unless excused.
func (h *hop) follow(f *frame, v any, excused bool) (next any, found bool, err error) {
	var key any
	switch {
	case v == nil:
	case h.isSlice:
		next, err = h.slice(f, v)
		return next, true, err
	case h.key == nil:
		object, _ := v.(map[string]any)
		if next, found = object[h.name]; !found {
			if fix := h.meant(v, excused); fix != "" {
				return nil, false, fmt.Errorf("%s is absent, as %s is %s; write %s", brief(h.node.String()), brief(h.receiver.String()), kind(v), fix)
			}
		}
	default:
		if key, err = h.key.eval(f); err != nil {
			return nil, false, err
		}
		if next, found, err = f.lookUp(v, key); err != nil && (key != nil || !excused) {
			return nil, false, fmt.Errorf("%s: %w", brief(h.node.String()), err)
		}
	}
	if found || excused {
		return next, found, nil
	}
	return nil, false, h.absent(v, key)
}

// meant returns the right spelling of a field that can only be a slip.
// No ?. or ?? excuses one, or items?.length ?? 0 would always be 0.
func (h *hop) meant(v any, excused bool) string {
	switch v.(type) {
	case time.Time, time.Duration:
		if _, isMethod := timeFunctions["."+h.name]; isMethod {
			return brief(h.node.String()) + "()"
		}
	}
	// An empty list or string may stand for an empty object.
	if empty, hasLen := emptiness(v); hasLen && meansLen(h.name) && (!empty || !excused) {
		return "len(" + brief(h.receiver.String()) + ")"
	}
	return ""
}

// meansLen reports whether a name is another language's for len().
func meansLen(name string) bool { return name == "length" || name == "size" }

func emptiness(v any) (empty, hasLen bool) {
	switch v := v.(type) {
	case []any:
		return len(v) == 0, true
	case string:
		return v == "", true
	}
	return false, false
}

// lookUp finds a field of an object, or an item of a list; -1 is the last.
func (f *frame) lookUp(v, key any) (next any, found bool, err error) {
	switch v := v.(type) {
	case map[string]any:
		name, err := f.fieldName(key)
		if err != nil {
			return nil, false, err
		}
		next, found = v[name]
	case []any:
		i, ok := toInt(key)
		if !ok {
			return nil, false, fmt.Errorf("the index of a list must be a whole number, but is %s", kind(key))
		}
		if i < 0 {
			i += len(v)
		}
		if found = i >= 0 && i < len(v); found {
			next = v[i]
		}
		return next, found, f.spend(cost(key))
	case string:
		// Were this only absent, name[0] ?? "" would always be "".
		if _, isIndex := key.(Number); isIndex && v != "" {
			return nil, false, errors.New("a string has no items; cut it, as in text[:1] or text[-1:]")
		}
	}
	return next, found, nil
}

// fieldName spells a computed name. Names are text, so 42 finds the field "42".
func (f *frame) fieldName(v any) (string, error) {
	switch v := v.(type) {
	case string:
		return v, f.spendText(1, len(v))
	case bool:
		return strconv.FormatBool(v), nil
	case Number:
		name, err := v.plain()
		return name, cmp.Or(err, f.spend(numberCost+len(v)+len(name)))
	}
	return "", fmt.Errorf("the name of a field must be a string or a number, but is %s", kind(v))
}

// AbsentError says that an object, as it is written, lacks a field.
type AbsentError struct{ Object, Field, message string }

func (e *AbsentError) Error() string { return e.message }

func (h *hop) absent(v, key any) error {
	const advice = "; if that is expected, use ?. or ??"
	path, receiver := brief(h.node.String()), brief(h.receiver.String())
	switch v := v.(type) {
	case map[string]any:
		name := h.name
		if h.key != nil {
			name, _ = Text(key) // lookUp has accepted it
			path = fmt.Sprintf("%s[%q]", receiver, brief(name))
		}
		return &AbsentError{receiver, name, path + " is absent" + cmp.Or(didYouMean(name, appendNames(nil, v)), advice)}
	case []any:
		if h.key != nil {
			return fmt.Errorf("%s[%v] is absent, as the list has length %d%s", receiver, key, len(v), advice)
		}
	}
	return fmt.Errorf("%s is absent, as %s is %s%s", path, receiver, kind(v), advice)
}

// slice cuts a list by items, or a string by characters.
func (h *hop) slice(f *frame, v any) (any, error) {
	switch v := v.(type) {
	case []any:
		from, to, err := h.bounds(f, len(v))
		return v[from:to:to], err
	case string:
		from, to, err := h.bounds(f, utf8.RuneCountInString(v))
		return v[byteOffset(v, from):byteOffset(v, to)], cmp.Or(err, f.spendText(2, len(v)))
	}
	return nil, operand{node: h.receiver}.isNot("a list or a string", v)
}

func (h *hop) bounds(f *frame, length int) (from, to int, err error) {
	bounds := [2]int{0, length}
	for i, bound := range [2]*operand{h.from, h.to} {
		if bound == nil {
			continue
		}
		at, err := bound.int(f)
		if err != nil {
			return 0, 0, err
		}
		if at < 0 {
			at += length
		}
		bounds[i] = min(max(at, 0), length)
	}
	return min(bounds[0], bounds[1]), bounds[1], nil
}
