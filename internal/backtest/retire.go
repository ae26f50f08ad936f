package backtest

import (
	"slices"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/history"
)

// retire reports on the entities that are done with, and lets go of them. Those are
// at rest and alike on both sides, and just as the real ones have stayed since. So
// if something reaches one after all, seed brings it back as it was.
func (b *Backtest) retire() {
	now := b.worlds[after].Now
	var resting []core.Key
	for key, e := range b.entities {
		if e.busyUntil < now && b.agree(e) && b.worlds[before].atRest(key) && b.worlds[after].atRest(key) {
			resting = append(resting, key)
		}
	}
	for keys := range slices.Chunk(resting, history.LoadSize) {
		stored, err := b.store.Load(b.ctx, keys)
		if b.failed(err) {
			return
		}
		for i, key := range keys {
			e := b.entities[key]
			switch real, _ := stored[i].Record.(*core.Entity); {
			case real != nil && real.Updated >= now:
				e.busyUntil = real.Updated
			case !b.worlds[before].mirrors(key, real) || !b.worlds[after].mirrors(key, real):
				e.busyUntil = b.Until
			default:
				b.compareEntity(key, e)
				delete(b.entities, key)
				b.worlds[before].Put(key, nil)
				b.worlds[after].Put(key, nil)
			}
		}
	}
}

// atRest reports whether nothing that is under way will move an entity within the window.
func (w *world) atRest(key core.Key) bool {
	e, _ := w.Records[key].(*core.Entity)
	return e == nil || len(e.Held) == 0 && w.Records[e.OutboxKey()] == nil &&
		!slices.ContainsFunc(core.Tasks(key, e), func(t core.Task) bool { return t.Due <= w.b.Until })
}

// mirrors reports whether an entity has the state and data of the real one, or is absent like it.
func (w *world) mirrors(key core.Key, real *core.Entity) bool {
	e, _ := w.Records[key].(*core.Entity)
	if e == nil || real == nil {
		return e == real
	}
	at := w.b.entities[key].sides[w.side].data.at
	return e.State == real.State && w.b.alike(value{e.Data, at}, value{real.Data, at})
}
