package auth

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	mathrand "math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/store"
)

const (
	// recheckAfter is when one request looks a token up again, while the others go on.
	recheckAfter = time.Second
	// trustFor is the longest that a token works after another node revoked it.
	trustFor = 3 * time.Second
)

// ErrUnknown says that a token is not valid.
var ErrUnknown = errors.New("the token is unknown, expired or revoked")

// Store is what Tokens needs of a *store.DB.
type Store interface {
	CreateToken(ctx context.Context, token store.Token) error
	RevokeToken(ctx context.Context, id core.ID, by string, at core.Time) error
	TokenByHash(ctx context.Context, hash [sha256.Size]byte) (store.Token, error)
	Tokens(ctx context.Context, before core.ID, limit int) ([]store.Token, error)
}

// Caller is the holder of a token.
type Caller struct {
	Name string
	Role Role
	// Actions are those that a worker may serve.
	Actions []string
}

// Serves reports whether the caller may announce an action and take its tasks, with their data and secrets.
func (c Caller) Serves(action string) bool {
	return c.Role == Admin || slices.Contains(c.Actions, action)
}

// Tokens makes, checks and revokes tokens. It is safe for concurrent use.
type Tokens struct {
	store Store
	// fixed is the hash of the admin token that is not stored, if there is one.
	fixed *[sha256.Size]byte

	mu    sync.RWMutex
	known map[[sha256.Size]byte]*lookup
	// revocations keeps a lookup that raced a revocation out of known.
	revocations int
}

// lookup is a token as the database had it at some time.
type lookup struct {
	store.Token
	at         time.Time
	rechecking atomic.Bool
}

// trusted reports whether the lookup can stand in for a query.
func (l *lookup) trusted(now time.Time) bool {
	age := now.Sub(l.at)
	return age < recheckAfter || age < trustFor && l.rechecking.Swap(true)
}

// New returns the tokens in a store. adminToken, unless empty, is one more.
func New(s Store, adminToken string) *Tokens {
	t := &Tokens{store: s, known: map[[sha256.Size]byte]*lookup{}}
	if adminToken != "" {
		t.fixed = new(hashOf(adminToken))
	}
	return t
}

// hashOf needs no salt or stretching, since stored tokens are random. Comparing
// hashes also keeps the time of a comparison from telling anything of a token.
func hashOf(secret string) [sha256.Size]byte { return sha256.Sum256([]byte(secret)) }

func newSecret() string { return "baton_" + rand.Text() }

func expired(token *store.Token, now time.Time) bool {
	return token.Expires != 0 && token.Expires <= core.TimeOf(now)
}

// Identify returns the holder of a token, or ErrUnknown.
func (t *Tokens) Identify(ctx context.Context, secret string) (Caller, error) {
	hash, now := hashOf(secret), time.Now()
	if t.fixed != nil && hash == *t.fixed {
		return Caller{Name: "BATON_TOKEN", Role: Admin}, nil
	}
	t.mu.RLock()
	found, revocations := t.known[hash], t.revocations
	t.mu.RUnlock()
	if found == nil || !found.trusted(now) {
		token, err := t.store.TokenByHash(ctx, hash)
		if errors.Is(err, store.ErrNotFound) {
			if found != nil {
				t.forget()
			}
			return Caller{}, ErrUnknown
		} else if err != nil {
			return Caller{}, err
		}
		found = &lookup{Token: token, at: now}
		t.mu.Lock()
		if t.revocations == revocations {
			t.known[hash] = found
		}
		t.mu.Unlock()
	}
	if expired(&found.Token, now) {
		return Caller{}, ErrUnknown
	}
	return Caller{found.Name, Role(found.Role), found.Actions}, nil
}

func (t *Tokens) forget() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.revocations++
	clear(t.known)
}

// Create stores a new token, and returns it with its secret. A life of zero has no end.
func (t *Tokens) Create(ctx context.Context, holder Caller, life time.Duration, by string) (store.Token, string, error) {
	secret := newSecret()
	token := newToken(secret, holder, by)
	if life > 0 {
		token.Expires = token.Created.Add(life)
	}
	return token, secret, t.store.CreateToken(ctx, token)
}

func newToken(secret string, holder Caller, by string) store.Token {
	now := core.TimeOf(time.Now())
	return store.Token{
		ID: core.FirstID(now) + mathrand.N[core.ID](core.IDSpread), Hash: hashOf(secret),
		Name: holder.Name, Role: string(holder.Role), Actions: holder.Actions, Created: now, By: by,
	}
}

// Revoke deletes a token, or returns store.ErrNotFound. On this node it holds at once.
func (t *Tokens) Revoke(ctx context.Context, id core.ID, by string) error {
	defer t.forget() // Even after an error, the token may be gone.
	return t.store.RevokeToken(ctx, id, by, core.TimeOf(time.Now()))
}
