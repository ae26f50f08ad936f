package expr

import (
	"fmt"
	"strings"
)

// didYouMean returns a clause that suggests the nearest of names, or "".
func didYouMean(name string, names []string) string {
	const longest = 64 // bounds the work, since names may come from run data
	if len(name) > longest {
		return ""
	}
	typed := []rune(strings.ToLower(name))
	best, least := "", min(len(typed)/3, 2)+2
	for _, candidate := range names {
		if len(candidate) > longest {
			continue
		}
		d := editDistance(typed, []rune(strings.ToLower(candidate)))
		if d < least && d < len(typed) {
			best, least = candidate, d
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", best)
}

func editDistance(a, b []rune) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		diagonal := row[0]
		row[0] = i + 1
		for j := range b {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
