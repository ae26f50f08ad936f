package store

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"math"
	"sync"
	"sync/atomic"
	"testing"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/engine"
	"baton.example/baton/internal/registry"
)

// long does not compress, and is too long for an index entry.
var long = func() (text string) {
	for range 200 {
		text += rand.Text()
	}
	return text
}()

// samples has a new record of each table, made of the given text.
func samples(id core.ID, text string) []engine.Write {
	return []engine.Write{
		put(core.EventKey(text, text), 0, &core.Event{Seq: id, Source: text, ID: text, Data: []byte("{}")}),
		newRun(id, text, text, core.Running),
		put(core.PageKey(id, 1), 0, &core.Page{Entries: []*core.Entry{{Note: text}}}),
		put(core.DeadLetterKey(id), 0, &core.DeadLetter{ID: id, Reason: text}),
		put(core.Key{Table: core.Schedules, Name: text}, 0, &core.Schedule{Text: text}),
		put(core.Key{Table: core.Chunks, Name: text, N: -1}, 0, &core.Chunk{Runs: []core.ID{id}}),
	}
}

func versionAfter(key core.Key, b *engine.Batch) int64 {
	if key.Table.Immutable() {
		return 1
	}
	return b.Stamp
}

func TestAnyTextComesBackUnchanged(t *testing.T) {
	onBoth(t, func(t *testing.T, db *DB) {
		for i, text := range []string{"", "a", awkward, "a\x00c", long + "1", long + "2", long[:maxIndexed]} {
			id := core.ID(i + 1)
			b := batch(samples(id, text)...)
			b.New = []core.Task{{Lane: text, Due: 5, Owner: core.Key{Table: core.Mailboxes, Name: text}}}
			ok(t, db.Commit(ctx, b))
			for _, w := range b.Writes {
				equal(t, loadOne(db, w.Key), engine.Stored{Record: w.Record, Version: versionAfter(w.Key, b), Size: len(w.Body)})
			}
			for _, filter := range []RunFilter{{Name: text}, {Key: text}, {Name: text, Key: text}} {
				equal(t, runIDs(must(db.Runs(ctx, filter, 0, 10))), []core.ID{id})
			}
			equal(t, must(db.Lanes(ctx)), map[string]core.Time{text: 5})
			equal(t, must(db.Due(ctx, text, 5, 10)), b.New)
			ok(t, db.Commit(ctx, &engine.Batch{Done: b.New}))
		}
	})
}

func TestConflictWritesNothing(t *testing.T) {
	onBoth(t, func(t *testing.T, db *DB) {
		first := batch(samples(1, "there")...)
		ok(t, db.Commit(ctx, first))
		refused := func(want error, change func(*engine.Batch)) {
			t.Helper()
			b := batch(samples(3, "bystander")...)
			b.New = []core.Task{{Lane: "l", Due: 1, Owner: core.RunKey(3)}}
			b.Audits = []core.Audit{{By: "someone"}}
			change(b)
			is(t, db.Commit(ctx, b), want)
			equal(t, loadOne(db, b.Writes[0].Key), engine.Stored{})
			equal(t, len(must(db.Lanes(ctx)))+len(must(db.Audit(ctx, 0, 1))), 0)
		}
		for i, there := range first.Writes {
			missing, version := samples(2, "missing")[i], versionAfter(there.Key, first)
			for _, w := range []engine.Write{
				put(there.Key, 0, there.Record), put(there.Key, version+1, there.Record), put(missing.Key, version, missing.Record),
			} {
				refused(engine.ErrConflict, func(b *engine.Batch) { b.Checks = []engine.Check{w.Check} })
				refused(engine.ErrConflict, func(b *engine.Batch) { b.Writes = append(b.Writes, w) })
				w.Before = w.Record
				refused(engine.ErrConflict, func(b *engine.Batch) { b.Writes = append(b.Writes, w) })
				refused(engine.ErrConflict, func(b *engine.Batch) { b.Writes = append(b.Writes, put(w.Key, w.Version, nil)) })
			}
			ok(t, db.Commit(ctx, &engine.Batch{Checks: []engine.Check{{Key: there.Key, Version: version}, missing.Check}}))
			equal(t, loadOne(db, missing.Key), engine.Stored{})
		}
		refused(engine.ErrConflict, func(b *engine.Batch) {
			b.Writes = append(b.Writes, put(core.EventKey("same", "seq"), 0, &core.Event{Seq: 1}))
		})
		refused(engine.ErrStaleCatalog, func(b *engine.Batch) { b.Revision = 1 })
	})
}

func TestRacingCommittersLoseNoUpdate(t *testing.T) {
	onBoth(t, func(t *testing.T, db *DB) {
		keys := []core.Key{{Table: core.Lines, Name: "a"}, {Table: core.Lines, Name: "b"}}
		var wg sync.WaitGroup
		for worker := range 4 {
			wg.Go(func() {
				for done := 0; done < 10; {
					b := batch()
					mine := []core.Key{keys[worker%2], keys[1-worker%2]}
					for i, stored := range must(db.Load(ctx, mine)) {
						line := &core.Line{Waiting: 1}
						if stored.Record != nil {
							line.Waiting += stored.Record.(*core.Line).Waiting
						}
						b.Writes = append(b.Writes, put(mine[i], stored.Version, line))
					}
					if err := db.Commit(ctx, b); err == nil {
						done++
					} else if !errors.Is(err, engine.ErrConflict) {
						t.Error(err)
						return
					}
				}
			})
		}
		wg.Wait()
		for _, key := range keys {
			equal(t, loadOne(db, key).Record.(*core.Line).Waiting, 40)
		}
	})
}

// Each of two batches makes a record on condition that the other's is absent.
// On PostgreSQL they may deadlock, which costs a second and must be a conflict.
func TestRacingAbsenceChecksAdmitOne(t *testing.T) {
	onBoth(t, func(t *testing.T, db *DB) {
		for id := core.ID(2); id < 10; id += 2 {
			var wg sync.WaitGroup
			var won atomic.Int64
			for side := range core.ID(2) {
				b := batch(newRun(id+side, "f", "", core.Running))
				b.Checks = []engine.Check{{Key: core.RunKey(id + 1 - side)}}
				wg.Go(func() {
					if err := db.Commit(ctx, b); err == nil {
						won.Add(1)
					} else if !errors.Is(err, engine.ErrConflict) {
						t.Error(err)
					}
				})
			}
			wg.Wait()
			equal(t, won.Load(), 1)
		}
	})
}

func TestListsGoByCursor(t *testing.T) {
	onBoth(t, func(t *testing.T, db *DB) {
		b := batch()
		for n := range core.Time(3) {
			id := core.FirstID(n + 1)
			b.Writes = append(b.Writes, newRun(id, "f", "", core.Running),
				put(core.PageKey(7, int64(n+1)), 0, &core.Page{At: n}), put(core.DeadLetterKey(id), 0, &core.DeadLetter{ID: id}))
			b.Audits = append(b.Audits, core.Audit{At: n, By: awkward, Action: "a", Target: "t", Detail: "d"})
		}
		ok(t, db.Commit(ctx, b))
		second := core.FirstID(2)
		equal(t, runIDs(must(db.Runs(ctx, RunFilter{Since: 2, Until: 3}, 0, 9))), []core.ID{second})
		equal(t, len(must(db.Runs(ctx, RunFilter{Name: "f", Since: -5, Until: 1 << 50}, 0, 9))), 3)
		equal(t, must(db.Pages(ctx, 7, 2, 1)), []Page{{2, &core.Page{At: 1}}})
		equal(t, len(must(db.Pages(ctx, 7, 0, math.MaxInt))), 3)
		equal(t, must(db.DeadLetters(ctx, core.FirstID(3), 1)), []*core.DeadLetter{{ID: second}})

		ok(t, db.AddAudit(ctx, core.Audit{At: 9}))
		newest := must(db.Audit(ctx, 0, 2))
		equal(t, []core.Audit{newest[0].Audit, newest[1].Audit}, []core.Audit{{At: 9}, b.Audits[2]})
		equal(t, must(db.Audit(ctx, newest[1].ID, 1))[0].Audit, b.Audits[1])
	})
}

func TestTokens(t *testing.T) {
	onBoth(t, func(t *testing.T, db *DB) {
		a := Token{ID: 1, Hash: sha256.Sum256([]byte("a")), Name: awkward, Role: "admin", Created: 5, By: "root"}
		b := Token{ID: 2, Hash: sha256.Sum256([]byte("b")), Name: "ci", Role: "sender", Created: 6, Expires: 9}
		ok(t, db.CreateToken(ctx, a))
		ok(t, db.CreateToken(ctx, b))
		is(t, db.CreateToken(ctx, Token{ID: 3, Hash: a.Hash}), ErrTokenExists)
		equal(t, must(db.Tokens(ctx, 0, 9)), []Token{b, a})
		equal(t, must(db.TokenByHash(ctx, a.Hash)), a)

		ok(t, db.RevokeToken(ctx, a.ID, "root", 7))
		is(t, db.RevokeToken(ctx, a.ID, "root", 8), ErrNotFound)
		_, err := db.TokenByHash(ctx, a.Hash)
		is(t, err, ErrNotFound)
		log := must(db.Audit(ctx, 0, 9))
		equal(t, len(log), 3)
		equal(t, log[0].Audit, core.Audit{At: 7, By: "root", Action: "token.revoke", Target: a.ID.String()})
	})
}

func TestDefinitions(t *testing.T) {
	onBoth(t, func(t *testing.T, db *DB) {
		type defs = []registry.Definition
		a1 := registry.Definition{Kind: "flow", Name: "a", Version: 1, Revision: 1, Source: "源", Hash: "h", Listens: "[]", By: awkward, At: 3}
		b1 := registry.Definition{Kind: "flow", Name: "b", Version: 1, Revision: 1}
		a2 := registry.Definition{Kind: "flow", Name: "a", Version: 2, Revision: 2, Deleted: true}
		ok(t, db.SaveDefinitions(ctx, &registry.Change{Definitions: defs{a1, b1}, DirHashes: map[registry.Ref]string{a1.Ref(): "old"}}))
		is(t, db.SaveDefinitions(ctx, &registry.Change{Definitions: defs{a2}}), registry.ErrConflict)
		ok(t, db.SaveDefinitions(ctx, &registry.Change{Base: 1, DirHashes: map[registry.Ref]string{a1.Ref(): "new"}}))

		var wg sync.WaitGroup
		var won atomic.Int64
		for range 4 {
			wg.Go(func() {
				if db.SaveDefinitions(ctx, &registry.Change{Base: 1, Definitions: defs{a2}, Audits: []core.Audit{{}}}) == nil {
					won.Add(1)
				}
			})
		}
		wg.Wait()
		equal(t, won.Load(), 1)
		equal(t, len(must(db.Audit(ctx, 0, 9))), 1)

		equal(t, len(must(db.DefinitionsSince(ctx, 0))), 2)
		equal(t, must(db.DefinitionsSince(ctx, 1)), defs{a2})
		equal(t, must(db.DefinitionsSince(ctx, 2)), nil)
		equal(t, must(db.DefinitionsAt(ctx, "flow", "a", 1)), defs{a1})
		equal(t, must(db.DefinitionsAt(ctx, "flow", "a", 0)), nil)
		equal(t, must(db.DefinitionsAt(ctx, "flow", "", 1)), defs{a1, b1})
		equal(t, must(db.DefinitionsAt(ctx, "flow", "", 2)), defs{a2, b1})
		equal(t, must(db.DefinitionVersions(ctx, "flow", "a", 3, 9)), defs{a2, a1})
		equal(t, must(db.DefinitionVersions(ctx, "flow", "a", 2, 9)), defs{a1})
		equal(t, must(db.DirHashes(ctx)), map[registry.Ref]string{a1.Ref(): "new"})
		is(t, db.Commit(ctx, &engine.Batch{Revision: 1}), engine.ErrStaleCatalog)
		ok(t, db.Commit(ctx, &engine.Batch{Revision: 2}))
	})
}
