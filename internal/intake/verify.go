package intake

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"net/http"
	"net/url"
	"strings"

	"baton.example/baton/internal/program"
)

// Verify reports whether a call to a hook proves that its sender knows secret,
// which is the hook's Token or HMACSecret, rendered. How long it takes says
// nothing about the secret. An empty secret passes nobody.
func Verify(hook *program.Hook, secret string, header http.Header, query url.Values, body []byte) bool {
	if secret == "" {
		return false
	}
	if hook.HMACSecret != nil {
		return signed(secret, header.Get(hook.HMACHeader), body)
	}
	bearer, isBearer := cutPrefixFold(header.Get("Authorization"), "Bearer ")
	// A token in base64 is pasted into a URL as it is, and a query reads its + as a space.
	token := query.Get("token")
	return isBearer && same(strings.TrimSpace(bearer), secret) || same(token, secret) || same(strings.ReplaceAll(token, " ", "+"), secret)
}

// same compares digests, so that even the secret's length stays hidden.
func same(given, secret string) bool {
	a, b := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(secret))
	return hmac.Equal(a[:], b[:])
}

// signed reports whether signature is the HMAC-SHA256 of body, in hex or base64.
func signed(secret, signature string, body []byte) bool {
	signature, _ = cutPrefixFold(signature, "sha256=")
	decode := base64.RawStdEncoding.DecodeString
	switch {
	case len(signature) == hex.EncodedLen(sha256.Size):
		decode = hex.DecodeString
	case strings.ContainsAny(signature, "-_"):
		decode = base64.RawURLEncoding.DecodeString
	}
	given, err := decode(strings.TrimSuffix(signature, "="))
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(body)
	return err == nil && hmac.Equal(given, mac.Sum(nil))
}

// cutPrefixFold is strings.CutPrefix in any letter case.
func cutPrefixFold(s, prefix string) (string, bool) {
	if len(s) < len(prefix) || !strings.EqualFold(s[:len(prefix)], prefix) {
		return s, false
	}
	return s[len(prefix):], true
}
