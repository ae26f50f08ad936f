package compile

import (
	"errors"
	"strings"
	"time"
	_ "time/tzdata" // so that zones work on a machine without them

	"github.com/netresearch/go-cron"

	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/program"
	"baton.example/baton/internal/spec"
)

// Leap days can be eight years apart.
var cronParser = cron.MustNewParser(cron.SecondOptional | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor | cron.DowOrDom | cron.DomL).
	WithMaxSearchYears(9)

func (c *compiler) zone(t spec.Text) *time.Location {
	name := t.Or("UTC")
	zone, err := time.LoadLocation(name)
	if err != nil || name == "Local" {
		c.Add(t.Pos(), "zone", "unknown time zone "+spec.Quote(name), "write an IANA name, such as Asia/Shanghai or America/New_York")
		return time.UTC
	}
	return zone
}

func (c *compiler) cron(t spec.Trigger) program.Cron {
	zone := c.zone(t.Zone)
	text := strings.Join(strings.Fields(t.Cron.Text), " ")
	next, err := parseCron(strings.ToLower(text), zone)
	if err != nil {
		c.Add(t.Cron.Pos(), "cron", spec.Quote(text)+" is not a schedule: "+err.Error(), `write minute, hour, day, month and weekday, as in "30 2 * * MON-FRI"`)
	}
	if strings.HasPrefix(strings.ToLower(text), "@every ") && zone != time.UTC && !c.unit.restored {
		c.Add(t.Zone.Pos(), "cron", "@every ticks on multiples of its period in UTC, whatever the zone", `leave the zone out, or write the times of day, as in "0 */6 * * *"`)
	}
	return program.Cron{Text: text + " " + zone.String(), Next: next}
}

func parseCron(text string, zone *time.Location) (next func(time.Time) time.Time, err error) {
	if length, ok := strings.CutPrefix(text, "@every "); ok {
		period, err := expr.Duration(length)
		if err == nil && (period < time.Second || period%time.Millisecond != 0) {
			err = errors.New("the period must be at least 1s, in whole milliseconds")
		}
		// Ticks fall on multiples of the period, so that they do not drift.
		return func(after time.Time) time.Time { return after.Truncate(period).Add(period) }, err
	}
	if strings.Contains(text, "=") {
		return nil, errors.New("the time zone goes in zone")
	}
	parsed, err := cronParser.Parse("TZ=UTC " + text)
	// The library would speak of an option that a user cannot set, or of the H that has lost its case.
	if err != nil && (strings.Contains(err.Error(), " option") || strings.Contains(err.Error(), `parsing "h`)) {
		return nil, errors.New("the forms with W, H and # are not supported; a field takes numbers, names, lists, ranges and steps, and the day also L for the last of the month")
	}
	if err != nil {
		return nil, err
	}
	wall, ok := parsed.(*cron.SpecSchedule)
	if !ok {
		return nil, errors.New("for a period, write @every")
	}
	if wall.Next(time.Unix(0, 0)).IsZero() {
		return nil, errors.New("it never comes")
	}
	const allHours = 1<<24 - 1
	return schedule{wall, zone, wall.Hour&allHours == allHours}.next, nil
}

// schedule maps wall-clock times, worked out in UTC where every day is regular, onto a zone.
type schedule struct {
	wall *cron.SpecSchedule
	zone *time.Location
	// hourly schedules follow elapsed time. The others tick once for a time that
	// the clocks repeat, and at the moment of the change for one that they skip.
	hourly bool
}

func (s schedule) next(after time.Time) time.Time {
	// Each turn looks within one stretch of constant offset, the one that holds inside.
	for inside := after; ; {
		offset := s.offset(inside)
		start, end := inside.In(s.zone).ZoneBounds()
		if !end.IsZero() && !end.After(inside) {
			end = inside.Add(time.Hour) // ZoneBounds ends a leap year a day early
		}
		if repeated := s.offset(start.Add(-time.Second)) - offset; !s.hourly && repeated > 0 && after.Before(start.Add(repeated)) {
			after = start.Add(repeated - 1)
		}
		wall := s.wall.Next(after.UTC().Add(offset))
		if wall.IsZero() {
			return wall
		}
		if tick := wall.Add(-offset); end.IsZero() || tick.Before(end) {
			return tick
		}
		if !s.hourly && wall.Add(-s.offset(end)).Before(end) {
			return end.UTC()
		}
		inside, after = end, end.Add(-1)
	}
}

func (s schedule) offset(at time.Time) time.Duration {
	_, seconds := at.In(s.zone).Zone()
	return time.Duration(seconds) * time.Second
}
