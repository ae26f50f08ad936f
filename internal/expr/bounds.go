package expr

import (
	"slices"

	"github.com/expr-lang/expr/ast"
)

// Bound is a string literal or a var against which <, <=, > or >= holds a field.
type Bound struct {
	Offset int // in bytes, from the start of the source
	Text   string
	// Var is the path of the var, or nil for a literal.
	Var []string
}

// Bounds lists those in e.
func (e *Expr) Bounds() (bounds []Bound) {
	note := func(field, limit ast.Node) {
		if !isRunData(field) {
			return
		}
		offset := byteOffset(e.source, limit.Location().From)
		if literal, ok := limit.(*ast.StringNode); ok {
			bounds = append(bounds, Bound{Offset: offset, Text: literal.Value})
		} else if path, ok := pathFrom(Vars, limit); ok {
			bounds = append(bounds, Bound{Offset: offset, Var: path})
		}
	}
	ast.Find(e.root.node, func(n ast.Node) bool {
		if n, ok := n.(*ast.BinaryNode); ok && slices.Contains([]string{"<", "<=", ">", ">="}, n.Operator) {
			note(n.Left, n.Right)
			note(n.Right, n.Left)
		}
		return false
	})
	return bounds
}

// isRunData reports whether n gives a value as it came, so that the author did not choose its spelling.
func isRunData(n ast.Node) bool {
	switch n := n.(type) {
	case *ast.ChainNode:
		return isRunData(n.Node)
	case *ast.MemberNode:
		return isRunData(n.Node)
	case *ast.BinaryNode:
		return n.Operator == "??" && isRunData(n.Left)
	case *ast.IdentifierNode:
		root, ok := rootNamed(n.Value)
		return ok && root != Vars && root != Now
	case *ast.PointerNode:
		return true
	}
	return false
}
