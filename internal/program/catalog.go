package program

import (
	"cmp"
	"maps"
	"slices"

	"baton.example/baton/internal/topic"
)

// Catalog is every definition in force at one revision. Fill in its exported
// fields, call Index, and change nothing after that.
type Catalog struct {
	// Revision counts the saves that changed anything.
	Revision int64
	Flows    map[string]*Flow
	Brokers  map[string]*Broker
	Hooks    map[string]*Hook
	// Targets is keyed by lane.
	Targets map[string]*Target
	// Vars merges all vars documents, and last changed in VarsRevision.
	Vars         map[string]any
	VarsRevision int64
	// Retired lists what replaced and deleted flow versions listened for,
	// since their runs may still be alive.
	Retired []Listen

	triggers  topic.Index[Match]
	listeners topic.Index[Listener]
	waits     map[string]bool
}

// Match is a trigger with the flow that it starts.
type Match struct {
	Flow    *Flow
	Trigger Trigger
}

// Listener is a Listen with the flow that declares it, which is nil for a retired one.
type Listener struct {
	Listen
	Flow *Flow
}

// Index prepares the catalog for routing, and returns it.
func (c *Catalog) Index() *Catalog {
	flows := slices.SortedFunc(maps.Values(c.Flows), func(a, b *Flow) int {
		return cmp.Or(cmp.Compare(a.Priority, b.Priority), cmp.Compare(a.Name, b.Name))
	})
	for _, flow := range flows {
		if flow.Enabled {
			for _, trigger := range flow.Triggers {
				c.triggers.Add(trigger.Pattern, Match{flow, trigger})
			}
		}
		for _, listen := range flow.Listens {
			c.listeners.Add(listen.Pattern, Listener{listen, flow})
		}
	}
	for _, listen := range c.Retired {
		c.listeners.Add(listen.Pattern, Listener{Listen: listen})
	}
	c.findWaits(flows)
	return c
}

// findWaits marks the flows that have a wait step, and then their callers.
func (c *Catalog) findWaits(flows []*Flow) {
	var found []string
	callers := map[string][]string{}
	for _, flow := range flows {
		for _, step := range flow.Steps {
			switch op := step.Op.(type) {
			case *Wait:
				found = append(found, flow.Name)
			case *Invoke:
				callers[op.Flow] = append(callers[op.Flow], flow.Name)
			}
		}
	}
	c.waits = map[string]bool{}
	for i := 0; i < len(found); i++ {
		if name := found[i]; !c.waits[name] {
			c.waits[name] = true
			found = append(found, callers[name]...)
		}
	}
}

// Waits reports whether a flow, or one that it calls, waits for events.
func (c *Catalog) Waits(flow string) bool { return c.waits[flow] }

// Triggers returns the triggers that match an event type: by priority, then by
// flow name, and those of one flow together.
func (c *Catalog) Triggers(eventType string) []Match { return c.triggers.Match(eventType) }

// Listeners returns the waits and cancel_on rules that match an event type.
func (c *Catalog) Listeners(eventType string) []Listener { return c.listeners.Match(eventType) }
