package action

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
)

// Action is an action with a name, ready for a node or a worker. New makes one.
type Action struct {
	Name, Description string
	// With is the JSON Schema of a step's with. A program may replace it with a stricter one.
	With json.RawMessage
	// Run performs one attempt. Its input and output are JSON.
	Run func(ctx context.Context, call Call, with json.RawMessage) (output json.RawMessage, err error)
}

// New makes an action from a function, which must be safe for concurrent use
// and return soon after ctx ends. An error is permanent, unless Transient or an
// *Error says otherwise.
//
// In and Out are read and written by encoding/json, and In, a struct or a map,
// gives the schema of with. A field is required unless it is a pointer or has
// omitempty or omitzero, and the tag doc describes it. A number keeps all its
// digits in a json.Number, an any, or an integer that it fits.
func New[In, Out any](name, description string, do func(ctx context.Context, call Call, in In) (Out, error)) Action {
	schema, _ := json.Marshal(schemaOf(reflect.TypeFor[In](), nil)) // It holds only maps, lists and scalars.
	return Action{name, description, schema, func(ctx context.Context, call Call, with json.RawMessage) (json.RawMessage, error) {
		in, err := decodeInput[In](with)
		if err != nil {
			return nil, fmt.Errorf("with does not fit %s: %w", name, err)
		}
		out, err := do(ctx, call, in)
		if err != nil {
			return nil, err
		}
		return Encode(out)
	}}
}

// Encode writes an output as JSON. If it cannot, the call has failed after taking effect.
func Encode(output any) (json.RawMessage, error) {
	text, err := json.Marshal(output)
	if err != nil {
		return nil, &Error{Err: fmt.Errorf("the output is not JSON: %w", err), Unknown: true}
	}
	return text, nil
}

// Transient marks an error as one that another attempt may not meet. It returns nil for nil.
func Transient(err error) error {
	if err == nil {
		return nil
	}
	return &Error{Err: err, Transient: true}
}
