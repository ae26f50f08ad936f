package api

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"time"

	"baton.example/baton/internal/auth"
	"baton.example/baton/internal/core"
	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/program"
	"baton.example/baton/internal/store"
)

const (
	// MaxWait is the longest that one request waits for a run.
	MaxWait = time.Minute
	// pollInterval is how soon a wait notices that another node has ended its run.
	pollInterval = 500 * time.Millisecond
)

// Run is one execution of a flow, of a transition's steps, or of a notification for one receiver.
type Run struct {
	ID        string          `json:"id"`
	Kind      string          `json:"kind"`
	Name      string          `json:"name"`
	Version   int64           `json:"version"`
	Revision  int64           `json:"revision" doc:"The revision of the definitions that the run uses."`
	Key       string          `json:"key"`
	State     string          `json:"state,omitempty" doc:"The state of the entity after the transition whose steps these are."`
	Row       int             `json:"row,omitempty" doc:"That transition's row, counted from 1."`
	Receiver  string          `json:"receiver,omitempty" doc:"The id, phone or email of a notification's receiver."`
	AckedBy   string          `json:"acked_by,omitempty" doc:"Who acknowledged the notification."`
	Status    string          `json:"status" enum:"running,waiting,paused,failed,succeeded,undone,cancelled,suppressed,expired"`
	Reason    string          `json:"reason" doc:"Why the run failed, or ended other than by succeeding."`
	Output    json.RawMessage `json:"output"`
	Started   time.Time       `json:"started"`
	Updated   time.Time       `json:"updated"`
	Waiting   []Wait          `json:"waiting,omitempty"`
	BlockedBy string          `json:"blocked_by,omitempty" doc:"The run that holds the key for which this one is queued."`
	Cause     string          `json:"cause,omitempty" doc:"The run that raised the event which started this one."`
	TraceID   string          `json:"trace_id" doc:"The id of its W3C trace."`
}

// Settled reports whether the run has ended or failed.
func (r Run) Settled() bool {
	status, err := core.ParseStatus(r.Status)
	return err == nil && settled(status)
}

func settled(status core.Status) bool { return status.Final() || status == core.Failed }

// Wait is one thing that a run waits for.
type Wait struct {
	ID      string    `json:"id,omitempty" doc:"Names this wait in an operation. Another item, or another visit to the step, has another."`
	For     string    `json:"for" doc:"One of turn, timer, lane, call, event, approval, children, operator, key and slot."`
	Step    string    `json:"step,omitempty"`
	Flow    string    `json:"flow,omitempty"`
	Item    *int      `json:"item,omitempty"`
	Until   time.Time `json:"until,omitzero" doc:"When the wait ends at the latest; for a lane, the earliest time to call, until that has passed."`
	HeldBy  string    `json:"held_by,omitempty" enum:"room,breaker,operator" doc:"Why a call that is due still waits in its lane."`
	Lane    string    `json:"lane,omitempty"`
	Title   string    `json:"title,omitempty" doc:"What an approval asks."`
	Attempt int       `json:"attempt,omitempty"`
}

// RunDetail is a run with the event that started it and a page of its history.
type RunDetail struct {
	Run
	Event   *Event          `json:"event,omitempty" doc:"Its data is in payload. Later pages of history leave both out."`
	Payload json.RawMessage `json:"payload,omitempty"`
	Caused  []string        `json:"caused,omitempty" doc:"The runs that its first 50 events started or woke."`
	History []Entry         `json:"history" doc:"Oldest first."`
	Next    Cursor          `json:"next" nullable:"true" doc:"The cursor of the next page of history, or null after the last."`
}

// RunFilter holds the query parameters that choose runs.
type RunFilter struct {
	Name    string `query:"name"`
	Status  string `query:"status"`
	Key     string `query:"key"`
	Awaits  string `query:"awaits" enum:"approval,ack" doc:"Only runs that wait for this from a person."`
	Version int64  `query:"version" minimum:"1" doc:"It needs name. A page may be short, or empty, and still have a next."`

	// live leaves out the runs that have ended, unless Status asks for them.
	live bool
}

var awaited = map[string]core.Awaits{"approval": core.Approval, "ack": core.Acknowledgement}

type runsInput struct {
	RunFilter
	Paging
}

type runInput struct {
	ByID
	HistoryPaging
	Wait string `query:"wait" example:"5s" doc:"Wait this long, up to 1m, for the run to end or fail."`
}

func (s *Server) runRoutes() {
	s.typed(route{pattern: "GET " + Prefix + "/runs", needs: auth.Read, id: "listRuns", summary: "List runs"}, s.listRuns)
	s.typed(route{pattern: "GET " + Prefix + "/runs/{id}", needs: auth.Read, id: "getRun", summary: "Get a run with its history"}, s.getRun)
}

func noRun(id core.ID) error { return problemf(http.StatusNotFound, "there is no run %s", id) }

func (s *Server) findRuns(ctx context.Context, filter RunFilter, paging Paging) (runs []*core.Run, next Cursor, err error) {
	query := store.RunFilter{Name: filter.Name, Key: filter.Key, Awaits: awaited[filter.Awaits], Live: filter.live}
	if filter.Version != 0 && filter.Name == "" {
		return nil, "", problemf(http.StatusUnprocessableEntity, "each definition counts its own versions, so give a name with the version")
	}
	if filter.Status != "" {
		if query.Status, err = core.ParseStatus(filter.Status); err != nil {
			return nil, "", problemf(http.StatusUnprocessableEntity, "%v", err)
		}
	}
	runs, next, err = paged(paging, func(run *core.Run) int64 { return int64(run.ID) }, func(before int64, limit int) ([]*core.Run, error) {
		return s.Store.Runs(ctx, query, core.ID(before), limit)
	})
	// No index has the version, which would cost every run a longer entry.
	return slices.DeleteFunc(runs, func(run *core.Run) bool { return filter.Version != 0 && run.Version != filter.Version }), next, err
}

func (s *Server) listRuns(ctx context.Context, in *runsInput) (List[Run], error) {
	runs, next, err := s.findRuns(ctx, in.RunFilter, in.Paging)
	if err != nil {
		return List[Run]{}, err
	}
	// A run's Bytes bounds what is read to show its output.
	var size int64
	for i, run := range runs {
		if !run.Output.IsZero() {
			size += run.Bytes
		}
		if size > pageBytes && i+1 < len(runs) {
			runs, next = runs[:i+1], cursorBefore(int64(run.ID))
			break
		}
	}
	items, err := s.describeRuns(ctx, runs...)
	return List[Run]{items, next}, err
}

func (s *Server) getRun(ctx context.Context, in *runInput) (detail RunDetail, err error) {
	id, err := in.parse()
	if err != nil {
		return detail, err
	}
	var wait time.Duration
	if in.Wait != "" {
		if wait, err = expr.Duration(in.Wait); err != nil || wait < 0 || wait > MaxWait {
			return detail, problemf(http.StatusUnprocessableEntity, "wait is a duration such as 5s, of at most %s", expr.FormatDuration(MaxWait))
		}
	}
	run, err := s.awaitRun(ctx, id, wait)
	if err != nil {
		return detail, err
	}
	if detail.Run, err = s.describeRun(ctx, run); err != nil {
		return detail, err
	}
	if in.Cursor == "" {
		event, err := s.load[*core.Event](ctx, run.EventKey())
		if err != nil {
			return detail, err
		}
		if event != nil {
			detail.Event, detail.Payload = eventOf(event), event.Data
		}
		if detail.Caused, err = s.caused(ctx, run); err != nil {
			return detail, err
		}
	}
	detail.History, detail.Next, err = s.readHistory(ctx, history{run.ID, run.Pages, run.Bytes / max(run.Pages, 1)}, in.HistoryPaging,
		func(at core.Time, e *core.Entry) Entry { return entryOf(run.ID, at, e) })
	return detail, err
}

// awaitRun returns a run once it has settled, or as it stands when the wait is over.
func (s *Server) awaitRun(ctx context.Context, id core.ID, wait time.Duration) (*core.Run, error) {
	// The watch comes before the first read, so that an end between them is not missed.
	ended, release := s.Engine.Watch(id)
	defer release()
	for deadline := time.Now().Add(wait); ; {
		run, err := s.load[*core.Run](ctx, core.RunKey(id))
		left := time.Until(deadline)
		switch {
		case err != nil:
			return nil, err
		case run == nil:
			return nil, noRun(id)
		case settled(run.Status) || left <= 0 || s.draining():
			return run, nil
		}
		select {
		case <-ended:
			ended = nil // If it has been retried already, polling sees the next end.
		case <-time.After(min(left, pollInterval)):
		case <-s.stopping:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (s *Server) describeRun(ctx context.Context, run *core.Run) (Run, error) {
	views, err := s.describeRuns(ctx, run)
	if err != nil {
		return Run{}, err
	}
	return views[0], nil
}

// describeRuns fills in, with one query, what the runs' own records only point to.
func (s *Server) describeRuns(ctx context.Context, runs ...*core.Run) ([]Run, error) {
	views := each(runs, runOf)
	readers := map[core.Key][]int{}
	for i, run := range runs {
		s.explainLanes(run, views[i].Waiting)
		if line, queued := run.KeyLine(); queued {
			readers[line] = append(readers[line], i)
		} else if !run.Output.IsZero() {
			readers[core.PageKey(run.ID, run.Output.Page)] = []int{i}
		}
	}
	if len(readers) == 0 {
		return views, nil
	}
	keys := slices.Collect(maps.Keys(readers))
	stored, err := s.Store.Load(ctx, keys)
	if err != nil {
		return nil, err
	}
	for k, key := range keys {
		for _, i := range readers[key] {
			switch record := stored[k].Record.(type) {
			case *core.Page:
				views[i].Output = record.Entries[runs[i].Output.Index].Output
			case *core.Line:
				if len(record.Holders) > 0 && record.Holders[0] != runs[i].ID {
					views[i].BlockedBy = record.Holders[0].String()
				}
			}
		}
	}
	return views, nil
}

func runOf(run *core.Run) Run {
	return Run{
		ID: run.ID.String(), Kind: run.Kind.String(), Name: run.Name, Version: run.Version, Revision: run.Revision,
		Key: run.Key, Status: run.Status.String(), Reason: run.Reason, Started: run.ID.Time().Go(), Updated: run.Updated.Go(),
		State: run.State, Row: rowOf(run), Receiver: run.Receiver, AckedBy: run.Telling.AckedBy, Cause: optionalID(run.Cause.Run), TraceID: run.Span().TraceID(),
		Waiting: each(run.Waits(), func(w core.WaitInfo) Wait {
			return Wait{w.ID, w.For, w.Step, w.Flow, core.ItemIndex(w.Item), timeOf(w.Until), "", w.Lane, w.Title, w.Attempt}
		}),
	}
}

func rowOf(run *core.Run) int {
	if run.Kind != program.MachineKind {
		return 0
	}
	return run.Part + 1
}
