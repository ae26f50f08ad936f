package expr

import (
	"errors"
	"fmt"
	"slices"

	"github.com/expr-lang/expr/ast"
)

// A loop is a built-in that evaluates a predicate for the items of a list.
type loop func(*pass) (any, error)

var loops = map[string]loop{
	"all":  func(p *pass) (any, error) { i, err := p.first(false); return i < 0, err },
	"any":  func(p *pass) (any, error) { i, err := p.first(true); return i >= 0, err },
	"none": func(p *pass) (any, error) { i, err := p.first(true); return i < 0, err },

	"filter": func(p *pass) (any, error) { return p.filter() },
	"one":    func(p *pass) (any, error) { kept, err := p.filter(); return len(kept) == 1, err },
	"count":  func(p *pass) (any, error) { kept, err := p.filter(); return intValue(len(kept)), err },

	"find":          func(p *pass) (any, error) { i, err := p.first(true); return p.item(i), err },
	"findLast":      func(p *pass) (any, error) { i, err := p.last(); return p.item(i), err },
	"findIndex":     func(p *pass) (any, error) { i, err := p.first(true); return position(i), err },
	"findLastIndex": func(p *pass) (any, error) { i, err := p.last(); return position(i), err },

	"map":     func(p *pass) (any, error) { return p.results() },
	"sum":     (*pass).sum,
	"groupBy": (*pass).groupBy,
	"sortBy":  (*pass).sortBy,
	"reduce":  (*pass).reduce,
}

// A loopCall is one use of a loop in an expression.
type loopCall struct {
	list, body operand
	extra      *operand // the order of sortBy, or the first value of reduce
	slot       int      // of #, followed by #index and #acc
	weight     int      // the price of the body
}

// A pass is one evaluation of a loopCall.
type pass struct {
	*loopCall
	f     *frame
	items []any
}

func (c *compiler) loop(name string, run loop, nodes []ast.Node) evaluator {
	call := &loopCall{list: c.operand(nodes[0])}
	if len(nodes) > 2 {
		call.extra = c.optionalOperand(nodes[2])
		if name == "sortBy" {
			c.blameDirection(*call.extra)
		}
	}
	call.slot = c.declare("#", "#index")
	if name == "reduce" {
		c.declare("#acc")
	}
	var body ast.Node = &ast.PointerNode{}
	if len(nodes) > 1 {
		body = nodes[1].(*ast.PredicateNode).Node
	}
	before := c.nodes
	call.body = c.operand(body)
	call.weight = 2 + c.nodes - before
	c.locals = c.locals[:call.slot]

	return func(f *frame) (any, error) {
		v, err := call.list.eval(f)
		if err != nil {
			return nil, err
		}
		items, ok := v.([]any)
		if !ok {
			return nil, fmt.Errorf("%s(): %w", name, call.list.isNot("a list", v))
		}
		return run(&pass{call, f, items})
	}
}

// result evaluates the predicate for item i.
func (p *pass) result(i int) (any, error) {
	if err := p.f.spend(p.weight); err != nil {
		return nil, err
	}
	p.f.slots[p.slot], p.f.slots[p.slot+1] = p.items[i], intValue(i)
	v, err := p.body.eval(p.f)
	return v, p.at(i, err)
}

// at says which item an error is about.
func (p *pass) at(i int, err error) error {
	if err == nil || errors.Is(err, errBudget) {
		return err
	}
	return fmt.Errorf("at %s[%d]: %w", p.list, i, err)
}

func (p *pass) holds(i int) (bool, error) {
	v, err := p.result(i)
	b, ok := v.(bool)
	if err == nil && !ok {
		err = p.at(i, p.body.isNot("true or false", v))
	}
	return b, err
}

// first finds the first item for which the predicate gives want, or -1.
func (p *pass) first(want bool) (int, error) {
	for i := range p.items {
		if b, err := p.holds(i); b == want || err != nil {
			return i, err
		}
	}
	return -1, nil
}

func (p *pass) last() (int, error) {
	for i := range slices.Backward(p.items) {
		if b, err := p.holds(i); b || err != nil {
			return i, err
		}
	}
	return -1, nil
}

func (p *pass) item(i int) any {
	if i < 0 {
		return nil
	}
	return p.items[i]
}

func position(i int) any {
	if i < 0 {
		return nil
	}
	return intValue(i)
}

func (p *pass) filter() ([]any, error) {
	kept := []any{}
	for i, item := range p.items {
		b, err := p.holds(i)
		if err != nil {
			return nil, err
		}
		if b {
			kept = append(kept, item)
		}
	}
	return kept, nil
}

func (p *pass) results() ([]any, error) {
	results := make([]any, len(p.items))
	for i := range results {
		var err error
		if results[i], err = p.result(i); err != nil {
			return nil, err
		}
	}
	return results, nil
}

func (p *pass) sum() (any, error) {
	total := Int(0)
	for i := range p.items {
		v, err := p.result(i)
		if err != nil {
			return nil, err
		}
		n, ok := v.(Number)
		if !ok {
			return nil, p.at(i, p.body.isNot("a number", v))
		}
		if total, err = p.f.calculate("+", total, n); err != nil {
			return nil, p.at(i, err)
		}
	}
	return total, nil
}

func (p *pass) groupBy() (any, error) {
	keys, err := p.results()
	if err != nil {
		return nil, err
	}
	groups := map[string]any{}
	for i, key := range keys {
		name, err := p.f.fieldName(key)
		if err != nil {
			return nil, p.at(i, err)
		}
		group, _ := groups[name].([]any)
		groups[name] = append(group, p.items[i])
	}
	return groups, p.f.spendEach(len(keys), fieldCost)
}

func (p *pass) sortBy() (any, error) {
	keys, err := p.results()
	var direction any
	if err == nil && p.extra != nil {
		direction, err = p.extra.eval(p.f)
	}
	if err != nil {
		return nil, err
	}
	sorted, err := p.f.sorted(p.items, keys, direction)
	if err != nil {
		return nil, fmt.Errorf("sorting %s by %s: %w", p.list, p.body, err)
	}
	return sorted, nil
}

func (p *pass) reduce() (acc any, err error) {
	start := 0
	switch {
	case p.extra != nil:
		acc, err = p.extra.eval(p.f)
	case len(p.items) == 0:
		err = fmt.Errorf("reduce(): %s is empty; give a first value as the third argument", p.list)
	default:
		acc, start = p.items[0], 1
	}
	for i := start; err == nil && i < len(p.items); i++ {
		p.f.slots[p.slot+2] = acc
		acc, err = p.result(i)
	}
	return acc, err
}
