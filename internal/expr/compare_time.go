package expr

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// timesOf reads strings as times. It gives nil if their text is to decide: when one is no time, or all are spelled alike.
func (f *frame) timesOf(texts []any) ([]time.Time, error) {
	if !holdsUnlikeTimes(texts) {
		return nil, nil
	}
	times, all := make([]time.Time, len(texts)), true
	var zoned, zoneless string
	for i, v := range texts {
		text, form := v.(string), notTime
		if mayBeTime(text) {
			if err := f.spend(timeCost(text)); err != nil {
				return nil, err
			}
			// Times with no offset are taken to share a zone, and then any will do.
			times[i], form = scanTime(text, time.UTC)
			if form == zonedTime {
				zoned = text
			} else if form == localTime || hasAbbreviatedZone(text) {
				zoneless = text
			}
		}
		all = all && form != notTime
	}
	if zoned != "" && zoneless != "" {
		_, why := Time(zoneless)
		return nil, fmt.Errorf("cannot tell which comes first, as %q is a time, but %w", brief(zoned), why)
	}
	if !all {
		return nil, nil
	}
	return times, nil
}

// holdsUnlikeTimes reports whether two of the strings may be times that their text would misorder.
func holdsUnlikeTimes(texts []any) bool {
	first := ""
	for _, v := range texts {
		switch text := v.(string); {
		case !mayBeTime(text):
		case first == "":
			first = text
		case !spelledAlike(first, text):
			return true
		}
	}
	return false
}

// No abbreviation starts with Z, which is a zone by itself.
var zoneAbbreviation = regexp.MustCompile(`(?i)[A-Y][A-Z]{1,4}([+-][\d:]+)?$`)

// hasAbbreviatedZone reports whether s is a time followed by something like CST or GMT+8.
func hasAbbreviatedZone(s string) bool {
	s = brief(strings.TrimSpace(s))
	at := zoneAbbreviation.FindStringIndex(s)
	return at != nil && IsZoneless(s[:at[0]])
}

// IsZoneless reports whether s spells a date or a time with neither Z nor an offset.
func IsZoneless(s string) bool {
	if !mayBeTime(s) {
		return false
	}
	_, form := scanTime(s, time.UTC)
	return form == localTime
}

// timeShapes has the beginnings of localLayouts, with 0 for a digit and ? for any byte.
var timeShapes = []string{"0000-00-0", "0000-0-0", "0000/00/0", "0000/0/0", "???, 0", "00 ??? 0000 ", "0 ??? 0000 "}

// mayBeTime rules out ordinary text and ids at a glance, so that they are never parsed.
func mayBeTime(s string) bool {
	if s = strings.TrimSpace(s); len(s) < len("2006-1-2") || !isDigit(s[0]) && s[3] != ',' {
		return false
	}
	if slices.ContainsFunc(timeShapes, func(shape string) bool { return hasShape(s, shape) }) {
		return len(s) <= len(time.DateOnly) || strings.Contains(s, ":")
	}
	return hasShape(s, "00000000T000000") || hasShape(s, "00000000t000000")
}

func hasShape(s, shape string) bool {
	if len(s) < len(shape) {
		return false
	}
	for i := range len(shape) {
		if s[i] != shape[i] && shape[i] != '?' && (shape[i] != '0' || !isDigit(s[i])) {
			return false
		}
	}
	return true
}

// spelledAlike reports whether two times have one year-first layout and one offset, so that their text is in order.
func spelledAlike(x, y string) bool {
	if len(x) != len(y) || !hasShape(x, "0000") {
		return false
	}
	for i := range len(x) {
		if i >= len(time.DateOnly) && (x[i] == '+' || x[i] == '-') {
			return x[i:] == y[i:]
		}
		if x[i] != y[i] && (!isDigit(x[i]) || !isDigit(y[i])) {
			return false
		}
	}
	return true
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }
