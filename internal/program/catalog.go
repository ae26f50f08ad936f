package program

import (
	"iter"
	"maps"
	"slices"

	"baton.example/baton/internal/topic"
)

// Catalog is every definition in force at one revision. Fill in its exported
// fields, call Index, and change nothing after that.
type Catalog struct {
	// Revision counts the saves that changed anything.
	Revision      int64
	Flows         map[string]*Flow
	Machines      map[string]*Machine
	Notifications map[string]*Notification
	Channels      map[string]*Channel
	Contacts      map[string]*Contact
	Brokers       map[string]*Broker
	Hooks         map[string]*Hook
	Actions       map[string]*Action
	Alerts        map[string]*Alert
	// Targets is keyed by lane.
	Targets map[string]*Target
	// Vars merges all vars documents, and last changed in VarsRevision.
	Vars         map[string]any
	VarsRevision int64
	// Retired lists what replaced and deleted versions listened for, since their
	// runs may still be alive.
	Retired []Listen
	// Canary may be nil. Unbroken is the revision in which the last one changed or ended:
	// before that, a definition may have been held back at an earlier version.
	Canary   *Canary
	Unbroken int64

	triggers  topic.Index[Match]
	listeners topic.Index[Listener]
	takers    map[string][]*Machine
	waits     map[*Flow]bool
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
	// OnTrial says that only the canary's version of the flow declares it.
	OnTrial bool
}

// Flow returns a flow, or a part of a machine or a notification, or nil.
func (c *Catalog) Flow(kind Kind, name string, part int) *Flow {
	switch kind {
	case FlowKind:
		return c.Flows[name]
	case MachineKind:
		if m := c.Machines[name]; m != nil && part < len(m.Rows) {
			return m.Rows[part].Steps
		}
	case NotificationKind:
		if n := c.Notifications[name]; n != nil && part < len(n.Levels) {
			return n.Levels[part]
		}
	}
	return nil
}

// Header returns the header of a definition, and whether there is one.
func (c *Catalog) Header(kind Kind, name string) (Header, bool) {
	if m := c.Machines[name]; kind == MachineKind && m != nil {
		return m.Header, true
	}
	if flow := c.Flow(kind, name, 0); flow != nil {
		return flow.Header, true
	}
	return Header{}, false
}

// Triggered yields, in no order, the flows that triggers can start: those of
// flow documents, and the first level of each notification.
func (c *Catalog) Triggered() iter.Seq[*Flow] {
	return func(yield func(*Flow) bool) {
		for _, flow := range c.Flows {
			if !yield(flow) {
				return
			}
		}
		for _, n := range c.Notifications {
			if !yield(n.Levels[0]) {
				return
			}
		}
	}
}

// Parts yields, in no order, every list of steps: flows, the steps of transitions, and the levels of notifications.
func (c *Catalog) Parts() iter.Seq[*Flow] {
	return func(yield func(*Flow) bool) {
		for _, flow := range c.Flows {
			if !yield(flow) {
				return
			}
		}
		for _, m := range c.Machines {
			for _, row := range m.Rows {
				if row.Steps != nil && !yield(row.Steps) {
					return
				}
			}
		}
		for _, n := range c.Notifications {
			for _, level := range n.Levels {
				if !yield(level) {
					return
				}
			}
		}
	}
}

// Index prepares the catalog for routing, and returns it.
func (c *Catalog) Index() *Catalog {
	flows := slices.SortedFunc(c.Triggered(), (*Flow).Compare)
	for _, flow := range flows {
		if flow.Enabled {
			for _, trigger := range flow.Triggers {
				c.triggers.Add(trigger.Pattern, Match{flow, trigger})
			}
		}
		for _, listen := range flow.Listens {
			c.listeners.Add(listen.Pattern, Listener{Listen: listen, Flow: flow})
		}
	}
	if c.Canary != nil {
		for _, flow := range slices.SortedFunc(c.Canary.Triggered(), (*Flow).Compare) {
			for _, listen := range flow.Listens {
				if flow != c.Flow(flow.Kind, flow.Name, 0) {
					c.listeners.Add(listen.Pattern, Listener{listen, flow, true})
				}
			}
		}
	}
	for _, listen := range c.Retired {
		c.listeners.Add(listen.Pattern, Listener{Listen: listen})
	}
	for _, n := range c.Notifications {
		flows = append(flows, n.Levels[1:]...)
	}
	c.findWaits(flows)
	c.findTakers()
	return c
}

// findWaits marks the flows that have a wait step, and then their callers.
func (c *Catalog) findWaits(flows []*Flow) {
	var found []*Flow
	callers := Graph[*Flow]{}
	for _, flow := range flows {
		for _, step := range flow.Steps {
			switch op := step.Op.(type) {
			case *Wait:
				found = append(found, flow)
			case *Invoke:
				callers.Add(c.Flows[op.Flow], flow)
			}
		}
	}
	c.waits = callers.Reach(found...)
}

func (c *Catalog) findTakers() {
	c.takers = map[string][]*Machine{}
	for _, name := range slices.Sorted(maps.Keys(c.Machines)) {
		if m := c.Machines[name]; m.Key != nil {
			for _, row := range m.Rows {
				for _, event := range row.Events {
					c.takers[event] = slices.Compact(append(c.takers[event], m))
				}
			}
		}
	}
}

// Waits reports whether a flow, or one that it calls, waits for events.
func (c *Catalog) Waits(flow *Flow) bool { return c.waits[flow] }

// Triggers returns the triggers that match an event type: by priority, then by
// flow name, and those of one flow together.
func (c *Catalog) Triggers(eventType string) []Match { return c.triggers.Match(eventType) }

// Listeners returns the waits and cancel_on rules that match an event type.
func (c *Catalog) Listeners(eventType string) []Listener { return c.listeners.Match(eventType) }

// Takers returns the machines that take an event type from the bus, by name.
func (c *Catalog) Takers(eventType string) []*Machine { return c.takers[eventType] }

var builtinInbox = &Channel{Name: Inbox, Type: Inbox, Address: "id", Repeatable: true}

// Channel returns a channel, or nil.
func (c *Catalog) Channel(name string) *Channel {
	if channel := c.Channels[name]; channel != nil || name != Inbox {
		return channel
	}
	return builtinInbox
}
