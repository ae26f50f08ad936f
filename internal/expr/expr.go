package expr

import (
	"fmt"
	"strings"

	"github.com/expr-lang/expr/ast"
)

// Expr is a compiled expression. It is safe for concurrent use.
type Expr struct {
	source string
	root   operand
	reads  []Read
	slots  int
	bad    []BadLiteral
}

// SyntaxError says why an expression or template does not compile.
type SyntaxError struct {
	Offset  int // in bytes, from the start of the source
	Message string
}

// Error returns the message; the caller knows how to show the position.
func (e *SyntaxError) Error() string { return e.Message }

// Compile prepares an expression that may use the roots in scope. Its errors
// are of type [*SyntaxError].
func Compile(source string, scope Scope) (*Expr, error) {
	if e := recent.get(spelling{source, scope}); e != nil {
		return e, nil
	}
	tree, err := parse(strings.Clone(source)) // It may be a small part of a large text.
	if err != nil {
		return nil, err
	}
	e, err := compile(tree, scope)
	if err == nil {
		recent.put(spelling{e.source, scope}, e)
	}
	return e, err
}

// Source returns the text that e was compiled from.
func (e *Expr) Source() string { return e.source }

// Reads lists all that e can read from an [Env]. Do not change the result.
func (e *Expr) Reads() []Read { return e.reads }

// Eval returns the value of e. Times and durations come back as strings.
func (e *Expr) Eval(env *Env) (any, error) { return e.eval(newFrame(env)) }

// Bool evaluates a condition. Any result but true or false is an error.
func (e *Expr) Bool(env *Env) (bool, error) {
	f := newFrame(env)
	f.slots = make([]any, e.slots)
	return e.root.bool(f)
}

func (e *Expr) eval(f *frame) (any, error) {
	f.slots = make([]any, e.slots)
	v, err := e.root.eval(f)
	if err != nil {
		return nil, err
	}
	return f.export(v)
}

// An evaluator computes a value, or else a time.Time or a time.Duration, which
// exist only while an expression runs.
type evaluator func(*frame) (any, error)

// An operand is a compiled node, which can name itself in a message.
type operand struct {
	eval evaluator
	node ast.Node
}

func (o operand) String() string { return brief(o.node.String()) }

func (o operand) bool(f *frame) (bool, error) {
	v, err := o.eval(f)
	b, ok := v.(bool)
	if err == nil && !ok {
		err = o.isNot("true or false", v)
	}
	return b, err
}

func (o operand) int(f *frame) (int, error) {
	v, err := o.eval(f)
	i, ok := toInt(v)
	if err == nil && !ok {
		err = o.isNot("a whole number", v)
	}
	return i, err
}

func (o operand) isNot(want string, got any) error {
	return fmt.Errorf("%s must be %s, but is %s", o, want, kind(got))
}

func toInt(v any) (int, bool) {
	n, ok := v.(Number)
	if !ok {
		return 0, false
	}
	i, ok := n.Int64()
	return int(i), ok
}

func intValue(i int) any { return Int(int64(i)) }
