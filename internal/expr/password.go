package expr

import (
	"cmp"
	"errors"
	"regexp"
	"strings"
)

// ErrDelimiter refuses a URL whose password a parser would split, and take a
// part of for a host, a path or a database, which errors name.
var ErrDelimiter = errors.New("percent-encode any @ / ? # % or space in the URL's user name and password, and any @ after its host (as %40)")

// CheckURL checks a URL for net/url, which ends the password at the last @ before the first / ? or #.
func CheckURL(url string) error { return checkUser(url, "/?#") }

// CheckPostgresURL checks a URL for pgx, which like libpq ends the password at the first @.
func CheckPostgresURL(url string) error { return checkUser(url, "@/?#") }

func checkUser(url, delimiters string) error {
	if strings.ContainsAny(URLUser(url), delimiters) {
		return ErrDelimiter
	}
	return nil
}

// URLUser returns all that may be a user name and password.
func URLUser(url string) string {
	_, rest, _ := strings.Cut(url, "://")
	return rest[:max(0, strings.LastIndexByte(rest, '@'))]
}

// toQuery ends in a path and the first name of a query, which no password is likely to spell.
var toQuery = regexp.MustCompile(`^https?://[^/?#]*/[^?#]*\?[\w.-]+=`)

// CheckWebURL passes all but an HTTP URL. There an @ is common in a path or a query, so it is refused
// only before the query, and only if what passes for the host has the : or @ of a password.
func CheckWebURL(value string) error {
	value = strings.ToLower(strings.TrimSpace(value))
	if !strings.HasPrefix(value, "http://") && !strings.HasPrefix(value, "https://") {
		return nil
	}
	user := URLUser(cmp.Or(toQuery.FindString(value), value))
	if end := strings.IndexAny(user, "/?#"); end >= 0 && strings.ContainsAny(user[:end], ":@") {
		return ErrDelimiter
	}
	return nil
}
