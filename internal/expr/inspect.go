package expr

import (
	"fmt"
	"slices"

	"github.com/expr-lang/expr/ast"
)

// Canonical spells e in one way, whatever its spacing and quotes.
func (e *Expr) Canonical() string { return e.root.node.String() }

// Exprs returns the expressions of a template that is one string, and whether there is text around them.
func (t *Template) Exprs() (exprs []*Expr, text bool) {
	for _, p := range t.parts {
		if p.expr != nil {
			exprs = append(exprs, p.expr)
		}
	}
	return exprs, len(t.parts) > 1
}

// Needs returns the fields of a root without which e is sure to fail: those that
// it reads under no ?., ??, condition or loop.
func (e *Expr) Needs(root Root) (names []string) {
	var visit func(nodes ...ast.Node)
	visit = func(nodes ...ast.Node) {
		for _, n := range nodes {
			if path, ok := pathFrom(root, n); ok && len(path) > 0 {
				names = append(names, path[0])
				continue
			}
			switch n := n.(type) {
			case *ast.MemberNode:
				visit(n.Node, n.Property)
			case *ast.SliceNode:
				visit(n.Node)
			case *ast.UnaryNode:
				visit(n.Node)
			case *ast.BinaryNode:
				if isLogic(n.Operator) {
					visit(n.Left)
				} else if n.Operator != "??" {
					visit(n.Left, n.Right)
				}
			case *ast.ConditionalNode:
				visit(n.Cond)
			case *ast.VariableDeclaratorNode:
				visit(n.Value, n.Expr)
			case *ast.ArrayNode:
				visit(n.Nodes...)
			case *ast.MapNode:
				visit(n.Pairs...)
			case *ast.PairNode:
				visit(n.Key, n.Value)
			case *ast.BuiltinNode:
				visit(n.Arguments...)
			case *ast.CallNode:
				visit(n.Arguments...)
			}
		}
	}
	visit(e.root.node)
	return names
}

func isLogic(operator string) bool {
	return slices.Contains([]string{"&&", "and", "||", "or"}, operator)
}

// pathFrom returns the fields of n, if it is a root followed only by constant ones, without ?.
func pathFrom(root Root, n ast.Node) (path []string, ok bool) {
	switch n := n.(type) {
	case *ast.IdentifierNode:
		return nil, n.Value == root.String()
	case *ast.MemberNode:
		if name, constant := n.Property.(*ast.StringNode); constant && !n.Optional {
			path, ok = pathFrom(root, n.Node)
			return append(path, name.Value), ok
		}
	}
	return nil, false
}

// Types gives the JSON type of a path in the payload, by the names of JSON Schema, or "" if it may vary.
type Types func(path []string) string

// Mismatch is a use of a field that its type does not allow.
type Mismatch struct {
	Read
	Message string
}

// Type returns the type of e, if it is a literal or a field of known type.
func (e *Expr) Type(types Types) string { return (&typer{types: types}).typeOf(e.root.node) }

// Mismatches finds the operators that are sure to fail on a field of the payload.
// With want, the whole of e is also held to that type.
func (e *Expr) Mismatches(types Types, want string) []Mismatch {
	t, root := &typer{types: types}, e.root.node
	if want != "" {
		t.expect(root, want, "this")
	}
	ast.Walk(&root, t)
	return t.found
}

type typer struct {
	types Types
	found []Mismatch
}

func (t *typer) typeOf(n ast.Node) string {
	switch n.(type) {
	case *ast.StringNode:
		return "string"
	case *ast.IntegerNode, *ast.FloatNode:
		return "number"
	case *ast.BoolNode:
		return "boolean"
	}
	if path, ok := pathFrom(Payload, n); ok {
		return t.types(path)
	}
	return ""
}

// Visit makes a typer an ast.Visitor.
func (t *typer) Visit(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.UnaryNode:
		if n.Operator == "!" || n.Operator == "not" {
			t.expect(n.Node, "boolean", n.Operator)
		}
	case *ast.ConditionalNode:
		t.expect(n.Cond, "boolean", "a condition")
	case *ast.BinaryNode:
		t.binary(n)
	}
}

func (t *typer) binary(n *ast.BinaryNode) {
	want := ""
	switch n.Operator {
	case "&&", "and", "||", "or":
		want = "boolean"
	case "-", "*", "/", "%", "**", "^", "..":
		want = "number"
	case "contains", "startsWith", "endsWith", "matches":
		want = "string"
	case "==", "!=", "<", "<=", ">", ">=", "+":
		if !t.expect(n.Left, t.typeOf(n.Right), brief(n.String())) {
			t.expect(n.Right, t.typeOf(n.Left), brief(n.String()))
		}
	case "in":
		list, ok := n.Right.(*ast.ArrayNode)
		if ok && len(list.Nodes) > 0 && !slices.ContainsFunc(list.Nodes, func(item ast.Node) bool { return t.typeOf(item) != t.typeOf(list.Nodes[0]) }) {
			t.expect(n.Left, t.typeOf(list.Nodes[0]), brief(n.String()))
		}
	}
	t.expect(n.Left, want, n.Operator)
	t.expect(n.Right, want, n.Operator)
}

// expect notes a mismatch, and reports it, if n is a field of another type than the one wanted.
func (t *typer) expect(n ast.Node, want, user string) bool {
	path, ok := pathFrom(Payload, n)
	if !ok || want == "" || t.types(path) == "" || t.types(path) == want {
		return false
	}
	t.found = append(t.found, Mismatch{
		Read{Root: Payload, Path: path},
		fmt.Sprintf("input declares %s as %s, but %s needs type %s", brief(n.String()), t.types(path), user, want),
	})
	return true
}
