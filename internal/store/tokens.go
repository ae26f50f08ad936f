package store

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/engine"
)

// Token is an API token. Only the hash of its secret is kept.
type Token struct {
	ID         core.ID
	Hash       [sha256.Size]byte
	Name, Role string
	// Actions are those that a worker's token may serve.
	Actions []string
	Created core.Time
	By      string
	// Expires is zero for a token that never does.
	Expires core.Time
}

// ErrTokenExists says that another token has the same id or hash.
var ErrTokenExists = errors.New("the token already exists")

const selectTokens = `SELECT id, hash, name, role, actions, created, actor, expires FROM tokens `

// CreateToken stores a token, whose ID the caller chooses, and audits that as "token.create".
func (db *DB) CreateToken(ctx context.Context, t Token) error {
	actions, _ := json.Marshal(t.Actions) // Strings always can be.
	rights := t.Role
	if len(t.Actions) > 0 {
		rights += " for " + strings.Join(t.Actions, ", ")
	}
	tx := newTransaction(anyRevision)
	tx.row(tokens, insert).int(int64(t.Created)).int(int64(t.Expires)).
		bytes(t.Hash[:]).text(t.Name).text(t.Role).bytes(actions).text(t.By).int(int64(t.ID))
	tx.audit(core.Audit{
		At: t.Created, By: t.By, Action: "token.create", Target: t.ID.String(), Detail: fmt.Sprintf("%s (%s)", t.Name, rights),
	})
	err := db.write(ctx, tx)
	if errors.Is(err, engine.ErrConflict) {
		return ErrTokenExists
	}
	return err
}

// RevokeToken deletes a token and audits that as "token.revoke", or returns ErrNotFound.
func (db *DB) RevokeToken(ctx context.Context, id core.ID, by string, at core.Time) error {
	tx := newTransaction(anyRevision)
	tx.row(tokens, remove).int(int64(id))
	tx.audit(core.Audit{At: at, By: by, Action: "token.revoke", Target: id.String()})
	err := db.write(ctx, tx)
	if errors.Is(err, engine.ErrConflict) {
		return ErrNotFound
	}
	return err
}

// Tokens returns up to limit tokens, expired ones too, newest first. Their ids
// are below before, unless that is zero.
func (db *DB) Tokens(ctx context.Context, before core.ID, limit int) ([]Token, error) {
	return db.list(ctx, scanToken, selectTokens+`WHERE id < $1 ORDER BY id DESC LIMIT $2`, upTo(before), max(limit, 0))
}

// TokenByHash finds a token, even an expired one, or returns ErrNotFound.
func (db *DB) TokenByHash(ctx context.Context, hash [sha256.Size]byte) (Token, error) {
	found, err := db.list(ctx, scanToken, selectTokens+`WHERE hash = $1`, hash[:])
	if err != nil {
		return Token{}, err
	}
	if len(found) == 0 {
		return Token{}, ErrNotFound
	}
	return found[0], nil
}

func scanToken(row scanner) (t Token, err error) {
	var hash, actions []byte
	if err := row.Scan(&t.ID, &hash, &t.Name, &t.Role, &actions, &t.Created, &t.By, &t.Expires); err != nil {
		return t, err
	}
	copy(t.Hash[:], hash)
	err = json.Unmarshal(actions, &t.Actions)
	return t, err
}
