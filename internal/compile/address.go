package compile

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

const secretOpening = "${secrets."

// protocol is a pair of URL schemes, with their default ports.
type protocol struct{ plain, plainPort, secure, securePort string }

var (
	web  = &protocol{"http", "80", "https", "443"}
	amqp = &protocol{"amqp", "5672", "amqps", "5671"}
)

// The errors quote no part of the URL, which may hold a password or run data.
var (
	errHost = errors.New("the URL has no valid host")
	errPort = errors.New("the URL's port must be a number from 1 to 65535")
)

// origin finds where a URL leads. The host is in lower case, without a default
// port, unless a secret is part of it: then it is as written. net/url would
// refuse a secret's placeholder, and allocates on a path that every call takes.
func (p *protocol) origin(url string) (scheme, host string, err error) {
	if strings.HasPrefix(url, secretOpening) {
		return "", authority(url), nil
	}
	scheme, rest, _ := strings.Cut(url, "://")
	var usual string
	switch scheme = strings.ToLower(scheme); scheme {
	case p.plain:
		usual = p.plainPort
	case p.secure:
		usual = p.securePort
	default:
		return "", "", fmt.Errorf("the URL must start with %s:// or %s://", p.plain, p.secure)
	}
	host = authority(rest)
	host = host[strings.LastIndexByte(host, '@')+1:]
	if strings.Contains(host, secretOpening) {
		return scheme, host, nil
	}
	host, err = normalHost(host, usual)
	return scheme, host, err
}

func authority(rest string) string {
	if i := strings.IndexAny(rest, "/?#"); i >= 0 {
		return rest[:i]
	}
	return rest
}

func normalHost(host, usualPort string) (string, error) {
	const maxBytes = 253 // as in DNS
	name := host
	if i := strings.LastIndexByte(host, ':'); i > strings.LastIndexByte(host, ']') {
		name = host[:i]
		port := strings.TrimLeft(host[i+1:], "0")
		switch _, err := strconv.ParseUint(port, 10, 16); {
		case port == usualPort, i == len(host)-1:
			host = name
		case err != nil:
			return "", errPort
		case len(port) < len(host[i+1:]):
			host = name + ":" + port
		}
	}
	marks := "-._"
	if strings.HasPrefix(name, "[") {
		marks = "-._[]:%"
	}
	unfit := func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) && !strings.ContainsRune(marks, r)
	}
	if name == "" || len(name) > maxBytes || strings.ContainsFunc(name, unfit) {
		return "", errHost
	}
	return strings.ToLower(host), nil
}

func httpLane(with any) (string, error) {
	fields, _ := with.(map[string]any)
	url, _ := fields["url"].(string)
	_, host, err := web.origin(url)
	if err != nil {
		return "", err
	}
	return hostLane(host), nil
}

func hostLane(host string) string {
	if start := strings.Index(host, secretOpening); start >= 0 {
		host = host[start : start+1+strings.IndexByte(host[start:], '}')]
	}
	return "http:" + host
}
