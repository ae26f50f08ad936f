package compile

import "slices"

// ReadsVar reports whether the unit may read a var.
func (u *Unit) ReadsVar(name string) bool {
	return u.anyVar || slices.ContainsFunc(u.vars, func(r read) bool { return r.Path[0] == name })
}

// Calls reports whether the unit has a step that calls a flow.
func (u *Unit) Calls(flow string) bool {
	return slices.ContainsFunc(u.calls, func(m mention) bool { return m.name == flow })
}
