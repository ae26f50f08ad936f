package address

import (
	"fmt"
	"regexp"
)

// damaged matches what a spreadsheet makes of a long number, or wraps it in to keep it.
var damaged = regexp.MustCompile(`(?i)^(\d([.,]\d+)?e\+\d+|\d[.,]\d+e\d+|\d+[.,]0+|\d{1,3}(,\d{3})+|['=].*)$`)

// CheckCell refuses an id or a phone number that a spreadsheet has rewritten.
func CheckCell(text string) error {
	if damaged.MatchString(text) {
		return fmt.Errorf("a spreadsheet has rewritten %.80q: format the column as text, and enter it again", text)
	}
	return nil
}
