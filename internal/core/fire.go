package core

import (
	"errors"
	"fmt"

	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/program"
)

// Fire sends an event to one entity. Its reply is an *Answer, which is the same
// for a repeated id. The id is unique within the entity, and may be empty.
type Fire struct {
	Machine, Key string
	ID, Type     string
	Data         []byte
	Sender       Sender
	// From, unless empty, refuses an entity that is in any other state.
	From string
	// Create refuses an entity that exists, as an import must.
	Create bool
	// Span is the sender's trace, if it has one.
	Span *Span
}

// Answer is what became of an event that was sent to an entity.
type Answer struct {
	// Outcome is Moved, Deferred or Rejected.
	Outcome Outcome `cbor:"1,keyasint"`
	// State and Data are the entity's afterwards.
	State string `cbor:"2,keyasint,omitempty"`
	Data  []byte `cbor:"3,keyasint,omitempty"`
	// Refusal says why the event was rejected: Conflict, Forbidden, or Invalid if a row could not be worked out.
	Refusal *Refusal `cbor:"4,keyasint,omitempty"`
	// Run is the run of the transition's steps.
	Run    ID `cbor:"5,keyasint,omitempty"`
	Entity ID `cbor:"6,keyasint,omitempty"`
	// Duplicate is true for a repeated id.
	Duplicate bool `cbor:"-"`
}

func (m Fire) source() string { return "machine:" + m.Machine + "/" + m.Key }

func (m Fire) apply(tx *tx) {
	machine := tx.current().Machines[m.Machine]
	if machine == nil {
		tx.refuse(NotFound, "there is no machine %s", m.Machine)
	}
	e := tx.get[*Entity](EntityKey(m.Machine, m.Key))
	if m.ID != "" {
		// An event of an entity that has been deleted since is forgotten with it.
		first := tx.get[*Event](EventKey(m.source(), m.ID))
		if first != nil && first.Answer != nil && e.Exists() && first.Answer.Entity == e.ID {
			again := *first.Answer
			if r := again.Refusal; r != nil { // Its reason may no longer hold, or not for this sender.
				again.Refusal = refusal(r.Kind, "%s (this is the answer given earlier to this id; use a new id to try again)", r.Message)
			}
			again.Duplicate, tx.change.Reply = true, &again
			return
		}
	}
	switch {
	case m.Create && e.Exists():
		tx.refuse(Conflict, "%s %s exists already", m.Machine, m.Key)
	case !e.Exists() && machine.Start[m.Type] == nil:
		tx.refuse(NotFound, "there is no %s %s, and %s does not create one", m.Machine, m.Key, m.Type)
	case m.From != "" && !e.Exists():
		tx.refuse(NotFound, "there is no %s %s", m.Machine, m.Key)
	case m.From != "" && (In(machine, e.State) == nil || In(machine, e.State) != In(machine, m.From)):
		why := refusal(Conflict, "%s %s is in %s, not in %.80s, so nothing was done", m.Machine, m.Key, e.State, m.From)
		tx.change.Reply = &Answer{Outcome: Rejected, State: e.State, Refusal: why}
		return
	}
	event := &Event{Source: m.source(), ID: m.ID, Type: m.Type, Data: m.Data, Cause: Cause{Span: m.Span}}
	tx.store(event)
	event.Answer = tx.mover(machine, m.Key).receive(event, m.Sender, false)
	if event.Answer.State == "" {
		panic(event.Answer.Refusal)
	}
	tx.change.Reply = event.Answer
}

// toMachines hands the event to each machine that takes its type from the bus.
func (d *delivery) toMachines() {
	for _, machine := range d.current().Takers(d.event.Type) {
		if consumer := (Consumer{MachineConsumer, machine.Name}); d.wants(consumer) {
			if key, err := d.key(d.Catalog, machine.Key); err != nil {
				d.miss(err, consumer)
			} else {
				d.toEntity(machine, key)
			}
		}
	}
}

func (d *delivery) toEntity(machine *program.Machine, key string) {
	m := d.mover(machine, key)
	if answer := m.receive(d.event, Sender{}, true); answer.Refusal != nil {
		d.miss(answer.Refusal, m.consumer())
	} else if answer.Run != 0 {
		d.started = append(d.started, answer.Run)
	}
}

// fire is the action: a rejection fails the step, so that its exits and undos apply.
func (r *runner) fire(v *evaluator, step *program.Step, op *program.Fire) {
	key, eventType, data := v.convert("entity", op.Entity, expr.Key), v.eventType(op.Type), v.render("data", op.Data)
	json, cause := v.encode("data", data, r.Limits.eventSize()), v.nextCause()
	machine := r.current().Machines[op.Machine]
	if machine == nil {
		v.check("machine", fmt.Errorf("there is no machine %s", op.Machine))
	}
	if v.err != nil {
		return
	}
	event := &Event{Source: Source, Type: eventType, Data: json, Cause: cause, data: known(data)}
	r.store(event)
	answer := r.mover(machine, key).receive(event, Sender{Name: r.sender()}, true)
	if answer.Refusal != nil {
		v.err = errors.New(answer.Refusal.Message)
		return
	}
	if answer.Run != 0 {
		r.get[*Event](event.Key()).Runs = []ID{answer.Run}
	}
	r.succeed(v.t, step, v.entry("fire", map[string]any{"state": answer.State, "deferred": answer.Outcome == Deferred}))
}

func (r *Run) sender() string { return r.Kind.String() + " " + r.Name + ", run " + r.ID.String() }
