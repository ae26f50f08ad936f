package channel

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"sort"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"baton.example/baton/internal/core"
)

// message is one attempt to tell one receiver.
type message struct {
	// key is the same in every attempt.
	key, run string
	// traceparent is empty in the test of a channel.
	traceparent string
	// with is the call's input. It, title and body have the link filled in.
	with        map[string]any
	title, body string
	// address is the receiver's, if the channel needs one.
	address string
	// link acknowledges the run. It is "" if the message has none.
	link string

	// private lists the URLs that the attempt has used, which may hold tokens.
	private []string
	secrets Secrets
	used    []string
}

// fill takes the call's input, and puts the link in it.
func (m *message) fill(with map[string]any, ackURL func(run string) (string, error)) (err error) {
	m.with = with
	for name, value := range with {
		// The receiver is a sender's data, which no template has placed the link in.
		if name == "to" || !core.HoldsLink(value) {
			continue
		}
		if m.link == "" {
			if ackURL == nil {
				return errors.New("the message uses ack_url, but this server makes no such links")
			}
			if m.link, err = ackURL(m.run); err != nil {
				return fmt.Errorf("cannot make ack_url: %w", err)
			}
			m.with, m.private = maps.Clone(with), []string{m.link}
		}
		m.with[name] = withLink(value, m.link)
	}
	m.title, m.body = text(m.with["title"]), text(m.with["body"])
	return nil
}

// withLink returns a copy of value that has link in place of the placeholder.
func withLink(value any, link string) any {
	switch v := value.(type) {
	case string:
		return strings.ReplaceAll(v, core.AckPlaceholder, link)
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = withLink(item, link)
		}
		return list
	case map[string]any:
		object := make(map[string]any, len(v))
		for name, member := range v {
			object[name] = withLink(member, link)
		}
		return object
	}
	return value
}

// text is the message for a provider that has no place for a title.
func (m *message) text() string {
	if m.title == "" || m.body == "" {
		return m.title + m.body
	}
	return m.title + "\n" + m.body
}

// digest stands for the key where a provider allows only some characters.
func (m *message) digest() string { return hashHex([]byte(m.key))[:32] }

func hashHex(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// fit returns text, or else as much of it as fits, cut between characters. A
// link in a text that is cut moves to its end, and is kept even if it alone is too long.
func fit(text, link string, fits func(string) bool) string {
	if fits(text) {
		return text
	}
	end := "…"
	if link != "" && strings.Contains(text, link) {
		text, end = strings.ReplaceAll(text, link, ""), "…\n"+link
	}
	cut := func(n int) string {
		for 0 < n && n < len(text) && !utf8.RuneStart(text[n]) {
			n--
		}
		return text[:n] + end
	}
	return cut(sort.Search(len(text), func(n int) bool { return !fits(cut(n + 1)) }))
}

func maxBytes(limit int) func(string) bool {
	return func(text string) bool { return len(text) <= limit }
}

// utf16Length counts characters in the strictest way that a provider may: an emoji is two.
func utf16Length(text string) (length int) {
	for _, r := range text {
		length += utf16.RuneLen(r)
	}
	return length
}

// noTags disarms mentions and links for the providers that have no escape for "<".
func noTags(text string) string { return strings.ReplaceAll(text, "<", "＜") }

// oneLine turns each run of spaces and control characters into a space.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
}

var (
	// urlLike matches URLs, also escaped ones, and paths that have a query.
	urlLike = regexp.MustCompile(`(?i)https?(:|%(25)*3A)[!#-~]+|/[!#-~]*\?[!#-~]+`)
	// tokenLike matches the stretches of a URL that no escaping changes.
	tokenLike = regexp.MustCompile(`[A-Za-z0-9_-]{8,}`)
)

// quote makes a provider's words fit to store and show, though they may echo the request.
func (m *message) quote(said string) string {
	if said == "" {
		return ""
	}
	said, _ = m.secrets.Scrub(strings.ToValidUTF8(said, "\uFFFD"), m.used).(string)
	said = urlLike.ReplaceAllString(said, "[URL]")
	for _, address := range m.private {
		_, address, _ = strings.Cut(address, "://")
		if start := strings.IndexAny(address, "/?"); start >= 0 && len(address)-start > 1 {
			said = strings.ReplaceAll(said, address[start:], "[URL]")
			for _, token := range tokenLike.FindAllString(address[start:], -1) {
				// A name such as access_token is no token, and the explanation needs it.
				if strings.ContainsAny(token, "0123456789") || len(token) >= 16 {
					said = strings.ReplaceAll(said, token, "[hidden]")
				}
			}
		}
	}
	return fit(oneLine(said), "", maxBytes(300))
}
