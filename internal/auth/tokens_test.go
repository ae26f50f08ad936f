package auth_test

import (
	"context"
	"crypto/sha256"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"baton.example/baton/internal/auth"
	"baton.example/baton/internal/store"
)

// spy counts lookups, and can act between a lookup's read and its return.
type spy struct {
	*store.DB
	lookups   int
	afterRead func()
}

func (s *spy) TokenByHash(ctx context.Context, hash [sha256.Size]byte) (store.Token, error) {
	s.lookups++
	token, err := s.DB.TokenByHash(ctx, hash)
	if act := s.afterRead; act != nil {
		s.afterRead = nil
		act()
	}
	return token, err
}

// onVirtualClock gives a test a database in dir.
func onVirtualClock(t *testing.T, test func(t *testing.T, db *spy, dir string)) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		db := must(store.Open(t.Context(), filepath.Join(dir, "baton.db")))
		defer db.Close()
		test(t, &spy{DB: db}, dir)
	})
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func create(t *testing.T, tokens *auth.Tokens, life time.Duration) (token store.Token, secret string) {
	token, secret, err := tokens.Create(t.Context(), auth.Caller{Name: "shop", Role: auth.Sender}, life, "test")
	if err != nil {
		t.Fatal(err)
	}
	return token, secret
}

func revoke(t *testing.T, tokens *auth.Tokens, token store.Token) {
	if err := tokens.Revoke(t.Context(), token.ID, "test"); err != nil {
		t.Fatal(err)
	}
}

func expect(t *testing.T, tokens *auth.Tokens, secret string, want error) {
	t.Helper()
	if _, err := tokens.Identify(t.Context(), secret); !errors.Is(err, want) {
		t.Fatalf("got %v, want %v", err, want)
	}
}

func TestLookupsAreCachedAndRevocationsHold(t *testing.T) {
	onVirtualClock(t, func(t *testing.T, db *spy, _ string) {
		here, there := auth.New(db, ""), auth.New(db, "")
		token, secret := create(t, here, 0)
		for range 100 {
			expect(t, here, secret, nil)
			expect(t, there, secret, nil)
		}
		if db.lookups != 2 {
			t.Errorf("two nodes made %d lookups", db.lookups)
		}
		revoke(t, here, token)
		expect(t, here, secret, auth.ErrUnknown)
		time.Sleep(time.Second)
		expect(t, there, secret, auth.ErrUnknown)
		expect(t, there, secret, auth.ErrUnknown)
	})
}

func TestALookupThatRacesARevocationIsNotKept(t *testing.T) {
	onVirtualClock(t, func(t *testing.T, db *spy, _ string) {
		tokens := auth.New(db, "")
		token, secret := create(t, tokens, 0)
		db.afterRead = func() { revoke(t, tokens, token) }
		expect(t, tokens, secret, nil)
		expect(t, tokens, secret, auth.ErrUnknown)
	})
}

func TestACachedTokenExpires(t *testing.T) {
	onVirtualClock(t, func(t *testing.T, db *spy, _ string) {
		tokens := auth.New(db, "")
		_, secret := create(t, tokens, 10*time.Millisecond)
		expect(t, tokens, secret, nil)
		time.Sleep(10 * time.Millisecond)
		expect(t, tokens, secret, auth.ErrUnknown)
		expect(t, tokens, "", auth.ErrUnknown)
	})
}

func TestTheFirstAdminToken(t *testing.T) {
	onVirtualClock(t, func(t *testing.T, db *spy, dir string) {
		ctx, path := t.Context(), filepath.Join(dir, "baton.token")
		if must(auth.New(db, "from-the-environment").EnsureAdmin(ctx, path)) {
			t.Error("a token was made although one was given")
		}
		tokens := auth.New(db, "")
		expect(t, tokens, "from-the-environment", auth.ErrUnknown)
		if _, err := tokens.EnsureAdmin(ctx, filepath.Join(dir, "absent", "token")); err == nil {
			t.Error("a token was made that could not be written down")
		}
		if !must(tokens.EnsureAdmin(ctx, path)) || must(tokens.EnsureAdmin(ctx, path)) {
			t.Error("want a token at the first start, and only then")
		}
		first := must(auth.ReadFile(path))
		if role, mode := must(tokens.Identify(ctx, first)).Role, must(os.Stat(path)).Mode(); role != auth.Admin || mode != 0o600 {
			t.Errorf("the token is a %s in a file with mode %s", role, mode)
		}
		for _, file := range must(filepath.Glob(filepath.Join(dir, "baton.db*"))) {
			if text := string(must(os.ReadFile(file))); strings.Contains(text, first) || strings.Contains(text, "from-the-environment") {
				t.Errorf("%s holds a token", file)
			}
		}

		revoke(t, tokens, must(db.Tokens(ctx, 0, 1))[0])
		must(tokens.EnsureAdmin(ctx, path))
		expect(t, tokens, first, auth.ErrUnknown)
		expect(t, tokens, must(auth.ReadFile(path)), nil)
		if kept := must(filepath.Glob(path + ".*")); len(kept) != 1 || must(auth.ReadFile(kept[0])) != first {
			t.Errorf("the earlier file was kept as %v", kept)
		}
	})
}
