package auth

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"baton.example/baton/internal/core"
)

// EnsureAdmin makes an admin token and writes it to a file, unless there is one already.
func (t *Tokens) EnsureAdmin(ctx context.Context, path string) (made bool, err error) {
	if found, err := t.hasAdmin(ctx); found || err != nil {
		return false, err
	}
	// The file comes first: a stored token that nobody holds would lock everyone out.
	secret := newSecret()
	if err := writeFile(path, secret); err != nil {
		return false, fmt.Errorf("cannot write the first admin token; set BATON_TOKEN or choose another --token-file: %w", err)
	}
	return true, t.store.CreateToken(ctx, newToken(secret, Caller{Name: "admin", Role: Admin}, "baton"))
}

func (t *Tokens) hasAdmin(ctx context.Context) (bool, error) {
	if t.fixed != nil {
		return true, nil
	}
	for before := core.ID(0); ; {
		tokens, err := t.store.Tokens(ctx, before, 1000)
		if err != nil || len(tokens) == 0 {
			return false, err
		}
		for _, token := range tokens {
			if Role(token.Role) == Admin && !expired(&token, time.Now()) {
				return true, nil
			}
			before = token.ID
		}
	}
}

// writeFile makes a file that only its owner can read. One that is there may
// be the way into another database, so it is kept beside the new one.
func writeFile(path, secret string) error {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".new")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.WriteString(secret + "\n")
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	aside := path + "." + time.Now().UTC().Format("20060102T150405.000")
	if err := os.Rename(path, aside); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.Rename(file.Name(), path)
}

// ReadFile returns the token in a file.
func ReadFile(path string) (string, error) {
	text, err := os.ReadFile(path)
	return strings.TrimSpace(strings.TrimPrefix(string(text), "\ufeff")), err
}
