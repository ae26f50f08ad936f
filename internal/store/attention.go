package store

import (
	"cmp"
	"context"
	"database/sql"
	"math"
	"slices"

	"baton.example/baton/internal/core"
)

// runStatus is the value of a run's status column. Runs that wait for a person
// have codes of their own, below those of the statuses: the index by status then
// lists them, and they stay among the live runs.
func runStatus(status core.Status, awaits core.Awaits) int64 {
	return int64(status) - int64(awaits)*int64(core.Waiting)
}

// statuses lists the values of the status column that the filter picks.
func (f RunFilter) statuses() (codes []int64) {
	for _, status := range core.Statuses {
		if f.Live && f.Status == 0 && status.Final() {
			continue
		}
		for awaits := range core.Acknowledgement + 1 {
			if (awaits == 0 || status <= core.Waiting) && cmp.Or(f.Status, status) == status && cmp.Or(f.Awaits, awaits) == awaits {
				codes = append(codes, runStatus(status, awaits))
			}
		}
	}
	return codes
}

// CountRuns counts the runs that match, up to limit. It ignores the filter's times.
func (db *DB) CountRuns(ctx context.Context, filter RunFilter, limit int) (int, error) {
	return db.inSnapshot(ctx, func(ctx context.Context, tx *sql.Tx) (int, error) {
		s, count := newRunSearch(filter, db.dialect.traits().place), 0
		groups, err := s.groups(ctx, tx, 0, math.MaxInt64, limit)
		for i := 0; err == nil && i < len(groups) && count < limit; i++ {
			var more int
			more, err = scanValue[int](tx.QueryRowContext(ctx, countOf(s.membersQuery()), groups[i].label, groups[i].status, 0, int64(math.MaxInt64), limit-count))
			count += more
		}
		return count, err
	})
}

// HasLiveRuns reports whether a run with a name is unfinished. A failed one is.
func (db *DB) HasLiveRuns(ctx context.Context, name string) (bool, error) {
	count, err := db.CountRuns(ctx, RunFilter{Name: name, Live: true}, 1)
	return count > 0, err
}

// LiveRuns returns up to limit unfinished runs, newest first. Their ids are below before, unless that is zero.
func (db *DB) LiveRuns(ctx context.Context, before core.ID, limit int) ([]*core.Run, error) {
	return db.Runs(ctx, RunFilter{Live: true}, before, limit)
}

func countOf(query string) string { return `SELECT count(*) FROM (` + query + `) AS counted` }

func (db *DB) count(ctx context.Context, query string, args ...any) (int, error) {
	return db.inSnapshot(ctx, func(ctx context.Context, tx *sql.Tx) (int, error) {
		return scanValue[int](tx.QueryRowContext(ctx, countOf(query), args...))
	})
}

// CountDeadLetters counts the dead letters, up to limit.
func (db *DB) CountDeadLetters(ctx context.Context, limit int) (int, error) {
	return db.count(ctx, `SELECT id FROM dead_letters ORDER BY id DESC LIMIT $1`, limit)
}

// Backlog is the tasks of a lane that are due and have not been taken.
type Backlog struct {
	Lane   string
	Tasks  int
	Oldest core.Time
}

// CountDue counts a lane's tasks that are due by a time, up to limit.
func (db *DB) CountDue(ctx context.Context, lane string, by core.Time, limit int) (int, error) {
	return db.count(ctx, `SELECT due FROM tasks WHERE lane = $1 AND due <= $2 ORDER BY due LIMIT $3`, indexed([]byte(lane)), int64(by), limit)
}

// maxBacklogs bounds the lanes that are counted, since runs may choose their hosts.
const maxBacklogs = 100

// Backlogs returns the lanes that are furthest behind, worst first, each counted up to limit.
func (db *DB) Backlogs(ctx context.Context, now core.Time, limit int) ([]Backlog, error) {
	lanes, err := db.Lanes(ctx)
	var backlogs []Backlog
	for lane, due := range lanes {
		if _, ofNode := core.LaneNode(lane); !ofNode && due <= now {
			backlogs = append(backlogs, Backlog{Lane: lane, Oldest: due})
		}
	}
	slices.SortFunc(backlogs, func(a, b Backlog) int { return cmp.Or(cmp.Compare(a.Oldest, b.Oldest), cmp.Compare(a.Lane, b.Lane)) })
	backlogs = backlogs[:min(len(backlogs), maxBacklogs)]
	for i := 0; err == nil && i < len(backlogs); i++ {
		backlogs[i].Tasks, err = db.CountDue(ctx, backlogs[i].Lane, now, limit)
	}
	return backlogs, err
}

// Alarms returns the state of every alert, by name.
func (db *DB) Alarms(ctx context.Context) ([]*core.Alarm, error) {
	return db.list(ctx, scanRecord[*core.Alarm](core.Alarms), `SELECT body FROM cells WHERE family = $1 ORDER BY name`, int64(core.Alarms))
}

// Overdue counts a machine's overdue entities in the states that are picked by their stored names.
func (db *DB) Overdue(ctx context.Context, machine string, picks func(state string) bool) (count int64, err error) {
	totals, err := db.Totals(ctx, machine)
	for _, total := range totals {
		if picks(total.State) {
			count += total.Overdue
		}
	}
	return count, err
}
