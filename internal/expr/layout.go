package expr

import (
	"fmt"
	"regexp"
	"strings"
	"time"
)

// LayoutError refuses a layout of times that is not Go's, which package time would copy as text.
type LayoutError struct {
	// Spelling is Go's for the same layout, if that is known.
	Layout, Spelling string
}

func (e *LayoutError) Error() string { return e.Problem() + "; " + e.Fix() }

// Problem is the first half of the error.
func (e *LayoutError) Problem() string { return fmt.Sprintf("%q is not a Go layout", brief(e.Layout)) }

// Fix is the second half.
func (e *LayoutError) Fix() string {
	if e.Spelling == "" {
		return `spell out Go's reference time, as in "2006-01-02 15:04:05"`
	}
	if bareFraction.MatchString(e.Layout) { // Go would copy the zeros as text.
		return fmt.Sprintf(`write %q, and replace() the "." in the text: Go has no fraction of a second without one`,
			brief(goFraction.ReplaceAllString(e.Spelling, "05.000")))
	}
	return fmt.Sprintf("write %q", brief(e.Spelling))
}

var (
	// javaFields has each longer field before those that begin it.
	javaFields = []string{
		"yyyy", "2006", "YYYY", "2006", "uuuu", "2006", "yy", "06", "YY", "06",
		"MMMM", "January", "MMM", "Jan", "MM", "01", "M", "1", "dd", "02", "DD", "02", "d", "2", "D", "2",
		"EEEE", "Monday", "EEE", "Mon", "HH", "15", "H", "15", "hh", "03", "h", "3", "mm", "04", "m", "4",
		"ssSSS", "05.000", "ss", "05", "s", "5", "SSS", "000", "a", "PM", "XXX", "Z07:00", "Z", "Z0700", "T", "T",
	}
	fromJava     = strings.NewReplacer(javaFields...)
	fromStrftime = strings.NewReplacer(
		"%Y", "2006", "%y", "06", "%m", "01", "%-m", "1", "%B", "January", "%b", "Jan", "%d", "02", "%-d", "2", "%e", "_2", "%j", "002",
		"%A", "Monday", "%a", "Mon", "%H", "15", "%I", "03", "%M", "04", "%S", "05", "%f", "000000", "%p", "PM", "%z", "-0700", "%Z", "MST",
		"%F", "2006-01-02", "%T", "15:04:05", "%R", "15:04",
	)
	strftimeField = regexp.MustCompile(`%-?[a-zA-Z]`)
	javaWord      = func() *regexp.Regexp {
		var names []string
		for i := 0; i < len(javaFields); i += 2 {
			names = append(names, javaFields[i])
		}
		return regexp.MustCompile(`^(` + strings.Join(names, "|") + `)+$`)
	}()
	// A single letter may be text, as in "15h04", so only a doubled one gives Java away.
	javaPair     = regexp.MustCompile(`yy|YY|uu|MM|dd|DD|EE|HH|hh|mm|ss|SS`)
	wordOrQuoted = regexp.MustCompile(`'[^']*'|[a-zA-Z]+`)
	bareFraction = regexp.MustCompile(`ss[: _-]?SSS|%[ST][: _-]?%f`)
	goFraction   = regexp.MustCompile(`05[: _-]?000`)
	endsInZ      = regexp.MustCompile(`\dZ$`)
	// unlikeReference differs from Go's reference time in every field.
	unlikeReference = time.Date(2011, 11, 22, 10, 33, 44, 555555555, time.UTC)
)

// checkLayout returns nil for a layout that is Go's.
func checkLayout(layout string) *LayoutError {
	if strftimeField.MatchString(layout) {
		spelling := fromStrftime.Replace(layout)
		if strftimeField.MatchString(spelling) {
			spelling = ""
		}
		return &LayoutError{layout, spelling}
	}
	foreign, translated := unlikeReference.Format(layout) == layout, true
	spelling := wordOrQuoted.ReplaceAllStringFunc(layout, func(word string) string {
		if word[0] == '\'' {
			return strings.Trim(word, "'")
		}
		if !javaWord.MatchString(word) {
			translated = false
			return word
		}
		foreign = foreign || javaPair.MatchString(word)
		return fromJava.Replace(word)
	})
	switch {
	case !foreign:
		return nil
	case !translated || spelling == layout:
		spelling = ""
	}
	return &LayoutError{layout, spelling}
}
