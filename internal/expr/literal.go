package expr

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/expr-lang/expr/ast"
)

// BadLiteral is an argument that makes its call fail whenever it is made.
// It does not keep an expression from compiling, since a stored one must load.
type BadLiteral struct {
	Offset int // in bytes, from the start of the source
	Err    error
}

// BadLiterals lists those in e. Do not change the result.
func (e *Expr) BadLiterals() []BadLiteral { return e.bad }

// parsers are the functions that read their first argument. Unlike repeat, say, they are cheap to try.
var parsers = []string{"date", "duration", "fromUnix", "fromUnixMilli", "int", "float", "fromJSON", "fromBase64"}

// literal returns the value of an operand that is spelled out.
func (c *compiler) literal(o operand) (any, bool) {
	switch o.node.(type) {
	case *ast.StringNode, *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode, *ast.NilNode:
		if c.err == nil {
			v, err := o.eval(nil)
			return v, err == nil
		}
	}
	return nil, false
}

// blame notes an error, if there is one, and reports whether there is.
func (c *compiler) blame(o operand, err error) bool {
	if err == nil {
		return false
	}
	at := o.node.Location().From
	if _, quoted := o.node.(*ast.StringNode); quoted {
		at++
	}
	c.bad = append(c.bad, BadLiteral{byteOffset(c.source, at), err})
	return true
}

// checkLiterals notes the first literal that a call cannot take.
func (c *compiler) checkLiterals(name string, letters []rune, operands []operand) {
	f, args := newFrame(nil), arguments{}
	for i, o := range operands {
		v, ok := c.literal(o)
		if !ok {
			continue
		}
		if err := f.admit(letters[min(i, len(letters)-1)], o, v); err != nil {
			c.blame(o, fmt.Errorf("%s(): %w", name, err))
			return
		}
		args = append(args, v)
	}
	if !c.blameOption(f, name, operands) && len(args) == len(operands) && slices.Contains(parsers, name) {
		if _, err := functions[name].apply(f, args); err != nil {
			c.blame(operands[0], fmt.Errorf("%s(): %w", name, err))
		}
	}
}

// blameOption checks the arguments that say how a function works, which are wrong whatever it works on.
func (c *compiler) blameOption(f *frame, name string, operands []operand) bool {
	if len(operands) < 2 {
		return false
	}
	option, last := operands[1], operands[len(operands)-1]
	layout, spelled := c.stringOf(option.node)
	switch name {
	case "sort":
		return c.blameDirection(option)
	case ".In":
		_, err := c.zoneOf(option.node)
		return c.blame(option, err)
	case ".Format":
		zone, _ := c.zoneOf(zoneGivenTo(operands[0].node)) // A bad one is blamed on its In.
		return spelled && c.blame(option, f.admitLayout(layout, zone))
	case "date":
		zone, err := c.zoneOf(last.node)
		return c.blame(last, err) || spelled && len(operands) == 3 && c.blame(option, f.admitDateLayout(layout, zone))
	}
	return false
}

func (c *compiler) blameDirection(o operand) bool {
	direction, _ := c.literal(o)
	_, err := signOf(direction)
	return c.blame(o, err)
}

// zoneOf reads a literal offset. For anything else it gives UTC, which every layout suits.
func (c *compiler) zoneOf(n ast.Node) (*time.Location, error) {
	text, spelled := c.stringOf(n)
	if !spelled {
		return time.UTC, nil
	}
	zone, err := offsetZone(text)
	return cmp.Or(zone, time.UTC), err
}

// zoneGivenTo returns the argument of a call of In, or nil for any other node.
func zoneGivenTo(n ast.Node) ast.Node {
	if call, ok := n.(*ast.CallNode); ok && len(call.Arguments) == 1 {
		if method, ok := call.Callee.(*ast.MemberNode); ok && method.Property.String() == `"In"` {
			return call.Arguments[0]
		}
	}
	return nil
}
