// Package address gives each phone number and email address one spelling, so
// that a blocklist or a limit cannot be passed by writing it another way.
package address

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"net/mail"
	"strings"
	"sync/atomic"
	"unicode"

	"github.com/nyaruka/phonenumbers"
	"golang.org/x/text/width"
)

// CheckRegion refuses a code that is not that of a country or region with phone numbers.
func CheckRegion(region string) error {
	if phonenumbers.GetCountryCodeForRegion(strings.ToUpper(region)) == 0 {
		return fmt.Errorf("%q is not a region: use a two-letter code such as CN or US", region)
	}
	return nil
}

// Phone returns a number in E.164 form. One without a country code is taken to be in region.
func Phone(text, region string) (string, error) {
	slot := &recent[maphash.String(seed, text)%uint64(len(recent))]
	if known := slot.Load(); known != nil && known.text == text && known.region == region {
		return known.number, nil
	}
	number, err := parsePhone(text, region)
	if err == nil {
		slot.Store(&spelling{strings.Clone(text), region, number})
	}
	return number, err
}

// recent remembers the latest numbers. Parsing one is slow, and the core reads
// a message again after each load.
var (
	recent [1024]atomic.Pointer[spelling]
	seed   = maphash.MakeSeed()
)

type spelling struct{ text, region, number string }

func parsePhone(text, region string) (string, error) {
	text = tidyNumber(text)
	number, err := phonenumbers.Parse(text, strings.ToUpper(region))
	// A number that names its country may be in a range that is newer than the
	// library. One that does not must be valid, or it is probably from elsewhere.
	if err != nil || !onlyDialled(text) || !phonenumbers.IsPossibleNumber(number) ||
		!strings.HasPrefix(text, "+") && !phonenumbers.IsValidNumber(number) {
		return "", fmt.Errorf("%q is not a phone number in region %s; write a foreign one with + and its country code", text, region)
	}
	return phonenumbers.Format(number, phonenumbers.E164), nil
}

// Email returns a bare address in lower case.
func Email(text string) (string, error) {
	// A Chinese keyboard types its own full stop, and the parser lets all of Unicode pass.
	parsed, err := mail.ParseAddress(strings.ReplaceAll(strings.TrimPrefix(tidy(text), "mailto:"), "。", "."))
	if err != nil || strings.ContainsFunc(parsed.Address[strings.LastIndex(parsed.Address, "@"):], isWidePunctuation) {
		return "", fmt.Errorf("%q is not an email address", text)
	}
	return strings.ToLower(parsed.Address), nil
}

// isWidePunctuation leaves out the middle dots, which Catalan and Japanese domains may have.
func isWidePunctuation(r rune) bool {
	return r > unicode.MaxASCII && unicode.IsPunct(r) && r != '·' && r != '・'
}

// Any normalises what may be an email address, a phone number or an id.
func Any(text, region string) string {
	normal, _ := Recognise(text, region)
	return normal
}

// Recognise is Any, and also reports whether the text is an email address or a phone number.
func Recognise(text, region string) (normal string, ok bool) {
	if typed := tidyNumber(text); strings.Contains(typed, "@") {
		if email, err := Email(text); err == nil {
			return email, true
		}
	} else if onlyDialled(typed) {
		if phone, err := Phone(text, region); err == nil {
			return phone, true
		}
	}
	return strings.TrimSpace(text), false
}

// tidy undoes full-width typing, and drops the invisible marks that come with a copied address.
func tidy(text string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		switch {
		case r <= unicode.MaxASCII:
			return r
		case unicode.Is(unicode.Cf, r):
			return -1
		}
		return cmp.Or(width.LookupRune(r).Folded(), r)
	}, text))
}

// tidyNumber also undoes what documents and web pages do to a phone number.
func tidyNumber(text string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		switch {
		case r <= unicode.MaxASCII:
		case unicode.Is(unicode.Dash, r):
			return '-'
		case unicode.Is(unicode.Zs, r):
			return ' '
		}
		return r
	}, strings.TrimPrefix(tidy(text), "tel:")))
}

// onlyDialled refuses letters, which the library would turn into digits or an extension.
func onlyDialled(text string) bool { return strings.Trim(text, "0123456789+-(). ") == "" }
