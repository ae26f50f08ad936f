package core

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/program"
)

// channel names the channel of the way that a thread is at, if it is at one.
func (r *runner) channel(t *Thread) string {
	if r.Kind != program.NotificationKind || t.Step == "" {
		return ""
	}
	if call, ok := r.step(t).Op.(*program.Call); ok {
		return call.Channel
	}
	return ""
}

// routedWays lists the ways of a Send that the route link has chosen.
func (r *runner) routedWays(op *program.Send) (ways []*program.Step) {
	routed, _ := r.output(r.Telling.Route)
	names, _ := routed.([]any)
	for _, way := range op.Ways {
		if routed == nil || slices.Contains(names, any(way.Op.(*program.Call).Channel)) {
			ways = append(ways, way)
		}
	}
	return ways
}

// delivered reports whether a way has worked. It then has an output, which a retry of the run keeps.
func (r *runner) delivered(way *program.Step) bool {
	root := r.Threads[0].Scope
	return root != nil && slices.ContainsFunc(root.Steps, func(b Binding) bool { return b.Name == way.ID })
}

// tendSend starts the ways that should go next, and ends the step when none is left.
func (r *runner) tendSend(t *Thread, step *program.Step, op *program.Send, spawn func(*program.Step)) {
	ways, join := r.routedWays(op), &t.Join
	for join.Spawned < len(ways) && (op.Fanout || join.Spawned == join.Ended && !r.Telling.Sent) {
		if way := ways[join.Spawned]; r.delivered(way) {
			join.Spawned, join.Ended = join.Spawned+1, join.Ended+1
		} else {
			spawn(way)
		}
	}
	if join.Ended < join.Spawned {
		return
	}
	sent := []any{}
	for _, way := range ways {
		if r.delivered(way) {
			sent = append(sent, way.Op.(*program.Call).Channel)
		}
	}
	if len(sent) == len(ways) || len(sent) > 0 && !op.Fanout {
		r.succeed(t, step, &Entry{Output: expr.Encode(sent)})
		if r.Telling.Resent {
			r.stop(Succeeded, "")
		}
		return
	}
	why := cmp.Or(strings.TrimPrefix(join.Trouble, "; "), "a channel was skipped")
	t.Join = Join{} // A retry takes the step from its beginning.
	r.undeliverable(t, why)
}

// wayFailed ends a way without disturbing the others. The Send decides what that means.
func (r *runner) wayFailed(t *Thread, channel, why string) {
	r.parent(t).Join.Trouble += "; " + channel + ": " + why
	t.goTo(nil, r.Now)
}

func (r *runner) waySucceeded(t *Thread) {
	r.Telling.Sent = true
	r.markPost(t, StepSucceeded)
	if r.Goal == Expired || r.Goal == Suppressed { // This send was under way when the run was stopped.
		r.Goal = Succeeded
	}
}

// Doubt ends the note of a send whose outcome is unknown, on a channel that cannot tell a repeat.
const Doubt = "it may have been sent, so it is not sent again"

// doubtWay closes a channel to this run for good. Only an operator's resend, a run of its own, tries it again.
func (r *runner) doubtWay(t *Thread) {
	r.Telling.Doubted = append(slices.Clip(r.Telling.Doubted), r.channel(t))
	r.markPost(t, StepInDoubt)
}

// prepareWay does what is needed before a way's call, and reports whether to make one.
func (r *runner) prepareWay(v *evaluator, step *program.Step, op *program.Call) bool {
	v.err = r.reaches(op.Channel)
	switch channel := r.Catalog.Channel(op.Channel); {
	case v.err != nil:
	case slices.Contains(r.Telling.Doubted, op.Channel):
		v.err = errors.New(Doubt)
	case channel.Type == program.Inbox:
		if r.mayTell(v.t) {
			r.toInbox(v, step)
		}
	default:
		return !channel.Group || r.claimPost(v, step)
	}
	return false
}

// addMessage completes the overrides of a way with all else that its channel needs.
func (r *runner) addMessage(overrides any, op *program.Call) map[string]any {
	with := map[string]any{"channel": op.Channel, "to": map[string]any(r.receiver()), "notification": r.Name, "title": "", "body": ""}
	maps.Copy(with, r.message())
	if fields, ok := overrides.(map[string]any); ok {
		maps.Copy(with, fields)
	}
	r.addDigest(with)
	return with
}

// message returns the title and the body.
func (r *runner) message() map[string]any {
	rendered, _ := r.output(r.Telling.Message)
	message, _ := rendered.(map[string]any)
	return message
}

// maySend is the last look before each attempt on a channel.
func (r *runner) maySend(t *Thread, name string) bool {
	if t.Call.Unknown && t.Call.Once { // A quarantine has cut the last attempt off.
		r.doubtWay(t)
		r.fail(t, fault{message: Doubt})
		return false
	}
	return r.mayTell(t) && r.keepPace(t, name)
}

// hasFallback reports whether another way is still to be tried if the thread's fails.
func (r *runner) hasFallback(t *Thread) bool {
	send := r.parent(t)
	return send.Join.Spawned < len(r.routedWays(r.step(send).Op.(*program.Send)))
}
