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
	title, body := v.wordText("title", op.Title), v.wordText("body", op.Body)
	if e := v.entry("body", map[string]any{"title": title, "body": body}); v.err == nil {
		r.succeed(v.t, step, e)
		r.Telling.Message = v.t.Last
	}
}

func (r *runner) routeMessage(v *evaluator, step *program.Step, op *program.Route) {
	var open []any
	var closed []string
	for _, name := range op.Channels {
		if err := r.reaches(name); err != nil {
			closed = append(closed, err.Error())
		} else {
			open = append(open, name)
		}
	}
	if open == nil {
		r.undeliverable(v.t, "no channel reaches the receiver: "+strings.Join(closed, "; "))
		return
	}
	e := v.entry("route", open)
	e.Note = strings.Join(closed, "; ")
	r.succeed(v.t, step, e)
	r.Telling.Route = v.t.Last
}

// reaches says why a channel cannot reach the run's receiver, if it cannot.
func (r *runner) reaches(name string) error {
	switch channel := r.Catalog.Channel(name); {
	case channel == nil:
		return fmt.Errorf("there is no channel %s", name)
	case channel.Address != "" && r.receiver()[channel.Address] == nil:
		return fmt.Errorf("%s needs the receiver's %s", name, channel.Address)
	}
	return nil
}
