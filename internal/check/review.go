package check

import (
	"fmt"
	"slices"
	"strings"

	"baton.example/baton/internal/diagram"
	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/program"
	"baton.example/baton/internal/spec"
	"baton.example/baton/internal/topic"
)

// reviewer gathers the warnings of one document that compiles.
type reviewer struct {
	*surroundings
	spec.Problems
}

func (s *surroundings) review(d draft) spec.Problems {
	r := &reviewer{surroundings: s}
	graph := diagram.Of(d.Document)
	lists := d.StepLists()
	switch doc := d.Body.(type) {
	case *spec.Flow:
		flow := d.unit.Program.(*program.Flow)
		r.starting(doc.On, doc.CancelOn)
		r.hiddenTriggers(doc, flow)
		r.steps(lists[0], graph, flow)
	case *spec.Notification:
		r.starting(doc.On, doc.CancelOn)
		r.steps(lists[0], graph, d.unit.Program.(*program.Notification).Levels[0])
	case *spec.Machine:
		machine := d.unit.Program.(*program.Machine)
		r.machine(doc, machine)
		for _, row := range graph.Rows {
			r.steps(lists[row.Row], row, machine.Rows[row.Row-1].Steps)
		}
	}
	d.unit.QuotedNumbers(s.catalog.Vars, func(at spec.Pos, name, number string) {
		r.Add(at, quotedNumber, fmt.Sprintf("%s is the string %q, so this fails if the other side is a number", name, number),
			"write "+number+" without quotes in the vars")
	})
	d.unit.ZonelessBounds(s.catalog.Vars, func(at spec.Pos, text string) {
		r.Add(at, zonelessTime, fmt.Sprintf("%q has no time zone, so this fails whenever the other side has one", text),
			"write a full time with its offset, such as 2027-01-01T00:00:00+08:00; if the other side never has a zone, add # "+directive+" "+zonelessTime)
	})
	d.unit.OwnOutputs(func(at spec.Pos, step string) {
		r.Add(at, undoNeedsOutput, fmt.Sprintf("this undo also runs when the outcome of %s is unknown, as after a timeout or a 500, and then fails for want of its output", spec.Quote(step)),
			"name what to undo by something that the step sent, such as the expression in its idempotency_key, or give a default with ??")
	})
	return r.Problems
}

func (r *reviewer) starting(triggers []spec.Trigger, cancelOn []spec.Text) {
	for _, trigger := range triggers {
		if trigger.Event.Given() {
			r.arrives(trigger.Event)
		}
	}
	r.arrives(cancelOn...)
}

func (r *reviewer) steps(steps []spec.Step, graph *diagram.Graph, flow *program.Flow) {
	reached := graph.Reachable()
	for doc := range spec.AllSteps(steps) {
		step := flow.Steps[doc.ID.Text]
		if !reached[step.ID] && (step.Within == nil || reached[step.Within.ID]) {
			r.Add(doc.Pos(), unreachableStep, "no path leads to step "+spec.Quote(step.ID), "lead to it with next, on_error or a case, or remove it")
		}
		switch op := step.Op.(type) {
		case *program.Wait:
			r.arrives(doc.Wait.Event...)
		case *program.Switch:
			r.cases(doc, step, op.Cases)
		}
	}
}

func (r *reviewer) cases(doc *spec.Step, step *program.Step, cases []program.Case) {
	first := map[string]int{}
	answer, fallsIntoCase := false, false
	for i, c := range cases {
		if c.When == nil {
			return
		}
		if line := first[condition(c.When)]; line > 0 {
			r.Add(doc.Switch[i].Pos(), hiddenRule, fmt.Sprintf("the case on line %d has the same condition, so this one is never taken", line), "change its when, or remove it")
		} else {
			first[condition(c.When)] = doc.Switch[i].Pos().Line
		}
		answer, fallsIntoCase = answer || reads(c.When, expr.Steps), fallsIntoCase || c.To == step.Next
	}
	// Going on is a fair default, unless it leads to the steps that are meant for one known answer.
	if answer && fallsIntoCase && step.Next != nil {
		r.Add(doc.Pos(), noCatchAll, fmt.Sprintf("an answer that no case of %s expects goes on at %s, as if its case held", spec.Quote(step.ID), spec.Quote(step.Next.ID)),
			"add a last case without when")
	}
}

// hiddenTriggers finds the triggers whose every event an exclusive flow takes first.
func (r *reviewer) hiddenTriggers(doc *spec.Flow, flow *program.Flow) {
	events := slices.DeleteFunc(slices.Clone(doc.On), func(t spec.Trigger) bool { return !t.Event.Given() })
	for i, trigger := range flow.Triggers {
		for _, match := range r.catalog.Triggers(trigger.Pattern) {
			other := match.Flow
			if other == flow || !flow.Enabled {
				break
			}
			if other.Exclusive && covers(match.Trigger.Pattern, trigger.Pattern) && implies(trigger.When, match.Trigger.When) && !r.broken[other.Name] {
				r.Add(events[i].Pos(), hiddenRule, fmt.Sprintf("the exclusive flow %s comes first and takes every event that this trigger would", spec.Quote(other.Name)),
					"give this flow a lower priority number, or narrow the other's trigger with when")
				break
			}
		}
	}
}

// covers reports whether a pattern surely matches all that another does.
func covers(wide, narrow string) bool {
	// Read as a key, narrow has one word for its #, which a * would wrongly match.
	return wide == narrow || topic.Match(wide, narrow) && (!strings.Contains(narrow, "#") || !strings.Contains(wide, "*"))
}

// implies reports whether the earlier condition surely holds whenever the later does.
func implies(later, earlier *expr.Expr) bool {
	return condition(earlier) == always || condition(earlier) == condition(later)
}

const always = "true"

func condition(e *expr.Expr) string {
	if e == nil {
		return always
	}
	return e.Canonical()
}

func reads(e *expr.Expr, root expr.Root) bool {
	return e != nil && slices.ContainsFunc(e.Reads(), func(r expr.Read) bool { return r.Root == root })
}
