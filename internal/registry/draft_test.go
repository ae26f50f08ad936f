package registry_test

import (
	"testing"

	"baton.example/baton/internal/check"
	"baton.example/baton/internal/registry"
	"baton.example/baton/internal/spec"
)

func flows(names ...string) (refs []registry.Ref) {
	for _, name := range names {
		refs = append(refs, registry.Ref{Kind: "flow", Name: name})
	}
	return refs
}

func TestADraftGoesOnTheSideThatItWouldBeSavedTo(t *testing.T) {
	r, ctx := open(t, sqlite(t)), t.Context()
	files := func(text string) []spec.File { return []spec.File{{Text: []byte(text)}} }
	must(save(r, false, vars("limit: 1"), flow("held", ""), flow("reader", "key: vars.limit"), flow("other", "")))
	must(r.Save(ctx, registry.SaveRequest{Files: files(vars("limit: 2, fresh: 1") + "---\n" + flow("held", "priority: 1")), Canary: 10}))
	inForce, limits, err := r.InForce(ctx)
	equal(t, err, nil)

	joins := files(flow("held", "key: vars.fresh"))
	equal(t, check.Files(limits, inForce, joins...).Errors, 0)
	draft := must(r.Draft(ctx, joins))
	equal(t, []any{len(draft.InForce.Vars), len(draft.Catalog.Vars), draft.Changed}, []any{1, 2, flows("held", "reader")})

	apart := files(flow("held", "") + "---\n" + flow("other", "key: vars.fresh"))
	equal(t, check.Files(limits, inForce, apart...).Errors, 1)
	_, err = r.Draft(ctx, apart)
	says(t, err, `unknown var "fresh"`)
}

func TestAChangeOfVarsTouchesTheirReadersAndTheirCallers(t *testing.T) {
	r := open(t, sqlite(t))
	must(save(r, false, vars("a: 1, b: 1"), flow("a", "key: vars.a"), flow("b", "key: vars.b ?? 2"),
		flow("any", "key: vars[payload.name]"), flow("caller", "steps: [{id: s, call: b}]")))
	for values, want := range map[string][]registry.Ref{
		"a: 2, b: 1":          flows("a", "any"),
		"a: 1":                flows("any", "b", "caller"),
		"a: 1, b: 1, c: null": flows("any"),
	} {
		files := []spec.File{{Text: []byte(vars(values))}}
		equal(t, must(r.Save(t.Context(), registry.SaveRequest{Files: files, DryRun: true})).Definitions[0].Touched, want)
		equal(t, must(r.Draft(t.Context(), files)).Changed, want)
	}
}
