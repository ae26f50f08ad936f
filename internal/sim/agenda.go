package sim

import (
	"bytes"
	"cmp"
	"container/heap"
	"math"
	"slices"
	"time"

	"baton.example/baton/internal/core"
)

// alarm is a task of the core's or, with do, something that the outside world does.
type alarm struct {
	core.Task
	do     func()
	serial int
	// index is its place in the agenda, or -1 once it has left.
	index int
}

// agenda is a heap of alarms. At one time the outside world goes first, as results do on a server.
type agenda []*alarm

func (a agenda) Len() int { return len(a) }

func (a agenda) Less(i, j int) bool {
	return cmp.Or(cmp.Compare(a[i].Due, a[j].Due), cmp.Compare(a[i].serial, a[j].serial)) < 0
}

func (a agenda) Swap(i, j int) {
	a[i], a[j] = a[j], a[i]
	a[i].index, a[j].index = i, j
}

func (a *agenda) Push(item any) {
	item.(*alarm).index = len(*a)
	*a = append(*a, item.(*alarm))
}

func (a *agenda) Pop() any {
	n := len(*a) - 1
	last := (*a)[n]
	*a, last.index = slices.Delete(*a, n, n+1), -1
	return last
}

// At calls a function when the clock reaches a time, or if it has, before the clock moves on.
func (s *Sim) At(at core.Time, do func()) {
	s.serial++
	heap.Push(&s.agenda, &alarm{Due: max(at, s.Now), do: do, serial: s.serial})
}

// Advance moves the clock, stopping at each task on the way.
func (s *Sim) Advance(d time.Duration) { s.AdvanceTo(s.Now.Add(d)) }

// AdvanceTo is Advance up to a time. The clock never goes back.
func (s *Sim) AdvanceTo(end core.Time) {
	if s.advancing {
		return // The caller is an alarm, and the loop that rang it will see to the rest.
	}
	s.advancing, end = true, max(end, s.Now)
	for len(s.agenda) > 0 && s.agenda[0].Due <= end && s.Err == nil {
		s.Now = max(s.Now, s.agenda[0].Due)
		if s.agenda[0].do != nil {
			heap.Pop(&s.agenda).(*alarm).do()
			continue
		}
		for _, task := range s.takeTasks() {
			s.apply(core.Wake{Task: task, Room: math.MaxInt})
		}
	}
	s.advancing, s.Now = false, end
}

// takeTasks removes the tasks that share the earliest due time.
func (s *Sim) takeTasks() (tasks []core.Task) {
	for due := s.agenda[0].Due; len(s.agenda) > 0 && s.agenda[0].Due == due; {
		tasks = append(tasks, heap.Pop(&s.agenda).(*alarm).Task)
	}
	slices.SortFunc(tasks, func(a, b core.Task) int {
		return cmp.Or(bytes.Compare(a.Owner.Bytes(), b.Owner.Bytes()), cmp.Compare(a.Lane, b.Lane))
	})
	return tasks
}

// reschedule replaces the tasks of a record.
func (s *Sim) reschedule(key core.Key, record core.Record) {
	for _, old := range s.tasks[key] {
		if old.index >= 0 {
			heap.Remove(&s.agenda, old.index)
		}
	}
	delete(s.tasks, key)
	for _, task := range core.Tasks(key, record) {
		if _, isLease := core.LaneNode(task.Lane); !isLease {
			next := &alarm{Task: task, serial: math.MaxInt}
			heap.Push(&s.agenda, next)
			s.tasks[key] = append(s.tasks[key], next)
		}
	}
}
