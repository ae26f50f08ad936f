package backtest

import (
	"cmp"
	"errors"
	"hash/crc32"
	"maps"
	"slices"
	"strings"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/history"
	"baton.example/baton/internal/program"
)

// entity is one entity on both sides.
type entity struct {
	machine, key string
	sides        [2]trail
	// older is true if it was not created by anything that is replayed.
	older bool
	// counts is true once something has happened to it within the window.
	counts, doubted bool
}

// trail is where an entity has been on one side.
type trail struct {
	// path holds the latest states, and sum stands for them all.
	path  []string
	sum   uint32
	data  value
	pages int64
	// asked is true once the store has been asked for it.
	asked bool
}

func (t *trail) state() string {
	if len(t.path) == 0 {
		return ""
	}
	return t.path[len(t.path)-1]
}

func (t *trail) enter(state string) {
	t.path, t.sum = append(t.path[max(len(t.path)-maxPath, 0):], state), crc32.Update(t.sum, crc32.IEEETable, []byte(state+"/"))
}

func (b *Backtest) entity(key core.Key) *entity {
	if b.entities[key] == nil {
		b.entities[key] = &entity{}
	}
	return b.entities[key]
}

// follow takes in a change to an entity.
func (w *world) follow(key core.Key, record *core.Entity) {
	e := w.b.entity(key)
	t := &e.sides[w.side]
	page, _ := w.Records[core.PageKey(record.ID, record.Pages)].(*core.Page)
	if page == nil || t.pages == record.Pages {
		return
	}
	e.machine, e.key, e.counts = record.Machine, record.Key, e.counts || w.Now >= w.b.Since
	if t.pages = record.Pages; !slices.Equal(t.data.json, record.Data) {
		t.data = value{record.Data, w.Now}
	}
	for _, entry := range page.Entries {
		if entry.Outcome != core.Moved {
			continue
		}
		if entry.Move.To != entry.Move.From {
			t.enter(entry.Move.To)
		}
		if event, ok := w.Records[core.EventKey(entry.Move.Source, entry.Move.ID)].(*core.Event); ok {
			if s := w.storyOfRun(event.Cause.Run); s != nil {
				s.moved = append(s.moved, e)
			}
		}
	}
}

// seed supplies what was there before the replay: today's blocklist, and an entity as it was when it is first needed.
func (w *world) seed(key core.Key) core.Record {
	if key.Table == core.Blocklist {
		blocked, err := history.Load[core.Record](w.b.ctx, w.b.store, key)
		w.b.failed(err)
		return blocked
	}
	if key.Table != core.Entities {
		return nil
	}
	e := w.b.entity(key)
	t, other := &e.sides[w.side], &e.sides[1-w.side]
	if t.asked || !e.older && other.path != nil {
		return nil
	}
	t.asked = true
	real, err := history.Load[*core.Entity](w.b.ctx, w.b.store, key)
	if w.b.failed(err) || !real.Exists() || real.ID.Time() >= w.Now || w.catalog.Machines[real.Machine] == nil {
		return nil
	}
	pages, err := history.Read(w.b.ctx, w.b.store, real.ID, real.Pages)
	if errors.Is(err, history.ErrDeleted) || w.b.failed(err) {
		return nil
	}
	past := w.rewind(real, pages)
	e.older, t.data = true, value{past.Data, w.Now}
	t.enter(past.State)
	return past
}

// rewind returns a real entity as it was just before now, and lines up what runs
// from before the window sent it later, since those runs are not replayed.
func (w *world) rewind(real *core.Entity, pages history.Pages) *core.Entity {
	past := &core.Entity{ID: real.ID, Machine: real.Machine, Key: real.Key, Updated: w.Now}
	machine, data := cmp.Or(w.b.InForce.Machines[real.Machine], w.catalog.Machines[real.Machine]), map[string]any{}
	for at, e := range pages.Entries() {
		key := core.EventKey(e.Move.Source, e.Move.ID)
		held := slices.IndexFunc(past.Held, func(h core.Held) bool { return h.Event == key.Name })
		switch {
		case at >= w.Now:
			w.fireLater(real, at, e)
		case held >= 0:
			past.Held = slices.Delete(past.Held, held, held+1)
		case e.Outcome == core.Deferred:
			past.Held = append(past.Held, core.Held{Event: key.Name, Type: e.Move.Event})
		}
		if at < w.Now && e.Outcome == core.Moved {
			set, _ := expr.Decode(e.Output) // A row that sets nothing has none.
			values, _ := set.(map[string]any)
			maps.Copy(data, values)
			if e.Move.To != e.Move.From {
				past.State, past.Stays = e.Move.To, w.stays(machine.States[e.Move.To], past.Stays, at, data)
			}
		}
	}
	past.Data = expr.Encode(data)
	past.Held = slices.DeleteFunc(past.Held, func(h core.Held) bool {
		key := core.Key{Table: core.Events, Name: h.Event}
		event, err := history.Load[core.Record](w.b.ctx, w.b.store, key)
		if !w.b.failed(err) && event != nil {
			w.Records[key] = event
		}
		return event == nil
	})
	return past
}

// stays returns the stays of an entity that entered a state at some time, with the timers that have yet to ring.
func (w *world) stays(state *program.State, old []core.Stay, at core.Time, data map[string]any) (stays []core.Stay) {
	due := func(after *program.Duration) core.Time {
		if after == nil {
			return 0
		}
		d, err := after.Length(&expr.Env{expr.Vars: w.b.InForce.Vars, expr.Data: data, expr.Now: at.Go()})
		if err == nil && at.Add(d) >= w.Now {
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

func (b *Backtest) compareEntities() {
	for _, e := range b.entities {
		subject := Subject{program.MachineKind.String(), e.machine}
		if !e.counts || !b.affected[subject] {
			continue
		}
		old, draft := e.sides[before], e.sides[after]
		f := finding{Subject: subject, unit: "entities", example: Example{Key: e.key}}
		common := 0
		for common < min(len(old.path), len(draft.path)) && old.path[common] == draft.path[common] {
			common++
		}
		if from := max(common-1, 0); old.path != nil && draft.path != nil {
			old.path, draft.path = old.path[from:], draft.path[from:]
		}
		f.before, f.after = old.outcome(), draft.outcome()
		_, doubted := b.doubtedKeys[e.key]
		switch {
		case old.sum == draft.sum && b.alike(old.data, draft.data):
		case doubted || e.doubted:
			f.verdict = undecided
		default:
			f.verdict = changed
		}
		b.add(f)
	}
}

func (t *trail) outcome() *Outcome {
	if t.path == nil {
		return nil
	}
	return &Outcome{End: t.state(), Path: t.path}
}
