package api

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/expr"
	runhistory "baton.example/baton/internal/history"
	"baton.example/baton/internal/program"
)

const (
	// maskRecords and maskBytes bound what is read to mask one answer.
	maskRecords, maskBytes = 50_000, 256 << 20
	// maskPages is the longest history of an entity that is read.
	maskPages = 1000
)

// origins walks back from an answer to all that it may have been copied from: a list
// of runs has reasons and no payloads, and an entity keeps a phone number under any name.
// Where the trail is lost, the whole copy is hidden.
type origins struct {
	*Server
	*maskedValues
	ctx context.Context
	// queue has the records to read, and asked counts all that it has had.
	queue []lead
	asked int
	seen  map[core.Key]bool
	err   error
}

// lead is a record to read, and what to do with it. An absent one is nil.
type lead struct {
	key  core.Key
	then func(core.Record)
}

// note learns from a part of the answer what to hide, and where else to look.
func (o *origins) note(part any) {
	switch p := part.(type) {
	case *json.RawMessage:
		o.learn(*p)
	case *string:
		if id, err := core.ParseID(*p); err == nil {
			o.follow(core.RunKey(id), core.DeadLetterKey(id))
		}
	case *Event:
		o.follow(core.EventKey(p.Source, p.ID))
	case *Move:
		event := core.EventKey(p.Source, p.EventID)
		if o.follow(event); p.EventID != "" && (p.Set != nil || p.Reason != "") {
			o.followMoved(event, o.hiding(decoded(p.Set), p.Reason))
		}
	case *Entity: // Its key came with its first event.
		o.follow(core.EntityKey(p.machine, p.Key))
	case *EntityDetail:
		o.followEntity(core.EntityKey(p.machine, p.Key), o.hiding(decoded(p.Data)))
	}
}

// walk reads until there is nothing left to follow.
func (o *origins) walk() error {
	for size := 0; len(o.queue) > 0 && o.err == nil; {
		if o.asked > maskRecords || size > maskBytes {
			return problemf(http.StatusUnprocessableEntity, "masking this answer takes more than the limit of %d records or %d MiB: "+
				"ask for fewer items, or use an operator's token", maskRecords, maskBytes>>20)
		}
		leads := o.queue[:min(len(o.queue), 64)]
		o.queue = o.queue[len(leads):]
		stored, err := o.Store.Load(o.ctx, each(leads, func(l lead) core.Key { return l.key }))
		if err != nil {
			return err
		}
		for i, s := range stored {
			size += s.Size
			leads[i].then(s.Record)
		}
	}
	return o.err
}

func (o *origins) ask(key core.Key, then func(core.Record)) {
	if o.asked++; o.asked <= maskRecords {
		o.queue = append(o.queue, lead{key, then})
	}
}

// follow reads each record once, and all that it leads to.
func (o *origins) follow(keys ...core.Key) {
	for _, key := range keys {
		if !o.seen[key] {
			o.seen[key] = true
			o.ask(key, func(record core.Record) { o.read(key, record) })
		}
	}
}

// hiding returns what to do if the origin of some copies cannot be read.
func (o *origins) hiding(copies ...any) func() { return func() { o.gather(copies, true) } }

func (o *origins) read(key core.Key, record core.Record) {
	switch r := record.(type) {
	case *core.Run:
		o.readRun(r)
	case *core.Event:
		o.readEvent(r)
	case *core.Entity:
		o.learn(r.Data)
		o.follow(core.PageKey(r.ID, 1))
	case *core.Page:
		for _, e := range r.Entries {
			o.readEntry(key.ID, r.At, e)
		}
	case *core.DeadLetter:
		event := core.EventKey(r.Source, r.Event)
		if o.follow(event); r.Raw != nil {
			o.learn(r.Raw.Envelope, r.Raw.Body)
		} else if len(r.Consumers) > 0 && r.Consumers[0].Kind == core.EntityConsumer {
			o.followMoved(event, o.hiding(r.Reason))
		}
	}
}

func (o *origins) readRun(r *core.Run) {
	o.follow(r.EventKey())
	for n := range r.Pages {
		o.follow(core.PageKey(r.ID, n+1))
	}
	switch {
	case r.Kind == program.MachineKind: // Its first entry has the entity's data.
		o.followMoved(r.EventKey(), func() {
			o.ask(core.PageKey(r.ID, 1), func(record core.Record) {
				if page, ok := record.(*core.Page); ok {
					o.gather(decoded(page.Entries[0].Output), true)
				}
			})
		})
	case r.Kind == program.NotificationKind && (r.Part > 0 || r.Telling.AckedBy != ""):
		// It may name another receiver of the event, who is in the first entry of that one's run.
		o.followKeepers(r.EventKey(), core.Runs, func(run core.Key) { o.follow(core.PageKey(run.ID, 1)) })
	}
}

func (o *origins) readEvent(e *core.Event) {
	o.learn(e.Data)
	key, ok := runhistory.Origin(e)
	if !ok {
		return
	}
	lost := func() { o.gather(copiesIn(e), true) }
	o.follow(key)
	o.ask(key, func(origin core.Record) {
		if !runhistory.Deleted(origin, e) {
			if entity, ok := origin.(*core.Entity); ok {
				o.followPast(core.PageKey(entity.ID, entity.Pages), lost)
			}
		} else if key.Table != core.Runs || time.Since(key.ID.Time().Go()) < o.Limits.Retain {
			// Retention takes every run in the end, and to hide for that would blank each old entity that a run has fired at.
			lost()
		}
	})
}

// copiesIn is the part of one of Baton's own events that may hold users' data.
func copiesIn(e *core.Event) any {
	data := decoded(e.Data)
	if fields, ok := data.(map[string]any); ok && e.Cause.Echoes > 0 && e.Cause.Hops == 0 { // It is an announcement.
		return []any{fields["key"], fields["data"], fields["reason"]}
	}
	return data
}

func (o *origins) readEntry(owner core.ID, at core.Time, e *core.Entry) {
	o.learn(e.Input, e.Output)
	o.followGathered(e)
	switch {
	case e.Move != nil:
		if e.Output != nil || e.Move.From == "" { // Other events gave the entity neither data nor its key.
			o.follow(core.EventKey(e.Move.Source, e.Move.ID))
		}
	case e.Event != "":
		o.follow(core.Key{Table: core.Events, Name: e.Event})
	case e.QuotesEntity():
		events, err := o.Store.EventsBetween(o.ctx, core.FirstID(at), core.FirstID(at+1))
		if err != nil {
			o.err = err
		}
		lost, found := o.hiding(e.Note), false
		for _, event := range events {
			if event.Cause.Run == owner {
				found = true
				o.followMoved(event.Key(), lost)
			}
		}
		if !found {
			lost()
		}
	}
}

// followGathered reads the runs that gave a digest its lines. Retention takes them before a later copy of it.
func (o *origins) followGathered(e *core.Entry) {
	hidden := false
	for _, run := range e.Gathered {
		o.follow(core.RunKey(run))
		o.ask(core.RunKey(run), func(record core.Record) {
			if record == nil && !hidden {
				hidden = true
				o.gather(decoded(e.Output), true)
			}
		})
	}
}

// followKeepers visits the records of one table that an event has started or touched.
func (o *origins) followKeepers(event core.Key, table core.Table, visit func(core.Key)) {
	o.ask(event, func(record core.Record) {
		if e, ok := record.(*core.Event); ok {
			for _, key := range e.KeptBy() {
				if key.Table == table {
					visit(key)
				}
			}
		}
	})
}

// followMoved reads the past of the entities that were offered an event.
func (o *origins) followMoved(event core.Key, lost func()) {
	o.followKeepers(event, core.Pages, func(page core.Key) { o.followPast(page, lost) })
}

func (o *origins) followEntity(key core.Key, lost func()) {
	o.ask(key, func(record core.Record) {
		if e, _ := record.(*core.Entity); e.Exists() {
			o.followPast(core.PageKey(e.ID, e.Pages), lost)
		} else {
			lost()
		}
	})
}

// followPast reads an entity's history up to a page.
func (o *origins) followPast(last core.Key, lost func()) {
	if o.follow(core.PageKey(last.ID, 1)); last.N > maskPages {
		lost()
		return
	}
	o.ask(last, func(page core.Record) {
		if page == nil {
			lost()
			return
		}
		for n := range last.N {
			o.follow(core.PageKey(last.ID, n+1))
		}
	})
}

// decoded gives nil for what is not JSON.
func decoded(document []byte) any {
	value, _ := expr.Decode(document)
	return value
}
