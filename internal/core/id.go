package core

import (
	"fmt"
	"strings"
	"time"
)

// Time is milliseconds since the Unix epoch. Zero means "never".
type Time int64

// TimeOf converts a time, dropping what is finer than a millisecond.
func TimeOf(t time.Time) Time { return Time(t.UnixMilli()) }

// Go converts back, in UTC.
func (t Time) Go() time.Time { return time.UnixMilli(int64(t)).UTC() }

// Add returns the time d later.
func (t Time) Add(d time.Duration) Time { return t + Time(d.Milliseconds()) }

// earliest returns the earlier of two times, of which zero is the latest.
func earliest(a, b Time) Time {
	if a == 0 || b != 0 && b < a {
		return b
	}
	return a
}

// String is the RFC 3339 form.
func (t Time) String() string { return t.Go().Format("2006-01-02T15:04:05.999Z") }

// ID names a run, a stored event or a dead letter. Its high bits are the time
// it was made, so ids sort by age and new rows land at the end of an index.
type ID int64

// IDSpread is the number of ids in one millisecond.
const IDSpread = 1 << 21

// FirstID is the lowest id made at or after t.
func FirstID(t Time) ID { return ID(t) * IDSpread }

// Time returns when the id was made.
func (id ID) Time() Time { return Time(id / IDSpread) }

const (
	idDigits = "0123456789abcdefghjkmnpqrstvwxyz" // Crockford's base 32
	idLength = 13
)

// String is 13 characters that sort as the ids do.
func (id ID) String() string {
	var text [idLength]byte
	for i := idLength - 1; i >= 0; i-- {
		text[i] = idDigits[id&31]
		id >>= 5
	}
	return string(text[:])
}

// ParseID reads what String wrote, in either letter case.
func ParseID(text string) (ID, error) {
	var id ID
	lower := strings.ToLower(text)
	for i := range len(lower) {
		id = id<<5 | ID(strings.IndexByte(idDigits, lower[i]))
	}
	if id <= 0 || id.String() != lower {
		return 0, fmt.Errorf("%q is not an id: ids are %d letters and digits", text, idLength)
	}
	return id, nil
}
