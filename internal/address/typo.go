package address

import (
	"regexp"
	"strings"
	"unicode"
)

const (
	// phoneDigits is the least that makes a text with no country code look like a phone number.
	phoneDigits = 9
	// strayLetters allows for an O in place of a zero, or the x of an extension.
	strayLetters = 1
)

// dashed matches the two usual ways to group a number of ten digits or more with dashes.
var dashed = regexp.MustCompile(`^(1-)?\d{3}-(\d{3}-\d{4,5}|\d{4}-\d{3,5})$`)

// CheckTypo refuses a malformed text that is plainly meant as an email address
// or a phone number. Any would take it for an id, which no receiver has.
func CheckTypo(text, region string) error {
	typed := tidyNumber(text)
	switch {
	case meantAsEmail(typed):
		_, err := Email(text)
		return err
	case meantAsPhone(typed):
		_, err := Phone(text, region)
		if rewritten := CheckCell(typed); err != nil && rewritten != nil {
			return rewritten
		}
		return err
	}
	return nil
}

// Dialable reports whether a text has enough digits for a phone number, and nothing that one could not have.
func Dialable(text string) bool {
	typed := tidyNumber(text)
	return onlyDialled(typed) && count(typed, unicode.IsDigit) >= phoneDigits
}

// meantAsEmail leaves out ids such as @ann and tenant:ann@example.com.
func meantAsEmail(text string) bool {
	return strings.Index(text, "@") > 0 && !strings.Contains(strings.TrimPrefix(text, "mailto:"), ":")
}

// meantAsPhone leaves out bare digits, and most that have only dashes or dots: many ids are written so.
func meantAsPhone(text string) bool {
	digits := count(text, unicode.IsDigit)
	if digits == 0 || count(text, unicode.IsLetter) > strayLetters {
		return false
	}
	return strings.HasPrefix(text, "+") || strings.Contains(strings.ToUpper(text), "E+") ||
		digits >= phoneDigits && strings.ContainsAny(text, " (),;、") || dashed.MatchString(text)
}

func count(text string, is func(rune) bool) (n int) {
	for _, r := range text {
		if is(r) {
			n++
		}
	}
	return n
}
