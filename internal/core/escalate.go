package core

import (
	"slices"

	"baton.example/baton/internal/program"
)

// DigestLevel is the latest escalation of a digest.
type DigestLevel struct {
	Contents Contents `cbor:"1,keyasint"`
	Level    int      `cbor:"2,keyasint,omitempty"`
}

// level finds the latest escalation of some contents, in a notice that is being edited.
func (n *Notice) level(contents Contents) *int {
	if contents == 0 {
		return &n.Level
	}
	i := slices.IndexFunc(n.Digests, func(d DigestLevel) bool { return d.Contents == contents })
	if i < 0 {
		i, n.Digests = len(n.Digests), append(n.Digests, DigestLevel{Contents: contents})
	}
	return &n.Digests[i].Level
}

// escalate tells the next level, once for all the receivers of a notice who were told the same.
func (r *runner) escalate(v *evaluator, step *program.Step, op *program.Tell) {
	if r.Telling.Resent {
		r.stop(Succeeded, "")
		return
	}
	if r.Telling.Notice == 0 { // It was migrated from a version without escalation.
		r.Telling.Notice = r.newID()
		r.put(noticeKey(r.Telling.Notice), &Notice{Runs: []ID{r.ID}})
	}
	level := r.edit[Notice](noticeKey(r.Telling.Notice)).level(r.Telling.Contents)
	if *level >= op.Level {
		r.succeed(v.t, step, &Entry{Note: "another receiver's run has done this"})
		return
	}
	receivers, err := Receivers(r.Catalog, v.render("to", op.To), r.Limits.Region)
	if v.check("to", err); v.err != nil {
		return
	}
	*level = op.Level
	flow := r.catalogAt(r.Kind, r.Name, r.Revision).Flow(r.Kind, r.Name, op.Level)
	runs := r.tellMore(flow, r.Revision, Telling{Notice: r.Telling.Notice}, receivers)
	r.succeed(v.t, step, v.entry("escalate", map[string]any{"runs": idValues(runs)}))
}

// cannotTell ends a notification that must not be sent. If it escalates, the
// people further up are still told, since nobody has taken the matter on.
func (r *runner) cannotTell(t *Thread, status Status, why string) {
	ref := r.record(t, StepStopped, &Entry{Note: why})
	t.stick()
	switch escalation := r.escalation(); {
	case escalation != nil:
		r.catch(r.Threads[0], ref, escalation)
	case r.Telling.Sent:
		r.stop(Succeeded, "not on every channel: "+why)
	default:
		r.stop(status, why)
	}
}

// undeliverable fails a link for want of a channel that works, unless the notification escalates.
func (r *runner) undeliverable(t *Thread, why string) {
	if escalation := r.escalation(); escalation != nil {
		ref := r.record(t, StepFailed, &Entry{Note: why})
		t.stick()
		r.catch(r.Threads[0], ref, escalation)
	} else {
		r.fail(t, fault{message: why})
	}
}

// escalation is the step at which the run waits to tell the next level, or nil.
func (r *runner) escalation() *program.Step {
	if r.Telling.Resent {
		return nil
	}
	return r.flow("").Escalation
}
