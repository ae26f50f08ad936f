package store

import (
	"context"

	"baton.example/baton/internal/core"
)

// Blocklist returns up to limit entries in order of address, from the one that follows after.
func (db *DB) Blocklist(ctx context.Context, after string, limit int) ([]*core.Blocked, error) {
	return db.walk(ctx, scanRecord[*core.Blocked](core.Blocklist),
		`SELECT body FROM cells WHERE family = $1 AND name > $2 ORDER BY name LIMIT $3`,
		int64(core.Blocklist), indexed([]byte(after)), max(limit, 0))
}
