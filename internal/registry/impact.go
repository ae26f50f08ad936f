package registry

import (
	"maps"
	"reflect"
	"slices"

	"baton.example/baton/internal/compile"
	"baton.example/baton/internal/program"
)

// impact leads from a vars document to those of its vars that a change alters or
// removes, from a var to its readers, and from a flow to its callers.
type impact program.Graph[Ref]

func impactBetween(before, after *state) impact {
	g := program.Graph[Ref]{}
	for _, u := range slices.Concat(before.units, after.units) {
		values, _ := u.Program.(map[string]any)
		for name := range values {
			old, had := before.catalog.Vars[name]
			if value, has := after.catalog.Vars[name]; has != had || !reflect.DeepEqual(old, value) {
				g.Add(Ref{u.Kind, u.Name}, Ref{"var", name}, Ref{"var", compile.AnyVar})
			}
		}
	}
	for _, u := range after.units {
		vars, flows := u.Uses()
		for _, name := range vars {
			g.Add(Ref{"var", name}, Ref{u.Kind, u.Name})
		}
		for _, name := range flows {
			g.Add(Ref{"flow", name}, Ref{u.Kind, u.Name})
		}
	}
	return impact(g)
}

// of lists the flows, machines and notifications that a change to some definitions reaches, those included.
func (g impact) of(changed ...Ref) []Ref {
	found := program.Graph[Ref](g).Reach(changed...)
	maps.DeleteFunc(found, func(ref Ref, _ bool) bool {
		return ref.Kind != "flow" && ref.Kind != "machine" && ref.Kind != "notification"
	})
	return slices.SortedFunc(maps.Keys(found), Ref.compare)
}
