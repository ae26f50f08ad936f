package backtest

import (
	"maps"
	"reflect"
	"slices"

	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/program"
)

// unjudged names the definitions that a draft changes, itself or through a var, and that no replay goes through.
// A stored event is what a hook or a broker made of its input, and the input is not kept.
func unjudged(inForce, draft *program.Catalog) []string {
	before, after := edgesOf(inForce), edgesOf(draft)
	maps.DeleteFunc(after, func(name string, doings any) bool { return reflect.DeepEqual(before[name], doings) })
	return slices.Sorted(maps.Keys(after))
}

// edgesOf describes what each such definition does, by its kind and name, in a form that compares.
func edgesOf(c *program.Catalog) map[string]any {
	edges := map[string]any{}
	for name, h := range c.Hooks {
		edges["hook "+name] = []any{mappings(c, h.Type, h.ID, h.Payload), settings(c, h.Token), settings(c, h.HMACSecret), h.HMACHeader}
	}
	for name, b := range c.Brokers {
		edges["broker "+name] = []any{mappings(c, b.ID, b.Payload), settings(c, b.URL), b.Exchange, b.Queues}
	}
	for lane, t := range c.Targets {
		edges["target "+t.Name] = []any{lane, t.Concurrency, t.PerSecond}
	}
	for name, a := range c.Actions {
		edges["action "+name] = a.With
	}
	for name, a := range c.Alerts {
		alert := *a
		alert.Header = program.Header{}
		edges["alert "+name] = alert
	}
	return edges
}

// mappings gives the spelling of each expression, and the values of the vars that it reads.
func mappings(c *program.Catalog, all ...*expr.Expr) [][]any {
	described := make([][]any, len(all))
	for i, e := range all {
		if e == nil {
			continue
		}
		described[i] = []any{e.Canonical()}
		for _, read := range e.Reads() {
			if read.Root == expr.Vars && len(read.Path) == 0 {
				described[i] = append(described[i], c.Vars)
			} else if read.Root == expr.Vars {
				described[i] = append(described[i], c.Vars[read.Path[0]])
			}
		}
	}
	return described
}

// settings gives the value of a template that reads only vars and secrets. One that fails is null.
func settings(c *program.Catalog, t *expr.Template) any {
	sealed, _ := t.Seal(&expr.Env{expr.Vars: c.Vars})
	return sealed.Value
}
