package core

import (
	"math"
	"strconv"

	"baton.example/baton/internal/expr"
)

// Alarm is the cell that holds the state of an alert. There is one for the whole
// cluster, so each firing and each resolving is announced once.
type Alarm struct {
	Name string `cbor:"1,keyasint"`
	// Reading is the latest.
	Reading Reading `cbor:"2,keyasint"`
	// Since is when the threshold was crossed, and Fired when that had held long enough.
	Since Time `cbor:"3,keyasint,omitempty"`
	Fired Time `cbor:"4,keyasint,omitempty"`
}

func (*Alarm) record() {}

// Reading is one look at the measure of an alert.
type Reading struct {
	At        Time    `cbor:"1,keyasint"`
	Value     float64 `cbor:"2,keyasint,omitempty"`
	Threshold float64 `cbor:"3,keyasint,omitempty"`
	Breached  bool    `cbor:"4,keyasint,omitempty"`
	// Of says what was measured, and Baseline is its mean over Rounds earlier readings.
	Of       string  `cbor:"5,keyasint,omitempty"`
	Baseline float64 `cbor:"6,keyasint,omitempty"`
	Rounds   int64   `cbor:"7,keyasint,omitempty"`
	// First is the time of the first reading of what Of says.
	First Time `cbor:"8,keyasint,omitempty"`
}

// Judge moves an alert on by a reading, unless it has had one as recent.
// An alert that is no longer defined resolves and is forgotten.
type Judge struct {
	Alert   string
	Reading Reading
	// Gone says that the sender knows of no such alert, and has measured nothing.
	Gone bool
}

// maxReadingGap is the longest silence over which a breach is taken to have held.
const maxReadingGap = Time(2 * 60_000)

func (m Judge) apply(tx *tx) {
	key := Key{Table: Alarms, Name: m.Alert}
	alert, before, alarm := tx.current().Alerts[m.Alert], tx.get[*Alarm](key), &Alarm{Name: m.Alert}
	if before != nil {
		*alarm = *before
	}
	at := m.Reading.At
	if at <= alarm.Reading.At || m.Gone && alert != nil {
		return
	}
	if alarm.Since == 0 || alarm.Fired == 0 && at-alarm.Reading.At > maxReadingGap {
		alarm.Since = at
	}
	alarm.Reading = m.Reading
	data := map[string]any{"alert": m.Alert, "measure": "", "of": "", "summary": ""}
	if alert != nil {
		data["measure"], data["of"], data["summary"] = string(alert.Measure), alert.Of, alert.Summary
	}
	switch {
	case alert == nil || !m.Reading.Breached:
		if alarm.Fired != 0 {
			tx.sound("baton.alert.resolved", alarm, data)
		}
		alarm.Since, alarm.Fired = 0, 0
	case alarm.Fired == 0 && at >= alarm.Since.Add(alert.For):
		alarm.Fired = at
		tx.sound("baton.alert.firing", alarm, data)
	}
	if alert == nil {
		tx.put(key, nil)
	} else {
		tx.put(key, alarm)
	}
}

func (tx *tx) sound(eventType string, alarm *Alarm, data map[string]any) {
	number := func(x float64) any {
		return must(expr.Decode(strconv.AppendFloat(nil, math.Round(x*1e4)/1e4, 'f', -1, 64)))
	}
	data["value"], data["threshold"], data["since"] = number(alarm.Reading.Value), number(alarm.Reading.Threshold), alarm.Since.String()
	tx.announce(eventType, data, Cause{Alerted: true})
}
