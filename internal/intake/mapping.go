package intake

import (
	"baton.example/baton/internal/core"
	"baton.example/baton/internal/expr"
)

// mapText evaluates the mapping for an id or a type.
func mapText(name string, mapping *expr.Expr, env *expr.Env) (string, error) {
	value, err := mapping.Eval(env)
	if err != nil {
		return "", within(name, err)
	}
	return asText(name, value)
}

// mapPayload evaluates the mapping for an event's data.
func mapPayload(mapping *expr.Expr, env *expr.Env, limits core.Limits) ([]byte, error) {
	value, err := mapping.Eval(env)
	if err != nil {
		return nil, within("payload", err)
	}
	return checkJSON("payload", expr.Encode(value), limits)
}

// decode parses what checkJSON returned.
func decode(data []byte) any {
	if len(data) == 0 {
		return nil
	}
	value, _ := expr.Decode(data) // checkJSON has checked it
	return value
}
