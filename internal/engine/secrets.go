package engine

import (
	"fmt"

	"baton.example/baton/action"
	"baton.example/baton/internal/core"
	"baton.example/baton/internal/expr"
)

// Secrets supplies secrets to calls, and keeps them out of what is stored.
type Secrets interface {
	Lookup(name string) (string, error)
	// Scrub masks every secret in a value. Used names those that the call held.
	Scrub(value any, used []string) any
}

func secretsOf(c core.Call) []string {
	used := make([]string, len(c.Splices))
	for i, splice := range c.Splices {
		used[i] = splice.Name
	}
	return used
}

// unseal returns a call as its action gets it: with its secrets, and true to the action's schema.
func (e *Engine) unseal(c core.Call) (action.Call, error) {
	with, err := expr.Unseal(c.With, c.Splices, e.config.Secrets.Lookup)
	if announced := e.config.Catalogs.Current().Actions[c.Action]; announced != nil && err == nil {
		err = announced.Validate(with)
	}
	fields, _ := with.(map[string]any)
	return action.Call{
		With: fields, IdempotencyKey: c.IdempotencyKey,
		Run: c.Run.String(), Step: c.Step, Attempt: c.Attempt, Repeat: c.Repeat, Traceparent: c.Span.Traceparent(),
	}, err
}

// setOutput gives a result its output, without secrets, or fails it if that is too large.
func (e *Engine) setOutput(result *core.Result, output any, used []string) {
	if output != nil {
		result.Output = expr.Encode(e.config.Secrets.Scrub(output, used))
	}
	if size, limit := len(result.Output), e.config.Limits.ValueBytes; size > limit {
		result.Output = nil
		result.Failure = &core.Failure{Message: fmt.Sprintf("the output is %d bytes, over the limit of %d (--max-value-size)", size, limit), Unknown: true}
	}
}

func (e *Engine) scrubText(text string, used []string) string {
	return e.config.Secrets.Scrub(text, used).(string)
}
