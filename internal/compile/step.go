package compile

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/program"
	"baton.example/baton/internal/spec"
)

// The two targets of an edge that are not steps.
const (
	end  = "end"
	hold = "hold"
)

// commonFields apply to every step.
var commonFields = []string{"id", "description", "if", "next", "on_error", "on_timeout"}

// stepTypes maps the field that gives a step its type to the others that apply.
var stepTypes = map[string][]string{
	"do":       {"with", "timeout", "retry", "ok_when", "retry_when", "idempotency_key", "undo"},
	"switch":   nil,
	"set":      nil,
	"sleep":    nil,
	"wait":     {"timeout"},
	"approve":  {"timeout"},
	"parallel": {"timeout"},
	"each":     {"steps", "concurrency", "timeout"},
	"call":     {"with", "timeout"},
	"fail":     nil,
	"suppress": nil,
}

// place is where a list of steps stands in its flow.
type place struct {
	within     *program.Step
	scope      expr.Scope
	concurrent bool
	// siblings holds the list's own steps, which are all that an edge may reach.
	siblings map[string]*program.Step
	// end is where the list goes on when it ends. It is nil but in a chain that escalates.
	end *program.Step
}

// list compiles a list of steps and returns the first.
func (c *flowCompiler) list(docs []spec.Step, at place) *program.Step {
	steps := make([]*program.Step, len(docs)+1) // the last stays nil, for the end
	at.siblings = make(map[string]*program.Step, len(docs))
	for i := range docs {
		steps[i] = c.declare(docs[i].ID.Text, docs[i].ID.Pos(), at)
	}
	for i := range docs {
		steps[i].Next = steps[i+1]
		c.step(&docs[i], steps[i], at)
	}
	return steps[0]
}

// declare adds an empty step to a list, so that edges can lead to it.
func (c *flowCompiler) declare(id string, pos spec.Pos, at place) *program.Step {
	switch {
	case id == end || id == hold:
		c.Add(pos, "name", spec.Quote(id)+" is reserved, and cannot be a step's id", "choose another")
	case c.out.Steps[id] != nil:
		c.Add(pos, "duplicate-step", "another step of this "+c.unit.Kind+" has the id "+spec.Quote(id), "rename or remove one")
	}
	step := &program.Step{ID: id, Within: at.within}
	c.out.Steps[id], at.siblings[id], c.stepAt[step] = step, step, pos
	return step
}

// step fills in a declared step, whose Next is so far the one below it.
func (c *flowCompiler) step(doc *spec.Step, step *program.Step, at place) {
	defer c.at(&site{step, arriving})()
	step.If = c.condition(doc.If, at.scope)
	c.site.phase = working
	if doc.Next.Given() {
		step.Next = c.edge(doc.Next, at)
	}
	step.OnError = c.exit(doc.OnError, at, program.Exit{})
	step.OnTimeout = c.exit(doc.OnTimeout, at, step.OnError)
	step.Timeout = c.timeout(doc.Timeout, at.scope)
	step.Op = c.op(doc, step, at)
}

func (c *flowCompiler) edge(to spec.Name, at place) *program.Step {
	step := at.siblings[to.Text]
	switch {
	case step != nil:
	case to.Text == end:
		return at.end
	case to.Text == hold:
		c.Add(to.Pos(), "edge", "hold applies only to on_error and on_timeout", "use a fail step with on_error: hold")
	case c.out.Steps[to.Text] != nil:
		c.Add(to.Pos(), "edge", "step "+spec.Quote(to.Text)+" is in another list, and an edge stays within its own", "use end to leave a branch or an item")
	default:
		c.Unknown(to.Pos(), "step", to.Text, maps.Keys(at.siblings))
	}
	return step
}

func (c *flowCompiler) exit(to spec.Name, at place, fallback program.Exit) program.Exit {
	switch {
	case !to.Given():
		return fallback
	case to.Text == hold:
		return program.Exit{Kind: program.Hold}
	}
	return program.Exit{Kind: program.Jump, To: c.edge(to, at)}
}

// stepType finds the one field that says what a step does, and refuses those that do not go with it.
func (c *flowCompiler) stepType(doc *spec.Step) string {
	var found string
	for _, f := range doc.Fields {
		if _, ok := stepTypes[f.Key.Text]; ok && found != "" {
			c.Add(f.Key.Pos(), "choice", fmt.Sprintf("a step cannot have both %s and %s", found, f.Key.Text), "make two steps of it")
			return ""
		} else if ok {
			found = f.Key.Text
		}
	}
	if found == "" {
		c.Add(doc.Pos(), "choice", "step "+spec.Quote(doc.ID.Text)+" does nothing", "add one of "+strings.Join(slices.Sorted(maps.Keys(stepTypes)), ", "))
		return ""
	}
	for _, f := range doc.Fields {
		if key := f.Key.Text; key != found && !slices.Contains(commonFields, key) && !slices.Contains(stepTypes[found], key) {
			c.Add(f.Key.Pos(), "misplaced-field", fmt.Sprintf("%s does not apply to a step with %s", key, found), "remove it")
		}
	}
	if (found == "wait" || found == "approve") && !doc.Timeout.Given() {
		c.Add(doc.Pos(), "missing-field", found+" needs a timeout", "add one beside it, such as timeout: 2d")
	}
	return found
}

func (c *flowCompiler) op(doc *spec.Step, step *program.Step, at place) program.Op {
	kind := c.stepType(doc)
	if kind == "sleep" || kind == "wait" || kind == "approve" {
		if c.unit.pauses = true; c.out.Kind == program.MachineKind {
			c.Add(doc.Pos(), "pause", "a transition's steps cannot "+kind+", as those of later transitions queue behind them", hintOutbox)
			return nil
		}
	}
	switch kind {
	case "do":
		return c.do(doc, step, at.scope)
	case "switch":
		return c.switchOp(doc, at)
	case "set":
		return c.set(doc, at)
	case "sleep":
		return c.sleep(doc.Sleep, at.scope)
	case "wait":
		return c.wait(doc.Wait)
	case "approve":
		return &program.Approve{Title: c.template(doc.Approve.Title.Node, at.scope)}
	case "parallel":
		return c.parallel(doc, place{within: step, scope: at.scope, concurrent: true})
	case "each":
		return c.each(doc, step, at)
	case "call":
		c.unit.calls = append(c.unit.calls, mention{doc.Call.Text, doc.Call.Pos()})
		op := &program.Invoke{Flow: doc.Call.Text, With: orEmpty(c.template(doc.With.Node, at.scope))}
		c.handOver("flow", mention{op.Flow, doc.Call.Pos()}, doc.With.Node, op.With)
		return op
	case "fail":
		return &program.Fail{Message: c.template(doc.Fail.Node, at.scope)}
	case "suppress":
		return &program.Suppress{Reason: c.template(doc.Suppress.Node, at.scope)}
	}
	return nil
}

func (c *flowCompiler) switchOp(doc *spec.Step, at place) program.Op {
	if len(doc.Switch) == 0 {
		c.Add(doc.Get("switch").Pos(), "empty", "switch has no cases", "add one with when and next")
	}
	op := &program.Switch{}
	for i, entry := range doc.Switch {
		if !entry.When.Given() && i < len(doc.Switch)-1 {
			c.Add(entry.Pos(), "unreachable", "this case has no when, so those after it are never reached", "move the default to the end")
		}
		c.site.phase = working + i
		op.Cases = append(op.Cases, program.Case{When: c.condition(entry.When, at.scope), To: c.edge(entry.Next, at)})
	}
	return op
}

func (c *flowCompiler) set(doc *spec.Step, at place) program.Op {
	if at.concurrent {
		c.Add(doc.Set.Pos(), "concurrent-set", "set cannot be used in branches or items that run at once, as they would race", "read their outputs from steps afterwards")
	}
	return &program.Set{Values: c.values(doc.Set, at.scope)}
}

// values compiles what a step or a row writes to data.
func (c *compiler) values(set spec.Object, scope expr.Scope) *expr.Template {
	if set.Given() {
		for _, f := range set.Fields {
			c.written[f.Key.Text] = true
		}
	}
	return c.template(set.Node, scope)
}

func (c *flowCompiler) sleep(doc *spec.Sleep, scope expr.Scope) program.Op {
	if doc.For.Given() == doc.Until.Given() {
		c.Add(doc.Pos(), "choice", "sleep needs either a duration or until", "write sleep: 5m, or sleep: {until: TIME}")
	}
	op := &program.Sleep{For: c.duration(doc.For, scope), Until: c.template(doc.Until.Node, scope)}
	c.constant(doc.Until.Node, op.Until, "time", expr.Time)
	return op
}

func (c *flowCompiler) wait(doc *spec.Wait) program.Op {
	op := &program.Wait{Patterns: c.patterns(doc.Event...), Key: c.out.Key}
	if doc.Key.Given() {
		// Its payload is the awaited event's, which the flow's input does not describe.
		reads := c.reads
		if op.Key = c.expr(doc.Key, KeyScope); op.Key != nil {
			c.typed[len(c.typed)-1].awaited = true
		}
		c.reads = reads
	}
	if c.unit.keyless || !c.keyed && !doc.Key.Given() {
		c.needsKey(doc.Pos(), "wait matches events to runs")
	}
	c.unit.waits = true
	c.listen(op.Patterns, op.Key, false)
	return op
}

func (c *flowCompiler) parallel(doc *spec.Step, inside place) program.Op {
	if len(doc.Parallel) == 0 {
		c.Add(doc.Get("parallel").Pos(), "empty", "parallel has no branches", "add a name with a list of steps")
	}
	op := &program.Parallel{}
	for _, branch := range doc.Parallel {
		op.Branches = append(op.Branches, program.Branch{Name: branch.Name.Text, Start: c.list(branch.Value, inside)})
	}
	return op
}

func (c *flowCompiler) each(doc *spec.Step, step *program.Step, at place) program.Op {
	if len(doc.Steps) == 0 {
		c.Add(doc.Pos(), "missing-field", "each needs steps", "add the steps for one item beside it")
	}
	op := &program.Each{Items: c.exprOf("array", doc.Each, at.scope), Concurrency: doc.Concurrency.Or(1)}
	op.Start = c.list(doc.Steps, place{within: step, scope: at.scope.With(expr.Item, expr.Index), concurrent: at.concurrent || op.Concurrency > 1})
	c.checkItemKeys(doc, step)
	return op
}
