package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"time"

	"baton.example/baton/internal/auth"
	"baton.example/baton/internal/core"
	"baton.example/baton/internal/engine"
	"baton.example/baton/internal/intake"
)

const (
	// batchLines and pageBytes bound the part of an import that one commit takes.
	batchLines = 1000
	// maxRefusals bounds the refused lines that a report lists.
	maxRefusals = 10_000
	// busyPause is how long an import gives way to other senders.
	busyPause = 50 * time.Millisecond
)

// Imported says what became of the lines of a file.
type Imported struct {
	Imported   int           `json:"imported"`
	Duplicates int           `json:"duplicates" doc:"Entities that the same line had created before."`
	Refused    int           `json:"refused"`
	Refusals   []RefusedLine `json:"refusals" doc:"The first 10,000 of the refused lines."`
}

// RefusedLine is a line that an import left out.
type RefusedLine struct {
	Line   int    `json:"line"`
	Reason string `json:"reason"`
}

func (i Imported) String() string {
	return fmt.Sprintf("%d imported, %d there already, %d refused", i.Imported, i.Duplicates, i.Refused)
}

func (s *Server) importEntities(r *http.Request, caller auth.Caller) (any, error) {
	machine, err := s.findMachine(r.Context(), r.PathValue("name"))
	if err != nil {
		return nil, err
	}
	act := core.Audit{By: caller.Name, Action: "entity.import", Target: machine.Name}
	return s.importLines(r.Context(), act, intake.Entities(r.Body, s.Limits), func(fire *core.Fire) (size int) {
		fire.Machine, fire.Sender = machine.Name, senderOf(caller)
		return len(fire.Data)
	})
}

// importLines applies a file in batches as it arrives, and audits it as one act, even if it is cut short.
func (s *Server) importLines[M core.Message](
	ctx context.Context, act core.Audit, lines iter.Seq2[intake.Line[M], error], complete func(*M) (size int),
) (Imported, error) {
	job := importer{Server: s, Refusals: []RefusedLine{}}
	var err, unreadable error
	for line, failure := range lines {
		if unreadable = failure; failure != nil {
			break
		}
		if job.lines = append(job.lines, pendingLine{line.Number, line.Err}); line.Err == nil {
			job.size += complete(&line.Message)
			job.messages = append(job.messages, line.Message)
		}
		if len(job.lines) == batchLines || job.size >= pageBytes {
			if err = job.flush(ctx); err != nil {
				break
			}
		}
	}
	if err == nil {
		err = cmp.Or(job.flush(ctx), unreadable)
	}
	if act.At, act.Detail = core.TimeOf(time.Now()), job.String(); err != nil {
		act.Detail += ", and cut short"
	}
	if err = cmp.Or(err, s.Store.AddAudit(context.WithoutCancel(ctx), act)); err != nil {
		problem := s.explain(err)
		problem.Detail += fmt.Sprintf(" (so far %s; it is safe to import the whole file again)", job.Imported)
		return job.Imported, problem
	}
	return job.Imported, nil
}

// importer holds an import's report, and the batch that is being gathered.
type importer struct {
	*Server
	Imported
	lines []pendingLine
	// messages has one for each line without an error.
	messages []core.Message
	size     int
}

type pendingLine struct {
	number int
	err    error
}

func (job *importer) flush(ctx context.Context) error {
	replies, err := job.applyPatiently(ctx)
	if err != nil {
		return err
	}
	for _, line := range job.lines {
		reply := engine.Reply{Err: line.err}
		if line.err == nil {
			reply, replies = replies[0], replies[1:]
		}
		job.note(line.number, reply)
	}
	job.lines, job.messages, job.size = job.lines[:0], nil, 0
	return nil
}

func (job *importer) applyPatiently(ctx context.Context) ([]engine.Reply, error) {
	for len(job.messages) > 0 {
		if replies, err := job.Engine.Do(ctx, job.messages...); !errors.Is(err, engine.ErrBusy) {
			return replies, err
		}
		select {
		case <-time.After(busyPause):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return nil, nil
}

func (job *importer) note(line int, reply engine.Reply) {
	answer, _ := reply.Value.(*core.Answer)
	if answer != nil && answer.Refusal != nil {
		reply.Err = answer.Refusal
	}
	switch {
	case reply.Err != nil:
		if job.Refused++; job.Refused <= maxRefusals {
			job.Refusals = append(job.Refusals, RefusedLine{line, reply.Err.Error()})
		}
	case answer != nil && answer.Duplicate:
		job.Duplicates++
	default:
		job.Imported.Imported++
	}
}
