package backtest

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/history"
	"baton.example/baton/internal/program"
)

// seed supplies what was there before the replay: today's blocklist, and an entity as it was when it is first needed.
func (w *world) seed(key core.Key) {
	switch key.Table {
	case core.Blocklist:
		if blocked, err := history.Load[core.Record](w.b.ctx, w.b.store, key); !w.b.failed(err) && blocked != nil {
			w.Put(key, blocked)
		}
	case core.Entities:
		if w.b.entities[key] == nil {
			w.b.seedEntity(key, w.Now)
		}
	}
}

// seedEntity gives an entity to both sides, or the one that never needs it would seem to lack it.
func (b *Backtest) seedEntity(key core.Key, now core.Time) {
	e := &entity{}
	b.entities[key] = e
	real, err := history.Load[*core.Entity](b.ctx, b.store, key)
	if b.failed(err) || !real.Exists() || real.ID.Time() >= now {
		return
	}
	pages, err := history.Read(b.ctx, b.store, real.ID, real.Pages)
	if errors.Is(err, history.ErrDeleted) || b.failed(err) {
		return
	}
	for side, w := range b.worlds {
		if w.catalog.Machines[real.Machine] != nil {
			past := w.rewind(real, pages, now)
			w.Put(key, past)
			e.sides[side].data = value{past.Data, now}
			e.sides[side].enter(past.State)
		}
	}
}

// rewind returns a real entity as it was just before now, and lines up what runs
// from before the window sent it later, since those runs are not replayed.
func (w *world) rewind(real *core.Entity, pages history.Pages, now core.Time) *core.Entity {
	past := &core.Entity{ID: real.ID, Machine: real.Machine, Key: real.Key, Updated: now}
	machine, data := cmp.Or(w.b.InForce.Machines[real.Machine], w.catalog.Machines[real.Machine]), map[string]any{}
	for at, e := range pages.Entries() {
		key := core.EventKey(e.Move.Source, e.Move.ID)
		held := slices.IndexFunc(past.Held, func(h core.Held) bool { return h.Event == key.Name })
		switch {
		case at >= now:
			w.fireLater(real, at, e)
		case held >= 0:
			past.Held = slices.Delete(past.Held, held, held+1)
		case e.Outcome == core.Deferred:
			past.Held = append(past.Held, core.Held{Event: key.Name, Type: e.Move.Event})
		}
		if at < now && e.Outcome == core.Moved {
			set, _ := expr.Decode(e.Output) // A row that sets nothing has none.
			values, _ := set.(map[string]any)
			maps.Copy(data, values)
			if e.Move.To != e.Move.From {
				past.State, past.Stays = e.Move.To, w.stays(machine.States[e.Move.To], past.Stays, at, now, data)
			}
		}
	}
	past.Data = expr.Encode(data)
	past.Held = slices.DeleteFunc(past.Held, func(h core.Held) bool {
		key := core.Key{Table: core.Events, Name: h.Event}
		event, err := history.Load[core.Record](w.b.ctx, w.b.store, key)
		if !w.b.failed(err) && event != nil {
			w.Put(key, event)
		}
		return event == nil
	})
	return past
}

// stays returns the stays of an entity that entered a state at some time, with the timers that have yet to ring.
func (w *world) stays(state *program.State, old []core.Stay, at, now core.Time, data map[string]any) (stays []core.Stay) {
	due := func(after *program.Duration) core.Time {
		if after == nil {
			return 0
		}
		d, err := after.Length(&expr.Env{expr.Vars: w.b.InForce.Vars, expr.Data: data, expr.Now: at.Go()})
		if err == nil && at.Add(d) >= now {
			return at.Add(d)
		}
		return 0
	}
	for ; state != nil; state = state.Parent {
		if i := slices.IndexFunc(old, func(s core.Stay) bool { return s.State == state.Name }); i >= 0 {
			stays = append(stays, old[i])
		} else {
			stays = append(stays, core.Stay{State: state.Name, Since: at, Timeout: due(state.Timeout), SLA: due(state.SLA)})
		}
	}
	slices.Reverse(stays)
	return stays
}

func (w *world) fireLater(real *core.Entity, at core.Time, e *core.Entry) {
	sender, _ := core.ParseID(e.By[strings.LastIndexByte(e.By, ' ')+1:]) // Only a run's name ends in an id.
	if e.Outcome != core.Moved || e.Move.Source != core.Source || !w.b.earlier(sender) {
		return
	}
	event, err := history.Load[*core.Event](w.b.ctx, w.b.store, core.EventKey(e.Move.Source, e.Move.ID))
	if !w.b.failed(err) && event != nil {
		w.At(at, func() {
			_, _ = w.Do(core.Fire{Machine: real.Machine, Key: real.Key, ID: event.ID, Type: event.Type, Data: event.Data}) // As in replay.
		})
	}
}
