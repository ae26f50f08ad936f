package check

import (
	"slices"
	"strings"
	"testing"
)

// sound has all that may lawfully happen: a rejected event, a refused attempt, and a late repeat.
func sound() Evidence {
	return Evidence{
		Accepted: []Event{
			{ID: "n", Flow: "note", Key: "n"},
			{ID: "j1", Flow: "job", Key: "k", Call: "job/1"}, {ID: "j2", Flow: "job", Key: "k", Call: "job/2"},
			{ID: "a", Entity: "door"}, {ID: "b", Entity: "door", Call: "door/b"}, {ID: "c", Entity: "door"},
		},
		Runs: []Run{
			{Name: "note", Key: "n", Status: "succeeded"},
			{Name: "job", Key: "k", Status: "succeeded"}, {Name: "job", Key: "k", Status: "succeeded"},
		},
		Ticks: []Run{{Key: "10:00", Status: "succeeded"}, {Key: "10:01", Status: "succeeded"}},
		Table: map[Edge]string{{"", "make"}: "shut", {"shut", "push"}: "open", {"open", "push"}: "open"},
		Entities: []Entity{{Key: "door", State: "open", History: []Move{
			{"a", "make", "", "shut", "moved"}, {"b", "make", "shut", "", "rejected"}, {"c", "push", "shut", "open", "moved"},
		}}},
		Calls: []Call{
			{"job/1", "key1", "{}", false, "k", 1}, {"job/1", "key1", "{}", true, "k", 1},
			{"job/2", "key2", "{}", true, "k", 2}, {"job/1", "key1", "{}", true, "k", 1},
		},
	}
}

func TestEachFaultIsCaught(t *testing.T) {
	var report strings.Builder
	if Judge(sound()).Report(&report) != 0 {
		t.Fatalf("sound evidence:\n%s", &report)
	}
	for _, test := range []struct {
		name, want string
		plant      func(e *Evidence, door *Entity)
	}{
		{"no run", "accepted events lost", func(e *Evidence, _ *Entity) { e.Runs = e.Runs[1:] }},
		{"a run short under a shared key", "accepted events lost", func(e *Evidence, _ *Entity) { e.Runs = e.Runs[:2] }},
		{"a call never served", "accepted events lost", func(e *Evidence, _ *Entity) { e.Calls[2].Served = false }},
		{"no entry", "accepted events lost", func(_ *Evidence, d *Entity) { d.History = slices.Delete(d.History, 1, 2) }},
		{"a second run", "events taking effect twice", func(e *Evidence, _ *Entity) { e.Runs = append(e.Runs, e.Runs[0]) }},
		{"a second entry", "events taking effect twice", func(_ *Evidence, d *Entity) {
			d.History = append(d.History, Move{"c", "push", "open", "open", "moved"})
		}},
		{"no such row", "illegal transitions", func(_ *Evidence, d *Entity) { d.History[2].Event = "make" }},
		{"from a stale state", "illegal transitions", func(_ *Evidence, d *Entity) { d.History[2].From = "open" }},
		{"a wrong rejection", "illegal transitions", func(_ *Evidence, d *Entity) { d.History[1].Event = "push" }},
		{"a state without history", "illegal transitions", func(_ *Evidence, d *Entity) { d.State = "shut" }},
		{"still waiting", "runs left with nothing", func(e *Evidence, _ *Entity) { e.Runs[0].Status = "waiting" }},
		{"a failed tick", "runs left with nothing", func(e *Evidence, _ *Entity) { e.Ticks[0].Status = "failed" }},
		{"a new key", "repeated calls", func(e *Evidence, _ *Entity) { e.Calls[3].IdempotencyKey = "key3" }},
		{"a new request", "repeated calls", func(e *Evidence, _ *Entity) { e.Calls[1].Request = "[]" }},
		{"a tick again", "cron ticks run twice", func(e *Evidence, _ *Entity) { e.Ticks[1].Key = "10:00" }},
		{"overtaken during a retry", "per-key order broken", func(e *Evidence, _ *Entity) { e.Calls[1].Served = false }},
	} {
		e := sound()
		test.plant(&e, &e.Entities[0])
		report.Reset()
		if Judge(e).Report(&report) != 1 || !strings.Contains(report.String(), " 1  "+test.want) {
			t.Errorf("%s: want one of %q, got\n%s", test.name, test.want, &report)
		}
	}
}
