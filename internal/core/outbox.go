package core

import (
	"slices"

	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/program"
)

// beginOutbox starts the run of a transition's steps, which sees the entity as it is now.
func (m *mover) beginOutbox(flow *program.Flow, event *Event) ID {
	r := m.begin(flow, m.current().For(m.Key).Revision, event, m.Key)
	r.State = m.stateName()
	opening := r.entry(firstEntry)
	opening.Note, opening.Output, opening.output = r.State, m.Data, m.data
	scope := r.Threads[0].editScope()
	for name := range m.values() {
		scope.Data = append(scope.Data, Binding{Name: name, Ref: firstEntry})
	}
	slices.SortFunc(scope.Data, Binding.compare)
	return r.ID
}

// row returns the transition whose steps the run takes, or nil if it is another kind of run.
func (r *runner) row() *program.Row {
	if r.Kind != program.MachineKind {
		return nil
	}
	return r.catalogAt(r.Kind, r.Name, r.Revision).Machines[r.Name].Rows[r.Part]
}

// reportsErrors reports whether the run's entity takes its failure on, so that no person has to.
func (r *runner) reportsErrors() bool { return r.row() != nil && r.row().OnError != "" }

// reportBack tells the entity how the steps of its transition have ended.
func (r *runner) reportBack(last Ref) {
	row, machine := r.row(), r.Catalog.Machines[r.Name]
	if row == nil || machine == nil {
		return
	}
	eventType, data := row.OnError, map[string]any{"run": r.ID.String(), "reason": r.Reason}
	if r.Status == Succeeded || r.Status == Suppressed {
		output, _ := r.output(last) // One too large to read is left out.
		eventType, data = row.OnDone, map[string]any{"run": r.ID.String(), "output": output}
	}
	if eventType == "" {
		return
	}
	event := &Event{Source: Source, Type: eventType, Data: expr.Encode(data), Cause: r.effect()}
	r.store(event)
	r.change.Current = true
	m := r.mover(machine, r.Key)
	if err := r.checkCycles(); err != nil {
		m.giveUp(event, err.Error())
	} else if answer := m.receive(event, Sender{Name: r.sender()}, false); answer.Refusal != nil {
		m.giveUp(event, answer.Refusal.Message)
	}
}
