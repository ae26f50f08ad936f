package core

import (
	"fmt"
	"strings"
	"time"

	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/program"
)

// link performs the steps that only a notification has. Each passes, defers or stops.
func (r *runner) link(v *evaluator, step *program.Step) {
	switch op := step.Op.(type) {
	case *program.Expiry:
		if life := v.duration("expires", op.After); v.err == nil {
			r.Telling.LifeMS = max(life.Milliseconds(), 1)
			r.screen(v.t, step)
		}
	case *program.Blocklist:
		r.Telling.Screened = true
		r.screen(v.t, step)
	case *program.Quiet:
		r.keepQuiet(v.t, step, op)
	case *program.Limit:
		r.limit(v, step, op)
	case *program.Render:
		r.renderMessage(v, step, op)
	case *program.Route:
		r.routeMessage(v, step, op)
	case *program.Send:
		r.fork(v, step, len(op.Ways), &Entry{})
	case *program.Tell:
		r.escalate(v, step, op)
	}
}

func (r *runner) screen(t *Thread, step *program.Step) {
	if r.mayTell(t) {
		r.succeed(t, step, &Entry{})
	}
}

// mayTell makes the checks that the chain has asked for, and stops the notification if one fails.
func (r *runner) mayTell(t *Thread) bool {
	if r.expiredAt(r.Now) {
		r.cannotTell(t, Expired, r.tooLate())
		return false
	}
	if r.Telling.Screened {
		if why := r.blocked(); why != "" {
			r.cannotTell(t, Suppressed, why)
			return false
		}
	}
	return true
}

func (r *runner) expiredAt(at Time) bool {
	return r.Telling.LifeMS != 0 && at > r.Telling.Fresh+Time(r.Telling.LifeMS)
}

func (r *runner) tooLate() string {
	return "not sent within " + expr.FormatDuration(time.Duration(r.Telling.LifeMS)*time.Millisecond)
}

// putOff makes the thread take its step again at a later time.
func (r *runner) putOff(t *Thread, until Time, e *Entry) Ref {
	t.Wait, t.Due, t.Spins = PutOff, until, 0
	return r.record(t, Deferred, e)
}

func (r *runner) keepQuiet(t *Thread, step *program.Step, op *program.Quiet) {
	if until := TimeOf(op.Until(r.Now.Go())); until > r.Now && !r.Telling.Resent {
		r.Telling.Fresh += until - r.Now
		r.putOff(t, until, &Entry{Note: "quiet until " + until.String()})
	} else {
		r.succeed(t, step, &Entry{})
	}
}

func (r *runner) renderMessage(v *evaluator, step *program.Step, op *program.Render) {
	title, body := v.optionalText("title", op.Title), v.optionalText("body", op.Body)
	if !r.Telling.Digest.IsZero() {
		digest, _ := r.output(r.Telling.Digest)
		var bodies []string
		for _, held := range digest.(map[string]any)["bodies"].([]any) {
			bodies = append(bodies, held.(string))
		}
		if body = strings.Join(bodies, "\n"); len(bodies) > 1 {
			title = strings.TrimSpace(fmt.Sprintf("%s (%d)", title, len(bodies)))
		}
	}
	if e := v.entry("body", map[string]any{"title": title, "body": body}); v.err == nil {
		r.succeed(v.t, step, e)
		r.Telling.Message = v.t.Last
	}
}

func (r *runner) routeMessage(v *evaluator, step *program.Step, op *program.Route) {
	receiver, open := r.receiver(), []any{}
	var closed []string
	for _, name := range op.Channels {
		switch channel := r.Catalog.Channel(name); {
		case channel == nil:
			closed = append(closed, "there is no channel "+name)
		case channel.Address != "" && receiver[channel.Address] == nil:
			closed = append(closed, name+" needs the receiver's "+channel.Address)
		default:
			open = append(open, name)
		}
	}
	if len(open) == 0 {
		v.err = fmt.Errorf("no channel reaches the receiver: %s", strings.Join(closed, "; "))
		return
	}
	e := v.entry("route", open)
	e.Note = strings.Join(closed, "; ")
	r.succeed(v.t, step, e)
	r.Telling.Route = v.t.Last
}
