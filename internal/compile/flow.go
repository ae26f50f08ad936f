package compile

import (
	"strings"

	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/program"
	"baton.example/baton/internal/spec"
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
	hintKey         = "add one to the flow, such as key: payload.orderId"
)

type flowCompiler struct {
	*compiler
	doc *spec.Flow
	out *program.Flow
	// written holds the fields of data that some step sets.
	written   map[string]bool
	listening map[listenID]bool
}

type listenID struct {
	pattern, key string
	cancel       bool
}

func (c *compiler) flow(doc *spec.Flow) *program.Flow {
	flow := &program.Flow{
		Header:      c.unit.Header,
		Priority:    doc.Priority.Or(defaultPriority),
		Exclusive:   doc.Exclusive.Or(false),
		Enabled:     doc.Enabled.Or(true),
		Key:         c.expr(doc.Key, KeyScope),
		Overlap:     overlaps[doc.Overlap.Or("allow")],
		Concurrency: doc.Concurrency.Or(0),
		CancelOn:    c.patterns(doc.CancelOn...),
		Steps:       map[string]*program.Step{},
		Output:      c.template(doc.Output.Node, stepScope),
	}
	f := &flowCompiler{c, doc, flow, map[string]bool{}, map[listenID]bool{}}
	for _, trigger := range doc.On {
		f.trigger(trigger)
	}
	if !doc.Key.Given() && flow.Overlap != program.Allow {
		c.Add(doc.Overlap.Pos(), "needs-key", "overlap compares runs by key, and the flow has none", hintKey)
	}
	if !doc.Key.Given() && len(doc.CancelOn) > 0 {
		c.Add(doc.CancelOn[0].Pos(), "needs-key", "cancel_on finds runs by key, and the flow has none", hintKey)
	}
	f.listen(flow.CancelOn, flow.Key, true)
	flow.Start = f.list(doc.Steps, place{scope: stepScope})
	in := c.input(doc.Input)
	if in != nil {
		flow.Input = in.validate
	}
	f.checkReads(in)
	return flow
}

func (c *flowCompiler) trigger(t spec.Trigger) {
	switch {
	case t.Event.Given() == t.Cron.Given():
		c.Add(t.Pos(), "choice", "a trigger needs either event or cron", "give each trigger its own list item")
	case t.Event.Given() && t.Zone.Given():
		c.Add(t.Zone.Pos(), "misplaced-field", "zone applies only to cron", "remove it")
	case t.Event.Given():
		c.out.Triggers = append(c.out.Triggers, program.Trigger{Pattern: c.patterns(t.Event)[0], When: c.expr(t.When, whenScope)})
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
