package baton

import (
	"context"
	"errors"
	"fmt"

	"baton.example/baton/action"
	"baton.example/baton/internal/api"
	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/registry"
	"baton.example/baton/internal/spec"
)

// programName is the name under which the embedding program saves and sends.
const programName = "program"

// announce saves the definitions of Go actions, as a worker does for its own.
func announce(ctx context.Context, definitions *registry.Registry, actions []action.Action) error {
	var files []spec.File
	for _, a := range actions {
		file, err := api.Announcement{Description: a.Description, With: a.With}.Document(a.Name)
		if err != nil || a.Run == nil {
			return &Error{Kind: ErrInvalid, Message: fmt.Sprintf("the action %q needs a Run, and JSON in With: make it with action.New", a.Name)}
		}
		file.Name = "action " + a.Name
		files = append(files, file)
	}
	if files == nil {
		return nil
	}
	_, err := definitions.Save(ctx, registry.SaveRequest{Files: files, By: programName})
	if problems, ok := errors.AsType[spec.Problems](err); ok {
		return &Error{Kind: ErrInvalid, Message: problems.Error()}
	}
	return err
}

func namesOf(actions []action.Action) (names []string) {
	for _, a := range actions {
		names = append(names, a.Name)
	}
	return names
}

// withActions adds Go actions to the built-in ones, translating between the engine's values and JSON.
func withActions(actions []action.Action, all map[string]action.Func) map[string]action.Func {
	for _, a := range actions {
		all[a.Name] = func(ctx context.Context, call action.Call) (any, error) {
			with := expr.Encode(call.With)
			call.With = nil
			output, err := a.Run(ctx, call, with)
			switch {
			case err == nil:
				return valueOf(output)
			case ctx.Err() != nil:
				return nil, cutOff(err, ctx.Err())
			}
			return nil, withValue(err)
		}
	}
	return all
}

// cutOff marks the error of a call whose context ended first. As in a worker, the call
// may have taken effect whatever the error says, since many clients reword the context's.
func cutOff(err, cause error) error {
	if !errors.Is(err, cause) {
		err = fmt.Errorf("%w (%w)", err, cause)
	}
	return &action.Error{Err: err, Unknown: true, Unavailable: true}
}

func valueOf(output []byte) (value any, err error) {
	if output == nil {
		return nil, nil
	}
	if value, err = expr.Decode(output); err != nil {
		return nil, &action.Error{Err: fmt.Errorf("the output cannot be used: %w", err), Unknown: true}
	}
	return value, nil
}

// withValue translates the output that came with an error. One that is not JSON is dropped.
func withValue(err error) error {
	known, ok := errors.AsType[*action.Error](err)
	if !ok || known.Output == nil {
		return err
	}
	translated := *known
	output, _ := action.Encode(known.Output)
	translated.Err = err
	translated.Output, _ = valueOf(output)
	return &translated
}
