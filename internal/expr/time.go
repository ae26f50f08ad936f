package expr

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

var errLongDuration = errors.New("the duration is too long; the limit is 292 years")

// ErrNegative ends the error for a duration that is less than zero.
var ErrNegative = errors.New("negative")

// Duration reads a length of time such as "500ms", "1h30m" or "7d".
func Duration(v any) (time.Duration, error) {
	d, err := signedDuration(v)
	if d < 0 {
		return 0, fmt.Errorf("the duration %s is %w", FormatDuration(d), ErrNegative)
	}
	return d, err
}

var durationParts = regexp.MustCompile(`^([+-]?)(?:(\d+(?:\.\d+)?)d)?((?:\d*\.?\d+(?:h|m|s|ms|us|µs|ns))*)$`)

func signedDuration(v any) (time.Duration, error) {
	switch v := v.(type) {
	case time.Duration:
		return v, nil
	case Number:
		return 0, fmt.Errorf("the duration %s needs a unit, as in %[1]ss or %[1]sm", brief(string(v)))
	case string:
		return parseDuration(v)
	}
	return 0, fmt.Errorf("a duration must be a string such as 30s, not %s", kind(v))
}

func parseDuration(s string) (time.Duration, error) {
	text := strings.TrimSpace(s)
	if decimalText.MatchString(text) {
		return signedDuration(Number(text))
	}
	// A capital M is left alone, and so refused: it may mean months.
	parts := durationParts.FindStringSubmatch(durationSpelling.Replace(text))
	if parts == nil || parts[2]+parts[3] == "" {
		return 0, fmt.Errorf("%q is not a duration; write one such as 500ms, 30s, 5m, 1h30m or 7d", brief(s))
	}
	daysAsHours, err1 := time.ParseDuration(cmp.Or(parts[2], "0") + "h")
	rest, err2 := time.ParseDuration(cmp.Or(parts[3], "0"))
	if err1 != nil || err2 != nil || daysAsHours > (math.MaxInt64-rest)/24 {
		return 0, errLongDuration
	}
	if parts[1] == "-" {
		return -daysAsHours*24 - rest, nil
	}
	return daysAsHours*24 + rest, nil
}

var (
	decimalText      = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$`)
	durationSpelling = strings.NewReplacer("D ", "d", "d ", "d", "H ", "h", "h ", "h", "m ", "m", "s ", "s", "D", "d", "H", "h", "MS", "ms", "S", "s")
)

// FormatDuration writes d as [Duration] reads it, leaving out units that are zero.
func FormatDuration(d time.Duration) string {
	if d == 0 {
		return "0s"
	}
	var b []byte
	if d < 0 {
		b = append(b, '-')
	}
	for _, unit := range []struct {
		size time.Duration
		name string
	}{{day, "d"}, {time.Hour, "h"}, {time.Minute, "m"}, {time.Second, "s"}, {time.Millisecond, "ms"}, {time.Microsecond, "us"}, {1, "ns"}} {
		if n := (d / unit.size).Abs(); n != 0 {
			b = append(strconv.AppendInt(b, int64(n), 10), unit.name...)
		}
		d %= unit.size
	}
	return string(b)
}

// Time reads an instant: RFC 3339, or another spelling that can mean only one.
// The result is in UTC.
func Time(v any) (time.Time, error) { return timeIn(v, nil) }

// The spellings of a date with a clock, and of what may follow them. Zone
// abbreviations are absent on purpose: CST is in both China and Chicago.
var (
	localLayouts = []string{
		"2006-1-2T15:04:05", "2006-1-2T15:04", "2006-1-2 15:04:05", "2006-1-2 15:04",
		"2006/1/2 15:04:05", "2006/1/2 15:04", "20060102T150405",
		"Mon, 2 Jan 2006 15:04:05", "2 Jan 2006 15:04:05", "2006-1-2", "2006/1/2",
	}
	zoneLayouts = []string{"Z07:00", "Z0700", "Z07", " Z07:00", " Z0700", " Z07", " UTC", " GMT", " -0700 MST"}
)

// timeIn is Time, but reads a spelling that has no offset in zone, if there is one.
func timeIn(v any, zone *time.Location) (time.Time, error) {
	switch v := v.(type) {
	case time.Time:
		return v, nil
	case Number:
		// Read as seconds or milliseconds, these would give a wrong time and no error.
		for _, layout := range []string{"20060102", "20060102150405"} {
			if t, err := time.Parse(layout, string(v)); err == nil && t.Year() >= 1900 {
				return time.Time{}, fmt.Errorf(`a date that is only digits needs a layout and an offset, as in date(string(x), %q, "+08:00")`, layout)
			}
		}
		return time.Time{}, errors.New("a bare number is not a time, as it may count seconds or milliseconds; use fromUnix() or fromUnixMilli()")
	case string:
		t, err := parseTime(v, zone)
		if err != nil {
			return t, err
		}
		return checkYear(t.UTC())
	}
	return time.Time{}, fmt.Errorf("a time must be a string such as 2027-01-02T15:04:05Z, not %s", kind(v))
}

func parseTime(s string, zone *time.Location) (time.Time, error) {
	t, form := scanTime(s, cmp.Or(zone, time.UTC))
	switch text := brief(strings.TrimSpace(s)); {
	case form == localTime && zone == nil:
		return time.Time{}, fmt.Errorf(`%q has no time zone; add Z or an offset such as +08:00, or use date(text, "+08:00")`, brief(s))
	case form != notTime:
		return t, nil
	case decimalText.MatchString(text):
		return timeIn(Number(text), nil)
	}
	return time.Time{}, fmt.Errorf("%q is not a time; write a real date, year first, with Z or a numeric offset, such as 2027-01-02T15:04:05+08:00", brief(s))
}

// A timeForm says how much of an instant a text gives.
type timeForm uint8

const (
	notTime timeForm = iota
	localTime
	zonedTime
)

// scanTime tries each spelling. It reads one that has no offset in zone.
func scanTime(s string, zone *time.Location) (time.Time, timeForm) {
	text := brief(strings.ToUpper(strings.TrimSpace(s)))
	if t, err := time.Parse(time.RFC3339, text); err == nil {
		return t, zonedTime
	}
	for _, layout := range localLayouts {
		if t, err := time.ParseInLocation(layout, text, zone); err == nil {
			return t, localTime
		}
		if !strings.Contains(layout, "15") {
			continue
		}
		for _, suffix := range zoneLayouts {
			if t, err := time.ParseInLocation(layout+suffix, text, time.UTC); err == nil {
				return t, zonedTime
			}
		}
	}
	return time.Time{}, notTime
}

// timeCost is the price of scanTime.
func timeCost(text string) int {
	if _, err := time.Parse(time.RFC3339, brief(text)); err != nil {
		return 11 * parseCost // other spellings are found by trial
	}
	return parseCost
}

func checkYear(t time.Time) (time.Time, error) {
	if year := t.UTC().Year(); year < 0 || year > 9999 {
		return time.Time{}, errors.New("the time is outside the years 0 to 9999")
	}
	return t, nil
}

func formatTime(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) }
