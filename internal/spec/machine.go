package spec

// Machine is a document of kind machine.
type Machine struct {
	Meta
	Key         Expr           `spec:"key" doc:"An expression that finds the entity in an event, such as payload.orderId. With it, the machine takes its event types from the bus."`
	States      []Named[State] `spec:"states,required,named,blank" doc:"The states, by name. Names are unique across levels."`
	Transitions []Transition   `spec:"transitions,required" doc:"The rows of the table. The innermost state's are tried first, then file order."`
	Retain      Duration       `spec:"retain" doc:"How long an entity is kept in a final state. The default is for ever."`
}

// State is one state of a machine.
type State struct {
	Mapping
	Label       Text           `spec:"label" doc:"The state's name for people."`
	Description Prose          `spec:"description" doc:"A note for people."`
	States      []Named[State] `spec:"states,named,blank" doc:"The states inside this one."`
	Initial     Name           `spec:"initial" doc:"The child in which an entity lands when it enters this state."`
	Final       Bool           `spec:"final" doc:"The entity's work is over. Rows from any do not apply here."`
	Timeout     *StateTimeout  `spec:"timeout" doc:"An event for an entity that stays here too long."`
	SLA         Duration       `spec:"sla" doc:"An entity that stays here longer is overdue."`
	Defer       []Text         `spec:"defer,one" doc:"Event types that are kept until a later state takes them."`
	Views       []Named[Text]  `spec:"views,named" doc:"This state's name for other audiences or systems."`
	Replaces    []Name         `spec:"replaces,one" doc:"Names of removed states whose entities are now in this one."`
}

// StateTimeout is the timer of a state.
type StateTimeout struct {
	Mapping
	After Duration `spec:"after,required" doc:"How long after entering the state, such as 30m."`
	Event Text     `spec:"event,required" doc:"The type of the event that the entity gets."`
}

// Transition is one row of a machine's table.
type Transition struct {
	Mapping
	From        []Name `spec:"from,required,one" doc:"The states that the row applies in; any for all but final ones; or start to create the entity."`
	Event       []Text `spec:"event,required,one" doc:"The exact types of the events that the row takes."`
	Description Prose  `spec:"description" doc:"A note for people."`
	When        Expr   `spec:"when" doc:"A condition on the event and the entity's data."`
	Role        Text   `spec:"role" enum:"sender,worker,viewer,operator,editor,admin" doc:"Only a person with this role may send the event."`
	To          Name   `spec:"to" doc:"The next state. Without it, the entity stays and its timers run on."`
	Set         Object `spec:"set" doc:"Values to write to the entity's data."`
	Steps       []Step `spec:"steps" doc:"Steps to run after the transition, in order per entity. They may not sleep, wait or approve."`
	OnDone      Text   `spec:"on_done" doc:"The event that the entity gets when the steps succeed."`
	OnError     Text   `spec:"on_error" doc:"The event that the entity gets when the steps fail."`
}
