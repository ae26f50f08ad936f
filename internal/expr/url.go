package expr

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// ParseURL is [ParseText] for a URL. The author's own text, vars and secrets may
// shape the URL. Run data stays within its path segment or query value, and
// where it has a part in the host, [Sealed] says so.
func ParseURL(s string, scope Scope) (*Template, error) {
	t, err := ParseText(s, scope)
	if err != nil {
		return nil, err
	}
	t.isURL = true
	// This much is known before any run: a leading secret hides where the host ends.
	if len(t.parts) > 1 && t.parts[0].secret != "" && t.parts[1].isData() {
		return nil, &SyntaxError{strings.IndexByte(s, '}') + 1, errSecretHost.Error()}
	}
	return t, nil
}

var errSecretHost = errors.New("run data and a secret cannot both be part of a URL's host, which could then not be checked; put / or ? before the run data")

func (p part) isData() bool {
	return p.expr != nil && slices.ContainsFunc(p.expr.reads, func(r Read) bool { return r.Root != Vars })
}

// A region is a stretch of a URL.
type region int

const (
	inOrigin region = iota // scheme, userinfo, host and port
	inPath
	inQuery // or the fragment
)

// A piece is a part as it was written into a URL.
type piece struct {
	part
	region   region // where it starts
	from, to int
}

// regionAfter says where the next byte of a URL that starts with prefix stands.
func regionAfter(prefix string, startsWithSecret bool) region {
	rest, hasScheme := cutScheme(prefix)
	switch {
	case strings.ContainsAny(rest, "?#"):
		return inQuery
	case startsWithSecret && !hasScheme && strings.Contains(rest, "&"):
		return inQuery // the secret is a URL that already has a query
	case strings.Contains(rest, "/"):
		return inPath
	}
	return inOrigin
}

func cutScheme(s string) (rest string, found bool) {
	scheme, rest, found := strings.Cut(s, "://")
	if !found || strings.ContainsAny(scheme, "/?#") {
		return s, false
	}
	return rest, true
}

func (r *renderer) url(parts []part) (any, error) {
	var b strings.Builder
	pieces := make([]piece, 0, 8)
	splices := len(r.splices)
	startsWithSecret := false
	for _, p := range parts {
		from := b.Len()
		text, err := r.partText(p, from)
		if err != nil {
			return nil, err
		}
		where := regionAfter(b.String(), startsWithSecret)
		if where != inOrigin && p.isData() {
			text = escape(text, "")
		}
		b.WriteString(text)
		if err := r.spendText(1, b.Len()); err != nil {
			return nil, err
		}
		startsWithSecret = startsWithSecret || from == 0 && p.secret != ""
		pieces = append(pieces, piece{p, where, from, b.Len()})
	}

	address := b.String()
	var secretInOrigin, dataInOrigin bool
	for _, p := range pieces {
		var err error
		switch {
		case p.secret != "":
			r.splices[splices].Escape, r.splices[splices].Keep = p.secretEscaping(address)
			splices++
			secretInOrigin = secretInOrigin || p.region == inOrigin
		case !p.isData():
		case p.region == inOrigin:
			dataInOrigin, err = true, p.checkOrigin(address)
		case p.region == inPath:
			err = p.checkSegment(address)
		}
		if err != nil {
			return nil, fmt.Errorf("%s %w", p.expr.root, err)
		}
	}
	if !dataInOrigin {
		return address, nil
	}
	if secretInOrigin {
		return nil, errSecretHost
	}
	return address, r.noteHost(address)
}

// escape percent-encodes s so that it is one word anywhere in a URL, except that
// the characters in keep stay.
func escape(s, keep string) string {
	s = strings.ReplaceAll(url.QueryEscape(s), "+", "%20")
	for c := range strings.SplitSeq(keep, "") {
		s = strings.ReplaceAll(s, url.QueryEscape(c), c)
	}
	return s
}

// around returns the text on each side of p, up to the nearest of separators.
func (p piece) around(address, separators string) (before, after string) {
	before, after = address[:p.from], address[p.to:]
	before = before[strings.LastIndexAny(before, separators)+1:]
	if end := strings.IndexAny(after, separators); end >= 0 {
		after = after[:end]
	}
	return before, after
}

// secretEscaping tells a secret that is one value, such as a password, from one
// that is itself a stretch of URL, such as a host or a signed query.
func (p piece) secretEscaping(address string) (escape bool, keep string) {
	switch p.region {
	case inPath:
		return true, "/:@"
	case inQuery:
		before, _ := p.around(address, "?&#")
		return strings.Contains(before, "="), ""
	default:
		before, after := p.around(address, "/?#")
		if p.from == 0 || !strings.Contains(after, "@") {
			return false, ""
		}
		if !strings.Contains(before+after[:strings.Index(after, "@")], ":") {
			return true, ":" // it may be user:password
		}
		return true, ""
	}
}

var errSegment = errors.New(`makes a path segment that is empty, "." or "..", which would reach another resource`)

func (p piece) checkSegment(address string) error {
	before, after := p.around(address, "/?#")
	if segment := before + address[p.from:p.to] + after; segment == "" || isDots(segment) {
		return errSegment
	}
	return nil
}

func isDots(segment string) bool {
	segment, _ = url.PathUnescape(segment) // a malformed one is not dots
	return segment == "." || segment == ".."
}

// checkOrigin checks run data that starts before the path, and so is not encoded.
// It may run on into a path or query only where that changes the meaning of
// nothing that the author wrote.
func (p piece) checkOrigin(address string) error {
	text, next := address[p.from:p.to], address[p.to:]
	if strings.ContainsFunc(text, func(r rune) bool { return r == '\\' || unicode.IsSpace(r) || unicode.IsControl(r) }) {
		return errors.New("cannot be part of a URL, as it holds a space, a control character or a backslash")
	}
	reached := regionAfter(address[:p.to], false)
	if reached == inOrigin {
		return nil
	}
	path, _, _ := strings.Cut(strings.ReplaceAll(text, "#", "?"), "?")
	if slices.ContainsFunc(strings.Split(path, "/"), isDots) {
		return errSegment
	}
	continuations := "/?#"
	if reached == inQuery {
		continuations = "&"
	}
	if next != "" && (p.from > 0 || strings.Contains(text, "#") || !strings.Contains(continuations, next[:1])) {
		return errors.New("holds /, ? or #, which would change the meaning of the rest of the URL")
	}
	return nil
}

var plainHost = regexp.MustCompile(`^([\w.-]+|\[[[:xdigit:]:.]+\])(:\d+)?$`)

func (r *renderer) noteHost(address string) error {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.User != nil || !plainHost.MatchString(u.Host) {
		return errors.New("run data is part of this URL's host, so it must be a plain http or https URL, with an ASCII host and no user or password")
	}
	if host := strings.ToLower(u.Host); !slices.Contains(r.hosts, host) {
		r.hosts = append(r.hosts, host)
	}
	return nil
}

// Head returns the start of a text template, up to its first run data, and
// whether that is all of it. The head reads only vars, so it shows where a URL
// leads before any run does.
func (t *Template) Head() (head *Template, whole bool) {
	i := slices.IndexFunc(t.parts, part.isData)
	switch {
	case i < 0:
		return t, true
	case i == 0:
		return Literal(""), false
	}
	return &Template{parts: t.parts[:i], isURL: t.isURL, variable: true}, false
}
