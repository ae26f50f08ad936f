package scenario

import (
	"fmt"
	"slices"
	"strings"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/history"
	"baton.example/baton/internal/program"
)

// Coverage says how much of the definitions the tests reached.
type Coverage struct {
	Steps    Covered `json:"steps"`
	Branches Covered `json:"branches" doc:"Cases of a switch, a false if, error and timeout exits, and undos."`
	Rows     Covered `json:"rows"`
}

// Covered is the coverage of one kind of thing.
type Covered struct {
	Reached int      `json:"reached"`
	Total   int      `json:"total"`
	Missed  []string `json:"missed"`
}

func (s *Covered) count(reached bool, name string) {
	if s.Total++; reached {
		s.Reached++
	} else {
		s.Missed = append(s.Missed, name)
	}
}

// spot is a row, a step, or one way out of a step.
type spot struct {
	row    *program.Row
	step   *program.Step
	branch string
}

type reach map[spot]bool

func (r reach) add(s *Stage) {
	for key, record := range s.Records {
		page, ok := record.(*core.Page)
		if !ok {
			continue
		}
		for _, e := range (history.Pages{page}).Entries() {
			if e.Move != nil {
				r[spot{row: e.Move.Row}] = true
			} else if run := s.Run(key.ID); run != nil && e.Step != "" {
				flow := s.catalog.Flow(run.Kind, run.Name, run.Part)
				if e.Flow != "" {
					flow = s.catalog.Flows[e.Flow]
				}
				r.addEntry(flow.Steps[e.Step], e)
			}
		}
	}
}

func (r reach) addEntry(step *program.Step, e *core.Entry) {
	branch := ""
	_, switches := step.Op.(*program.Switch)
	switch {
	case e.Undoing:
		branch = "undo"
	case e.Outcome == core.StepSkipped && e.By == "":
		r[spot{step: step, branch: "if is false"}] = true
		return
	case e.Outcome == core.StepTimedOut && step.OnTimeout != step.OnError:
		branch = "on_timeout"
	case e.Outcome == core.StepFailed || e.Outcome == core.StepTimedOut:
		branch = "on_error"
	case switches:
		branch = e.Note
	}
	r[spot{step: step}], r[spot{step: step, branch: branch}] = true, true
}

func branchesOf(step *program.Step) (branches []string) {
	if op, ok := step.Op.(*program.Switch); ok {
		for _, c := range op.Cases {
			if c.When == nil {
				branches = append(branches, "default")
			} else {
				branches = append(branches, "true: "+c.When.Source())
			}
		}
	}
	for branch, has := range map[string]bool{
		"if is false": step.If != nil, "undo": step.Undo() != nil,
		"on_error": step.OnError.Kind != program.Raise, "on_timeout": step.OnTimeout != step.OnError,
	} {
		if has {
			branches = append(branches, branch)
		}
	}
	return branches
}

func (r reach) of(catalog *program.Catalog) Coverage {
	c := Coverage{Covered{Missed: []string{}}, Covered{Missed: []string{}}, Covered{Missed: []string{}}}
	for flow := range catalog.Parts() {
		owner := flow.Kind.String() + " " + flow.Name
		if flow.Kind == program.MachineKind {
			owner += fmt.Sprintf(", row %d", flow.Part+1)
		} else if flow.Part > 0 {
			owner += fmt.Sprintf(", escalation %d", flow.Part)
		}
		for _, step := range flow.Steps {
			c.Steps.count(r[spot{step: step}], owner+": "+step.ID)
			for _, branch := range branchesOf(step) {
				c.Branches.count(r[spot{step: step, branch: branch}], owner+": "+step.ID+", "+branch)
			}
		}
	}
	for name, machine := range catalog.Machines {
		for i, row := range machine.Rows {
			c.Rows.count(r[spot{row: row}], fmt.Sprintf("machine %s, row %d: %s in %s", name, i+1, strings.Join(row.Events, ", "), strings.Join(row.From, ", ")))
		}
	}
	for _, share := range []Covered{c.Steps, c.Branches, c.Rows} {
		slices.Sort(share.Missed)
	}
	return c
}
