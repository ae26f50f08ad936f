package secret

import (
	"encoding/base64"
	"net/url"
	"slices"
	"strings"

	"baton.example/baton/internal/expr"
)

const (
	// unmistakable is the length from which a secret is masked even in the
	// answer to a call that did not use it. A shorter one may well be an
	// ordinary word or number there, and data must pass unchanged.
	unmistakable = 12
	// minPart is the least length of a token inside a larger secret.
	minPart = 8
	// minFragment is the least length of a stretch of base64 that chance will not repeat.
	minFragment = 5
)

// A trace is text that gives a secret away.
type trace struct {
	name, text string
	// always masks it whether or not the call used the secret.
	always bool
	// fragment says that text is the middle of some base64, whose ends hold more of the secret.
	fragment bool
	// whole is set if text is only its beginning, which counts where a message has cut it short.
	whole string
}

// tracesOf lists what to look for. Escaped spellings are not among them: the
// search undoes escapes instead, since no two encoders escape the same set.
func tracesOf(name, value string) []trace {
	var traces []trace
	for _, part := range slices.Compact(partsOf(value)) {
		add := func(text string, fragment bool) {
			t := trace{name: name, text: text, always: len(part) >= unmistakable, fragment: fragment}
			if text != "" && !slices.Contains(traces, t) {
				traces = append(traces, t)
			}
		}
		add(part, false)
		if len(part) > unmistakable && !strings.Contains(part, "://") { // A URL begins as others do.
			traces = append(traces, trace{name: name, text: part[:unmistakable], whole: part})
		}
		add(strings.ReplaceAll(part, " ", "+"), false)
		for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
			if len(part) < minPart {
				add(encoding.EncodeToString([]byte(part)), false)
			}
			for offset := range 3 {
				if text := fragment(encoding, part, offset); len(text) >= minFragment {
					add(text, true)
				}
			}
		}
	}
	return traces
}

// fragment returns the characters of base64 that depend on part alone, when
// offset other bytes come before it.
func fragment(encoding *base64.Encoding, part string, offset int) string {
	text := encoding.EncodeToString(append(make([]byte, offset), part...))
	return text[(offset*8+5)/6 : (offset+len(part))*8/6]
}

// partsOf returns a secret, and the pieces of it that are secret by themselves.
func partsOf(value string) []string {
	parts := []string{value, strings.TrimSpace(value)}
	if words := strings.Fields(value); len(words) == 2 && len(words[1]) >= minPart {
		parts = append(parts, words[1]) // as in "Bearer abc"
	}
	address, err := url.Parse(strings.TrimSpace(value))
	if _, password, _ := strings.Cut(expr.URLUser(value), ":"); password != "" && (err != nil || expr.CheckURL(value) != nil) {
		parts = append(parts, password) // as it was meant, which is not as it parses
	}
	if err != nil || address.Host == "" {
		return parts
	}
	if password, _ := address.User.Password(); password != "" {
		parts = append(parts, password)
	} else if user := address.User.Username(); len(user) >= minPart {
		parts = append(parts, user) // a token in the user's place
	}
	for segment := range strings.SplitSeq(address.Path, "/") {
		// A word such as "notifications" is a route, not a token.
		isWord := len(segment) < 2*minPart && strings.Trim(segment, "abcdefghijklmnopqrstuvwxyz-_") == ""
		if len(segment) >= minPart && !isWord {
			parts = append(parts, segment)
		}
	}
	for _, values := range address.Query() {
		for _, text := range values {
			if len(text) >= minPart {
				parts = append(parts, text)
			}
		}
	}
	return parts
}
