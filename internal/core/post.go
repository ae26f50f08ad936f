package core

import (
	"fmt"
	"slices"

	"baton.example/baton/internal/program"
)

// Post says which run of a notice makes the one post of some contents to a group chat.
type Post struct {
	Level    int      `cbor:"1,keyasint,omitempty"`
	Step     string   `cbor:"2,keyasint"`
	Run      ID       `cbor:"3,keyasint"`
	Contents Contents `cbor:"5,keyasint,omitempty"`
	// Outcome is StepSucceeded or StepInDoubt, once nobody else may try.
	Outcome Outcome `cbor:"4,keyasint,omitempty"`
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
		if poster := r.get[*Run](RunKey(post.Run)); poster == nil || !slices.ContainsFunc(poster.Threads, posting) {
			post.Run = r.ID
			return true
		}
		if r.mayTell(t) {
			t.Wait, t.Due, t.Spins = PutOff, r.Now+min(max((r.Now-t.Since)/2, 200), 60_000), 0
		}
	}
	return false
}

func (r *runner) post(t *Thread) *Post {
	notice := r.edit[Notice](noticeKey(r.Telling.Notice))
	i := slices.IndexFunc(notice.Posts, func(p Post) bool {
		return p.Level == r.Part && p.Step == t.Step && p.Contents == r.Telling.Contents
	})
	if i < 0 {
		i, notice.Posts = len(notice.Posts), append(notice.Posts, Post{Level: r.Part, Step: t.Step, Run: r.ID, Contents: r.Telling.Contents})
	}
	return &notice.Posts[i]
}

func (r *runner) markPost(t *Thread, outcome Outcome) {
	channel := r.Catalog.Channel(r.channel(t))
	if r.Telling.Notice != 0 && !r.Telling.Resent && channel != nil && channel.Group {
		r.post(t).Outcome = outcome
	}
}
