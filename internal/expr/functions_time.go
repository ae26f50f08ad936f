package expr

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"
)

const parseCost = 24 // of reading a time or a duration

var timeFunctions = map[string]function{
	"date": {"aSS", date},
	"duration": {"a", func(f *frame, a arguments) (any, error) {
		if err := f.spend(parseCost + bytesPerUnit*cost(a[0])); err != nil {
			return nil, err
		}
		return signedDuration(a[0])
	}},
	"fromUnix":      sinceEpoch("1000"),
	"fromUnixMilli": sinceEpoch("1"),

	".Year":      timePart(time.Time.Year),
	".Month":     timePart(time.Time.Month),
	".Day":       timePart(time.Time.Day),
	".Hour":      timePart(time.Time.Hour),
	".Minute":    timePart(time.Time.Minute),
	".Second":    timePart(time.Time.Second),
	".Weekday":   timePart(time.Time.Weekday),
	".YearDay":   timePart(time.Time.YearDay),
	".Unix":      timePart(time.Time.Unix),
	".UnixMilli": timePart(time.Time.UnixMilli),
	".Format": {"ts", func(f *frame, a arguments) (any, error) {
		if err := f.admitLayout(a.string(1), a.time(0).Location()); err != nil {
			return nil, err
		}
		return a.time(0).Format(a.string(1)), nil
	}},
	".In": {"ts", func(f *frame, a arguments) (any, error) {
		zone, err := offsetZone(a.string(1))
		if err != nil {
			return nil, err
		}
		return a.time(0).In(zone), f.spend(parseCost)
	}},

	".Hours":   durationIn(time.Hour),
	".Minutes": durationIn(time.Minute),
	".Seconds": durationIn(time.Second),
}

// date is date(text), date(text, offset) or date(text, layout, offset).
func date(f *frame, a arguments) (any, error) {
	units := parseCost
	text, isText := a[0].(string)
	if isText {
		units = timeCost(text)
	}
	if err := f.spend(units + cost(a[0])); err != nil {
		return nil, err
	}
	if len(a) == 1 {
		return Time(a[0])
	}
	zone, err := offsetZone(a.string(len(a) - 1))
	if err != nil {
		return nil, err
	}
	if len(a) == 2 || !isText {
		return timeIn(a[0], zone)
	}
	layout := a.string(1)
	if err := f.admitDateLayout(layout, zone); err != nil {
		return nil, err
	}
	t, err := time.ParseInLocation(layout, text, zone)
	if err != nil {
		return nil, fmt.Errorf("%q does not fit the layout %q", brief(text), brief(layout))
	}
	return checkYear(t.UTC())
}

// admitLayout checks a layout for times in a zone, and pays for it.
func (f *frame) admitLayout(layout string, zone *time.Location) error {
	if err := f.spend(parseCost + 4*len(layout)); err != nil {
		return err
	}
	if err := checkLayout(layout); err != nil {
		return err
	}
	// Package time takes a lone Z for text, so a local time would pass for UTC.
	if _, offset := unlikeReference.In(zone).Zone(); offset != 0 && endsInZ.MatchString(layout) {
		return fmt.Errorf(`the Z of the layout %q means UTC, but the offset is another; write Z07:00 for the Z, or use "UTC"`, brief(layout))
	}
	return nil
}

// admitDateLayout is admitLayout for reading a time.
func (f *frame) admitDateLayout(layout string, zone *time.Location) error {
	err := f.admitLayout(layout, zone)
	if err == nil && strings.Contains(layout, "MST") {
		err = fmt.Errorf("the layout %q may not hold a zone's abbreviation", brief(layout))
	}
	return err
}

// offsetZone reads an offset from UTC. Named zones would make results depend on
// each node's copy of the zone database.
func offsetZone(s string) (*time.Location, error) {
	t, err := time.ParseInLocation("Z07:00", strings.Replace(s, "UTC", "Z", 1), time.UTC)
	if err != nil {
		return nil, fmt.Errorf(`%q is not an offset such as "+08:00" or "UTC"`, brief(s))
	}
	return t.Location(), nil
}

func sinceEpoch(milliseconds Number) function {
	return function{"n", func(f *frame, a arguments) (any, error) {
		n, err1 := f.calculate("*", a.number(0), milliseconds)
		n, err2 := n.round(0, apd.RoundFloor)
		if err := cmp.Or(err1, err2); err != nil {
			return nil, err
		}
		ms, fits := n.Int64()
		t, err := checkYear(time.UnixMilli(ms).UTC())
		if !fits || err != nil {
			return nil, errors.New("the time is outside the years 0 to 9999; check whether the number counts seconds or milliseconds")
		}
		return t, nil
	}}
}

func timePart[T ~int | ~int64](part func(time.Time) T) function {
	return function{"t", func(_ *frame, a arguments) (any, error) { return Int(int64(part(a.time(0)))), nil }}
}

func durationIn(unit time.Duration) function {
	return function{"d", func(f *frame, a arguments) (any, error) { return f.arithmetic("/", a[0], unit) }}
}
