package program

import (
	"crypto/sha256"
	"encoding/binary"
)

// Canary is a second catalog, which a share of the keys use. It has a revision
// of its own, so a revision is all that a run needs to keep its side.
type Canary struct {
	*Catalog
	// Share is a percentage.
	Share int
}

// For returns the catalog that new work with a key uses. A key's place among the
// hundred never changes, so a larger share only adds keys.
func (c *Catalog) For(key string) *Catalog {
	if c.Canary == nil {
		return c
	}
	sum := sha256.Sum256([]byte(key))
	if int(binary.BigEndian.Uint64(sum[:])%100) < c.Canary.Share {
		return c.Canary.Catalog
	}
	return c
}

// Side returns the canary's catalog if that has the revision, and otherwise c.
func (c *Catalog) Side(revision int64) *Catalog {
	if c.Canary != nil && c.Canary.Revision == revision {
		return c.Canary.Catalog
	}
	return c
}

// Covers reports whether something in the catalog, which last changed in one
// revision, was the same in another.
func (c *Catalog) Covers(changed, revision int64) bool {
	return max(changed, c.Unbroken) <= revision && revision <= c.Revision
}
