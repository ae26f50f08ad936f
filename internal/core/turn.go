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
		r.edit[Window](key).Delayed.exit(r.tx, turnLine(key), r.ID, &r.Telling.Turn)
	}
}

// callTurn makes the first delayed message due, since its own timer is late if any before it have left.
// It is not run in this change, so that trouble in one run cannot stop the line.
func (tx *tx) callTurn(key Key) {
	w := tx.edit[Window](key)
	var first []ID
	for line := &w.Delayed; first == nil && line.Front <= line.Back; {
		first = line.stretch(tx, turnLine(key), line.Front, line.Front)
	}
	r := tx.open(first[0])
	if t := r.Threads[0]; t.Wait == PutOff {
		t.Due = min(t.Due, tx.Now)
	}
	if r.frozen() { // It loses its place, and the window's task comes for the next.
		r.leaveTurn()
	} else { // The run sets the true time when it wakes, unless it is stopped first.
		w.Opens = tx.Now.Add(time.Second)
	}
}
