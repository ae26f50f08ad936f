package core

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/program"
)

// Post says which run of a notice makes the one post to a group chat.
type Post struct {
	Level int    `cbor:"1,keyasint,omitempty"`
	Step  string `cbor:"2,keyasint"`
	Run   ID     `cbor:"3,keyasint"`
	// Outcome is StepSucceeded or StepInDoubt, once nobody else may try.
	Outcome Outcome `cbor:"4,keyasint,omitempty"`
}

// Pace is the cell that spaces the sends on a channel, across all nodes.
type Pace struct {
	// Next is the first time that is not booked.
	Next Time `cbor:"1,keyasint"`
}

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
	why := strings.TrimPrefix(join.Trouble, "; ")
	t.Join = Join{} // A retry takes the step from its beginning.
	if escalation := r.flow("").Escalation; escalation != nil && !r.Telling.Resent {
		r.catch(t, r.record(t, StepFailed, &Entry{Note: why}), escalation)
	} else {
		r.fail(t, fault{message: why})
	}
}

// wayFailed ends a way without disturbing the others. The Send decides what that means.
func (r *runner) wayFailed(t *Thread, channel, why string) {
	if t.Call.Unknown && t.Call.Once {
		r.markPost(t, StepInDoubt)
	}
	r.parent(t).Join.Trouble += "; " + channel + ": " + why
	t.goTo(nil, r.Now)
}

func (r *runner) waySucceeded(t *Thread) {
	r.Telling.Sent = true
	r.markPost(t, StepSucceeded)
}

// prepareWay does what is needed before a way's call, and reports whether to make one.
func (r *runner) prepareWay(v *evaluator, step *program.Step, op *program.Call) bool {
	channel := r.Catalog.Channel(op.Channel)
	switch {
	case channel == nil:
		v.err = fmt.Errorf("there is no channel %s", op.Channel)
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
	with := map[string]any{"channel": op.Channel, "to": map[string]any(r.receiver()), "notification": r.Name}
	maps.Copy(with, r.message())
	if fields, ok := overrides.(map[string]any); ok {
		maps.Copy(with, fields)
	}
	return with
}

// message returns the title and the body.
func (r *runner) message() map[string]any {
	rendered, _ := r.output(r.Telling.Message)
	message, _ := rendered.(map[string]any)
	return message
}

// claimPost reports whether this run is the one to post to a group chat. If
// another run is at it, this one waits to share its outcome, or to try in its place.
func (r *runner) claimPost(v *evaluator, step *program.Step) bool {
	if r.Telling.Notice == 0 || r.Telling.Resent {
		return true
	}
	t, post := v.t, r.post(v.t)
	posting := func(t *Thread) bool { return t.Step == step.ID && t.Wait != Stuck && t.Wait != PutOff }
	switch {
	case post.Outcome == StepSucceeded:
		r.succeed(t, step, &Entry{Note: "posted once for all receivers, by run " + post.Run.String(), Output: orNull(nil)})
	case post.Run == r.ID:
		return true
	case post.Outcome == StepInDoubt:
		v.err = fmt.Errorf("run %s may have posted it", post.Run)
	default:
		if poster := get[*Run](r.tx, RunKey(post.Run)); poster == nil || !slices.ContainsFunc(poster.Threads, posting) {
			post.Run = r.ID
			return true
		}
		t.Wait, t.Due, t.Spins = PutOff, r.Now+min(max((r.Now-t.Since)/2, 200), 60_000), 0
	}
	return false
}

func (r *runner) post(t *Thread) *Post {
	notice := edit[Notice](r.tx, noticeKey(r.Telling.Notice))
	i := slices.IndexFunc(notice.Posts, func(p Post) bool { return p.Level == r.Part && p.Step == t.Step })
	if i < 0 {
		i, notice.Posts = len(notice.Posts), append(notice.Posts, Post{Level: r.Part, Step: t.Step, Run: r.ID})
	}
	return &notice.Posts[i]
}

func (r *runner) markPost(t *Thread, outcome Outcome) {
	channel := r.Catalog.Channel(r.channel(t))
	if r.Telling.Notice != 0 && !r.Telling.Resent && channel != nil && channel.Group {
		r.post(t).Outcome = outcome
	}
}

// maySend is the last look before each attempt on a channel.
func (r *runner) maySend(t *Thread, name string) bool {
	if !r.mayTell(t) {
		return false
	}
	channel := r.Catalog.Channel(name)
	// A booking that was missed by more than its own length would crowd the next ones.
	if channel == nil || channel.Pace == 0 || t.Call.Booked != 0 && r.Now <= t.Call.Booked.Add(max(channel.Pace, time.Second/10)) {
		return true
	}
	pace := edit[Pace](r.tx, Key{Table: Paces, Name: name})
	at := max(r.Now, pace.Next)
	if r.expiredAt(at) {
		r.fail(t, fault{message: "its rate limit leaves no room before the notification expires"})
		return false
	}
	pace.Next, t.Call.Booked, t.Due = at.Add(max(channel.Pace, time.Millisecond)), at, at
	return at == r.Now
}

func (p *Pace) clone() *Pace { return &Pace{p.Next} }
