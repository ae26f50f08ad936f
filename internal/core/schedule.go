package core

import (
	"strings"

	"baton.example/baton/internal/program"
)

// Schedule is the cell that holds a flow's next cron tick. There is one for the
// whole cluster, so each tick fires once.
type Schedule struct {
	// Text is the schedule that Next was worked out from.
	Text string `cbor:"1,keyasint"`
	Next Time   `cbor:"2,keyasint"`
}

const tickType = "baton.cron"

func (m Arm) apply(tx *tx) { tx.keepSchedule(m.Flow) }

// keepSchedule fires a flow's tick if it is due, and arms the next. However many
// ticks were missed, one run makes up for them.
func (tx *tx) keepSchedule(name string) {
	key := Key{Table: Schedules, Name: name}
	schedule, flow := tx.get[*Schedule](key), tx.current().Flows[name]
	if flow == nil || !flow.Enabled || len(flow.Crons) == 0 {
		if schedule != nil {
			tx.put(key, nil)
		}
		return
	}
	text, due := scheduleText(flow), schedule != nil && schedule.Next != 0 && schedule.Next <= tx.Now
	if !due && schedule != nil && schedule.Text == text {
		return
	}
	var tick Time
	if due { // The flow may have been saved since, and then it is the new schedule that says what was missed.
		tick = nextTick(flow, schedule.Next-1)
	}
	if tick != 0 && tick <= tx.Now {
		event := &Event{Source: Source, Type: tickType, Time: tick, Data: []byte("{}")}
		tx.store(event)
		d := delivery{tx: tx, event: event}
		d.tick(name)
		event.Runs = d.started
		d.fileMisses()
	}
	tx.put(key, &Schedule{text, nextTick(flow, tx.Now)})
}

func (d *delivery) tick(name string) {
	d.choose(program.FlowKind, name)
	if flow := d.side.Flows[name]; flow != nil && flow.Enabled {
		if err := d.start(flow); err != nil {
			d.miss(err, triggerConsumer(flow))
		}
	}
}

func (e *Event) isTick() bool { return e.Source == Source && e.Type == tickType }

func scheduleText(flow *program.Flow) string {
	texts := make([]string, len(flow.Crons))
	for i, cron := range flow.Crons {
		texts[i] = cron.Text
	}
	return strings.Join(texts, "\n")
}

func nextTick(flow *program.Flow, now Time) (next Time) {
	for _, cron := range flow.Crons {
		if at := cron.Next(now.Go()); !at.IsZero() {
			next = earliest(next, TimeOf(at))
		}
	}
	return next
}
