package backtest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
)

const (
	// maxGroups bounds a report. What finds no group is still counted.
	maxGroups = 200
	// maxPath bounds the steps or states that an outcome shows.
	maxPath = 40
)

// Progress says how far a back-test has come.
type Progress struct {
	Events int       `json:"events"`
	At     time.Time `json:"at" doc:"When the last of those events came."`
	Held   int       `json:"held_bytes" doc:"About the memory that unfinished runs and entities take."`
}

// Findings says what a draft would have done differently.
type Findings struct {
	Since       time.Time `json:"since"`
	Until       time.Time `json:"until"`
	Events      int       `json:"events" doc:"The stored events in the window."`
	Replayed    int       `json:"replayed" doc:"Those that were replayed."`
	Changed     int       `json:"changed" doc:"Runs and entities that would have differed."`
	Undecided   int       `json:"undecided" doc:"Runs and entities whose outcome needs an answer that was never given."`
	DeadLetters Letters   `json:"dead_letters"`
	Totals      []*Total  `json:"totals" doc:"One for each definition that the draft can affect and that did something."`
	Groups      []*Group  `json:"groups" doc:"The changed and then the undecided, largest first."`
	NotJudged   []string  `json:"not_judged,omitempty" doc:"The changed hooks, brokers, targets, alerts and actions, by kind and name. No replay goes through them."`
}

// Letters counts the dead letters of a replay.
type Letters struct {
	Before int `json:"before"`
	After  int `json:"after"`
}

// Total counts the runs or the entities of one definition.
type Total struct {
	Kind      string `json:"kind"`
	Name      string `json:"name"`
	Unit      string `json:"unit" enum:"runs,entities"`
	Count     int    `json:"count" doc:"Those on either side."`
	Changed   int    `json:"changed"`
	Undecided int    `json:"undecided"`
}

// Group is the runs or entities that change in the same way.
type Group struct {
	Summary   string    `json:"summary"`
	Kind      string    `json:"kind"`
	Name      string    `json:"name"`
	Unit      string    `json:"unit" enum:"runs,entities"`
	Count     int       `json:"count"`
	Undecided bool      `json:"undecided"`
	Before    *Outcome  `json:"before,omitempty" doc:"Absent if there is none under the definitions in force."`
	After     *Outcome  `json:"after,omitempty" doc:"Absent if there would be none."`
	Examples  []Example `json:"examples"`

	total *Total
}

// Outcome is what became of a run or an entity on one side.
type Outcome struct {
	End        string   `json:"end" doc:"A status, a state, or undecided."`
	Path       []string `json:"path" doc:"Each step once, or the states from where the sides part."`
	Unanswered string   `json:"unanswered,omitempty" doc:"The step that has no recorded answer."`
}

// Example is one member of a group.
type Example struct {
	Key   string       `json:"key,omitempty"`
	Run   string       `json:"run,omitempty" doc:"The real run, if there was one."`
	Event ExampleEvent `json:"event,omitzero" doc:"The outside event that led to the run."`
	At    time.Time    `json:"at,omitzero"`
}

// ExampleEvent is the identity of an event.
type ExampleEvent struct {
	Source string `json:"source"`
	ID     string `json:"id"`
}

type verdict uint8

const (
	unchanged verdict = iota
	changed
	undecided
)

// finding is the comparison of one run or entity.
type finding struct {
	Subject
	unit          string
	verdict       verdict
	before, after *Outcome
	example       Example
	// counted says that the total has it already, as unchanged.
	counted bool
}

func (r *replay) outcome() *Outcome {
	if r == nil {
		return nil
	}
	o := &Outcome{End: r.Status.String(), Path: []string{}, Unanswered: r.undecided}
	if r.undecided != "" {
		o.End = "undecided"
	}
	for _, step := range r.pages[:cmp.Or(r.known, len(r.pages))].Path() {
		if len(o.Path) < maxPath && !slices.Contains(o.Path, step) {
			o.Path = append(o.Path, step)
		}
	}
	return o
}

type tally struct {
	examples int
	totals   map[[3]string]*Total
	groups   map[string]*Group
}

func newTally(examples int) tally {
	return tally{examples, map[[3]string]*Total{}, map[string]*Group{}}
}

func (t *tally) add(f finding) {
	id := [3]string{f.Kind, f.Name, f.unit}
	if t.totals[id] == nil {
		t.totals[id] = &Total{Kind: f.Kind, Name: f.Name, Unit: f.unit}
	}
	total := t.totals[id]
	if !f.counted {
		total.Count++
	}
	switch f.verdict {
	case unchanged:
		return
	case changed:
		total.Changed++
	case undecided:
		total.Undecided++
	}
	key := fmt.Sprintf("%q %d %v %v", id, f.verdict, f.before, f.after)
	g := t.groups[key]
	if g == nil {
		if len(t.groups) == maxGroups {
			return
		}
		g = &Group{Kind: f.Kind, Name: f.Name, Unit: f.unit, Undecided: f.verdict == undecided, Before: f.before, After: f.after, Examples: []Example{}, total: total}
		t.groups[key] = g
	}
	if g.Count++; len(g.Examples) < t.examples {
		g.Examples = append(g.Examples, f.example)
	}
}

func (t *tally) fill(r *Findings) {
	r.Totals, r.Groups = slices.AppendSeq([]*Total{}, maps.Values(t.totals)), slices.AppendSeq([]*Group{}, maps.Values(t.groups))
	slices.SortFunc(r.Totals, func(a, b *Total) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Unit, b.Unit))
	})
	for _, total := range r.Totals {
		r.Changed, r.Undecided = r.Changed+total.Changed, r.Undecided+total.Undecided
	}
	for _, g := range r.Groups {
		g.Summary = fmt.Sprintf("%s of %s of %s %s", humanize.Comma(int64(g.Count)), Amount(g.total.Count, g.Unit), g.Name, g.fate())
	}
	slices.SortFunc(r.Groups, func(a, b *Group) int {
		if a.Undecided != b.Undecided {
			return map[bool]int{true: 1, false: -1}[a.Undecided]
		}
		return cmp.Or(b.Count-a.Count, cmp.Compare(a.Summary, b.Summary))
	})
}

// Amount writes a number of runs or of entities.
func Amount(n int, unit string) string {
	if n == 1 {
		unit = map[string]string{"runs": "run", "entities": "entity"}[unit]
	}
	return humanize.Comma(int64(n)) + " " + unit
}

func (g *Group) fate() string {
	reach, depend := "are undecided: they reach ", "are undecided: they depend"
	if g.Count == 1 {
		reach, depend = "is undecided: it reaches ", "is undecided: it depends"
	}
	switch {
	case g.Undecided && g.After != nil && g.After.Unanswered != "":
		return reach + g.After.Unanswered + ", which has no recorded answer"
	case g.Undecided:
		return depend + " on an answer that is not recorded"
	case g.After == nil:
		return "would no longer exist"
	case g.Before == nil:
		return "would be new, and " + g.After.End
	case g.Before.End != g.After.End:
		return "would now be " + g.After.End + ", not " + g.Before.End
	case slices.Equal(g.Before.Path, g.After.Path):
		return "would take the same path with other values"
	}
	return "would take another path"
}
