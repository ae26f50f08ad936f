package compile

import (
	"maps"
	"slices"

	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/program"
)

var purposes = map[string]string{
	"http":    "Call a URL.",
	"publish": "Publish a message to a broker.",
	"sql":     "Run one statement on a PostgreSQL or MySQL database.",
	"emit":    "Publish an event within Baton.",
	"fire":    "Send an event to an entity of a machine.",
	"notify":  "Send a notification.",
	"log":     "Write a line to the history and the server's log.",
}

// shape is the JSON type of a built-in's argument, which its name settles. It is empty for any type.
func shape(key string) string {
	switch key {
	case "body", "data", "message", "to":
		return ""
	case "query", "headers":
		return "object"
	case "params":
		return "array"
	}
	return "string"
}

// Builtins describes the built-in actions, by name.
func Builtins() (all []*program.Action) {
	for _, name := range slices.Sorted(maps.Keys(actions)) {
		a, properties, required := actions[name], map[string]any{}, []any{}
		for i, key := range slices.Concat(a.required, a.optional) {
			property := map[string]any{}
			if shape(key) != "" {
				property["type"] = shape(key)
			}
			if properties[key] = property; i < len(a.required) {
				required = append(required, key)
			}
		}
		with := expr.Encode(map[string]any{"type": "object", "properties": properties, "required": required, "additionalProperties": false})
		all = append(all, &program.Action{Name: name, Description: purposes[name], With: with})
	}
	return all
}
