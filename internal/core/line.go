package core

import (
	"slices"
	"strconv"

	"baton.example/baton/internal/program"
)

// Line is the cell that lets a bounded number of runs through, in arrival
// order: one for a key, or a flow's concurrency. Those that wait are kept in
// chunks, so a long line costs no more to move than a short one.
type Line struct {
	Holders []ID `cbor:"1,keyasint,omitempty"`
	Waiting int  `cbor:"2,keyasint,omitempty"`
	// Front and Back number the first and last chunks. Empty chunks are absent.
	Front int64 `cbor:"3,keyasint,omitempty"`
	Back  int64 `cbor:"4,keyasint,omitempty"`
}

// Chunk is a stretch of the runs that wait in a Line.
type Chunk struct {
	Runs []ID `cbor:"1,keyasint"`
}

const chunkSize = 128

// Place is where a run stands in a line: outside it, holding, or else the number of its chunk.
type Place int64

const (
	outside Place = 0
	holding Place = -1
)

func (p Place) waiting() bool { return p > 0 }

func (l *Line) clone() Record  { return &Line{slices.Clone(l.Holders), l.Waiting, l.Front, l.Back} }
func (c *Chunk) clone() Record { return &Chunk{slices.Clone(c.Runs)} }

func chunkKey(line Key, n int64) Key { return Key{Table: Chunks, Name: line.Name, N: n} }

// keyLine is per receiver too, so that the receivers of one notice do not wait for each other.
func (r *Run) keyLine() Key {
	return Key{Table: Lines, Name: strconv.Itoa(int(r.Kind)) + pair(r.Name, pair(r.Key, r.Receiver))}
}

func slotLine(flow string) Key { return Key{Table: Lines, Name: "s" + flow} }

// KeyLine addresses the Line whose holder the run waits behind, if it waits for its key.
func (r *Run) KeyLine() (Key, bool) { return r.keyLine(), r.KeyPlace.waiting() }

// admit queues the run for its key, and once it holds that, for a slot.
func (r *runner) admit() {
	if r.KeyPlace == outside && r.overlap() != program.Allow {
		r.KeyPlace = r.enter(r.keyLine(), r.ID, 1)
	}
	if limit := r.slots(); limit > 0 && r.SlotPlace == outside && !r.KeyPlace.waiting() {
		r.fillSlots(r.Name, limit) // The limit may have been raised.
		r.SlotPlace = r.enter(slotLine(r.Name), r.ID, limit)
	}
}

// realign gives a migrated run the places that its new version asks for, and takes away the others.
// A run that is under way cannot be held back, so it becomes a holder even of a full line.
func (r *runner) realign() {
	queued, failed := r.InLine(), r.Status == Failed
	switch overlap := r.overlap(); {
	case overlap == program.Allow || overlap == program.Skip && failed:
		r.releaseKey()
	case r.KeyPlace != outside:
	case !failed || r.get[*Line](r.keyLine()) == nil: // A failed run whose key is taken queues when it is retried.
		r.KeyPlace = r.barge(r.keyLine(), r.ID)
	}
	if r.slots() == 0 {
		r.releaseSlot()
	} else if r.SlotPlace == outside && !queued && !failed {
		r.SlotPlace = r.barge(slotLine(r.Name), r.ID)
	}
	if queued {
		r.admit()
		r.noteAdmission()
	}
}

func (r *runner) overlap() program.Overlap { return r.overlapIn(r.flow("")) }

func (r *Run) overlapIn(flow *program.Flow) program.Overlap {
	if r.Telling.Resent {
		return program.Allow
	}
	return flow.Overlap
}

// slots follows the latest version, since the limit is on all runs of the flow.
func (r *runner) slots() int {
	if flow := r.Catalog.Flow(r.Kind, r.Name, r.Part); flow != nil {
		return flow.Concurrency
	}
	return r.flow("").Concurrency
}

func (r *runner) releaseKey() {
	if r.exit(r.keyLine(), r.ID, &r.KeyPlace) {
		for _, next := range r.promote(r.keyLine(), 1) {
			next.KeyPlace = holding
			next.admit()
			next.noteAdmission()
		}
	}
}

func (r *runner) releaseSlot() {
	if r.exit(slotLine(r.Name), r.ID, &r.SlotPlace) {
		r.fillSlots(r.Name, r.slots())
	}
}

func (m Admit) apply(tx *tx) {
	flow := tx.current().Flows[m.Flow]
	room := func() bool {
		line := tx.get[*Line](slotLine(m.Flow))
		return line != nil && line.Waiting > 0 && (flow.Concurrency == 0 || len(line.Holders) < flow.Concurrency)
	}
	if flow != nil && room() {
		tx.fillSlots(m.Flow, flow.Concurrency)
		tx.change.Reply = room()
	}
}

func (tx *tx) fillSlots(flow string, limit int) {
	for _, next := range tx.promote(slotLine(flow), limit) {
		next.SlotPlace = holding
		next.noteAdmission()
	}
}

func (r *runner) noteAdmission() {
	if !r.InLine() {
		r.note(&Entry{Outcome: RunAdmitted})
	}
}

func (tx *tx) enter(key Key, run ID, limit int) Place {
	return tx.edit[Line](key).enter(tx, key, run, limit)
}

// barge makes a run a holder, whatever the line's limit and whoever waits.
func (tx *tx) barge(key Key, run ID) Place {
	line := tx.edit[Line](key)
	line.Holders = append(line.Holders, run)
	return holding
}

// exit takes a run out of a line, and reports whether it was in it.
func (tx *tx) exit(key Key, run ID, place *Place) bool {
	return *place != outside && tx.edit[Line](key).exit(tx, key, run, place)
}

func (l *Line) enter(tx *tx, key Key, run ID, limit int) Place {
	if l.Waiting == 0 && len(l.Holders) < limit {
		l.Holders = append(l.Holders, run)
		return holding
	}
	if l.Waiting == 0 {
		l.Front, l.Back = 1, 1
	} else if last := tx.get[*Chunk](chunkKey(key, l.Back)); last != nil && len(last.Runs) >= chunkSize {
		l.Back++
	}
	chunk := tx.edit[Chunk](chunkKey(key, l.Back))
	chunk.Runs = append(chunk.Runs, run)
	l.Waiting++
	return Place(l.Back)
}

func (l *Line) exit(tx *tx, key Key, run ID, place *Place) bool {
	if *place == outside {
		return false
	}
	if *place == holding {
		l.Holders = without(l.Holders, run)
	} else {
		at := chunkKey(key, int64(*place))
		chunk := tx.edit[Chunk](at)
		if chunk.Runs = without(chunk.Runs, run); len(chunk.Runs) == 0 {
			tx.put(at, nil)
		}
		l.Waiting--
	}
	*place = outside
	return true
}

// runs lists all that are in a line, oldest first.
func (l *Line) runs(tx *tx, key Key) []Key {
	return runKeys(append(l.stretch(tx, key, l.Front, l.Back), l.Holders...))
}

// stretch lists the runs in some chunks, and moves Front past those that have emptied.
func (l *Line) stretch(tx *tx, key Key, first, last int64) (ids []ID) {
	var chunks []Key
	for n := first; l.Waiting > 0 && n <= last; n++ {
		chunks = append(chunks, chunkKey(key, n))
	}
	tx.need(chunks)
	for _, at := range chunks {
		if chunk := tx.get[*Chunk](at); chunk != nil {
			ids = append(ids, chunk.Runs...)
		} else if at.N == l.Front {
			l.Front++
		}
	}
	return ids
}

// runKeys addresses some runs, oldest first.
func runKeys(ids []ID) []Key {
	keys := make([]Key, len(ids))
	for i, id := range slices.Sorted(slices.Values(ids)) {
		keys[i] = RunKey(id)
	}
	return keys
}

// promote makes holders of the first runs in line, up to a limit (zero for none).
// They are not run in this change: one that ended at once would promote the
// next, without bound. Their own tasks wake them.
func (tx *tx) promote(key Key, limit int) []*runner {
	line := tx.edit[Line](key)
	var keys []Key
	for line.Waiting > 0 && len(keys) < chunkSize && (limit == 0 || len(line.Holders) < limit) {
		front := tx.get[*Chunk](chunkKey(key, line.Front))
		if front == nil && line.Front < line.Back {
			line.Front++
			continue
		}
		run, place := front.Runs[0], Place(line.Front)
		tx.exit(key, run, &place)
		line.Holders = append(line.Holders, run)
		keys = append(keys, RunKey(run))
	}
	if len(line.Holders) == 0 {
		tx.put(key, nil)
	}
	tx.need(keys)
	promoted := make([]*runner, len(keys))
	for i, key := range keys {
		promoted[i] = tx.open(key.ID)
	}
	return promoted
}

func without(ids []ID, id ID) []ID {
	i := slices.Index(ids, id)
	return slices.Delete(ids, i, i+1)
}
