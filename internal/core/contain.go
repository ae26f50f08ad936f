package core

// contain turns a panic in Apply into trouble for one event or one run, which a
// person can see and retry, in place of a message that is lost or comes back forever.
func contain(world World, message Message, reason string) Change {
	switch m := message.(type) {
	case Publish:
		return Apply(world, setAside{m.Event, reason})
	case Result:
		return Apply(world, quarantine{run: m.Run, reason: reason})
	case quarantine:
		if !m.silent { // The announcement may be what panics.
			m.silent = true
			return Apply(world, m)
		}
	case Wake:
		if m.Task.Owner.Table == Runs {
			return Apply(world, quarantine{run: m.Task.Owner.ID, reason: reason})
		}
		if m.Task.Owner.Table == Mailboxes {
			return Apply(world, failInstalment{m.Task.Owner.Name, reason})
		}
	}
	return Change{Err: refusal(Internal, "%s", reason), LastID: world.LastID}
}

// setAside stores an event as a dead letter for all of its consumers.
type setAside struct {
	event  Event
	reason string
}

func (m setAside) apply(tx *tx) {
	event := &m.event
	tx.store(event)
	letter := &DeadLetter{Reason: m.reason, Source: event.Source, Type: event.Type, Event: event.ID}
	tx.fileLetter(letter)
	tx.keep(event, DeadLetterKey(letter.ID))
	tx.change.Reply = Accepted{ID: event.ID}
}

// failInstalment fails the runs that a round was about to tell, so that it can go on to the others.
type failInstalment struct{ key, reason string }

func (m failInstalment) apply(tx *tx) {
	tx.wakeMailbox(m.key, func(run ID) { quarantine{run: run, reason: m.reason, silent: true}.apply(tx) })
}

// quarantine fails a run without looking at its definition.
type quarantine struct {
	run    ID
	reason string
	silent bool
}

func (m quarantine) apply(tx *tx) {
	r := tx.open(m.run)
	for _, t := range r.Threads {
		if t.Wait == Calling {
			t.Call.Unknown, t.Call.Settles = true, max(t.Call.Settles, t.Call.Deadline, t.Due)
			t.stick()
		}
	}
	r.become(Failed)
	r.Reason = m.reason
	r.note(&Entry{Outcome: RunFailed, Note: m.reason})
	r.report("error", "run failed", "")
	if !m.silent {
		r.announceRun("baton.run.failed")
	}
}
