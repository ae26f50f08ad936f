package store

import (
	"context"
	"database/sql"
	"sync"
	"sync/atomic"
)

// minChurn is the fewest finished tasks that are worth a vacuum.
const minChurn = 2000

// vacuum clears the dead rows of the two tables that churn. Autovacuum looks
// once a minute, by when a busy node has left a hundred thousand of them in
// the way of every search for due tasks.
type vacuum struct {
	churn, threshold atomic.Int64
	wanted           chan struct{}
	cancel           context.CancelFunc
	running          sync.WaitGroup
}

func (v *vacuum) start(pool *sql.DB) {
	var ctx context.Context
	ctx, v.cancel = context.WithCancel(context.Background())
	v.wanted = make(chan struct{}, 1)
	v.threshold.Store(minChurn)
	v.running.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-v.wanted:
				v.run(ctx, pool)
			}
		}
	})
}

func (v *vacuum) stop() {
	if v.cancel != nil {
		v.cancel()
		v.running.Wait()
	}
}

// note counts tasks that have been deleted.
func (v *vacuum) note(rows int) {
	if v.churn.Add(int64(rows)) >= minChurn {
		select {
		case v.wanted <- struct{}{}:
		default:
		}
	}
}

// run ignores errors: autovacuum does the same work, only later.
func (v *vacuum) run(ctx context.Context, pool *sql.DB) {
	if v.churn.Load() < v.threshold.Load() {
		return
	}
	// A vacuum reads whole indexes, so the more runs sleep in them, the rarer it must be.
	var pages int64
	_ = pool.QueryRowContext(ctx, `SELECT pg_indexes_size('live_runs') / 8192`).Scan(&pages)
	if v.threshold.Store(max(minChurn, pages*10)); v.churn.Load() >= v.threshold.Load() {
		v.churn.Store(0)
		_, _ = pool.ExecContext(ctx, `VACUUM (SKIP_LOCKED) tasks, live_runs`)
	}
}
