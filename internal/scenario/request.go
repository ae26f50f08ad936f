package scenario

import (
	"maps"
	"slices"

	"baton.example/baton/action"
	"baton.example/baton/internal/builtin"
	"baton.example/baton/internal/channel"
	"baton.example/baton/internal/core"
	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/rabbitmq"
)

// refusal returns the error with which a call's real action would fail before it sent anything.
func (s *Stage) refusal(call core.Call) error {
	// What a secret holds is not known, so its stand-in must be valid wherever it goes.
	filled, err := expr.Unseal(call.With, call.Splices, func(string) (string, error) { return "secret", nil })
	if err != nil {
		return err
	}
	with, _ := filled.(map[string]any)
	switch call.Action {
	case "http":
		if slices.ContainsFunc(call.Splices, func(s expr.Splice) bool { return slices.Equal(s.Path, []string{"url"}) }) {
			with = maps.Clone(with)
			with["url"] = "http://secret.invalid"
		}
		return builtin.CheckHTTP(action.Call{With: with})
	case "publish":
		return rabbitmq.CheckPublish(action.Call{With: with})
	case "channel":
		return channel.CheckSend(s.catalog, action.Call{With: with})
	}
	// No stand-in fits every schema.
	if announced := s.catalog.Actions[call.Action]; announced != nil && len(call.Splices) == 0 {
		return announced.Validate(filled)
	}
	return nil
}
