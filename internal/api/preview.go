package api

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/intake"
	"baton.example/baton/internal/program"
	"baton.example/baton/internal/sim"
)

// maxRehearsalRounds ends the preview of a chain that goes round and round.
const maxRehearsalRounds = 10_000

// Rehearsal asks for a preview.
type Rehearsal struct {
	Notification
	Outputs map[string]json.RawMessage `json:"outputs,omitempty" doc:"By step id, the outputs of the chain's own calls, which a preview does not make."`
}

// Preview is what a notification would send.
type Preview struct {
	Messages []PreviewMessage `json:"messages" doc:"One for each receiver."`
}

// PreviewMessage is what one receiver would be told.
type PreviewMessage struct {
	Receiver string    `json:"receiver"`
	Title    string    `json:"title"`
	Body     string    `json:"body"`
	Route    []string  `json:"route" doc:"The channels that can reach the receiver, in order."`
	Unrouted string    `json:"unrouted,omitempty" doc:"Why the other channels cannot."`
	Requests []Request `json:"requests" doc:"What each channel would be given, if those before it failed."`
	Stopped  string    `json:"stopped,omitempty" doc:"Why nothing would be sent."`
}

// Request is what a channel is given to send.
type Request struct {
	Channel string          `json:"channel"`
	With    json.RawMessage `json:"with"`
}

type previewInput struct {
	Named
	Body Rehearsal
}

// rehearsal plays one notification on the real core, in a world of its own.
type rehearsal struct {
	*sim.Sim
	outputs  map[string]json.RawMessage
	runs     []core.ID
	requests map[core.ID][]Request
}

func (s *Server) preview(ctx context.Context, in *previewInput) (Preview, error) {
	catalog, err := s.latest(ctx)
	if err != nil {
		return Preview{}, err
	}
	body, _ := json.Marshal(in.Body.Notification) // It has just been read from JSON.
	notify, err := intake.Notify(body, s.Limits)
	if err != nil {
		return Preview{}, err
	}
	for step, output := range in.Body.Outputs {
		if err := expr.Validate(output, s.Limits.Nesting); err != nil {
			return Preview{}, problemf(http.StatusUnprocessableEntity, "the output of %.80q: %v", step, err)
		}
	}
	r := rehearsal{Sim: sim.New(time.Now()), outputs: in.Body.Outputs, requests: map[core.ID][]Request{}}
	r.Limits, r.Observe, notify.Name = s.Limits, r.noteInbox, in.Name
	r.Install(catalog)
	reply, err := r.Do(notify)
	if err != nil {
		return Preview{}, err
	}
	r.runs = reply.(core.Accepted).Runs
	for range maxRehearsalRounds {
		if ctx.Err() != nil || !r.goOn() {
			break
		}
	}
	return Preview{each(r.runs, r.messageOf)}, ctx.Err()
}

func (r *rehearsal) noteInbox(change core.Change) {
	for _, write := range change.Writes {
		if item, ok := write.Record.(*core.InboxItem); ok {
			with := map[string]any{"to": map[string]any{"id": write.Key.Name}, "title": item.Title, "body": item.Body}
			r.requests[item.Run] = append(r.requests[item.Run], Request{program.Inbox, expr.Encode(with)})
		}
	}
}

// goOn answers a call or lets time pass, and reports whether there was anything to wait for.
func (r *rehearsal) goOn() bool {
	if len(r.Calls) > 0 {
		r.answer(r.Calls[0])
		return true
	}
	var next core.Time
	for _, id := range r.runs {
		run := r.Run(id)
		for _, t := range run.Threads {
			// A sleep after the route is an escalation's, which is another message.
			held := t.Wait == core.PutOff || t.Wait == core.Queued || t.Wait == core.Sleeping && run.Telling.Route.IsZero()
			if held && !settled(run.Status) && (next == 0 || t.Due < next) {
				next = t.Due
			}
		}
	}
	if next == 0 {
		return false
	}
	r.Now = max(r.Now, next) // A leap spares the ticks of every cron on the way.
	r.Advance(0)
	return true
}

// answer fails every send, so that the chain shows what it would try next.
func (r *rehearsal) answer(call core.Call) {
	output, given := r.outputs[call.Step]
	with, _ := call.With.(map[string]any)
	switch name, _ := with["channel"].(string); {
	case call.Action == "channel":
		r.requests[call.Run] = append(r.requests[call.Run], Request{name, expr.Encode(with)})
		r.Answer(call, nil, &core.Failure{Message: "a preview sends nothing"})
	case given:
		r.Answer(call, output, nil)
	default:
		r.Answer(call, nil, &core.Failure{Message: fmt.Sprintf("a preview makes no calls: give the output of %s in outputs", call.Step)})
	}
}

func (r *rehearsal) messageOf(id core.ID) PreviewMessage {
	run := r.Run(id)
	// read decodes what the core has just written, and returns the entry's note.
	read := func(ref core.Ref, into any) string {
		if ref.IsZero() {
			return ""
		}
		entry := r.Records[core.PageKey(id, ref.Page)].(*core.Page).Entries[ref.Index]
		_ = json.Unmarshal(entry.Output, into)
		return entry.Note
	}
	var text rendered
	read(run.Telling.Message, &text)
	m := PreviewMessage{Receiver: run.Receiver, Title: text.Title, Body: text.Body, Route: []string{}, Requests: append([]Request{}, r.requests[id]...)}
	if m.Unrouted = read(run.Telling.Route, &m.Route); len(m.Requests) == 0 {
		m.Stopped = r.whyStopped(run)
	}
	return m
}

// whyStopped looks to the history for a run that has no reason yet, because it goes on to escalate.
func (r *rehearsal) whyStopped(run *core.Run) string {
	for n := run.Pages; n > 0 && run.Reason == ""; n-- {
		for _, e := range r.Records[core.PageKey(run.ID, n)].(*core.Page).Entries {
			if e.Outcome == core.StepFailed || e.Outcome == core.StepStopped {
				return e.Note
			}
		}
	}
	if run.Reason == "" {
		return "the run would be " + run.Status.String()
	}
	return run.Reason
}
