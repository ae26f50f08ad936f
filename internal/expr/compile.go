package expr

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/expr-lang/expr/ast"
)

const maxNodes = 10_000

// A compiler lowers a tree to evaluators. It keeps its first error and goes on
// with evaluators that are never run, so lowering itself cannot fail.
type compiler struct {
	*tree
	scope  Scope
	locals []string // the names in force, by slot
	slots  int
	nodes  int
	reads  []Read
	guards []Read // the fields that an `in` asks about
	bad    []BadLiteral
	err    error
}

func compile(t *tree, scope Scope) (*Expr, error) {
	c := &compiler{tree: t, scope: scope}
	root := c.operand(t.root)
	if c.err != nil {
		return nil, c.err
	}
	for i, read := range c.reads {
		c.reads[i].Optional = read.Optional || slices.ContainsFunc(c.guards, func(guard Read) bool {
			return guard.Root == read.Root && slices.Equal(guard.Path, read.Path[:min(len(guard.Path), len(read.Path))])
		})
	}
	return &Expr{source: t.source, root: root, reads: slices.Clip(c.reads), slots: c.slots, bad: c.bad}, nil
}

func (c *compiler) fail(n ast.Node, format string, args ...any) evaluator {
	if c.err == nil {
		c.err = c.errorAt(n, format, args...)
	}
	return nil
}

func (c *compiler) operand(n ast.Node) operand { return operand{c.lower(n, false), n} }

func (c *compiler) operands(nodes []ast.Node) []operand {
	operands := make([]operand, len(nodes))
	for i, n := range nodes {
		operands[i] = c.operand(n)
	}
	return operands
}

// lower compiles n. If lenient, n stands left of ??, where absence gives null.
func (c *compiler) lower(n ast.Node, lenient bool) evaluator {
	if c.nodes++; c.nodes > maxNodes {
		return c.fail(n, "the expression is too long; the limit is %d parts", maxNodes)
	}
	switch n := n.(type) {
	case *ast.NilNode:
		return constant(nil)
	case *ast.BoolNode:
		return constant(n.Value)
	case *ast.StringNode:
		return constant(c.reveal(n, &n.Value))
	case *ast.IntegerNode, *ast.FloatNode:
		return c.number(n)
	case *ast.IdentifierNode, *ast.MemberNode, *ast.SliceNode, *ast.ChainNode:
		return c.path(n, lenient)
	case *ast.PointerNode:
		if local := c.local("#" + n.Name); local != nil {
			return local
		}
		return c.fail(n, "#%s is not known here; there are #, #index and, in reduce, #acc", n.Name)
	case *ast.UnaryNode:
		return c.unary(n)
	case *ast.BinaryNode:
		return c.binary(n, lenient)
	case *ast.ConditionalNode:
		return c.conditional(n)
	case *ast.VariableDeclaratorNode:
		return c.let(n)
	case *ast.ArrayNode:
		items := c.operands(n.Nodes)
		return func(f *frame) (any, error) { return evalAll(f, items) }
	case *ast.MapNode:
		return c.object(n)
	case *ast.BuiltinNode:
		return c.call(n, n.Name, n.Arguments)
	case *ast.CallNode:
		return c.callNode(n)
	case *ast.SequenceNode:
		return c.fail(n, "; may only follow a let; join conditions with && or ||")
	}
	return c.fail(n, "this kind of expression is not supported")
}

func constant(v any) evaluator { return func(*frame) (any, error) { return v, nil } }

func evalAll(f *frame, operands []operand) ([]any, error) {
	values := make([]any, len(operands))
	for i, o := range operands {
		var err error
		if values[i], err = o.eval(f); err != nil {
			return nil, err
		}
	}
	return values, nil
}

var jsonNumber = regexp.MustCompile(`^(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$`)

// number takes a literal's digits from the source, as the parser has rounded them.
func (c *compiler) number(n ast.Node) evaluator {
	text := strings.ReplaceAll(string(c.runes[n.Location().From:n.Location().To]), "_", "")
	if integer, ok := n.(*ast.IntegerNode); ok {
		return constant(intValue(integer.Value))
	}
	plain, err := Number(text).plain()
	if err != nil {
		return c.fail(n, "%v", err)
	}
	if !jsonNumber.MatchString(text) {
		text = plain
	}
	return constant(Number(text))
}

// declare puts names in force and returns the slot of the first.
func (c *compiler) declare(names ...string) int {
	slot := len(c.locals)
	c.locals = append(c.locals, names...)
	c.slots = max(c.slots, len(c.locals))
	return slot
}

// local returns the innermost declaration of name, or nil.
func (c *compiler) local(name string) evaluator {
	for slot, local := range slices.Backward(c.locals) {
		if local == name {
			return func(f *frame) (any, error) { return f.slots[slot], nil }
		}
	}
	return nil
}

// identifier compiles a name. If it is a root, use says what is read of it.
func (c *compiler) identifier(n *ast.IdentifierNode, use Read) evaluator {
	name := c.reveal(n, &n.Value)
	if local := c.local(name); local != nil {
		return local
	}
	root, isRoot := rootNamed(name)
	switch {
	case name[0] >= '0' && name[0] <= '9':
		return c.number(n)
	case name == "null":
		return c.fail(n, "null is written nil in an expression")
	case !isRoot:
		names := c.scope.names()
		hint := didYouMean(name, slices.Concat(names, c.locals, []string{"true", "false"}))
		return c.fail(n, "unknown name %q%s", name, cmp.Or(hint, "; text needs quotes, and "+inScope(names)))
	case root == Secrets && c.scope.Has(Secrets):
		return c.fail(n, "a secret can only stand alone, as ${secrets.NAME}: it is filled in at the moment of the call, so nothing computed from it is ever stored")
	case root == Secrets:
		return c.fail(n, "secrets are not available here, only in what is sent outside, so that they are never stored")
	case !c.scope.Has(root):
		return c.fail(n, "%s is not available here; %s", name, inScope(c.scope.names()))
	}
	use.Root = root
	c.reads = append(c.reads, use)
	return func(f *frame) (any, error) {
		if now, ok := f.env[root].(time.Time); ok && now.Location() != time.UTC {
			return now.UTC(), nil // or now.Hour() would depend on the node's zone
		}
		return f.env[root], nil
	}
}

func rootNamed(name string) (Root, bool) {
	for root := range rootCount {
		if root.String() == name {
			return root, true
		}
	}
	return 0, false
}

func inScope(names []string) string {
	return "the names in scope are: " + cmp.Or(strings.Join(names, ", "), "none")
}

func (c *compiler) let(n *ast.VariableDeclaratorNode) evaluator {
	name := c.reveal(n, &n.Name)
	if root, ok := rootNamed(name); ok && c.scope.Has(root) {
		return c.fail(n, "%s is already in scope; choose another name", name)
	}
	value := c.operand(n.Value)
	slot := c.declare(name)
	body := c.operand(n.Expr)
	c.locals = c.locals[:slot]
	return func(f *frame) (any, error) {
		v, err := value.eval(f)
		if err != nil {
			return nil, err
		}
		f.slots[slot] = v
		return body.eval(f)
	}
}

func (c *compiler) conditional(n *ast.ConditionalNode) evaluator {
	if n.Cond == n.Exp1 {
		return c.fail(n, "?: is not supported; give a default with ??")
	}
	condition, yes, no := c.operand(n.Cond), c.operand(n.Exp1), c.operand(n.Exp2)
	return func(f *frame) (any, error) {
		holds, err := condition.bool(f)
		if err != nil {
			return nil, err
		}
		if holds {
			return yes.eval(f)
		}
		return no.eval(f)
	}
}

func (c *compiler) object(n *ast.MapNode) evaluator {
	var pairs []operand // name, value, name, value
	for _, node := range n.Pairs {
		pair := node.(*ast.PairNode)
		pairs = append(pairs, c.operand(pair.Key), c.operand(pair.Value))
	}
	return func(f *frame) (any, error) {
		values, err := evalAll(f, pairs)
		if err != nil {
			return nil, err
		}
		object := make(map[string]any, len(pairs)/2)
		for i := 0; i < len(values); i += 2 {
			name, err := f.fieldName(values[i])
			if err != nil {
				return nil, fmt.Errorf("%s: %w", pairs[i], err)
			}
			object[name] = values[i+1]
		}
		return object, f.spend(fieldCost + itemCost*len(pairs))
	}
}
