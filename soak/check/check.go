// Package check judges a soak. It compares what senders were told is accepted
// with what the public API shows and what the targets saw, and shares no code with Baton.
package check

import (
	"fmt"
	"io"
	"slices"
)

// Evidence is all that is known of a soak once it has come to rest.
type Evidence struct {
	// Accepted has each accepted event once.
	Accepted []Event
	Runs     []Run
	// Ticks are the runs of a cron flow, whose key is the time of the tick.
	Ticks    []Run
	Entities []Entity
	// Machine and Table are the name and the transitions of the entities' machine.
	Machine string
	Table   map[Edge]string
	// Calls are in the order in which the targets got them.
	Calls []Call
}

// Event is an accepted event and the effects that it must have.
type Event struct {
	ID string
	// Flow and Key name the one run that it starts, if it starts any.
	Flow, Key string
	// Entity, if set, must have it once in its history.
	Entity string
	// Call, if set, names a call that it causes, unless the entity rejects it.
	Call string
}

// Run is a run as the API lists it.
type Run struct{ ID, Name, Key, Status, Reason string }

// Entity is an entity as the API shows it, with its whole history.
type Entity struct {
	Key, State string
	History    []Move
}

// Move is an entry in an entity's history.
type Move struct {
	EventID                  string `json:"event_id"`
	Event, From, To, Outcome string
}

// Edge is an event in a state. The empty state is that before creation.
type Edge struct{ From, Event string }

// Call is a request that a target got.
type Call struct {
	// Name is the same in all attempts at a call, and in no other call.
	Name, IdempotencyKey, Request string
	// Served is false if the target answered with an error.
	Served bool
	// Calls in one Line must be served in the order of their Place.
	Line  string
	Place int
}

// Verdict lists what went wrong, by kind.
type Verdict struct{ Lost, Twice, Illegal, Stuck, Changed, TicksTwice, Misordered findings }

type findings []string

func (f *findings) add(format string, args ...any) { *f = append(*f, fmt.Sprintf(format, args...)) }

// Judge checks the evidence.
func Judge(e Evidence) (v Verdict) {
	v.effects(e)
	v.transitions(e)
	v.runs(e)
	v.calls(e.Calls)
	return v
}

// Report prints the count of each kind of finding, with a few examples, and returns the total.
func (v Verdict) Report(w io.Writer) (total int) {
	for _, kind := range []struct {
		title string
		found findings
	}{
		{"accepted events lost", v.Lost},
		{"events taking effect twice", v.Twice},
		{"illegal transitions", v.Illegal},
		{"runs left with nothing to wait for", v.Stuck},
		{"repeated calls under a different key or request", v.Changed},
		{"cron ticks run twice", v.TicksTwice},
		{"per-key order broken", v.Misordered},
	} {
		fmt.Fprintf(w, "%8d  %s\n", len(kind.found), kind.title)
		for _, example := range kind.found[:min(len(kind.found), 5)] {
			fmt.Fprintf(w, "            %s\n", example)
		}
		total += len(kind.found)
	}
	return total
}

// effects pairs each event with its run, its entry in a history and its call. What is left over came twice.
func (v *Verdict) effects(e Evidence) {
	type effect struct{ of, name string }
	unclaimed, rejected, served := map[effect]int{}, map[string]bool{}, map[string]bool{}
	for _, run := range e.Runs {
		if run.Name != e.Machine { // An outbox is judged by its calls.
			unclaimed[effect{run.Name, run.Key}]++
		}
	}
	for _, entity := range e.Entities {
		for _, move := range entity.History {
			unclaimed[effect{entity.Key, move.EventID}]++
			rejected[move.EventID] = move.Outcome == "rejected"
		}
	}
	for _, call := range e.Calls {
		served[call.Name] = served[call.Name] || call.Served
	}
	claim := func(effect effect) bool {
		unclaimed[effect]--
		return unclaimed[effect] >= 0
	}
	for _, event := range e.Accepted {
		switch {
		case event.Flow != "" && !claim(effect{event.Flow, event.Key}):
			v.Lost.add("%s has no run of %s", event.ID, event.Flow)
		case event.Entity != "" && !claim(effect{event.Entity, event.ID}):
			v.Lost.add("%s is not in the history of %s", event.ID, event.Entity)
		case event.Call != "" && !rejected[event.ID] && !served[event.Call]:
			v.Lost.add("%s never caused the call %s", event.ID, event.Call)
		}
	}
	for effect, surplus := range unclaimed {
		for range surplus {
			v.Twice.add("%s has one %s too many", effect.of, effect.name)
		}
	}
	slices.Sort(v.Twice)
}

// transitions replays each history against the table.
func (v *Verdict) transitions(e Evidence) {
	for _, entity := range e.Entities {
		state := ""
		for _, move := range entity.History {
			if move.From != state || move.To != e.Table[Edge{state, move.Event}] {
				v.Illegal.add("%s was in %q, and then has %+v", entity.Key, state, move)
			}
			if move.Outcome == "moved" {
				state = move.To
			}
		}
		if state != entity.State {
			v.Illegal.add("%s is in %q, but its history leads to %q", entity.Key, entity.State, state)
		}
	}
}

// runs expects success of all: every event has come, and every target answers.
func (v *Verdict) runs(e Evidence) {
	for _, runs := range [][]Run{e.Runs, e.Ticks} {
		for _, run := range runs {
			if run.Status != "succeeded" {
				v.Stuck.add("%+v", run)
			}
		}
	}
	ticked := map[string]bool{}
	for _, run := range e.Ticks {
		if ticked[run.Key] {
			v.TicksTwice.add("%s, again in run %s", run.Key, run.ID)
		}
		ticked[run.Key] = true
	}
}

// calls compares repeats with their first attempt. Order counts where a call is
// first served, since a node that wakes may repeat one at any later time.
func (v *Verdict) calls(calls []Call) {
	first, served, reached := map[string]Call{}, map[string]bool{}, map[string]Call{}
	for _, call := range calls {
		if was, repeat := first[call.Name]; !repeat {
			first[call.Name] = call
		} else if call.IdempotencyKey == "" || call.IdempotencyKey != was.IdempotencyKey || call.Request != was.Request {
			v.Changed.add("%+v, and then %+v", was, call)
		}
		if call.Line == "" || !call.Served || served[call.Name] {
			continue
		}
		if last, ok := reached[call.Line]; ok && call.Place <= last.Place {
			v.Misordered.add("%s came after %s in %s", call.Name, last.Name, call.Line)
		}
		served[call.Name], reached[call.Line] = true, call
	}
}
