package expr

import (
	"fmt"
	"strings"
)

// Nearest returns the known name that another is likely a slip for, or "".
func Nearest(name string, known ...string) string {
	const longest = 256 // bounds the work, since names may come from run data
	if len(name) > longest {
		return ""
	}
	typed := []rune(strings.ToLower(name))
	best, least := "", min(len(typed)/3+2, 4, len(typed))
	for _, candidate := range known {
		if len(candidate) > longest {
			continue
		}
		if d := distance(typed, []rune(strings.ToLower(candidate)), least); d < least {
			best, least = candidate, d
		}
	}
	return best
}

// didYouMean returns a clause that suggests the nearest of names, or "".
func didYouMean(name string, names []string) string {
	if best := Nearest(name, names...); best != "" {
		return fmt.Sprintf("; did you mean %q?", best)
	}
	return ""
}

// distance counts the edits that turn a into b, giving up at limit.
func distance(a, b []rune, limit int) int {
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if len(a) == 0 || len(b) == 0 || limit == 0 {
		return min(len(a)+len(b), limit)
	}
	limit--
	return 1 + min(distance(a[1:], b, limit), distance(a, b[1:], limit), distance(a[1:], b[1:], limit))
}
