package compile

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/program"
	"baton.example/baton/internal/spec"
)

// use is a step that does an action which is not built in.
type use struct {
	mention
	with *expr.Template
	// fields says where each key of with stands.
	fields map[string]spec.Pos
}

// Reserved reports whether a name is that of a built-in action, or of the one that sends notifications.
func Reserved(name string) bool {
	_, builtin := actions[strings.ToLower(name)]
	return builtin || strings.EqualFold(name, "channel")
}

func (c *compiler) announced(doc *spec.Action) *program.Action {
	if Reserved(doc.Name.Text) {
		c.Add(doc.Name.Pos(), "name", spec.Quote(doc.Name.Text)+" is a built-in action", "choose another name")
	}
	a := &program.Action{Header: c.unit.Header, Description: doc.Description.Or(""), With: []byte(`{"type":"object"}`), Validate: func(any) error { return nil }}
	if c.unit.schema = c.schema(doc.With, "with", "with"); c.unit.schema != nil {
		a.With, a.Validate = expr.Encode(doc.With.Data()), c.unit.schema.validate
	}
	return a
}

// use compiles the with of an action that another document defines. Check holds it against that one.
func (c *compiler) use(call *program.Call, name spec.Text, n *spec.Node, scope expr.Scope) {
	lane := program.ActionLane + name.Text
	call.With, call.Lane = expr.Object(nil), func(any) (string, error) { return lane, nil }
	u := use{mention: mention{name.Text, name.Pos()}, fields: map[string]spec.Pos{}}
	switch before := len(c.Problems); {
	case n == nil:
	case n.Type != spec.MapType:
		c.Add(n.Pos(), "type", "with must be a mapping", spec.TypingHint(n.Text))
	default:
		for _, f := range n.Fields {
			u.fields[f.Key.Text] = f.Key.Pos()
		}
		if call.With = c.template(n, scope); len(c.Problems) == before {
			u.with = call.With
			c.unit.outlets = append(c.unit.outlets, outlet{pos: name.Pos(), lane: lane, secrets: secretUses(n, call.With, "")})
		}
	}
	c.unit.uses = append(c.unit.uses, u)
}

func (l *linker) checkUse(user *Unit, u use) {
	definer := l.actions[u.name]
	if definer == nil {
		l.Unknown(u.pos, "action", u.name, slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(actions)), maps.Keys(l.actions))))
		hint := &l.Problems[len(l.Problems)-1].Hint
		*hint = strings.TrimSpace(*hint + " (if it is a worker's, start the worker first, or add its kind: action document)")
		return
	}
	// A new schema is not held against what was saved before it, or neither a
	// worker nor its flows could be the first to gain a field. Zero is this save.
	older := user.Revision != 0 && (definer.Revision == 0 || user.Revision < definer.Revision)
	if definer.schema == nil || older {
		return
	}
	schema, before := described(definer.schema.schema), len(l.Problems)
	for key, at := range u.fields {
		if property := schema.Properties[key]; property == nil {
			if closed(schema) {
				l.Unknown(at, "field", key, maps.Keys(schema.Properties))
			}
		} else if value, known := constantField(u.with, key); known {
			if err := (&input{property, "with." + key}).validate(value); err != nil {
				l.Add(at, "type", err.Error(), "")
			}
		}
	}
	for _, key := range schema.Required {
		if _, given := u.fields[key]; !given && len(l.Problems) == before {
			l.Add(u.pos, "missing-field", fmt.Sprintf("%s needs %s in with", u.name, spec.Quote(key)), "")
		}
	}
}

func constantField(with *expr.Template, key string) (value any, known bool) {
	if field := with.Field(key); field != nil {
		return field.Constant()
	}
	return nil, false
}
