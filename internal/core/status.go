package core

import (
	"fmt"
	"slices"
	"strings"
)

// Status is the state of a run as people see it. The numbers are stored.
type Status uint8

// The statuses. Those from Succeeded on are final.
const (
	Running Status = iota + 1
	Waiting
	Paused
	Failed
	Succeeded
	Undone
	Cancelled
	Suppressed
	Expired
)

// Statuses lists every status.
var Statuses = []Status{Running, Waiting, Paused, Failed, Succeeded, Undone, Cancelled, Suppressed, Expired}

var statusNames = []string{
	"running", "waiting", "paused", "failed", "succeeded", "undone", "cancelled", "suppressed", "expired",
}

// moves lists the legal changes of status.
var moves = map[Status][]Status{
	Running: {Waiting, Paused, Failed, Succeeded, Undone, Cancelled, Suppressed, Expired},
	Waiting: {Running, Paused, Failed, Succeeded, Undone, Cancelled, Suppressed, Expired},
	Paused:  {Running, Failed},
	Failed:  {Running},
}

func (s Status) String() string { return statusNames[s-1] }

// Final reports whether a run can never leave the status.
func (s Status) Final() bool { return s >= Succeeded }

// ParseStatus reads a status's name.
func ParseStatus(name string) (Status, error) {
	if i := slices.Index(statusNames, strings.ToLower(name)); i >= 0 {
		return Statuses[i], nil
	}
	return 0, fmt.Errorf("%q is not a status: use one of %s", name, strings.Join(statusNames, ", "))
}

// become is the only way in which a run's status changes.
func (r *Run) become(to Status) {
	if to != r.Status && !slices.Contains(moves[r.Status], to) {
		panic(fmt.Sprintf("run %s cannot go from %s to %s", r.ID, r.Status, to))
	}
	r.Status = to
}
