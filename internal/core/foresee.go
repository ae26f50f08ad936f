package core

import "baton.example/baton/internal/program"

// Foresee returns the records that the notifications of a message will ask for. Those
// follow from its receivers, and finding them is much of the work of applying it: done
// beforehand on any goroutine, it saves Apply a first attempt. The result is only a hint.
func Foresee(catalog *program.Catalog, limits *Limits, now Time, message Message) []Key {
	if len(catalog.Notifications) == 0 {
		return nil
	}
	switch m := message.(type) {
	case Notify:
	case Publish:
		var only []Consumer
		for _, match := range catalog.Triggers(m.Event.Type) {
			if match.Flow.Kind == program.NotificationKind {
				only = append(only, triggerConsumer(match.Flow))
			}
		}
		if only == nil {
			return nil
		}
		message = notifying{m.Event, only}
	default:
		return nil
	}
	return Apply(World{Catalog: catalog, Limits: limits, View: allNew{}, Now: now}, message).Needs
}

// notifying is an event for some notifications alone, so that no flow's rule is judged twice.
type notifying struct {
	event Event
	only  []Consumer
}

func (m notifying) apply(tx *tx) {
	tx.store(&m.event)
	d := delivery{tx: tx, event: &m.event, only: m.only}
	d.toTriggers()
}

// allNew is a view that knows only that no event has come before.
type allNew struct{}

func (allNew) Get(key Key) (Record, bool) { return nil, key.Table == Events }
