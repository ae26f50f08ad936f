package expr

import (
	"fmt"
	"maps"
	"strings"
	"time"
	"unicode"

	"github.com/expr-lang/expr/ast"
)

// A function is a built-in that takes values. Methods are functions whose name
// starts with a dot, and whose first argument is the receiver.
type function struct {
	// params has a letter for each argument: any, string, number, integer, list,
	// object, time or duration. A capital is optional, and * repeats the last.
	// The call pays for going over each argument once, except an "any" or a
	// "view", which is a list that the function does not go over.
	params string
	apply  func(f *frame, args arguments) (any, error)
}

// arguments have been checked against the function's params.
type arguments []any

func (a arguments) string(i int) string         { return a[i].(string) }
func (a arguments) number(i int) Number         { return a[i].(Number) }
func (a arguments) list(i int) []any            { return a[i].([]any) }
func (a arguments) object(i int) map[string]any { return a[i].(map[string]any) }
func (a arguments) time(i int) time.Time        { return a[i].(time.Time) }

// or returns an optional argument, or else fallback.
func (a arguments) or(i int, fallback any) any {
	if i < len(a) {
		return a[i]
	}
	return fallback
}

func (a arguments) int(i, fallback int) int {
	if n, ok := toInt(a.or(i, nil)); ok {
		return n
	}
	return fallback
}

var functions = func() map[string]function {
	all := map[string]function{}
	for _, group := range []map[string]function{valueFunctions, numberFunctions, stringFunctions, listFunctions, timeFunctions} {
		maps.Copy(all, group)
	}
	return all
}()

var paramKinds = map[rune]string{
	's': "a string", 'n': "a number", 'i': "a whole number", 'l': "a list", 'v': "a list",
	'o': "an object", 't': "a time", 'd': "a duration",
}

func (c *compiler) callNode(n *ast.CallNode) evaluator {
	switch callee := n.Callee.(type) {
	case *ast.IdentifierNode:
		return c.call(n, c.reveal(callee, &callee.Value), n.Arguments)
	case *ast.MemberNode:
		if callee.Optional {
			return c.fail(n, "?. cannot call a method; test for nil first")
		}
		name, _ := c.stringOf(callee.Property)
		if meansLen(name) {
			return c.fail(n, "there is no method %s(); write len(%s)", name, brief(callee.Node.String()))
		}
		return c.call(n, "."+name, append([]ast.Node{callee.Node}, n.Arguments...))
	}
	return c.fail(n, "only a function can be called")
}

func (c *compiler) call(n ast.Node, name string, nodes []ast.Node) evaluator {
	if name == "now" && len(nodes) == 0 {
		now := &ast.IdentifierNode{Value: name}
		now.SetLocation(n.Location())
		return c.identifier(now, Read{})
	}
	if l, ok := loops[name]; ok {
		return c.loop(name, l, nodes)
	}
	fn, ok := functions[name]
	if !ok {
		return c.fail(n, "unknown function %q%s", name, didYouMean(name, appendNames(appendNames(nil, functions), loops)))
	}
	params, repeats := strings.CutSuffix(fn.params, "*")
	required := len(strings.TrimRightFunc(params, unicode.IsUpper))
	if len(nodes) < required {
		return c.fail(n, "too few arguments for %s()", name)
	}
	if len(nodes) > len(params) && !repeats {
		return c.fail(n, "too many arguments for %s()", name)
	}
	operands, letters := c.operands(nodes), []rune(strings.ToLower(params))
	c.checkLiterals(name, letters, operands)
	return func(f *frame) (any, error) {
		args, err := evalAll(f, operands)
		if err != nil {
			return nil, err
		}
		for i, arg := range args {
			if err := f.admit(letters[min(i, len(letters)-1)], operands[i], arg); err != nil {
				return nil, fmt.Errorf("%s(): %w", name, err)
			}
		}
		v, err := fn.apply(f, args)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", brief(n.String()), err)
		}
		return v, nil
	}
}

// admit checks an argument's type and pays for it.
func (f *frame) admit(letter rune, o operand, arg any) error {
	want, got := paramKinds[letter], kind(arg)
	if letter == 'i' {
		if _, whole := toInt(arg); whole {
			got = want
		}
	}
	if letter != 'a' && got != want {
		return o.isNot(want, arg)
	}
	if letter == 'a' || letter == 'v' {
		return f.spend(itemCost)
	}
	return f.spend(itemCost + cost(arg))
}
