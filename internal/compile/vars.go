package compile

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/spec"
)

// A var's value is in another document, so its uses are noted here and judged when units are linked.

// varUse is an expression that reads vars, with the type that its place needs, if any.
type varUse struct {
	expr  *expr.Expr
	want  string
	reads []read
	// awaited is as in typed.
	awaited bool
}

// varField is a field that vars alone decide, with the test that its value must pass.
type varField struct {
	pos      spec.Pos
	template *expr.Template
	test     func(any) error
}

func isVar(r expr.Read) bool { return r.Root == expr.Vars && len(r.Path) > 0 }

func (c *compiler) noteVarUses() {
	for _, t := range c.typed {
		use, finder := varUse{expr: t.expr, want: t.want, awaited: t.awaited}, pathFinder{node: t.node}
		for _, r := range t.expr.Reads() {
			if isVar(r) {
				use.reads = append(use.reads, read{r, finder.find(r)})
			}
		}
		if use.reads != nil {
			c.unit.varUses = append(c.unit.varUses, use)
		}
	}
}

func (c *compiler) noteVarField(n *spec.Node, t *expr.Template, test func(any) error) {
	if reads := t.Reads(); len(reads) > 0 && !slices.ContainsFunc(reads, func(r expr.Read) bool { return !isVar(r) }) {
		c.unit.varFields = append(c.unit.varFields, varField{n.Pos(), t, test})
	}
}

// at returns where a var stands in the expression.
func (u varUse) at(r expr.Read) spec.Pos {
	return u.reads[max(0, slices.IndexFunc(u.reads, func(own read) bool { return slices.Equal(own.Path, r.Path) }))].pos
}

// types gives what is known of the fields that a use reads.
func (u varUse) types(unit *Unit, vars map[string]any) expr.Types {
	return func(r expr.Read) string {
		switch {
		case r.Root == expr.Vars:
			return jsonType(valueAt(vars, r.Path))
		case unit.input != nil && !u.awaited:
			return unit.input.types(r)
		}
		return ""
	}
}

func valueAt(value any, path []string) any {
	for _, name := range path {
		object, _ := value.(map[string]any)
		value = object[name]
	}
	return value
}

// jsonType gives "" for null, which stands for "not set" and so is likely to be guarded.
func jsonType(value any) string {
	switch value.(type) {
	case string:
		return "string"
	case expr.Number:
		return "number"
	case bool:
		return "boolean"
	case []any:
		return "array"
	case map[string]any:
		return "object"
	}
	return ""
}

// checkVarTypes refuses the uses that the values of vars make fail. It leaves stored versions alone with each other.
func (l *linker) checkVarTypes(u *Unit) {
	vars := l.catalog.Vars
	for _, use := range u.varUses {
		if u.restored && !l.savesAny(use.expr.Reads()) {
			continue
		}
		for _, m := range use.expr.Mismatches(expr.Vars, use.types(u, vars), use.want) {
			l.Add(use.at(m.Read), "var-type", fmt.Sprintf("%s is of type %s, but %s needs type %s", m.Field, m.Got, m.User, m.Want), l.varFix(m))
		}
	}
	for _, f := range u.varFields {
		reads := f.template.Reads()
		if u.restored && !l.savesAny(reads) {
			continue
		}
		// One that cannot be worked out, such as an item of an empty list, may be guarded.
		if value, err := f.template.Render(&expr.Env{expr.Vars: vars}); err == nil && value != nil {
			if err := f.test(value); err != nil {
				l.Add(f.pos, "var-type", "with vars."+strings.Join(reads[0].Path, ".")+" as it is, "+err.Error(), "correct the var"+l.whereIs(reads[0]))
			}
		}
	}
}

// savesAny reports whether one of the vars that are read comes from a document that is being saved.
func (l *linker) savesAny(reads []expr.Read) bool {
	return slices.ContainsFunc(reads, func(r expr.Read) bool {
		return isVar(r) && l.varOwners[r.Path[0]] != nil && !l.varOwners[r.Path[0]].restored
	})
}

func (l *linker) whereIs(r expr.Read) string {
	if isVar(r) && l.varOwners[r.Path[0]] != nil {
		return " at " + l.varOwners[r.Path[0]].varsAt[r.Path[0]].String()
	}
	return ""
}

var plainNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?$`)

func (l *linker) varFix(m expr.Mismatch) string {
	text, _ := valueAt(l.catalog.Vars, m.Path).(string)
	switch {
	case m.Want == "number" && plainNumber.MatchString(text), m.Want == "boolean" && (text == "true" || text == "false"):
		return "write " + text + " without quotes" + l.whereIs(m.Read)
	case m.Got == "string" && (strings.Contains(m.Want, "time") || m.Want == "duration"):
		return "convert it with duration() or date()"
	}
	return "correct the var" + l.whereIs(m.Read) + ", or convert the value, as with float() or string()"
}

// QuotedNumbers calls found for each var that holds a number in quotes, where the unit orders it
// against a field of unknown type. That fails if the field is a number.
func (u *Unit) QuotedNumbers(vars map[string]any, found func(at spec.Pos, name, number string)) {
	for _, use := range u.varUses {
		known := use.types(u, vars)
		hoped := func(r expr.Read) string {
			if known(r) == "" && r.Root != expr.Vars {
				return "number"
			}
			return known(r)
		}
		sure := use.expr.Mismatches(expr.Vars, known, "")
		for _, m := range use.expr.Mismatches(expr.Vars, hoped, "") {
			text, _ := valueAt(vars, m.Path).(string)
			if len(sure) == 0 && m.Orders && plainNumber.MatchString(text) {
				found(use.at(m.Read), m.Field, text)
			}
		}
	}
}
