package action

import (
	"cmp"
	"encoding"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"time"
)

type object = map[string]any

// schemaOf describes the JSON that encoding/json reads into a type. Where a type
// reads itself, or recurs within those around it, anything is allowed.
func schemaOf(t reflect.Type, around []reflect.Type) object {
	switch pointer := reflect.PointerTo(t); {
	case t == reflect.TypeFor[json.Number]():
		return object{"type": "number"}
	case t == reflect.TypeFor[time.Time]():
		return object{"type": "string", "format": "date-time"}
	case pointer.Implements(reflect.TypeFor[json.Unmarshaler]()), slices.Contains(around, t):
		return object{}
	case pointer.Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		return object{"type": "string"}
	}
	around = append(around, t)
	switch zero := reflect.Zero(t); {
	case zero.CanInt():
		return object{"type": "integer"}
	case zero.CanUint():
		return object{"type": "integer", "minimum": 0}
	case zero.CanFloat():
		return object{"type": "number"}
	}
	switch t.Kind() {
	case reflect.Bool:
		return object{"type": "boolean"}
	case reflect.String:
		return object{"type": "string"}
	case reflect.Pointer:
		schema := schemaOf(t.Elem(), around)
		if name, ok := schema["type"].(string); ok {
			schema["type"] = []string{name, "null"}
		}
		return schema
	case reflect.Slice, reflect.Array:
		if t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8 {
			return object{"type": "string", "contentEncoding": "base64"}
		}
		return object{"type": "array", "items": schemaOf(t.Elem(), around)}
	case reflect.Map:
		return object{"type": "object", "additionalProperties": schemaOf(t.Elem(), around)}
	case reflect.Struct:
		properties := object{}
		return object{"type": "object", "required": addFields(properties, t, around), "properties": properties, "additionalProperties": false}
	}
	return object{}
}

// addFields describes a struct's fields, and then those of the structs it embeds. It returns the required ones.
func addFields(properties object, t reflect.Type, around []reflect.Type) []string {
	required := []string{}
	var embedded []reflect.Type
	for f := range t.Fields() {
		tag, inner := strings.Split(f.Tag.Get("json"), ","), f.Type
		if inner.Kind() == reflect.Pointer {
			inner = inner.Elem()
		}
		name, options := cmp.Or(tag[0], f.Name), tag[1:]
		if f.Anonymous && tag[0] == "" && inner.Kind() == reflect.Struct {
			embedded = append(embedded, inner)
			continue
		}
		if !f.IsExported() || f.Tag.Get("json") == "-" || properties[name] != nil {
			continue
		}
		schema := schemaOf(f.Type, around)
		if slices.Contains(options, "string") {
			schema = object{"type": "string"}
		}
		if doc := f.Tag.Get("doc"); doc != "" {
			schema["description"] = doc
		}
		properties[name] = schema
		if inner == f.Type && !slices.Contains(options, "omitempty") && !slices.Contains(options, "omitzero") {
			required = append(required, name)
		}
	}
	for _, inner := range embedded {
		if !slices.Contains(around, inner) {
			required = append(required, addFields(properties, inner, append(around, inner))...)
		}
	}
	return required
}
