package core

import "cmp"

// ack ends every run of the notice: nobody else needs to be told. A digest
// that has other messages goes on, since nobody has answered for those.
func (r *runner) ack(m Operate) {
	runs := []Key{RunKey(r.ID)}
	if r.Telling.Notice != 0 {
		if notice := r.get[*Notice](noticeKey(r.Telling.Notice)); notice != nil {
			for _, id := range notice.Runs {
				runs = append(runs, RunKey(id))
			}
		}
	}
	r.needForEnd(runs)
	by := cmp.Or(m.By, "someone")
	for _, key := range runs {
		if has := r.get[*Run](key).Telling.Contents; has != 0 && has != r.Telling.Contents && has != r.Telling.Began {
			continue
		}
		other := r.resume(key.ID)
		if other.Telling.AckedBy != "" {
			continue
		}
		// One that is only about to fail is ended too, or it would wait for a person who has already come.
		if other.Telling.AckedBy = by; other.Status.Final() || other.Unwinding || other.Goal != 0 && other.Goal != Undone {
			continue
		}
		goal := Suppressed
		if other.Telling.Sent || other == r {
			goal = Succeeded
		}
		other.interrupt(goal, "acknowledged by "+by)
	}
}

// resend tells the run's receiver again, by the current version, in a run of its own.
func (r *runner) resend(Operate) {
	side := r.offering(r.side(), r.Name)
	if side == nil {
		r.refuse(Conflict, "there is no notification %s any more", r.Name)
	}
	telling := Telling{Resent: true}
	if r.Telling.Notice != 0 && r.get[*Notice](noticeKey(r.Telling.Notice)) != nil {
		telling.Notice = r.Telling.Notice
	}
	levels := side.Notifications[r.Name].Levels
	runs := r.tellMore(levels[min(r.Part, len(levels)-1)], side.Revision, telling, []Receiver{r.receiver()})
	r.change.Reply = r.open(runs[0]).Run
}
