package compile

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/spec"
)

// input is a flow's schema for its payload, or an action's for its with.
type input struct {
	schema *jsonschema.Schema
	// subject is what messages call the value.
	subject string
}

func (c *compiler) input(doc spec.Object) *input { return c.schema(doc, "input", "payload") }

func (c *compiler) schema(doc spec.Object, field, subject string) *input {
	if !doc.Given() {
		return nil
	}
	schema, err := compileSchema(doc.Data())
	if err == nil {
		return &input{schema, subject}
	}
	at, message := doc.Node, err.Error()
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		if cause, ok := errors.AsType[*jsonschema.ValidationError](invalid.Err); ok {
			cause = firstCause(cause)
			at, message = descend(at, cause.InstanceLocation), cause.Error()
		}
	}
	if _, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		message = "it refers to a file or URL, and none is loaded"
	}
	c.Add(at.Pos(), "input-schema", field+" is not a usable JSON Schema: "+message, "")
	return nil
}

func compileSchema(doc any) (*jsonschema.Schema, error) {
	const url = "baton:///input"
	doc, err := withJSONNumbers(doc)
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // no scheme, so no file and no network
	compiler.AssertFormat()
	if err := compiler.AddResource(url, doc); err != nil {
		return nil, err
	}
	return compiler.Compile(url)
}

// descend follows a path as far as it leads.
func descend(n *spec.Node, path []string) *spec.Node {
	for _, name := range path {
		if i, err := strconv.Atoi(name); err == nil && i >= 0 && i < len(n.Items) {
			n = n.Items[i]
		} else if field := n.Get(name); field != nil {
			n = field
		}
	}
	return n
}

// withJSONNumbers copies a value into the form that the validator takes.
func withJSONNumbers(v any) (_ any, err error) {
	switch v := v.(type) {
	case expr.Number:
		// The validator would expand 1e999999 to all its digits; Key refuses such numbers.
		if len(v) > 100 || strings.ContainsAny(string(v), "eE") {
			if _, err := expr.Key(v); err != nil {
				return nil, errors.New("a number is too large or too small to check")
			}
		}
		return json.Number(v), nil
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			if list[i], err = withJSONNumbers(item); err != nil {
				return nil, err
			}
		}
		return list, nil
	case map[string]any:
		object := make(map[string]any, len(v))
		for name, field := range v {
			if object[name], err = withJSONNumbers(field); err != nil {
				return nil, err
			}
		}
		return object, nil
	}
	return v, nil
}

// validate names one field that is wrong, but not its value, as the message reaches logs.
func (in *input) validate(payload any) error {
	payload, err := withJSONNumbers(payload)
	if err != nil {
		return fmt.Errorf("in %s, %w", in.subject, err)
	}
	err = in.schema.Validate(payload)
	cause, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return err
	}
	cause = firstCause(cause)
	field := strings.Join(append([]string{in.subject}, cause.InstanceLocation...), ".")
	switch k := cause.ErrorKind.(type) {
	case *kind.Required:
		return fmt.Errorf("%s.%s is missing", field, k.Missing[0])
	case *kind.AdditionalProperties:
		return fmt.Errorf("%s.%s is not allowed", field, slices.Min(k.Properties))
	case *kind.Type:
		return fmt.Errorf("%s must be of type %s, not %s", field, strings.Join(k.Want, " or "), k.Got)
	}
	if keyword := cause.ErrorKind.KeywordPath(); len(keyword) > 0 {
		return fmt.Errorf("%s does not meet the schema's %q", field, keyword[0])
	}
	return fmt.Errorf("%s is not allowed", field)
}

// firstCause picks the same cause every time, though the validator lists them in map order.
func firstCause(err *jsonschema.ValidationError) *jsonschema.ValidationError {
	for len(err.Causes) > 0 {
		err = slices.MinFunc(err.Causes, func(a, b *jsonschema.ValidationError) int {
			if order := slices.Compare(a.InstanceLocation, b.InstanceLocation); order != 0 {
				return order
			}
			return strings.Compare(a.SchemaURL, b.SchemaURL)
		})
	}
	return err
}

// checkRead refuses a path that leaves the declared properties. Where a schema
// is silent about other properties, an optional read may still try one.
func (in *input) checkRead(problems *spec.Problems, r read) {
	s := in.schema
	for i, name := range r.Path {
		s = described(s)
		if next := s.Properties[name]; next != nil {
			s = next
			continue
		}
		silent := s.AdditionalProperties == nil && s.Properties != nil && !composed(s) && !slices.Contains(s.Required, name)
		flat := s.Types != nil && !slices.Contains(s.Types.ToStrings(), "object")
		if closed(s) || len(s.PatternProperties) == 0 && (flat || silent && !r.Optional) {
			problems.Unknown(r.pos, "input", name, maps.Keys(s.Properties))
			(*problems)[len(*problems)-1].Message = "input declares no " + spec.Quote("payload."+strings.Join(r.Path[:i+1], "."))
		}
		return
	}
}

// described returns the schema that lists an object's properties: s, or else the one that it refers to.
func described(s *jsonschema.Schema) *jsonschema.Schema {
	if s.Ref != nil && s.Properties == nil {
		return s.Ref
	}
	return s
}

// closed reports whether an object may have only the properties that s lists.
func closed(s *jsonschema.Schema) bool {
	return s.AdditionalProperties == false && len(s.PatternProperties) == 0
}

// composed reports whether other schemas may declare properties for the same object.
func composed(s *jsonschema.Schema) bool {
	return s.Ref != nil || s.DynamicRef != nil || s.If != nil || s.UnevaluatedProperties != nil ||
		len(s.AllOf)+len(s.AnyOf)+len(s.OneOf)+len(s.DependentSchemas)+len(s.Dependencies) > 0
}
