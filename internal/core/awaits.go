package core

import (
	"slices"
	"strings"

	"baton.example/baton/internal/program"
)

// Awaits is what a live run wants of a person. The numbers are stored.
type Awaits uint8

// The things that a run can want. Zero is none.
const (
	Approval Awaits = iota + 1
	Acknowledgement
)

// Awaits says what a running or waiting run wants of a person.
func (r *Run) Awaits() Awaits {
	switch {
	case r.Status != Running && r.Status != Waiting || r.Goal != 0:
		return 0
	case slices.ContainsFunc(r.Threads, func(t *Thread) bool { return t.Wait == Asking && !t.Halted }):
		return Approval
	case r.Kind == program.NotificationKind && len(r.Threads) > 0 && strings.HasPrefix(r.Threads[0].Step, program.EscalationPrefix):
		return Acknowledgement
	}
	return 0
}
