package compile

import (
	"cmp"
	"time"

	"baton.example/baton/internal/program"
	"baton.example/baton/internal/spec"
)

const day = 24 * time.Hour

// quietHours is a window of wall-clock time, each end measured from midnight.
type quietHours struct {
	from, to time.Duration
	zone     *time.Location
}

func (c *compiler) quiet(doc *spec.Quiet) *program.Quiet {
	before := len(c.Problems)
	hours := quietHours{c.timeOfDay(doc.From), c.timeOfDay(doc.To), c.zone(doc.Zone)}
	if hours.from == hours.to && len(c.Problems) == before {
		c.Add(doc.To.Pos(), "time", "the quiet hours end when they begin", "give two different times")
	}
	return &program.Quiet{Until: hours.until}
}

func (c *compiler) timeOfDay(t spec.Text) time.Duration {
	if t.Text == "24:00" {
		return 0
	}
	clock, err := time.Parse("15:04", t.Text)
	if err != nil {
		c.Add(t.Pos(), "time", spec.Quote(t.Text)+" is not a time of day", cmp.Or(spec.TypingHint(t.Text), "write hours and minutes on the 24-hour clock, such as 22:00"))
	}
	return sinceMidnight(clock)
}

func sinceMidnight(t time.Time) time.Duration {
	hour, minute, second := t.Clock()
	return time.Duration((hour*60+minute)*60+second)*time.Second + time.Duration(t.Nanosecond())
}

// until returns the first moment, from at on, whose wall clock is outside the window.
func (q quietHours) until(at time.Time) time.Time {
	for {
		local := at.In(q.zone)
		left := (q.to - sinceMidnight(local) + day) % day
		if left == 0 || left > (q.to-q.from+day)%day {
			return at
		}
		// If the clocks change on the way, look again from that moment.
		if _, change := local.ZoneBounds(); change.After(at) {
			left = min(left, change.Sub(at))
		}
		at = at.Add(left)
	}
}
