package compile

import (
	"fmt"
	"slices"
	"strings"

	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/program"
	"baton.example/baton/internal/spec"
)

// action describes one value of `do`. It has either route or inside.
type action struct {
	required, optional []string
	// route is for an action that leaves the engine. It says where the calls go.
	route func(with arguments) (outlet, func(with any) (string, error))
	// check, if set, comes before route.
	check func(c *compiler, with arguments)
	// inside is for an action that happens within the transaction.
	inside func(c *compiler, with arguments, undo *program.Step) program.Op
}

var actions = map[string]action{
	"http":    {required: []string{"url"}, optional: []string{"method", "query", "headers", "body"}, route: routeHTTP},
	"publish": {required: []string{"broker", "routing_key", "body"}, optional: []string{"exchange", "headers"}, route: routePublish},
	"sql":     {required: []string{"url", "statement"}, optional: []string{"params"}, check: checkSQL, route: routeSQL},
	"emit":    {required: []string{"type"}, optional: []string{"data"}, inside: lowerEmit},
	"fire":    {required: []string{"machine", "entity", "type"}, optional: []string{"data"}, inside: lowerFire},
	"notify":  {required: []string{"name"}, optional: []string{"to", "data"}, inside: lowerNotify},
	"log":     {required: []string{"message"}, optional: []string{"level"}, inside: lowerLog},
}

// arguments is a `with`, as written and as compiled.
type arguments struct {
	*spec.Node
	fields map[string]*expr.Template
}

func (c *flowCompiler) do(doc *spec.Step, step *program.Step, scope expr.Scope) program.Op {
	var undo *program.Step
	if u := doc.Undo; u != nil {
		restore := c.at(nil)
		if actions[doc.Do.Text].inside == nil {
			c.undoOf = step.ID
		}
		undo = &program.Step{ID: step.ID, Within: step.Within, Timeout: c.timeout(u.Timeout, scope)}
		undo.Op = c.action(u.Node, u.Do, &u.Attempt, undo, nil, scope)
		c.undoOf = ""
		restore()
	}
	op := c.action(doc.Node, doc.Do, &doc.Attempt, step, undo, scope)
	if call, ok := op.(*program.Call); ok {
		call.IdempotencyKey = c.template(doc.IdempotencyKey.Node, scope.With(expr.IdempotencyKey))
		c.constant(doc.IdempotencyKey.Node, call.IdempotencyKey, "type", expr.Key)
	}
	return op
}

// action compiles the action of a step or of an undo, whose mapping is owner.
func (c *compiler) action(owner *spec.Node, name spec.Text, doc *spec.Attempt, step, undo *program.Step, scope expr.Scope) program.Op {
	a, builtin := actions[name.Text]
	if a.inside != nil {
		for _, f := range owner.Fields {
			if slices.Contains([]string{"timeout", "retry", "ok_when", "retry_when", "idempotency_key"}, f.Key.Text) {
				c.Add(f.Key.Pos(), "misplaced-field", fmt.Sprintf("%s does not apply to %s, which makes no outside call", f.Key.Text, name.Text), "remove it")
			}
		}
		if with, ok := c.arguments(a, name, doc.With.Node, scope); ok {
			return a.inside(c, with, undo)
		}
		return nil
	}
	if step.Timeout == nil {
		step.Timeout = fixed(program.DefaultTimeout)
	}
	call := &program.Call{
		Action: name.Text, Retry: c.retry(doc.Retry, scope), Undo: undo,
		OkWhen: c.condition(doc.OkWhen, scope.With(expr.Result)), RetryWhen: c.condition(doc.RetryWhen, scope.With(expr.Result)),
	}
	if scope = scope.With(expr.IdempotencyKey, expr.Secrets); !builtin {
		c.use(call, name, doc.With.Node, scope)
	} else if with, ok := c.arguments(a, name, doc.With.Node, scope); ok {
		if a.check != nil {
			a.check(c, with)
		}
		var out outlet
		out, call.Lane = a.route(with)
		call.With = expr.Object(with.fields)
		out.secrets = secretUses(with.Node, call.With, "")
		c.unit.outlets = append(c.unit.outlets, out)
	}
	return call
}

func (c *compiler) arguments(a action, name spec.Text, n *spec.Node, scope expr.Scope) (with arguments, ok bool) {
	if n == nil || n.Type != spec.MapType {
		c.Add(name.Pos(), "missing-field", name.Text+" needs with, as a mapping", "give it "+strings.Join(a.required, ", "))
		return with, false
	}
	before := len(c.Problems)
	known := slices.Concat(a.required, a.optional)
	with = arguments{n, map[string]*expr.Template{}}
	for _, f := range n.Fields {
		switch key, value := f.Key.Text, f.Value; {
		case !slices.Contains(known, key):
			c.Unknown(f.Key.Pos(), "field", key, slices.Values(known))
		case !c.fits(key, value):
		case key == "url":
			with.fields[key] = c.text(value, scope, expr.ParseURL)
		default:
			with.fields[key] = c.template(value, scope)
		}
	}
	for _, key := range a.required {
		if n.Get(key) == nil && len(c.Problems) == before {
			c.Add(n.Pos(), "missing-field", fmt.Sprintf("%s needs %q in with", name.Text, key), "")
		}
	}
	return with, len(c.Problems) == before
}

// fits checks an argument's shape, which its name settles for every action.
func (c *compiler) fits(key string, n *spec.Node) bool {
	want, ok := "text", n.Type != spec.NullType && n.Type < spec.ListType
	switch shape(key) {
	case "":
		return true
	case "array":
		want, ok = "a list", n.Type == spec.ListType || strings.HasPrefix(n.Text, "${")
	case "object":
		want, ok = "a mapping", n.Type == spec.MapType || strings.HasPrefix(n.Text, "${")
	}
	if !ok {
		c.Add(n.Pos(), "type", key+" must be "+want, spec.TypingHint(n.Text))
	}
	return ok
}

// fixedName returns an argument that names a definition, or "" if it is not a constant.
func (c *compiler) fixedName(with arguments, key string) string {
	n := with.Get(key)
	if _, ok := with.fields[key].Constant(); !ok {
		c.Add(n.Pos(), "name", key+" is a constant, and cannot hold ${...}", "write it out; to choose among several, use a switch")
		return ""
	}
	return n.Text
}

func routeHTTP(with arguments) (outlet, func(any) (string, error)) {
	return outlet{pos: with.Get("url").Pos(), url: with.fields["url"], protocol: web}, httpLane
}

func routePublish(with arguments) (outlet, func(any) (string, error)) {
	broker := with.Get("broker")
	lane := "broker:" + broker.Text
	return outlet{pos: broker.Pos(), broker: broker.Text}, func(any) (string, error) { return lane, nil }
}

func lowerEmit(c *compiler, with arguments, undo *program.Step) program.Op {
	c.checkTopicTyping(with.Get("type"))
	return &program.Emit{Type: with.fields["type"], Data: orEmpty(with.fields["data"]), Undo: undo}
}

func lowerLog(c *compiler, with arguments, undo *program.Step) program.Op {
	levels := []string{"debug", "info", "warn", "error"}
	level := strings.ToLower(with.Get("level").Or("info"))
	if !slices.Contains(levels, level) {
		c.Unknown(with.Get("level").Pos(), "level", level, slices.Values(levels))
	}
	c.constant(with.Get("message"), with.fields["message"], "empty", expr.Text)
	return &program.Log{Level: level, Message: with.fields["message"], Undo: undo}
}
