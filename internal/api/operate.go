package api

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"

	"github.com/danielgtaylor/huma/v2"

	"baton.example/baton/internal/auth"
	"baton.example/baton/internal/core"
	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/program"
)

// Comment is the body of an operation that needs nothing else.
type Comment struct {
	Comment string   `json:"comment,omitempty" maxLength:"1000" doc:"A note for the history and the audit log."`
	Waits   []string `json:"waits,omitempty" doc:"Ids from the run's waiting. If one of them is over, the answer is 409. Skip and approve touch no others."`
}

// Skip is the body of skip.
type Skip struct {
	Comment
	Step   string          `json:"step,omitempty" doc:"Which step, if several are waiting."`
	Output json.RawMessage `json:"output,omitempty" doc:"What later steps see as the step's output."`
}

// Decision is the body of approve.
type Decision struct {
	Comment
	Step     string `json:"step,omitempty" doc:"Which step, if several are waiting."`
	Approved *bool  `json:"approved,omitempty" doc:"True unless given."`
}

// Migration is the body of migrate.
type Migration struct {
	Comment
	Version  int64             `json:"version,omitempty" minimum:"0" doc:"The version of the run's own definition to move to, instead of a revision."`
	Revision int64             `json:"revision,omitempty" minimum:"0" doc:"The revision to move to; the current one unless given."`
	Mapping  map[string]string `json:"mapping,omitempty" doc:"Renamed steps, from old id to new."`
}

// operand is the body of an operation.
type operand interface{ message() core.Operate }

func (b Comment) message() core.Operate { return core.Operate{Comment: b.Comment, Waits: b.Waits} }

func (b Skip) message() core.Operate {
	m := b.Comment.message()
	m.Step, m.Output = b.Step, b.Output
	return m
}

func (b Decision) message() core.Operate {
	m := b.Comment.message()
	m.Step, m.Approved = b.Step, b.Approved == nil || *b.Approved
	return m
}

func (b Migration) message() core.Operate {
	m := b.Comment.message()
	m.Revision, m.Mapping = b.Revision, b.Mapping
	return m
}

// Report says what became of each run or dead letter that a bulk operation reached.
type Report struct {
	Done    []string  `json:"done"`
	Refused []Refused `json:"refused"`
	Started []string  `json:"started,omitempty" doc:"The new runs of a resend, in the order of done."`
	DryRun  bool      `json:"dry_run,omitempty" doc:"Nothing was changed: done lists what would have been."`
	Next    Cursor    `json:"next" nullable:"true" doc:"Repeat the request with this cursor until it is null."`
}

// NewReport returns a report whose lists are empty, not null.
func NewReport() Report { return Report{Done: []string{}, Refused: []Refused{}} }

// Refused is something that an operation left as it was.
type Refused struct {
	ID     string `json:"id"`
	Reason string `json:"reason"`
}

func (s *Server) operationRoutes() {
	s.routeOperation[Comment](core.OpRetry, "Go on from where a run failed")
	s.routeOperation[Skip](core.OpSkip, "Pass over the step at which a run is held")
	s.routeOperation[Comment](core.OpCancel, "Stop a run, and undo what it did")
	s.routeOperation[Comment](core.OpPause, "Hold a run where it is")
	s.routeOperation[Comment](core.OpResume, "Let a paused run go on")
	s.routeOperation[Decision](core.OpApprove, "Answer a run's approve step")
	s.routeOperation[Migration](core.OpMigrate, "Move a run to another version")
	s.routeOperation[Comment](core.OpAck, "Acknowledge a notification, which ends its escalation")
	s.routeOperation[Comment](core.OpResend, "Tell a notification's receiver again, in a new run")
}

type operateOne[Body operand] struct {
	ByID
	OrDryRun
	Body *Body
}

type operateMany[Body operand] struct {
	BulkFilter
	Paging
	OrDryRun
	Body *Body
}

// BulkFilter is a RunFilter that cannot match every run by accident.
type BulkFilter struct{ RunFilter }

// Resolve implements huma.Resolver. An empty value is most often a script's unset variable.
func (f *BulkFilter) Resolve(ctx huma.Context) (faults []error) {
	url := ctx.URL()
	for name, values := range url.Query() {
		if name != "cursor" && (values[0] == "" || len(values) > 1) {
			faults = append(faults, &huma.ErrorDetail{Location: "query." + name, Message: "give one value that is not empty, or leave it out"})
		}
	}
	if f.RunFilter == (RunFilter{}) {
		faults = append(faults, &huma.ErrorDetail{Location: "query", Message: "choose runs by name, status or key"})
	}
	return faults
}

// routeOperation adds an operation for one run, and for all that match a filter.
func (s *Server) routeOperation[Body operand](op core.Operation, summary string) {
	verb := string(op)
	s.typed(route{pattern: "POST " + Prefix + "/runs/{id}/" + verb, needs: auth.Operate, id: verb + "Run", summary: summary},
		func(ctx context.Context, in *operateOne[Body]) (Run, error) {
			message, err := s.operateMessage(ctx, op, in.Body)
			if err != nil {
				return Run{}, err
			}
			if message.Run, err = in.parse(); err != nil {
				return Run{}, err
			}
			if version := versionIn(in.Body); version != 0 {
				run, err := s.awaitRun(ctx, message.Run, 0)
				if err == nil {
					message.Revision, err = s.revisionOf(ctx, run, version)
				}
				if err != nil {
					return Run{}, err
				}
			}
			reply, err := s.apply(ctx, in.wrap(message))
			if err != nil {
				return Run{}, err
			}
			return s.describeRun(ctx, reply.(*core.Run))
		})
	s.typed(route{pattern: "POST " + Prefix + "/runs/" + verb, needs: auth.Operate, id: verb + "Runs", summary: summary + ", in bulk"},
		func(ctx context.Context, in *operateMany[Body]) (Report, error) {
			message, err := s.operateMessage(ctx, op, in.Body)
			if err != nil {
				return Report{}, err
			}
			in.live = !op.AppliesToEnded()
			return s.operateMany(ctx, message, versionIn(in.Body), in.RunFilter, in.Paging, in.OrDryRun)
		})
}

// operateMessage returns the message for a body, which may be absent, with no run filled in.
func (s *Server) operateMessage[Body operand](ctx context.Context, op core.Operation, body *Body) (core.Operate, error) {
	if body == nil {
		body = new(Body)
	}
	message := (*body).message()
	message.Op, message.By = op, callerOf(ctx).Name
	if message.Revision != 0 && versionIn(body) != 0 {
		return message, problemf(http.StatusUnprocessableEntity, "give a version or a revision to move to, not both")
	}
	if len(message.Output) > 0 {
		if err := expr.Validate(message.Output, s.Limits.Nesting); err != nil {
			return message, problemf(http.StatusUnprocessableEntity, "output: %v", err)
		}
	}
	return message, nil
}

func (s *Server) operateMany(ctx context.Context, message core.Operate, version int64, filter RunFilter, paging Paging, how OrDryRun) (Report, error) {
	report := NewReport()
	if version != 0 && filter.Name == "" {
		return report, problemf(http.StatusUnprocessableEntity, "each definition counts its own versions, so choose the runs by name")
	}
	runs, next, err := s.findRuns(ctx, filter, paging)
	if filter.Status == "" { // Of the runs that have ended, only notifications take any operation.
		runs = slices.DeleteFunc(runs, func(run *core.Run) bool { return run.Status.Final() && run.Kind != program.NotificationKind })
	}
	if report.Next, report.DryRun = next, how.DryRun; err != nil || len(runs) == 0 {
		return report, err
	}
	messages, revisions := make([]core.Message, len(runs)), map[program.Kind]int64{}
	for i, run := range runs {
		if version != 0 && revisions[run.Kind] == 0 {
			if revisions[run.Kind], err = s.revisionOf(ctx, run, version); err != nil {
				return report, err
			}
		}
		one := message
		one.Run, one.Revision = run.ID, cmp.Or(revisions[run.Kind], message.Revision)
		messages[i] = how.wrap(one)
	}
	replies, err := s.Engine.Do(ctx, messages...)
	for i, reply := range replies {
		if id := runs[i].ID.String(); reply.Err == nil {
			report.Done = append(report.Done, id)
			if message.Op == core.OpResend && !how.DryRun {
				report.Started = append(report.Started, reply.Value.(*core.Run).ID.String())
			}
		} else {
			report.Refused = append(report.Refused, Refused{id, reply.Err.Error()})
		}
	}
	return report, err
}

// OrDryRun holds the query parameter that every operation takes.
type OrDryRun struct {
	DryRun bool `query:"dry_run" doc:"Say what would be done and what refused, and change nothing."`
}

func (r OrDryRun) wrap(message core.Operate) core.Message {
	if r.DryRun {
		return core.Rehearse{Operate: message}
	}
	return message
}

// versionIn returns the version that a body asks to migrate to, or zero.
func versionIn(body any) int64 {
	if migration, _ := body.(*Migration); migration != nil {
		return migration.Version
	}
	return 0
}

// revisionOf returns a revision in which a run's definition has a version: the
// current one if it can, and otherwise that of the version's save.
func (s *Server) revisionOf(ctx context.Context, run *core.Run, version int64) (int64, error) {
	d, err := s.Registry.Get(ctx, run.Kind.String(), run.Name, version)
	catalog := s.Registry.Current()
	if header, _ := catalog.Header(run.Kind, run.Name); header.Version == version {
		return catalog.Revision, err
	}
	return d.Revision, err
}
