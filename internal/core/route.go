package core

import (
	"fmt"
	"slices"

	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/program"
)

// Source is the source of the events that Baton raises itself.
const Source = "baton"

func (m Publish) apply(tx *tx) { tx.change.Reply = tx.receive(&m.Event) }

// receive takes in an event from outside, once.
func (tx *tx) receive(event *Event) Accepted {
	if accepted, seen := tx.seen(event); seen {
		return accepted
	}
	missed := tx.accept(event)
	return Accepted{ID: event.ID, Runs: event.Runs, Missed: missed}
}

func (tx *tx) seen(event *Event) (Accepted, bool) {
	if event.ID != "" {
		if first := tx.get[*Event](event.Key()); first != nil {
			return Accepted{ID: first.ID, Duplicate: true, Runs: first.Runs}, true
		}
	}
	return Accepted{}, false
}

// accept stores a new event and hands it to its consumers.
func (tx *tx) accept(event *Event) (missed []*DeadLetter) {
	tx.store(event)
	d := delivery{tx: tx, event: event}
	d.route()
	event.Runs = d.started
	d.fileMisses()
	return d.misses
}

func (tx *tx) store(event *Event) {
	event.Seq = tx.newID()
	if event.ID == "" {
		event.ID = event.Seq.String()
	}
	if event.Time == 0 {
		event.Time = tx.Now
	}
	tx.put(event.Key(), event)
	tx.credit(event)
}

// raise makes an event that is routed later in this change.
func (tx *tx) raise(eventType string, data any, json []byte, cause Cause) *Event {
	event := &Event{Source: Source, ID: tx.newID().String(), Type: eventType, Data: json, Cause: cause, data: known(data)}
	tx.raised = append(tx.raised, event)
	return event
}

// announce raises an event about trouble, unless the trouble lies too deep in
// the handling of such events.
func (tx *tx) announce(eventType string, data map[string]any, cause Cause) {
	if cause.Echoes < maxEchoes {
		tx.raise(eventType, data, expr.Encode(data), Cause{Run: cause.Run, Echoes: cause.Echoes + 1, Span: cause.Span, Alerted: cause.Alerted})
	}
}

// delivery is one event on its way to its consumers.
type delivery struct {
	*tx
	event *Event
	// only narrows the consumers, in a replay and for Foresee.
	only []Consumer
	// to is the receivers of a notification, if its sender names them.
	to any
	// side is the catalog of the flow that is being judged or started.
	side    *program.Catalog
	started []ID
	misses  []*DeadLetter
}

// route serves live runs before it starts new ones, so that an event that both
// cancels and starts a flow does not cancel the run it starts.
func (d *delivery) route() {
	d.toListeners()
	d.toMachines()
	d.toTriggers()
}

func (d *delivery) wants(c Consumer) bool { return d.only == nil || slices.Contains(d.only, c) }

// miss notes that consumers could not take the event, because of the first one.
func (d *delivery) miss(err error, consumers ...Consumer) {
	d.misses = append(d.misses, &DeadLetter{
		Reason: consumers[0].blame(err),
		Source: d.event.Source, Type: d.event.Type, Event: d.event.ID, Consumers: consumers,
	})
}

func (c Consumer) blame(err error) string {
	if c.Kind == EntityConsumer {
		return err.Error() // It names the entity already.
	}
	return fmt.Sprintf("%s %s: %v", c.Kind, c.Name, err)
}

func (d *delivery) fileMisses() {
	for _, letter := range d.misses {
		d.deadLetter(letter, d.event.Cause)
		d.keep(d.event, DeadLetterKey(letter.ID))
	}
}

func (d *delivery) toTriggers() {
	matches := d.triggers()
	for len(matches) > 0 {
		flow := matches[0].Flow
		n := 1
		for n < len(matches) && matches[n].Flow == flow {
			n++
		}
		own, later := matches[:n], matches[n:]
		matches = later
		if !d.wants(triggerConsumer(flow)) {
			continue
		}
		d.choose(flow.Kind, flow.Name)
		matched, err := d.anyHolds(own)
		if matched {
			err = d.start(flow)
		}
		if err != nil {
			d.miss(err, d.missedWith(flow, later)...)
		}
		if flow.Exclusive && (matched || err != nil) {
			return
		}
	}
}

func triggerConsumer(flow *program.Flow) Consumer {
	if flow.Kind == program.NotificationKind {
		return Consumer{NotificationConsumer, flow.Name}
	}
	return Consumer{TriggerConsumer, flow.Name}
}

// missedWith lists a flow that failed to judge the event, and those that it might have hidden.
func (d *delivery) missedWith(flow *program.Flow, later []program.Match) []Consumer {
	consumers := []Consumer{triggerConsumer(flow)}
	for _, match := range later {
		if c := triggerConsumer(match.Flow); flow.Exclusive && d.wants(c) {
			consumers = append(consumers, c)
		}
	}
	return slices.Compact(consumers)
}

// anyHolds reports an error only if no trigger of the flow holds.
func (d *delivery) anyHolds(matches []program.Match) (matched bool, failure error) {
	for _, match := range matches {
		when := match.Trigger.When
		if when == nil {
			return true, nil
		}
		holds, err := when.Bool(d.eventScope(d.side, d.event, when.Reads()))
		if err != nil {
			failure = fmt.Errorf("when: %w", err)
		} else if holds {
			return true, nil
		}
	}
	return false, failure
}

func (d *delivery) start(flow *program.Flow) error {
	if flow.Input != nil {
		if err := flow.Input(d.event.payload(nil)); err != nil {
			return fmt.Errorf("input: %w", err)
		}
	}
	var key string
	if flow.Key != nil {
		var err error
		if key, err = d.key(d.side, flow.Key); err != nil {
			return err
		}
	}
	if flow.Kind == program.NotificationKind {
		return d.startNotice(flow, key)
	}
	d.started = append(d.started, d.begin(flow, d.side.Revision, d.event, key).ID)
	return nil
}

func (d *delivery) key(side *program.Catalog, e *expr.Expr) (string, error) {
	var key string
	value, err := e.Eval(d.eventScope(side, d.event, e.Reads()))
	if err == nil {
		key, err = expr.Key(value)
	}
	if err != nil {
		return "", fmt.Errorf("key %s: %w", e.Source(), err)
	}
	return key, nil
}

// eventScope fills in what an expression about the event alone reads.
func (tx *tx) eventScope(side *program.Catalog, event *Event, reads []expr.Read) *expr.Env {
	tx.env = expr.Env{}
	for _, read := range reads {
		switch read.Root {
		case expr.Payload:
			tx.env[expr.Payload] = event.payload(read.Path)
		case expr.Event:
			tx.env[expr.Event] = event.attributes()
		case expr.Vars:
			tx.env[expr.Vars] = side.Vars
		case expr.Now:
			tx.env[expr.Now] = tx.Now.Go()
		}
	}
	return &tx.env
}

// payload returns as much of the event's data as it takes to read a path.
func (e *Event) payload(path []string) any { return e.data.upTo(path, e.Data) }

func (e *Event) attributes() map[string]any {
	return map[string]any{"id": e.ID, "type": e.Type, "source": e.Source, "time": e.Time.String()}
}

// MaxRaised is the most events that a run remembers having raised.
const MaxRaised = 50

// credit notes a new event in the run that has raised it.
func (tx *tx) credit(event *Event) {
	if event.Cause.Run == 0 {
		return
	}
	if i, ok := tx.written(RunKey(event.Cause.Run)); ok {
		if r := tx.runners[i]; r != nil && len(r.Raised) < MaxRaised {
			r.Raised = append(slices.Clip(r.Raised), event.Seq)
		}
	}
}
