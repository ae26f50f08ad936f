package auth

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/store"
)

const (
	// LinkPath begins the path of a link. It is short, because an SMS is.
	LinkPath = "/a/"
	// linkLife is how long after its run began a link works.
	linkLife = 7 * 24 * time.Hour
	// signatureBytes is 80 bits, which can only be guessed at one request a try.
	signatureBytes = 10
)

// Letters and digits alone keep a phone from ending the link early.
var signatureText = base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567")

// Links makes and checks the links that acknowledge notifications. A run has one
// link, so every attempt to send its message is the same request.
type Links struct {
	base string
	key  []byte
}

// OpenLinks returns links under publicURL, signed with the key that the database's nodes share.
func OpenLinks(ctx context.Context, db *store.DB, publicURL string) (*Links, error) {
	key, err := db.Setting(ctx, "link key", []byte(rand.Text()))
	return &Links{strings.TrimRight(publicURL, "/"), key}, err
}

// CheckPublicURL refuses what cannot begin a link.
func CheckPublicURL(text string) error {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.User != nil || strings.ContainsAny(text, "?# ") {
		return errors.New("the public URL must be an address such as https://baton.example.com, with no user or query")
	}
	return nil
}

// URL returns the link of a run.
func (l *Links) URL(run string) (string, error) {
	if l.base == "" {
		return "", fmt.Errorf("%s needs the server's public URL, and none is set", core.AckPlaceholder)
	}
	return l.base + LinkPath + l.sign(run), nil
}

func (l *Links) sign(run string) string {
	mac := hmac.New(sha256.New, l.key)
	mac.Write([]byte(run))
	return run + signatureText.EncodeToString(mac.Sum(nil)[:signatureBytes])
}

// Verify returns the run that the last segment of a link names, if it was signed here.
func (l *Links) Verify(token string) (core.ID, bool) {
	run := token[:max(0, len(token)-signatureText.EncodedLen(signatureBytes))]
	id, err := core.ParseID(run)
	return id, err == nil && hmac.Equal([]byte(token), []byte(l.sign(run)))
}

// LinkExpired reports whether a run's link has run out. It does not while the
// run still waits, since an escalation may take longer than a link's life.
func LinkExpired(run *core.Run, now time.Time) bool {
	over := run.Status.Final() || run.Status == core.Failed
	return over && now.Sub(run.ID.Time().Go()) > linkLife
}
