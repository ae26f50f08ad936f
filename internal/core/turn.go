package core

import "time"

func turnLine(window Key) Key { return Key{Table: Lines, Name: "t" + window.Name} }

// opening is when a message can pass, if so many must pass before it.
func (w *Window) opening(now Time, ahead, count int, per time.Duration) Time {
	at := now
	if i := len(w.Passes) - count + ahead%count; i >= 0 {
		at = max(now, w.Passes[i].Add(per))
	}
	return at + Time(int64(ahead/count)*per.Milliseconds())
}

// leaveTurn takes the run out of the line of delayed messages, if it is in it.
func (r *runner) leaveTurn() {
	if r.Telling.Turn != outside {
		key := r.windowKey()
		edit[Window](r.tx, key).Delayed.exit(r.tx, turnLine(key), r.ID, &r.Telling.Turn)
	}
}

// callTurn wakes the first delayed message, whose own timer is late if any before it have left.
// One that is paused only loses its place, and the window's task then comes for the next.
func (tx *tx) callTurn(key Key) {
	line := &edit[Window](tx, key).Delayed
	var first []ID
	for first == nil && line.Front <= line.Back {
		first = line.stretch(tx, turnLine(key), line.Front, line.Front)
	}
	r := tx.resume(first[0])
	r.leaveTurn()
	if t := r.Threads[0]; t.Wait == PutOff {
		t.Wait, t.Due = Ready, 0
	}
}
