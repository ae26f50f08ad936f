package secret

import (
	"cmp"
	"encoding/base64"
	"maps"
	"regexp"
	"slices"
	"strings"

	"baton.example/baton/internal/expr"
)

// maxLayers is how many escapings are undone, as for a URL in JSON in JSON.
const maxLayers = 3

// Scrub returns value with ${secrets.NAME} in place of every trace of a secret,
// in strings, numbers and keys. The secrets named in used are masked at any
// length, and the others if they are too long to appear by chance. value is
// never changed, and is itself the result when it holds no trace.
func (s *Source) Scrub(value any, used []string) any {
	traces := s.traces.Load()
	if traces == nil {
		return value
	}
	scrubbed, _ := scrubber{*traces, used}.value(value)
	return scrubbed
}

type scrubber struct {
	traces []trace
	used   []string
}

func (s scrubber) value(value any) (scrubbed any, changed bool) {
	switch v := value.(type) {
	case string:
		if text, changed := s.text(v); changed {
			return text, true
		}
	case expr.Number:
		if text, changed := s.text(string(v)); changed {
			return text, true
		}
	case []any:
		if list := s.list(v); list != nil {
			return list, true
		}
	case map[string]any:
		if object := s.object(v); object != nil {
			return object, true
		}
	}
	return value, false
}

// list returns a masked copy, or nil if there is nothing to mask.
func (s scrubber) list(list []any) (masked []any) {
	for i, item := range list {
		if item, changed := s.value(item); changed {
			if masked == nil {
				masked = slices.Clone(list)
			}
			masked[i] = item
		}
	}
	return masked
}

// object returns a masked copy, or nil if there is nothing to mask.
func (s scrubber) object(object map[string]any) (masked map[string]any) {
	for key, member := range object {
		maskedKey, keyChanged := s.text(key)
		if member, changed := s.value(member); changed || keyChanged {
			if masked == nil {
				masked = maps.Clone(object)
			}
			delete(masked, key)
			masked[maskedKey] = member
		}
	}
	return masked
}

// A span is a stretch of text that gives away the named secret.
type span struct {
	start, end int
	name       string
}

// text finds every span before it masks any, so that neither a mask nor the
// remains of two overlapping secrets can be taken for text.
func (s scrubber) text(text string) (masked string, changed bool) {
	spans := s.find(text, maxLayers)
	if len(spans) == 0 {
		return text, false
	}
	slices.SortStableFunc(spans, func(a, b span) int {
		return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(b.end, a.end))
	})
	var b strings.Builder
	done := 0
	for _, span := range spans {
		if span.end > done {
			b.WriteString(text[done:max(done, span.start)])
			b.WriteString("${secrets." + span.name + "}")
			done = span.end
		}
	}
	b.WriteString(text[done:])
	return b.String(), true
}

func (s scrubber) find(text string, layers int) (spans []span) {
	for i := range s.traces {
		if t := &s.traces[i]; len(t.text) <= len(text) && (t.always || slices.Contains(s.used, t.name)) {
			spans = t.appendSpans(spans, text)
		}
	}
	if layers == 0 {
		return spans
	}
	for _, escape := range escapes {
		if plain, origins := escape.undo(text); origins != nil {
			for _, found := range s.find(plain, layers-1) {
				spans = append(spans, span{int(origins[found.start]), int(origins[found.end]), found.name})
			}
		}
	}
	return append(spans, s.findBasic(text)...)
}

var basicCredential = regexp.MustCompile(`Basic ([A-Za-z0-9+/]+=*)`)

// findBasic looks inside Basic credentials, for passwords too short to leave a fragment.
func (s scrubber) findBasic(text string) (spans []span) {
	if !strings.Contains(text, "Basic ") {
		return nil
	}
	for _, match := range basicCredential.FindAllStringSubmatchIndex(text, -1) {
		credential, err := base64.StdEncoding.DecodeString(text[match[2]:match[3]])
		if found := s.find(string(credential), 0); err == nil && len(found) > 0 {
			spans = append(spans, span{match[2], match[3], found[0].name})
		}
	}
	return spans
}

const base64Alphabets = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/-_"

func (t *trace) appendSpans(spans []span, text string) []span {
	for from := 0; ; {
		at := strings.Index(text[from:], t.text)
		if at < 0 {
			return spans
		}
		start, end := from+at, from+at+len(t.text)
		if t.fragment {
			start = from + len(strings.TrimRight(text[from:start], base64Alphabets))
			end = len(text) - len(strings.TrimLeft(strings.TrimLeft(text[end:], base64Alphabets), "="))
		}
		if t.whole != "" {
			if end = start + cutShort(text[start:], t.whole); end == start {
				from = start + 1
				continue
			}
		}
		spans = append(spans, span{start, end, t.name})
		from = end
	}
}

var (
	ellipsis = regexp.MustCompile(`^(\.\.|…|\*)`)
	goesOn   = regexp.MustCompile(`^\.?[\w+/=-]`)
	midWord  = regexp.MustCompile(`^[[:alnum:]]{2}`)
)

// cutShort returns how much of a secret opens text, if it is cut off there, and otherwise 0. A new
// token that begins as the old one does, or an id that is the first word of a secret, is not cut off.
func cutShort(text, secret string) (n int) {
	for n < len(text) && n < len(secret) && text[n] == secret[n] {
		n++
	}
	if ellipsis.MatchString(text[n:]) || !goesOn.MatchString(text[n:]) && midWord.MatchString(secret[n-1:]) {
		return n
	}
	return 0
}
