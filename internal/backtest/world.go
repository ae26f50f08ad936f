package backtest

import (
	"slices"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/history"
	"baton.example/baton/internal/program"
	"baton.example/baton/internal/sim"
)

// world is one side of a back-test.
type world struct {
	*sim.Sim
	b       *Backtest
	side    int
	catalog *program.Catalog
	// runs holds those of the open stories, and newest is the highest id of any.
	runs   map[core.ID]*replay
	newest core.ID
	// kept is the weight of the records after they were last thinned out.
	kept    int
	letters int
}

// replay is a run in a world.
type replay struct {
	*core.Run
	story *story
	cast  *cast
	real  *recording
	event *ExampleEvent
	pages history.Pages
	// values holds all that it has computed, sent and raised.
	values []value
	// calls holds the answers yet to come for each request under way, and approvals the recorded ones yet to be used.
	calls     map[*core.Entry][]history.Answer
	approvals []history.Decision
	// undecided names the step for which there is no recorded answer, and known counts the pages up to there.
	undecided string
	known     int
	done      bool
}

func (b *Backtest) newWorld(side int, catalog *program.Catalog, start core.Time) *world {
	w := &world{Sim: sim.New(start.Go()), b: b, side: side, catalog: catalog, runs: map[core.ID]*replay{}}
	w.Limits, w.Observe, w.Dial, w.Seed, w.IDOffset = b.Limits, w.observe, w.dial, w.seed, core.IDSpread/2
	w.Limits.Punctual = true
	w.Bound(b.ctx, maxBytes)
	w.Install(catalog)
	return w
}

func (w *world) observe(change core.Change) {
	for _, write := range change.Writes {
		if run, ok := write.Record.(*core.Run); ok {
			if run.ID > w.newest {
				w.begin(run)
			}
			if r := w.runs[run.ID]; r != nil {
				if r.Run = run; run.Status.Final() {
					w.finish(r)
				}
			}
		}
	}
	for _, write := range change.Writes {
		switch record := write.Record.(type) {
		case *core.Page:
			if r := w.runs[write.Key.ID]; r != nil {
				w.read(r, record)
			}
		case *core.Event:
			if r := w.runs[record.Cause.Run]; r != nil && record.Seq.Time() == w.Now {
				r.values = append(r.values, value{[]byte(record.Type), w.Now}, value{record.Data, w.Now})
			}
		case *core.Entity:
			w.follow(write.Key, record)
		case *core.DeadLetter:
			if w.Now >= w.b.Since {
				w.letters++
			}
		}
	}
}

func (w *world) storyOfRun(id core.ID) *story {
	if r := w.runs[id]; r != nil {
		return r.story
	}
	return nil
}

func (w *world) begin(run *core.Run) {
	r := &replay{Run: run}
	r.story, r.cast = w.b.storyOf(run, w.storyOfRun(run.Cause.Run))
	r.real = nth(r.cast.real, len(r.cast.replayed[w.side]))
	r.cast.replayed[w.side], w.runs[run.ID], w.newest = append(r.cast.replayed[w.side], r), r, run.ID
	r.story.live++
	if e, ok := w.Records[run.EventKey()].(*core.Event); ok && e.Source != core.Source {
		r.event = &ExampleEvent{e.Source, e.ID}
	} else if cause := w.runs[run.Cause.Run]; cause != nil {
		r.event = cause.event
	}
	if r.real == nil {
		return
	}
	for _, d := range r.real.decisions {
		if d.Op == core.OpApprove {
			r.approvals = append(r.approvals, d)
		} else {
			w.decide(r, d)
		}
	}
}

func (w *world) decide(r *replay, d history.Decision) {
	d.Run = r.ID
	w.At(d.At, func() { _, _ = w.Do(d.Operate) }) // It is refused if the run is not where the real one was.
}

func (w *world) finish(r *replay) {
	if !r.done {
		r.done, w.b.ripe = true, append(w.b.ripe, r.story)
		r.story.live--
	}
}

// read takes in a new page of a run's history.
func (w *world) read(r *replay, page *core.Page) {
	r.pages = append(r.pages, page)
	for _, e := range page.Entries {
		for _, json := range [][]byte{e.Input, e.Output} {
			if json != nil {
				r.values = append(r.values, value{json, page.At})
			}
		}
		began := func(wait core.Wait) bool {
			return e.Outcome == core.StepStarted && slices.ContainsFunc(r.Threads, func(t *core.Thread) bool { return t.Wait == wait && t.Step == e.Step })
		}
		switch {
		case e.Request != nil && e.Request.Key != "":
			r.values = append(r.values, value{[]byte(e.Request.Key), page.At})
		case began(core.Sleeping): // Its note says until when.
			r.values = append(r.values, value{[]byte(e.Note), page.At})
		case began(core.Asking): // Its note is the title.
			r.values = append(r.values, value{[]byte(e.Note), page.At})
			w.ask(r, e)
		}
	}
}

// ask answers an approval as the real one was. If nobody was asked, nobody's silence is known either.
func (w *world) ask(r *replay, e *core.Entry) {
	spot := history.Spot(e)
	if i := slices.IndexFunc(r.approvals, func(d history.Decision) bool { return d.Step == spot }); i >= 0 {
		w.decide(r, r.approvals[i])
		r.approvals = slices.Delete(r.approvals, i, i+1)
	} else if r.real == nil || !r.real.asked[spot] {
		w.giveUp(r, e.Step)
	}
}

// dial answers an attempt as the real one was answered, and as long after.
func (w *world) dial(call core.Call) {
	r := w.runs[call.Run]
	if r == nil {
		return
	}
	entry, at := w.Request(call)
	answers, begun := r.calls[entry]
	with, _ := call.With.(map[string]any)
	channel, _ := with["channel"].(string)
	if rerouted := w.side == after && call.Action == "channel" && w.b.rerouted[channel]; !begun && !rerouted {
		answers = w.recorded(r, entry, at)
	}
	if len(answers) == 0 {
		w.giveUp(r, history.Place(entry))
		return
	}
	if r.calls == nil {
		r.calls = map[*core.Entry][]history.Answer{}
	}
	r.calls[entry] = answers[1:]
	w.At(answers[0].At, func() { w.Answer(call, answers[0].Output, answers[0].Failure) })
}

// recorded finds the answers to a request, among the real runs in the same role, and moves them to this world's time.
func (w *world) recorded(r *replay, entry *core.Entry, at core.Time) (answers []history.Answer) {
	key, times := w.b.requestOf(entry, at)
	var call *history.Call
	if r.real != nil {
		call = r.real.take(w.side, key, times, at)
	}
	for i := 0; call == nil && i < len(r.cast.real); i++ {
		call = r.cast.real[i].take(w.side, key, times, at)
	}
	if call == nil {
		return nil
	}
	for _, answer := range within(call, entry.Request.TimeoutMS) {
		answer.At += at - call.At
		answers = append(answers, answer)
	}
	return answers
}

// giveUp leaves a run undecided, and with it whatever it would have led to.
func (w *world) giveUp(r *replay, step string) {
	if r.undecided != "" {
		return
	}
	r.undecided, r.known = step, len(r.pages)
	r.story.stuck, w.b.doubtedNames[r.Name] = true, true
	if w.finish(r); !w.leadsOn(r.Run) {
		return
	}
	if r.story.doubt == nil {
		r.story.doubt = &doubt{w.Now, r.Cause.Hops}
	}
	if _, known := w.b.doubtedKeys[r.Key]; !known && r.Key != "" {
		w.b.doubtedKeys[r.Key] = w.Now
	}
}

// leadsOn reports whether a run can start others, or move an entity.
func (w *world) leadsOn(run *core.Run) bool {
	if run.Kind == program.MachineKind {
		if row := w.catalog.Machines[run.Name].Rows[run.Part]; row.OnDone != "" || row.OnError != "" {
			return true
		}
	}
	flow := w.catalog.Flow(run.Kind, run.Name, run.Part)
	return flow.Escalation != nil || len(targets(flow)) > 0
}

// grown reports whether the records have doubled. Thinning them out only then takes constant time for each.
func (w *world) grown() bool { return w.Weight() > min(2*w.kept, (w.kept+maxBytes)/2) }

func (w *world) forget() {
	w.Forget(func(run *core.Run) bool {
		known := run.KeyPlace != 0 || run.SlotPlace != 0 || run.Listening() || run.Telling.Notice != 0
		return w.runs[run.ID] == nil && !known
	})
	w.kept = w.Weight()
}
