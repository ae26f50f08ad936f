package core

import (
	"slices"
	"strings"
)

// Task says that a record needs a Wake from some time on. Tasks are an index
// over records, derived by Tasks and holding nothing of their own: together
// they are the outbox, the timers and the leases.
type Task struct {
	// Lane is TimerLane, a NodeLane, or the lane of a queued call.
	Lane  string
	Due   Time
	Owner Key
}

// TimerLane holds the tasks that wait for nothing but their time.
const TimerLane = "timer"

const nodeLanePrefix = "node:"

// NodeLane holds the runs whose calls a node is making. Such a task falls due
// when the results are long overdue, and should be woken at once if the node dies.
func NodeLane(node ID) string { return nodeLanePrefix + node.String() }

// LaneNode returns the node that a NodeLane belongs to.
func LaneNode(lane string) (node ID, ok bool) {
	text, ok := strings.CutPrefix(lane, nodeLanePrefix)
	if !ok {
		return 0, false
	}
	node, err := ParseID(text)
	return node, err == nil
}

// Tasks derives a record's tasks: at most one per lane, at its earliest time.
// A nil record has none.
func Tasks(key Key, record Record) []Task {
	var tasks []Task
	add := func(lane string, due Time) {
		if due == 0 {
			return
		}
		if i := slices.IndexFunc(tasks, func(t Task) bool { return t.Lane == lane }); i >= 0 {
			tasks[i].Due = min(tasks[i].Due, due)
		} else {
			tasks = append(tasks, Task{lane, due, key})
		}
	}
	switch r := record.(type) {
	case *Run:
		frozen := r.frozen()
		for _, t := range r.Threads {
			switch {
			case t.lent():
				add(TimerLane, t.Due)
			case t.Wait == Calling:
				add(NodeLane(t.Call.Node), t.Due)
			case frozen || t.Halted:
			case t.Wait == Queued:
				add(t.Call.Lane, t.Due)
			case t.Wait == Ready:
				add(TimerLane, r.Updated)
			default:
				add(TimerLane, t.Due)
			}
		}
	case *Mailbox:
		add(TimerLane, r.Sweep)
		add(TimerLane, r.Waking.Due)
		add(TimerLane, r.Cancelling.Due)
	case *Entity:
		add(TimerLane, r.due())
	case *Cycle:
		add(TimerLane, r.Until)
	case *Window:
		add(TimerLane, r.due())
	case *Pace:
		add(TimerLane, r.idle())
	case *Inbox:
		add(TimerLane, r.Trim)
	case *Linger:
		add(TimerLane, r.Due)
	case *Schedule:
		add(TimerLane, r.Next)
	}
	return tasks
}
