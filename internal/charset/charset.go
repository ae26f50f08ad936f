// Package charset turns text into UTF-8 by the charset that its sender declares.
package charset

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrDamaged comes with text in which U+FFFD stands for the bytes that could not be read.
var ErrDamaged = errors.New("some bytes do not fit the declared charset")

// Of returns the charset that a Content-Type names, or "".
// Unlike mime.ParseMediaType it allocates nothing, and forgives the rest of the header.
func Of(contentType string) string {
	for parameter := range strings.SplitSeq(contentType, ";") {
		if name, value, _ := strings.Cut(parameter, "="); strings.EqualFold(strings.TrimSpace(name), "charset") {
			value, _, _ = strings.Cut(value, ",") // a proxy has joined two headers
			return strings.Trim(value, " \t\"'")
		}
	}
	return ""
}

func lookup(name string) encoding.Encoding {
	found, err := htmlindex.Get(name)
	if err != nil || found == encoding.Replacement { // which turns any text into one U+FFFD
		return nil
	}
	return found
}

// unchanged lists UTF-8, and the labels that say only that the bytes are as they were written.
var unchanged = []string{"", "utf-8", "identity", "none", "binary", "8bit"}

// Decode returns content as UTF-8. What is declared as UTF-8, or as nothing, comes back unchecked.
func Decode(name string, content []byte) ([]byte, error) {
	if slices.ContainsFunc(unchanged, func(label string) bool { return strings.EqualFold(label, name) }) {
		return content, nil
	}
	declared := lookup(name)
	switch {
	case declared == nil && !utf8.Valid(content):
		return nil, fmt.Errorf("the charset %.80q is unknown", name)
	case declared == nil, declared == unicode.UTF8: // An unknown name is mostly one such as utf8mb4, or no charset at all.
		return content, nil
	case declared == charmap.Windows1252 && utf8.Valid(content):
		// This is also ISO-8859-1 and ASCII, the labels that servlets and HTTP clients put on UTF-8 by default.
		return content, nil
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(declared.NewDecoder()), content)
	if err == nil && bytes.Contains(text, []byte("\uFFFD")) {
		// A decoder reports no bad byte, and the sender may have meant a U+FFFD.
		if again, _ := declared.NewEncoder().Bytes(text); !bytes.Equal(again, content) {
			err = fmt.Errorf("%w %.80q", ErrDamaged, name)
		}
	}
	return text, err
}
