package program

import "iter"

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
