package expr

import "sync"

const (
	maxRecent       = 1024
	maxRecentSource = 256
)

// recent lets equal expressions share one [Expr]. Rules mostly repeat each other,
// and each copy would be parsed, kept, and marked by every garbage collection.
var recent = shelf{exprs: map[spelling]*Expr{}}

type spelling struct {
	source string
	scope  Scope
}

type shelf struct {
	mu    sync.Mutex
	exprs map[spelling]*Expr
}

func (s *shelf) get(key spelling) *Expr {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.exprs[key]
}

func (s *shelf) put(key spelling, e *Expr) {
	if len(key.source) > maxRecentSource {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.exprs) == maxRecent {
		clear(s.exprs)
	}
	s.exprs[key] = e
}
