package compile

import (
	"cmp"
	"fmt"
	"slices"

	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/program"
	"baton.example/baton/internal/spec"
)

// need is a read of a step's output that fails if there is none.
type need struct {
	site
	id  string
	pos spec.Pos
}

// noteNeeds records the outputs without which an expression at the current site fails.
func (c *compiler) noteNeeds(n *spec.Node, e *expr.Expr) {
	finder := pathFinder{node: n}
	for _, id := range e.Needs(expr.Steps) {
		pos := finder.find(expr.Read{Root: expr.Steps, Path: []string{id}})
		if c.site != nil {
			c.needs = append(c.needs, need{*c.site, id, pos})
		} else if c.undoOf != "" && id == c.undoOf {
			c.unit.ownOutputs = append(c.unit.ownOutputs, mention{id, pos})
		}
	}
}

// OwnOutputs reports each read by which an undo needs the output of its own call, which an unknown outcome does not leave.
func (u *Unit) OwnOutputs(report func(at spec.Pos, step string)) {
	for _, read := range u.ownOutputs {
		report(read.pos, read.name)
	}
}

// at sets the site until the returned function is called. Nil is for what no path decides, such as an undo.
func (c *compiler) at(s *site) (restore func()) {
	outer := c.site
	c.site = s
	return func() { c.site = outer }
}

// prover looks for what must go wrong in a flow. Since that refuses a save, it
// assumes one thing only: each choice that the author wrote down, taken alone, can
// happen. It never assumes two at once, as conditions may depend on each other.
type prover struct {
	*paths
	reachable map[*point]bool
	// effort bounds the work on a huge flow. What is left unproved is allowed.
	effort int
}

// prove settles the needs so far, and looks for endless loops.
func (c *flowCompiler) prove() {
	needs := c.needs
	if c.needs = nil; c.unit.restored || len(c.Problems) > 0 { // a broken edge would mislead
		return
	}
	p := &prover{paths: pathsOf(c.out), effort: 1_000_000}
	p.reachable = program.Reach(func(at *point) []*point { return slices.Concat(at.next, at.mishap) }, p.start)
	for _, n := range needs {
		if why := p.lacks(n.site, c.out.Steps[n.id]); why != "" {
			c.Add(n.pos, "step-not-run", fmt.Sprintf("step %s has no output here %s", spec.Quote(n.id), why),
				fmt.Sprintf("give a default with ??, or guard the read with %s in steps", spec.Quote(n.id)))
		}
	}
	if step := p.endlessLoop(); step != nil {
		c.Add(c.stepAt[step], "endless-loop", fmt.Sprintf("the loop through step %s has no way out, and never waits", spec.Quote(step.ID)),
			"add a sleep, a wait, or a switch case that leaves the loop")
	}
}

// lacks says when a site is reached without a step's output, or "" if that cannot be proved.
func (p *prover) lacks(at site, step *program.Step) string {
	reader := p.at[at]
	if !p.reachable[reader] {
		return ""
	}
	if loop := privateTo(step, at); loop != nil {
		return "as it belongs to the items of " + spec.Quote(loop.ID) + ", whose own output lists theirs"
	}
	if mine := p.beside(at.step, step); mine != nil {
		if _, slow := step.Op.(*program.Call); slow && opensWith(mine, at) {
			return "while its branch, which runs beside this one, has not got that far"
		}
		return ""
	}
	// Grow the set of points from which every way leads to the reader without passing the step.
	var blamed *point
	doomed, waysLeft := []*point{reader}, map[*point]int{reader: -1}
	for i := 0; i < len(doomed) && p.effort > 0; i++ {
		here := doomed[i]
		if (here.when != "" || here == reader) && p.reachable[here] && !p.mayHave(here, step) {
			if blamed = here; here.when != "" {
				break
			}
		}
		for _, earlier := range here.beforeNext {
			if _, seen := waysLeft[earlier]; !seen {
				waysLeft[earlier] = len(earlier.next)
			}
			if waysLeft[earlier]--; waysLeft[earlier] == 0 && (!earlier.gains || earlier.step != step) {
				doomed = append(doomed, earlier)
			}
		}
		p.effort--
	}
	if blamed == nil {
		return ""
	}
	return cmp.Or(blamed.when, "on any path")
}

// mayHave reports whether some path brings a step's output to a point.
func (p *prover) mayHave(at *point, step *program.Step) (found bool) {
	program.Reach(func(q *point) []*point {
		p.effort--
		if found = found || q.step == step && q.gains; found || q.step == step && q.loses {
			return nil
		}
		return q.before
	}, at)
	return found
}

// privateTo returns the each step that keeps a step's output from a site, or nil.
func privateTo(step *program.Step, at site) *program.Step {
	for outer := step.Within; outer != nil; outer = outer.Within {
		if _, loops := outer.Op.(*program.Each); loops && childOf(outer, at.step) == nil {
			return outer
		}
	}
	return nil
}

// childOf returns the step directly inside outer that is or holds inner, or nil.
func childOf(outer, inner *program.Step) *program.Step {
	for inner != nil && inner.Within != outer {
		inner = inner.Within
	}
	return inner
}

// beside returns the first step of the reader's branch, if the other step is in a sibling branch.
func (p *prover) beside(reader, other *program.Step) *program.Step {
	for theirs := other; theirs.Within != nil; theirs = theirs.Within {
		if mine := childOf(theirs.Within, reader); mine != nil && p.branch[mine] != p.branch[theirs] {
			return p.branch[mine]
		}
	}
	return nil
}

// opensWith reports whether a branch comes to a site with no condition or pause that could put it after its siblings.
func opensWith(first *program.Step, at site) bool {
	seen := map[*program.Step]bool{}
	for step := first; step != nil && !seen[step]; step = step.Next {
		if seen[step] = true; step == at.step {
			return at.phase == arriving || at.phase == working && step.If == nil
		}
		switch step.Op.(type) {
		case *program.Call, *program.Emit, *program.Log, *program.Fire, *program.Notify:
		default:
			return false
		}
	}
	return false
}

// endlessLoop returns a step on a loop from which nothing leads to a pause or an end, or nil.
func (p *prover) endlessLoop() *program.Step {
	rests := slices.DeleteFunc(slices.Clone(p.all), func(at *point) bool { return !at.rests })
	free := program.Reach(func(at *point) []*point { return at.before }, rests...)
	for _, at := range p.all {
		if p.reachable[at] && !free[at] {
			for seen := map[*point]bool{}; !seen[at]; at = at.next[0] {
				seen[at] = true
			}
			return at.step
		}
	}
	return nil
}
