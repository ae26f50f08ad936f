package engine

import (
	"testing"

	"baton.example/baton/internal/core"
)

func TestTheCacheKeepsOnlyTheHistoryOfUnfinishedRuns(t *testing.T) {
	const run, entity = core.ID(1), core.ID(2)
	var c cache
	commit := func(status core.Status, page int64) {
		c.adopt(&Batch{Stamp: 7, Writes: []Write{
			{Key: core.PageKey(run, page), Record: &core.Page{}},
			{Key: core.PageKey(entity, page), Record: &core.Page{}},
			{Key: core.RunKey(run), Record: &core.Run{ID: run, Status: status, Pages: page}},
		}})
	}
	commit(core.Running, 1)
	for key, version := range map[core.Key]int64{core.RunKey(run): 7, core.PageKey(run, 1): 1, core.PageKey(entity, 1): 0} {
		if stored, _ := c.get(key); stored.Version != version {
			t.Errorf("%v is cached at version %d, want %d", key, stored.Version, version)
		}
	}
	if commit(core.Succeeded, 2); len(c.young) != 0 || c.bytes != 0 {
		t.Errorf("after the run's end the cache holds %v, in %d bytes", c.young, c.bytes)
	}
}
