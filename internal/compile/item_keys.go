package compile

import (
	"fmt"
	"slices"

	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/program"
	"baton.example/baton/internal/spec"
)

// checkItemKeys refuses an idempotency_key that all the items of an each would share.
func (c *flowCompiler) checkItemKeys(doc *spec.Step, loop *program.Step) {
	if c.unit.restored {
		return
	}
	// The fields that an item writes may differ from those of the next.
	written := map[expr.Root][]string{}
	for inner := range spec.AllSteps(doc.Steps) {
		written[expr.Steps] = append(written[expr.Steps], inner.ID.Text)
		if inner.Set.Given() {
			for _, f := range inner.Set.Fields {
				written[expr.Data] = append(written[expr.Data], f.Key.Text)
			}
		}
	}
	varies := func(r expr.Read) bool {
		if names := written[r.Root]; names != nil {
			return len(r.Path) == 0 || slices.Contains(names, r.Path[0])
		}
		return expr.ScopeOf(expr.Item, expr.Index, expr.IdempotencyKey).Has(r.Root)
	}
	for inner := range spec.AllSteps(doc.Steps) {
		step := c.out.Steps[inner.ID.Text]
		if step == nil { // It is inside a step that was refused.
			continue
		}
		call, ok := step.Op.(*program.Call)
		// An each further in has checked its own steps.
		if !ok || call.IdempotencyKey == nil || !inner.IdempotencyKey.Given() || privateTo(step, site{step: loop}) != nil {
			continue
		}
		if !slices.ContainsFunc(call.IdempotencyKey.Reads(), varies) {
			c.Add(inner.IdempotencyKey.Pos(), "shared-key",
				fmt.Sprintf("every item of %s would send this same key, so a target that deduplicates would drop all calls but the first", spec.Quote(loop.ID)),
				"add something of the item's own, such as ${item.id} or ${index}")
		}
	}
}
