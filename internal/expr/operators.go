package expr

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"time"

	"github.com/expr-lang/expr/ast"
)

// errKinds says that an operator does not take operands of these types. The
// caller, which knows how they were written, words the message.
var errKinds = errors.New("the types do not match")

type operator func(f *frame, a, b any) (any, error)

func (c *compiler) unary(n *ast.UnaryNode) evaluator {
	x := c.operand(n.Node)
	if n.Operator == "!" || n.Operator == "not" {
		return func(f *frame) (any, error) {
			b, err := x.bool(f)
			return !b, err
		}
	}
	return func(f *frame) (any, error) {
		v, err := x.eval(f)
		if err != nil {
			return nil, err
		}
		switch v.(type) {
		case Number, time.Duration:
			if n.Operator == "-" {
				return f.negate(v)
			}
			return v, nil
		}
		return nil, x.isNot("a number", v)
	}
}

func (f *frame) negate(v any) (any, error) {
	n, ok := v.(Number)
	if !ok {
		return f.arithmetic("-", time.Duration(0), v)
	}
	if n[0] == '-' || n == "0" {
		return Number(strings.TrimPrefix(string(n), "-")), nil
	}
	return "-" + n, f.spend(cost(v))
}

func (c *compiler) binary(n *ast.BinaryNode, lenient bool) evaluator {
	switch n.Operator {
	case "??":
		return coalesce(c.lower(n.Left, true), c.lower(n.Right, lenient))
	case "&&", "and":
		return shortCircuit(c.operand(n.Left), c.operand(n.Right), false)
	case "||", "or":
		return shortCircuit(c.operand(n.Left), c.operand(n.Right), true)
	}
	left, right, apply := c.operand(n.Left), c.operand(n.Right), c.operator(n)
	return func(f *frame) (any, error) {
		a, err := left.eval(f)
		if err != nil {
			return nil, err
		}
		b, err := right.eval(f)
		if err != nil {
			return nil, err
		}
		v, err := apply(f, a, b)
		if errors.Is(err, errKinds) {
			return nil, fmt.Errorf("cannot apply %s to %s (%s) and %s (%s)%s", n.Operator, left, kind(a), right, kind(b), conversionHint(a, b))
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", brief(n.String()), err)
		}
		return v, nil
	}
}

func conversionHint(a, b any) string {
	if _, ok := a.(string); ok {
		a, b = b, a
	}
	if _, ok := b.(string); ok {
		switch a.(type) {
		case Number:
			return "; convert one with float() or string()"
		case time.Time:
			return "; convert the string with date() or duration()"
		case time.Duration:
			return "; convert the string with duration() or date()"
		}
	}
	return ""
}

func coalesce(left, right evaluator) evaluator {
	return func(f *frame) (any, error) {
		if v, err := left(f); v != nil || err != nil {
			return v, err
		}
		return right(f)
	}
}

func shortCircuit(left, right operand, decisive bool) evaluator {
	return func(f *frame) (any, error) {
		if b, err := left.bool(f); b == decisive || err != nil {
			return b, err
		}
		return right.bool(f)
	}
}

// operator picks what n does. Its operands have just been compiled.
func (c *compiler) operator(n *ast.BinaryNode) operator {
	switch n.Operator {
	case "==", "!=":
		want := n.Operator == "=="
		return func(f *frame, a, b any) (any, error) {
			same, err := f.equal(a, b, 0)
			return same == want, err
		}
	case "<":
		return ordering(-1, -1)
	case "<=":
		return ordering(-1, 0)
	case ">":
		return ordering(1, 1)
	case ">=":
		return ordering(0, 1)
	case "in":
		c.noteGuard(n)
		return (*frame).in
	case "..":
		return (*frame).span
	case "contains":
		return stringTest(strings.Contains)
	case "startsWith":
		return stringTest(strings.HasPrefix)
	case "endsWith":
		return stringTest(strings.HasSuffix)
	case "matches":
		return c.matches(n.Right)
	}
	return func(f *frame, a, b any) (any, error) { return f.arithmetic(n.Operator, a, b) }
}

// noteGuard records that `"name" in a.b` expects a.b.name to be absent at times.
func (c *compiler) noteGuard(n *ast.BinaryNode) {
	name, ok := c.stringOf(n.Left)
	if !ok || c.err != nil || !c.isRootPath(n.Right) {
		return
	}
	read := &c.reads[len(c.reads)-1]
	guard := Read{Root: read.Root, Path: append(slices.Clone(read.Path), name), Optional: true}
	c.guards = append(c.guards, guard)
	// Anything else may be a list, of which `in` reads every item.
	if len(read.Path) == 0 && ScopeOf(Steps, Data, Vars).Has(read.Root) {
		*read = guard
	}
}

// isRootPath reports whether n is a root followed only by constant fields.
func (c *compiler) isRootPath(n ast.Node) bool {
	switch n := n.(type) {
	case *ast.ChainNode:
		return c.isRootPath(n.Node)
	case *ast.MemberNode:
		_, isConstant := c.stringOf(n.Property)
		return isConstant && c.isRootPath(n.Node)
	case *ast.IdentifierNode:
		root, ok := rootNamed(n.Value)
		return ok && c.scope.Has(root)
	}
	return false
}

func ordering(low, high int) operator {
	return func(f *frame, a, b any) (any, error) {
		order, err := f.compare(a, b)
		return low <= order && order <= high, err
	}
}

func stringTest(test func(s, part string) bool) operator {
	return func(f *frame, a, b any) (any, error) {
		s, part, ok := both[string](a, b)
		if !ok {
			return nil, errKinds
		}
		return test(s, part), f.spend(cost(a) + cost(b))
	}
}

func both[T any](a, b any) (x, y T, ok bool) {
	if x, ok = a.(T); ok {
		y, ok = b.(T)
	}
	return x, y, ok
}

// span makes the list a..b.
func (f *frame) span(a, b any) (any, error) {
	from, ok1 := toInt(a)
	to, ok2 := toInt(b)
	if !ok1 || !ok2 {
		return nil, errors.New("a range needs two whole numbers")
	}
	if to < from {
		return []any{}, nil
	}
	if to-from < 0 { // it overflowed
		return nil, errBudget
	}
	if err := f.spendEach(to-from, 2*itemCost); err != nil {
		return nil, err
	}
	list := make([]any, to-from+1)
	for i := range list {
		list[i] = intValue(from + i)
	}
	return list, nil
}

func (c *compiler) matches(right ast.Node) operator {
	var fixed *pattern
	if source, ok := c.stringOf(right); ok {
		var err error
		if fixed, err = compilePattern(source); err != nil {
			c.fail(right, "%v", err)
		}
	}
	return func(f *frame, a, b any) (any, error) {
		s, source, ok := both[string](a, b)
		if !ok {
			return nil, errKinds
		}
		p := fixed
		if p == nil {
			var err error
			if p, err = compilePattern(source); err != nil {
				return nil, err
			}
			f.left -= 50 * (p.size + len(source)) // checked next
		}
		if err := f.spendText(p.size, len(s)); err != nil {
			return nil, err
		}
		return p.MatchString(s), nil
	}
}

// A pattern is a regular expression, with the most work it does for one byte.
type pattern struct {
	*regexp.Regexp
	size int
}

func compilePattern(source string) (*pattern, error) {
	const limit = 1000
	if len(source) > limit {
		return nil, fmt.Errorf("the regular expression is too long; the limit is %d bytes", limit)
	}
	parsed, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return nil, err
	}
	program, err := syntax.Compile(parsed.Simplify())
	if err != nil {
		return nil, err
	}
	re, err := regexp.Compile(source)
	return &pattern{re, len(program.Inst)}, err
}
