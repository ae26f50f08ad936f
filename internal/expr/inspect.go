package expr

// Canonical spells e in one way, whatever its spacing and quotes.
func (e *Expr) Canonical() string { return e.root.node.String() }
