package compile

import (
	"strings"

	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/program"
	"baton.example/baton/internal/spec"
	"baton.example/baton/internal/topic"
)

// KeyScope is what a business or correlation key may read.
var KeyScope = expr.ScopeOf(expr.Payload, expr.Event, expr.Vars)

var (
	whenScope = KeyScope.With(expr.Now)
	stepScope = whenScope.With(expr.Steps, expr.Data, expr.Error)
	overlaps  = map[string]program.Overlap{"allow": program.Allow, "queue": program.Queue, "skip": program.Skip}
)

const (
	defaultPriority = 10
	hintKey         = "add one, such as key: payload.orderId"
)

// flowCompiler builds one flow: a document's own, or one lowered from another kind.
type flowCompiler struct {
	*compiler
	out *program.Flow
	// keyed says that the document gives a key, even one that does not compile.
	keyed     bool
	listening map[listenID]bool
	stepAt    map[*program.Step]spec.Pos
}

type listenID struct {
	pattern, key string
	cancel       bool
}

func (c *compiler) begin(flow *program.Flow) *flowCompiler {
	flow.Header, flow.Steps = c.unit.Header, map[string]*program.Step{}
	return &flowCompiler{compiler: c, out: flow, listening: map[listenID]bool{}, stepAt: map[*program.Step]spec.Pos{}}
}

func (c *compiler) flow(doc *spec.Flow) *program.Flow {
	f := c.begin(&program.Flow{
		Priority:    doc.Priority.Or(defaultPriority),
		Exclusive:   doc.Exclusive.Or(false),
		Concurrency: doc.Concurrency.Or(0),
	})
	restore := c.at(&site{})
	f.out.Output = c.template(doc.Output.Node, stepScope)
	restore()
	c.unit.keyless = !doc.Key.Given() && len(doc.On) > 0
	in := f.starting(doc.On, &doc.Starting)
	switch {
	case f.out.Overlap != program.Allow:
		c.unit.guard = mention{"overlap", doc.Overlap.Pos()}
	case f.out.Concurrency > 0:
		c.unit.guard = mention{"concurrency", doc.Concurrency.Pos()}
	case len(doc.CancelOn) > 0:
		c.unit.guard = mention{"cancel_on", doc.CancelOn[0].Pos()}
	}
	f.out.Start = f.list(doc.Steps, place{scope: stepScope})
	f.checkStepReads()
	c.checkReads(in)
	return f.out
}

// starting compiles the rules for starting a run, and returns the schema of its payload, or nil.
func (c *flowCompiler) starting(on []spec.Trigger, doc *spec.Starting) *input {
	flow := c.out
	flow.Enabled, flow.Overlap = doc.Enabled.Or(true), overlaps[doc.Overlap.Or("allow")]
	flow.Key, flow.CancelOn, c.keyed = c.expr(doc.Key, KeyScope), c.patterns(doc.CancelOn...), doc.Key.Given()
	for _, trigger := range on {
		c.trigger(trigger)
	}
	if !c.keyed && flow.Overlap != program.Allow {
		c.needsKey(doc.Overlap.Pos(), "overlap compares runs")
	}
	if !c.keyed && len(doc.CancelOn) > 0 {
		c.needsKey(doc.CancelOn[0].Pos(), "cancel_on finds runs")
	}
	c.listen(flow.CancelOn, flow.Key, true)
	in := c.input(doc.Input)
	if in != nil {
		flow.Input, c.unit.input = in.validate, in
	}
	return in
}

func (c *flowCompiler) needsKey(at spec.Pos, why string) {
	c.Add(at, "needs-key", why+" by key, and the "+c.unit.Kind+" has none", hintKey)
}

func (c *flowCompiler) trigger(t spec.Trigger) {
	switch {
	case t.Event.Given() == t.Cron.Given():
		c.Add(t.Pos(), "choice", "a trigger needs either event or cron", "give each trigger its own list item")
	case t.Event.Given() && t.Zone.Given():
		c.Add(t.Zone.Pos(), "misplaced-field", "zone applies only to cron", "remove it")
	case t.Event.Given():
		c.out.Triggers = append(c.out.Triggers, program.Trigger{Pattern: c.patterns(t.Event)[0], When: c.condition(t.When, whenScope)})
	case t.When.Given():
		c.Add(t.When.Pos(), "misplaced-field", "when applies only to event", "use if on a step")
	default:
		c.out.Crons = append(c.out.Crons, c.cron(t))
	}
}

func (c *flowCompiler) listen(patterns []string, key *expr.Expr, cancel bool) {
	if key == nil {
		return // already reported
	}
	for _, pattern := range patterns {
		if id := (listenID{pattern, key.Source(), cancel}); !c.listening[id] {
			c.listening[id] = true
			c.out.Listens = append(c.out.Listens, program.Listen{Pattern: pattern, Key: key, Cancel: cancel})
		}
	}
}

func (c *compiler) patterns(texts ...spec.Text) []string {
	var patterns []string
	for _, t := range texts {
		if err := topic.Check(t.Text); err != nil {
			c.Add(t.Pos(), "pattern", err.Error(), "")
		} else if hint := patternHint(t.Text); hint != "" {
			c.Add(t.Pos(), "pattern", spec.Quote(t.Text)+" is not a topic pattern", hint)
		}
		c.checkTopicTyping(t.Node)
		patterns = append(patterns, t.Text)
	}
	return patterns
}

// patternHint catches patterns that are valid but would never match what was meant.
func patternHint(pattern string) string {
	switch {
	case strings.Contains(pattern, "${"):
		return "patterns are constants; use when or key to tell events apart"
	case strings.ContainsAny(pattern, ",，"):
		return "write several patterns as a list: [a, b]"
	}
	return ""
}
