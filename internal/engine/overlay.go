package engine

import (
	"context"
	"slices"

	"baton.example/baton/internal/core"
)

// overlay is the core's view during a batch: the batch's own writes over what
// was loaded or cached. It remembers what was read, for the store to check.
type overlay struct {
	cached *cache
	slots  map[core.Key]*slot
	order  []*slot
	// woken lists the tasks that the batch has served.
	woken []core.Task
}

type slot struct {
	key  core.Key
	base Stored
	// record is base.Record until the batch writes another.
	record        core.Record
	read, written bool
}

// Get implements core.View.
func (o *overlay) Get(key core.Key) (core.Record, bool) {
	s := o.find(key)
	if s == nil {
		return nil, false
	}
	s.read = true
	return s.record, true
}

func (o *overlay) find(key core.Key) *slot {
	if s := o.slots[key]; s != nil {
		return s
	}
	if stored, ok := o.cached.get(key); ok {
		return o.add(key, stored)
	}
	return nil
}

func (o *overlay) add(key core.Key, base Stored) *slot {
	s := &slot{key: key, base: base, record: base.Record}
	o.slots[key], o.order = s, append(o.order, s)
	return s
}

func (o *overlay) write(w core.Write) {
	s := o.slots[w.Key]
	if s == nil {
		s = o.add(w.Key, Stored{})
	}
	s.record, s.written = w.Record, true
}

// presumeNew takes the events among the keys for absent, without asking the
// store. If one is not, the commit conflicts, as with any stale read.
func (o *overlay) presumeNew(keys []core.Key) {
	for _, key := range keys {
		if key.Table == core.Events && o.find(key) == nil {
			o.add(key, Stored{})
		}
	}
}

// load fetches those of the keys that are not at hand, with one read of the store.
func (o *overlay) load(ctx context.Context, config *Config, keys []core.Key) error {
	var lacking []core.Key
	for _, key := range keys {
		if o.find(key) != nil {
			continue
		}
		s := o.add(key, Stored{})
		if key.Table != core.Programs {
			lacking = append(lacking, key)
			continue
		}
		kind, name, revision := key.Definition()
		past, err := config.Catalogs.At(ctx, kind, name, revision)
		if err != nil {
			return err
		}
		o.fillSlot(s, Stored{Record: &core.Pinned{Catalog: past}, Version: 1, Size: pinnedSize})
	}
	if lacking == nil {
		return nil
	}
	loaded, err := config.Store.Load(ctx, lacking)
	for i, stored := range loaded {
		o.fillSlot(o.slots[lacking[i]], stored)
	}
	return err
}

func (o *overlay) fillSlot(s *slot, stored Stored) {
	s.base, s.record = stored, stored.Record
	if stored.Record != nil {
		o.cached.put(s.key, stored)
	}
}

// pinnedSize stands in for the size of a compiled flow.
const pinnedSize = 8 << 10

// collect turns the overlay into writes, checks and changes to the task index.
func (o *overlay) collect(out *Batch) {
	// A task that was served is written afresh if it is still wanted, which ends
	// the store's hold on it and clears away any that no record accounts for.
	served := make(map[core.Task]bool, len(o.woken))
	for _, task := range o.woken {
		served[task] = true
	}
	out.Writes, out.Done = make([]Write, 0, len(o.order)), slices.Clone(o.woken)
	for _, s := range o.order {
		check := Check{s.key, s.base.Version}
		switch {
		case s.written && (s.record != nil || s.base.Record != nil):
			write := Write{Check: check, Record: s.record, Before: s.base.Record}
			if s.record != nil {
				write.Body = core.Marshal(s.record)
			}
			out.Writes = append(out.Writes, write)
		case !s.read || s.key.Table.Advisory() || s.key.Table.Stable() && s.record != nil:
			continue
		default:
			out.Checks = append(out.Checks, check)
		}
		before, after := core.Tasks(s.key, s.base.Record), core.Tasks(s.key, s.record)
		for _, task := range before {
			if !served[task] && !slices.Contains(after, task) {
				out.Done = append(out.Done, task)
			}
		}
		for _, task := range after {
			if served[task] || !slices.Contains(before, task) {
				out.New = append(out.New, task)
			}
		}
	}
}

// forget drops from the cache all that the batch saw and that may have changed,
// and returns the keys.
func (o *overlay) forget() (keys []core.Key) {
	for _, s := range o.order {
		if s.read && (s.written || !s.key.Table.Stable()) {
			o.cached.drop(s.key)
			keys = append(keys, s.key)
		}
	}
	return keys
}
