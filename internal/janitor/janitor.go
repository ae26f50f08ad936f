// Package janitor deletes what has passed the age of retention.
//
// It only finds the candidates. The core decides what may go, in the engine's
// ordinary commits, so a sweep races with nothing.
package janitor

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/engine"
	"baton.example/baton/internal/store"
)

const (
	// sweepEvery is the rest once nothing old is left.
	sweepEvery = 10 * time.Second
	// Counts and statistics hold no payloads and are the past that alerts compare with, so they outlive a short retention.
	minCountsAge = 30 * 24 * time.Hour
	countsEvery  = time.Hour
)

// Engine is what a Janitor needs of an *engine.Engine.
type Engine interface {
	Do(ctx context.Context, messages ...core.Message) ([]engine.Reply, error)
	Status() engine.Status
}

// Janitor applies retention for one node.
type Janitor struct {
	Store  *store.DB
	Engine Engine
	// Retain is the engine's Limits.Retain.
	Retain time.Duration
	Logger *slog.Logger

	// counted is when old counts were last deleted.
	counted time.Time
}

// Run sweeps from time to time, until ctx ends.
func (j *Janitor) Run(ctx context.Context) {
	for rest(ctx, sweepEvery) == nil {
		if err := j.Sweep(ctx, time.Now()); err != nil && ctx.Err() == nil {
			j.Logger.Warn("retention was interrupted, and will go on from there", "error", err)
		}
	}
}

// Sweep goes through all that is old at a time. Nodes that swept together would
// be safe but make each other's commits conflict, so it is left to the eldest.
func (j *Janitor) Sweep(ctx context.Context, now time.Time) error {
	node := j.Engine.Status().Node
	peers, err := j.Store.Peers(ctx, node)
	if err != nil || len(peers) > 0 && peers[0].ID < node {
		return err
	}
	// A run's age counts from its end. With a little grace most have reached it
	// when they are first looked at, and need no timer for a second look.
	grace := min(j.Retain/10, time.Hour)
	if err := j.sweepHistory(ctx, core.FirstID(core.TimeOf(now.Add(-j.Retain-grace)))); err != nil {
		return err
	}
	if now.Sub(j.counted) < countsEvery {
		return nil
	}
	j.counted = now
	before := core.TimeOf(now.Add(-max(j.Retain, minCountsAge)))
	return errors.Join(j.Store.ForgetCounts(ctx, before), j.Store.ForgetStats(ctx, before))
}

// sweepHistory keeps events just behind runs, since an event can go only after the runs that it started.
func (j *Janitor) sweepHistory(ctx context.Context, end core.ID) error {
	p := &pace{counted: settled()}
	for {
		reached, err := j.sweepBatch(ctx, core.Runs, end, p)
		if err != nil {
			return err
		}
		// An event and its runs are made in the same millisecond.
		for to, at := core.FirstID(reached.Time()), core.ID(0); at < to; {
			if at, err = j.sweepBatch(ctx, core.Events, to, p); err != nil {
				return err
			}
		}
		if reached == end {
			return nil
		}
	}
}

// sweepBatch takes the table's cursor one batch toward end, and returns how far the table is done.
func (j *Janitor) sweepBatch(ctx context.Context, table core.Table, end core.ID, p *pace) (core.ID, error) {
	began, sweep := time.Now(), core.Sweep{Table: table}
	stored, err := j.Store.Load(ctx, []core.Key{core.CursorKey(table)})
	if err != nil {
		return 0, err
	}
	if cursor, ok := stored[0].Record.(*core.Cursor); ok {
		sweep.From = cursor.At
	}
	old, err := j.Store.Oldest(ctx, table, sweep.From, end, p.size())
	if err != nil || len(old) == 0 {
		return end, err
	}
	var bytes int64
	for _, record := range old {
		sweep.Keys, sweep.To = append(sweep.Keys, record.Key), record.ID
		if bytes += record.Bytes; bytes > maxBatchBytes {
			break
		}
	}
	replies, err := j.Engine.Do(ctx, sweep)
	if err != nil {
		return 0, err
	}
	if replies[0].Err != nil {
		return 0, replies[0].Err
	}
	took, upTo := time.Since(began), settled()
	made, err := j.Store.Made(ctx, p.counted, upTo)
	if err != nil {
		return 0, err
	}
	p.counted = upTo
	return sweep.To, rest(ctx, p.after(len(sweep.Keys), made, took))
}

// settled is an id below which all is committed, as near as the pace needs: ids are taken before their commit.
func settled() core.ID { return core.FirstID(core.TimeOf(time.Now().Add(-time.Second))) }

func rest(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err()
}
