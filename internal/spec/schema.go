package spec

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
)

type object = map[string]any

// Schema returns a JSON Schema of one document, for editors. It covers shape
// only; expressions and references are the compiler's to check.
func Schema() []byte {
	defs := definitions{}
	names := slices.Sorted(maps.Keys(kinds))
	var cases []object
	for _, name := range names {
		cases = append(cases, when("kind", name, defs.of(kinds[name], &field{})))
	}
	text, err := json.MarshalIndent(object{
		"$schema":    "http://json-schema.org/draft-07/schema#",
		"title":      "Baton definition",
		"type":       "object",
		"required":   []string{"kind", "name"},
		"properties": object{"kind": object{"enum": names}},
		"allOf":      cases, "definitions": defs,
	}, "", "  ")
	if err != nil {
		panic(err) // it holds only maps, slices, strings and numbers
	}
	return append(text, '\n')
}

// when applies a schema to the objects in which a field has a value.
func when(field, value string, then object) object {
	return object{"if": object{"properties": object{field: object{"const": value}}, "required": []string{field}}, "then": then}
}

// definitions holds the schema of each struct, by name.
type definitions map[string]object

// of mirrors parser.decode.
func (defs definitions) of(t reflect.Type, f *field) object {
	switch {
	case t.Kind() == reflect.Pointer:
		return defs.of(t.Elem(), f)
	case t.Kind() == reflect.Slice && f.named:
		entry := defs.of(t.Elem().Field(1).Type, &field{required: true})
		if f.blank {
			entry = object{"anyOf": []object{entry, {"type": "null"}}}
		}
		return object{"type": "object", "additionalProperties": entry}
	case t.Kind() == reflect.Slice:
		item := defs.of(t.Elem(), f)
		list := object{"type": "array", "items": item}
		if f.required {
			list["minItems"] = 1
		}
		if f.one {
			return object{"anyOf": []object{list, item}}
		}
		return list
	case t.Implements(leafType):
		return reflect.Zero(t).Interface().(leaf).schema(f)
	}
	if _, ok := defs[t.Name()]; !ok {
		defs[t.Name()] = nil // steps hold steps
		defs[t.Name()] = defs.ofStruct(t)
	}
	// In draft 7, a description beside $ref would be ignored.
	return object{"allOf": []object{{"$ref": "#/definitions/" + t.Name()}}}
}

func (defs definitions) ofStruct(t reflect.Type) object {
	properties, required := object{}, []string{}
	var short object
	var rest any = false
	for _, f := range fieldsOf(t) {
		typ := t.FieldByIndex(f.index).Type
		if f.rest {
			typ = typ.Elem().Field(1).Type
		}
		property := defs.of(typ, f)
		if property["description"] = f.doc; f.name != "" {
			properties[f.name] = property
		}
		if f.rest {
			rest = property
		}
		if f.required {
			required = append(required, f.name)
		}
		if f.short {
			short = property
		}
	}
	whole := object{"type": "object", "properties": properties, "required": required, "additionalProperties": rest}
	if r, ok := reflect.Zero(t).Interface().(interface {
		refine(whole, properties object)
	}); ok {
		r.refine(whole, properties)
	}
	if short != nil {
		return object{"anyOf": []object{whole, short}}
	}
	return whole
}
