package core

import "time"

// Pace is the cell that spaces the sends on a channel, across all nodes.
type Pace struct {
	// Next is the first time that is not booked.
	Next Time `cbor:"1,keyasint"`
}

// keepPace books the attempt a time on its channel, and reports whether that time is now.
func (r *runner) keepPace(t *Thread, name string) bool {
	channel := r.Catalog.Channel(name)
	// A booking that was missed by more than its own length would crowd the next ones.
	if channel == nil || channel.Pace == 0 || t.Call.Booked != 0 && r.Now <= t.Call.Booked.Add(max(channel.Pace, time.Second/10)) {
		return true
	}
	pace := r.edit[Pace](Key{Table: Paces, Name: name})
	at := max(r.Now, pace.Next)
	if r.expiredAt(at) {
		r.fail(t, fault{message: "its rate limit leaves no room before the notification expires"})
		return false
	}
	pace.Next, t.Call.Booked, t.Due = at.Add(max(channel.Pace, time.Millisecond)), at, at
	return at == r.Now
}

func (p *Pace) clone() Record { return &Pace{p.Next} }

// idle is when the cell may go. It is rounded, so that a busy channel seldom moves its task.
func (p *Pace) idle() Time { return (p.Next/leaseGrain + 1) * leaseGrain }

func (tx *tx) sweepPace(key Key) {
	if pace := tx.get[*Pace](key); pace != nil && pace.idle() <= tx.Now {
		tx.put(key, nil)
	}
}
