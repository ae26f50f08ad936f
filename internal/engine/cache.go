package engine

import "baton.example/baton/internal/core"

// generationBytes is half of the memory that the cache may use.
const generationBytes = 10 << 20

// cache keeps recently used records, so that a run's next step seldom reads the
// database. It may be stale: every commit checks the versions that it relied on.
// When the young generation is full, the old one is dropped whole.
type cache struct {
	young, old map[core.Key]Stored
	bytes      int
}

// weight estimates the memory of a record with its JSON parsed.
func weight(s Stored) int { return 400 + 4*s.Size }

func (c *cache) get(key core.Key) (Stored, bool) {
	stored, ok := c.young[key]
	if !ok {
		if stored, ok = c.old[key]; ok {
			c.put(key, stored)
		}
	}
	return stored, ok
}

func (c *cache) put(key core.Key, stored Stored) {
	c.drop(key)
	if event, ok := stored.Record.(*core.Event); key.Table.Advisory() || ok && event.Answer != nil && event.Answer.Run == 0 {
		return // No run will read such an event.
	}
	if c.young == nil || c.bytes > generationBytes {
		c.young, c.old, c.bytes = map[core.Key]Stored{}, c.young, 0
	}
	c.young[key] = stored
	c.bytes += weight(stored)
}

func (c *cache) drop(key core.Key) {
	if stored, ok := c.young[key]; ok {
		c.bytes -= weight(stored)
		delete(c.young, key)
	} else {
		delete(c.old, key)
	}
}

// adopt brings the cache up to date with a committed batch.
func (c *cache) adopt(batch *Batch) {
	// Only an unfinished run reads its history. The rest of the room goes to those that wait.
	live := map[core.ID]bool{}
	var ended []*core.Run
	for _, w := range batch.Writes {
		if run, ok := w.Record.(*core.Run); ok && run.Status.Final() {
			ended = append(ended, run)
		} else if ok {
			live[run.ID] = true
		}
	}
	for _, w := range batch.Writes {
		switch table := w.Key.Table; {
		case w.Record == nil || table == core.Runs && !live[w.Key.ID]:
			c.drop(w.Key)
		case table != core.Pages:
			c.put(w.Key, Stored{w.Record, batch.Stamp, len(w.Body)})
		case live[w.Key.ID]:
			c.put(w.Key, Stored{w.Record, 1, len(w.Body)})
		}
	}
	for _, run := range ended {
		c.drop(run.EventKey())
		for n := run.Pages; n > max(0, run.Pages-32); n-- {
			c.drop(core.PageKey(run.ID, n))
		}
	}
}
