package coretest

import (
	"baton.example/baton/internal/core"
)

// References lists the records that must exist as long as a record does.
func References(key core.Key, record core.Record) (keys []core.Key) {
	event := func(name string) { keys = append(keys, core.Key{Table: core.Events, Name: name}) }
	pages := func(owner core.ID, n int64) {
		for ; n > 0; n-- {
			keys = append(keys, core.PageKey(owner, n))
		}
	}
	runs := func(ids ...core.ID) {
		for _, id := range ids {
			keys = append(keys, core.RunKey(id))
		}
	}
	switch r := record.(type) {
	case *core.Run:
		if pages(r.ID, r.Pages); !r.Erasing {
			event(r.Event)
		}
		if r.Telling.Notice != 0 && !r.Status.Final() {
			keys = append(keys, core.Key{Table: core.Notices, N: int64(r.Telling.Notice)})
		}
	case *core.Entity:
		pages(r.ID, r.Pages)
		for _, held := range r.Held {
			event(held.Event)
		}
	case *core.Page:
		for _, e := range r.Entries {
			if e.Move != nil && e.Move.ID != "" {
				keys = append(keys, core.EventKey(e.Move.Source, e.Move.ID))
			}
		}
	case *core.DeadLetter:
		if r.Raw == nil {
			keys = append(keys, core.EventKey(r.Source, r.Event))
		}
	case *core.Mailbox:
		runs(r.Members.Holders...)
		runs(r.Waiters.Holders...)
		for _, letter := range r.Letters {
			event(letter.Event)
		}
	case *core.Line:
		runs(r.Holders...)
	case *core.Chunk:
		runs(r.Runs...)
	case *core.Notice:
		runs(r.Runs...)
	case *core.Inbox:
		for n := r.Dropped + 1; n <= r.Last; n++ {
			keys = append(keys, core.InboxItemKey(key.Name, n))
		}
	}
	return keys
}
