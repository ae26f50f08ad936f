package backtest

import (
	"hash/crc32"
	"hash/maphash"
	"slices"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/program"
)

// entity is one entity on both sides.
type entity struct {
	machine, key string
	sides        [2]trail
	// counts is true once something has happened to it within the window.
	counts, doubted bool
	// busyUntil spares asking the store again whether it can be retired.
	busyUntil core.Time
}

// trail is where an entity has been on one side.
type trail struct {
	// path holds the latest states, and sum stands for them all.
	path  []string
	sum   uint32
	data  value
	pages int64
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

// follow takes in a change to an entity.
func (w *world) follow(key core.Key, record *core.Entity) {
	e := w.b.entities[key] // The core has read it, so seed has seen it.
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

// agree reports whether an entity has entered the same states on both sides, and has the same data.
func (b *Backtest) agree(e *entity) bool {
	return e.sides[before].sum == e.sides[after].sum && b.alike(e.sides[before].data, e.sides[after].data)
}

func (b *Backtest) compareEntity(key core.Key, e *entity) {
	subject := Subject{program.MachineKind.String(), e.machine}
	if !e.counts || !b.affected[subject] {
		return
	}
	id := maphash.String(hashSeed, key.Name)
	f := finding{Subject: subject, unit: "entities", example: Example{Key: e.key}, counted: b.counted[id]}
	b.counted[id] = true
	old, draft := e.sides[before], e.sides[after]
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
	case b.agree(e):
	case doubted || e.doubted:
		f.verdict = undecided
	default:
		f.verdict = changed
	}
	b.add(f)
}

var hashSeed = maphash.MakeSeed()

func (t *trail) outcome() *Outcome {
	if t.path == nil {
		return nil
	}
	return &Outcome{End: t.state(), Path: t.path}
}
