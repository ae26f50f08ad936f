package expr

import (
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
			case *ast.ChainNode:
				visit(unexcused(n))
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

// unexcused returns the start of a path that its first ?. does not cover, or nil: a.b in a.b.c?.d.
func unexcused(chain *ast.ChainNode) (start ast.Node) {
	for hop, ok := chain.Node.(*ast.MemberNode); ok; hop, ok = hop.Node.(*ast.MemberNode) {
		if before, isHop := hop.Node.(*ast.MemberNode); hop.Optional && isHop {
			start = before.Node
		} else if hop.Optional {
			start = nil
		}
	}
	return start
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

// fieldOf is pathFrom for any root.
func fieldOf(n ast.Node) (Read, bool) {
	for root := range rootCount {
		if path, ok := pathFrom(root, n); ok {
			return Read{Root: root, Path: path}, true
		}
	}
	return Read{}, false
}

// Types gives the JSON type of a field, by the names of JSON Schema, or "" if it may vary.
type Types func(Read) string

// Mismatch is a use of a field that its type does not allow.
type Mismatch struct {
	Read
	// Field, as it is written, has the type Got, where User needs Want.
	Field, Got, User, Want string
	// Orders is true if User is a comparison by <, <=, > or >=.
	Orders bool
}

// Type returns the type of e, if that is known without running it.
func (e *Expr) Type(types Types) string {
	switch name := (&typer{types: types}).typeOf(e.root.node); name {
	case "time", "duration": // They leave an expression as text.
		return "string"
	default:
		return name
	}
}

// Mismatches finds the operators that are sure to fail on a field of a root.
// With want, the whole of e is also held to that type.
func (e *Expr) Mismatches(of Root, types Types, want string) []Mismatch {
	t, root := &typer{root: of, types: types}, e.root.node
	if want != "" {
		t.expect(root, want, "this")
	}
	ast.Walk(&root, t)
	return t.found
}

type typer struct {
	root  Root
	types Types
	found []Mismatch
}

var resultTypes = map[string]string{"len": "number", "count": "number", "int": "number", "float": "number", "date": "time", "duration": "duration"}

func (t *typer) typeOf(n ast.Node) string {
	switch n := n.(type) {
	case *ast.StringNode:
		return "string"
	case *ast.IntegerNode, *ast.FloatNode:
		return "number"
	case *ast.BoolNode:
		return "boolean"
	case *ast.BuiltinNode:
		return resultTypes[n.Name]
	case *ast.UnaryNode:
		if n.Operator == "-" && t.numeric(n.Node) {
			return "number"
		}
	case *ast.BinaryNode:
		if slices.Contains([]string{"-", "*", "/", "%"}, n.Operator) && t.numeric(n.Right) && t.numeric(n.Left) {
			return "number"
		}
	}
	if field, ok := fieldOf(n); ok && field.Root == Now {
		return "time"
	} else if ok {
		return t.types(field)
	}
	return ""
}

// numeric reports whether arithmetic on n gives a number, if it works at all: no field holds a duration.
func (t *typer) numeric(n ast.Node) bool {
	field, ok := fieldOf(n)
	return ok && field.Root != Now || t.typeOf(n) == "number"
}

// Visit makes a typer an ast.Visitor.
func (t *typer) Visit(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.UnaryNode:
		if n.Operator == "!" || n.Operator == "not" {
			t.expect(n.Node, "boolean", n.Operator)
		} else {
			t.expect(n.Node, "number", n.Operator)
		}
	case *ast.ConditionalNode:
		t.expect(n.Cond, "boolean", "a condition")
	case *ast.BuiltinNode:
		if n.Name == "duration" && len(n.Arguments) == 1 {
			t.expect(n.Arguments[0], "string", "duration()")
		}
	case *ast.BinaryNode:
		t.binary(n)
	}
}

func (t *typer) binary(n *ast.BinaryNode) {
	want := ""
	switch n.Operator {
	case "&&", "and", "||", "or":
		want = "boolean"
	case "*", "/", "%", "**", "^", "..":
		want = "number"
	case "+", "-":
		if both := []string{t.typeOf(n.Left), t.typeOf(n.Right)}; slices.Contains(both, "time") || slices.Contains(both, "duration") {
			want = "duration or time"
		} else if n.Operator == "-" {
			want = "number"
		} else {
			t.alike(n)
		}
	case "contains", "startsWith", "endsWith", "matches":
		want = "string"
	case "==", "!=":
		t.alike(n)
	case "<", "<=", ">", ">=":
		if t.alike(n) {
			t.found[len(t.found)-1].Orders = true
		}
	case "in":
		list, ok := n.Right.(*ast.ArrayNode)
		if ok && len(list.Nodes) > 0 && !slices.ContainsFunc(list.Nodes, func(item ast.Node) bool { return t.typeOf(item) != t.typeOf(list.Nodes[0]) }) {
			t.expect(n.Left, t.typeOf(list.Nodes[0]), brief(n.String()))
		} else if t.typeOf(n.Right) != "object" {
			t.expect(n.Right, "array", n.Operator)
		}
	}
	t.expect(n.Left, want, n.Operator)
	t.expect(n.Right, want, n.Operator)
}

// alike expects operands of one type. It blames a string first, as stray quotes are the likely slip.
func (t *typer) alike(n *ast.BinaryNode) bool {
	a, b := n.Left, n.Right
	if t.typeOf(b) == "string" {
		a, b = b, a
	}
	return t.expect(a, t.typeOf(b), brief(n.String())) || t.expect(b, t.typeOf(a), brief(n.String()))
}

// expect notes a mismatch, and reports it, if n is a field of another type than the one wanted.
func (t *typer) expect(n ast.Node, want, user string) bool {
	path, ok := pathFrom(t.root, n)
	field := Read{Root: t.root, Path: path}
	if !ok || want == "" || t.types(field) == "" || t.types(field) == want {
		return false
	}
	t.found = append(t.found, Mismatch{Read: field, Field: brief(n.String()), Got: t.types(field), User: user, Want: want})
	return true
}
