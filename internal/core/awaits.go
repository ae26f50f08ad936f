package core

import (
	"fmt"
	"hash/fnv"
	"slices"
	"strconv"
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

// WaitInfo tells people what a run is waiting for.
type WaitInfo struct {
	// ID is empty in the waits for a key and a slot.
	ID         string
	Step, Flow string
	// For is one of turn, timer, lane, call, event, approval, children,
	// operator, key and slot.
	For string
	// Item is the index of the loop item plus one, or zero.
	Item int
	// Until is when the wait ends at the latest, or for a lane the earliest time to call.
	Until       Time
	Lane, Title string
	Attempt     int
}

// Waits lists what an unfinished run is waiting for.
func (r *Run) Waits() []WaitInfo {
	switch {
	case r.KeyPlace.waiting():
		return []WaitInfo{{For: "key"}}
	case r.SlotPlace.waiting():
		return []WaitInfo{{For: "slot"}}
	}
	var waits []WaitInfo
	for _, t := range r.Threads {
		if t.Wait == Joining && t.Due == 0 || t.Wait == Catching || t.Wait == Closing || t.Halted && t.Wait != Calling {
			continue // Other threads say what this one waits for.
		}
		info := WaitInfo{ID: r.waitID(t), Step: t.Step, Flow: t.Flow, For: t.Wait.String(), Until: t.Due, Lane: t.Call.Lane, Title: t.Title}
		if loop := r.loopScope(t); loop != nil {
			info.Item = loop.Index + 1
		}
		if t.Wait == Queued || t.Wait == Calling {
			info.Attempt = t.Call.Failures + 1
		}
		if t.Wait == Ready && (r.Status == Paused || r.Status == Failed) {
			info.For = Stuck.String()
		}
		waits = append(waits, info)
	}
	return waits
}

// waitID tells a thread's present wait from any other, also from a later one at the same step.
// Last and Error tell apart two visits within a millisecond.
func (r *Run) waitID(t *Thread) string {
	hash := fnv.New64a()
	_, _ = fmt.Fprintln(hash, r.ID, t.ID, t.Index, t.Flow, t.Step, t.Wait, t.Since, t.Last, t.Error) // A hash cannot fail.
	return strconv.FormatUint(hash.Sum64(), 36)
}
