package compile

import (
	"fmt"
	"maps"
	"slices"

	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/program"
	"baton.example/baton/internal/spec"
)

func lowerFire(c *compiler, with arguments, undo *program.Step) program.Op {
	op := &program.Fire{
		Machine: c.fixedName(with, "machine"), Entity: with.fields["entity"], Type: with.fields["type"],
		Data: orEmpty(with.fields["data"]), Undo: undo,
	}
	c.constant(with.Get("entity"), op.Entity, "type", expr.Key)
	if op.Machine != "" {
		fired := firing{machine: mention{op.Machine, with.Get("machine").Pos()}}
		if eventType, ok := c.constant(with.Get("type"), op.Type, "type", expr.Text); ok {
			fired.event = &mention{eventType, with.Get("type").Pos()}
		}
		c.unit.firings = append(c.unit.firings, fired)
	}
	return op
}

// firing is a fire action. Its event is nil if only a run can tell the type.
type firing struct {
	machine mention
	event   *mention
}

func (l *linker) checkFiring(f firing) {
	machine := l.catalog.Machines[f.machine.name]
	if machine == nil {
		l.Unknown(f.machine.pos, "machine", f.machine.name, maps.Keys(l.catalog.Machines))
		return
	}
	if f.event == nil || slices.ContainsFunc(machine.Rows, func(row *program.Row) bool { return slices.Contains(row.Events, f.event.name) }) {
		return
	}
	var taken []string
	for _, row := range machine.Rows {
		taken = append(taken, row.Events...)
	}
	slices.Sort(taken)
	l.Unknown(f.event.pos, "event", f.event.name, slices.Values(slices.Compact(taken)))
	l.Problems[len(l.Problems)-1].Message = fmt.Sprintf("machine %s has no row for %s", spec.Quote(machine.Name), spec.Quote(f.event.name))
}
