package engine

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"baton.example/baton/action"
	"baton.example/baton/internal/core"
	"baton.example/baton/internal/coretest"
	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/program"
)

// judge holds what senders are told and what targets see against what is
// committed. It reads the stored bytes for itself, and nothing of any node.
type judge struct {
	*simulation
	table   coretest.Table
	records map[core.Key]core.Record
	runs    []core.ID
	// events outlast their records. One that retention has deleted may come again, in a new life.
	events map[core.Key]*core.Event
	lives  map[core.Key]int
	// effects names each thing that may happen only once.
	effects map[string]bool
	states  map[core.ID]string
	counts  map[string]int64
	audits  map[string]int

	// keys gives the idempotency key of each visit to a step, and orders the rest about each key.
	keys     map[visit]string
	orders   map[string]*order
	claims   map[core.ID]*grant
	receipts map[string]receipt
}

type visit struct {
	run    core.ID
	thread int64
	step   string
	undoes core.Ref
}

// order is a call, over all of its attempts.
type order struct {
	visit
	request string
	grants  []*grant
	// done is true once its success is committed, and reached if a target may have acted on it.
	once, done, reached bool
}

// grant is a committed claim.
type grant struct {
	node core.ID
	at   time.Duration
}

// receipt is an attempt that reached a target. Its name comes back in the output.
type receipt struct {
	*order
	grant
}

func newJudge(s *simulation) *judge {
	return &judge{
		simulation: s, records: map[core.Key]core.Record{}, events: map[core.Key]*core.Event{}, lives: map[core.Key]int{},
		effects: map[string]bool{}, states: map[core.ID]string{}, counts: map[string]int64{}, audits: map[string]int{},
		keys: map[visit]string{}, orders: map[string]*order{}, claims: map[core.ID]*grant{}, receipts: map[string]receipt{},
	}
}

func (j *judge) run(id core.ID) *core.Run {
	run, _ := j.records[core.RunKey(id)].(*core.Run)
	return run
}

func (j *judge) once(what ...any) {
	name := fmt.Sprintln(what...)
	if j.effects[name] {
		j.violate(eventsCountOnce, "twice: %q", name)
	}
	j.effects[name] = true
}

// committed judges a batch that has just been applied to the database.
func (j *judge) committed(b *Batch) {
	j.note("commit", b.Stamp, len(b.Writes), b.At)
	before := map[core.ID]*core.Run{}
	for _, w := range b.Writes {
		if w.Key.Table == core.Runs {
			before[w.Key.ID] = j.run(w.Key.ID)
		}
		j.read(w)
	}
	acts, byPage := 0, func(a, b Write) int { return cmp.Compare(a.Key.N, b.Key.N) }
	for _, w := range slices.SortedStableFunc(slices.Values(b.Writes), byPage) {
		if page, ok := j.records[w.Key].(*core.Page); ok {
			for _, e := range page.Entries {
				j.followEntry(w.Key.ID, before[w.Key.ID], e)
				if e.Outcome == core.Operated && e.By == "ops" && strings.Contains(e.Note, ": ") {
					acts++
				}
			}
		}
	}
	for _, w := range b.Writes {
		j.checkRecord(w.Key)
		if run, ok := j.records[w.Key].(*core.Run); ok && j.failure == nil {
			j.followRun(before[run.ID], run)
		}
	}
	if slices.ContainsFunc(b.Writes, func(w Write) bool { return w.Record == nil && !w.Key.Table.IsCell() }) {
		for key := range j.records {
			j.checkRecord(key)
		}
	}
	for _, task := range slices.Concat(b.Done, b.New) {
		j.checkTasks(task.Owner)
	}
	for _, count := range b.Counts {
		j.counts[count.State] += count.Entities
	}
	for _, audit := range b.Audits {
		j.audits[audit.Detail]++
	}
	if acts != len(b.Audits) {
		j.violate(actsAreAudited, "%d acts in the histories, and the audits %+v", acts, b.Audits)
	}
}

func (j *judge) read(w Write) {
	row, ok := j.db.rows[w.Key]
	if delete(j.records, w.Key); !ok {
		j.note("deletion", w.Key)
		j.lives[w.Key]++
		return
	}
	record, err := core.Unmarshal(w.Key.Table, row.body)
	j.records[w.Key] = record
	switch {
	case err != nil:
		j.violate(changesAreWhole, "%+v: %v", w.Key, err)
	case bytes.Contains(row.body, []byte(simSecret)):
		j.violate(secretsStayOut, "%+v holds %q", w.Key, row.body)
	case bytes.Contains(row.body, []byte("internal error")):
		j.violate(nothingPanics, "%+v holds %q", w.Key, row.body)
	}
	if j.log != nil {
		j.note("  write", fmt.Sprintf("%T %s %d %q", record, w.Key.ID, w.Key.N, row.body))
	}
	if event, ok := record.(*core.Event); ok {
		if event.Type == "baton.cron" && w.Version == 0 {
			j.note("tick")
			j.once("tick", event.Time)
		}
		if old := j.events[w.Key]; w.Version != 0 && old.Seq != event.Seq && j.expired(old) {
			j.lives[w.Key]++ // It went and came again within the batch.
		}
		j.events[w.Key] = event
	}
}

func (j *judge) expired(event *core.Event) bool {
	if event.Runs == nil {
		return event.Seq.Time().Add(simRetain) <= j.now()
	}
	return !slices.ContainsFunc(event.Runs, func(id core.ID) bool { return j.db.rows[core.RunKey(id)].body != nil })
}

func (j *judge) checkRecord(key core.Key) {
	j.checkTasks(key)
	for _, target := range coretest.References(key, j.records[key]) {
		if j.records[target] == nil {
			j.violate(changesAreWhole, "%+v refers to %+v, which is not there", key, target)
		}
	}
}

func (j *judge) checkTasks(key core.Key) {
	want, have := core.Tasks(key, j.records[key]), j.db.tasks[key]
	stray := slices.ContainsFunc(have, func(t *simTask) bool { return !slices.Contains(want, t.Task) })
	if probe := key == core.RunKey(0); !probe && (stray || len(have) != len(want)) {
		j.violate(tasksAreDerived, "%+v has %d tasks, which should be %+v", key, len(have), want)
	}
}

func (j *judge) followEntry(owner core.ID, before *core.Run, e *core.Entry) {
	// An event that came too early is given up in time, whatever the table says by then.
	if move := e.Move; move != nil && e.Outcome != core.Overdue && !strings.Contains(e.Note, "did not come to take") {
		j.note("transition", owner, *move)
		if outcome, to := j.table.Judge(j.states[owner], move.Event); move.From != j.states[owner] || e.Outcome != outcome || move.To != to {
			j.violate(movesAreLegal, "in %q, got %s %+v, want %s to %q", j.states[owner], e.Outcome, move, outcome, to)
		}
		if e.Outcome == core.Moved {
			j.states[owner] = move.To
			j.once("move", owner, move.Source, move.ID, j.lives[core.EventKey(move.Source, move.ID)])
		}
	}
	if strings.Contains(e.Note, "did not report back") {
		j.note("takeover", owner)
	}
	name, _ := expr.DecodeField(e.Output, "receipt")
	r, ok := j.receipts[fmt.Sprint(name)]
	if !ok || e.Outcome != core.StepSucceeded || e.Attempt == 0 {
		return
	}
	held := before != nil && slices.ContainsFunc(before.Threads, func(t *core.Thread) bool {
		g := j.claims[t.Call.Token]
		return t.Wait == core.Calling && slices.Contains(r.grants, g) && g.node == r.node && g.at <= r.at
	})
	if r.done = true; !held {
		j.violate(onlyClaimsReport, "run %s took %s from node %s, whose claim had passed", owner, e.Output, r.node)
	}
}

func (j *judge) followRun(before, run *core.Run) {
	switch {
	case before == nil:
		j.runs = append(j.runs, run.ID)
		if !run.Telling.Resent {
			j.once("run", run.Event, j.lives[run.EventKey()], run.Name, run.Key, run.Part, run.Receiver, run.State, run.Telling.Contents)
		}
		if run.Kind != program.NotificationKind && run.Revision != j.db.catalog().Revision {
			j.violate(runsKeepTheirVersion, "run %s starts on revision %d, after the save of %d", run.ID, run.Revision, j.db.catalog().Revision)
		}
	case before.Revision != run.Revision:
		j.violate(runsKeepTheirVersion, "run %s went from revision %d to %d", run.ID, before.Revision, run.Revision)
	case before.Status.Final() && run.Status != before.Status:
		j.violate(movesAreLegal, "run %s went from %s to %s", run.ID, before.Status, run.Status)
	}
	live := (run.Status == core.Running || run.Status == core.Waiting) && !run.InLine()
	if live && (len(j.db.tasks[core.RunKey(run.ID)]) == 0 || len(run.Waits()) == 0) {
		j.violate(noZombies, "run %s is %s with nothing to wait for", run.ID, run.Status)
	}
	for _, t := range run.Threads {
		if t.Wait == core.Calling && j.claims[t.Call.Token] == nil {
			j.followClaim(run, t)
		}
	}
}

func (j *judge) followClaim(run *core.Run, t *core.Thread) {
	ref := t.Call.Request
	key := j.records[core.PageKey(run.ID, ref.Page)].(*core.Page).Entries[ref.Index].IdempotencyKey(run.ID)
	v := visit{run.ID, t.ID, t.Step, t.Undoes}
	if run.Kind == program.NotificationKind {
		v.thread = 0 // A retry by hand sends from new threads.
	}
	o := cmp.Or(j.orders[key], &order{visit: v, once: t.Call.Once})
	switch {
	case cmp.Or(j.keys[v], key) != key || o.visit != v:
		j.violate(callsKeepTheirKey, "%+v had the key %q, and now has that of %+v, %s", v, j.keys[v], o.visit, key)
	case o.done:
		j.violate(doneIsNotRepeated, "%s is claimed again", key)
	}
	g := &grant{t.Call.Node, j.time}
	j.keys[v], j.orders[key], j.claims[t.Call.Token], o.grants = key, o, g, append(o.grants, g)
}

// called judges an attempt as the target sees it, and names its receipt.
func (j *judge) called(n *simNode, call action.Call, reaches bool) string {
	id, _ := core.ParseID(call.Run)
	key, run, request := call.IdempotencyKey, j.run(id), string(expr.Encode(call.With))
	o := cmp.Or(j.orders[key], &order{})
	var latest *grant
	for _, g := range o.grants {
		if g.node == n.engine.node {
			latest = g
		}
	}
	url, _ := call.With["url"].(string)
	switch {
	case o.grants == nil && call.Attempt > 1:
		j.violate(callsKeepTheirKey, "attempt %d bears the new key %s", call.Attempt, key)
	case latest == nil:
		j.violate(workFollowsCommit, "%s is made with no committed claim", key)
	case cmp.Or(o.request, request) != request:
		j.violate(callsKeepTheirKey, "%s was sent with %s and with %s", key, o.request, request)
	case o.done && j.time > latest.at+lease: // Any sooner, the node cannot tell that it was taken for dead.
		j.violate(doneIsNotRepeated, "%s is made on a claim that is %s old", key, j.time-latest.at)
	case o.once && o.reached:
		j.violate(doubtIsNotRepeated, "%s is sent again", key)
	case run != nil && strings.HasPrefix(url, shopURL) && url != fmt.Sprint(shopURL, run.Revision):
		j.violate(runsKeepTheirVersion, "run %s of revision %d calls %s", run.ID, run.Revision, url)
	case call.Step == "echo" && (!strings.Contains(request, awkward) || !strings.Contains(request, simSecret)):
		j.violate(dataIsUnchanged, "%s is sent as %s", awkward, request)
	}
	name := fmt.Sprint("r", len(j.receipts))
	o.request, o.reached, j.receipts[name] = request, o.reached || reaches, receipt{o, grant{n.engine.node, j.time}}
	return name
}

// answered judges what a sender is told.
func (j *judge) answered(message core.Message, reply Reply) {
	if reply.Err != nil {
		if strings.Contains(reply.Err.Error(), "internal error") {
			j.violate(nothingPanics, "%+v: %v", message, reply.Err)
		}
		return
	}
	if m, ok := message.(core.Operate); ok && j.audits[m.Comment] != 1 && m.Op != core.OpAck { // A second ack is no act.
		j.violate(actsAreAudited, "%+v has %d audits", m, j.audits[m.Comment])
	}
	for _, key := range core.Subjects(nil, message) {
		if key.Table != core.Events {
			continue
		}
		accepted, _ := reply.Value.(core.Accepted)
		if event := j.events[key]; event == nil {
			j.violate(acceptedIsStored, "%q was accepted, and is not stored", key.Name)
		} else if !slices.Equal(event.Runs, accepted.Runs) && event.Answer == nil && j.lives[key] == 0 {
			j.violate(eventsCountOnce, "%q started %v, and its sender is told of %v", key.Name, event.Runs, accepted.Runs)
		}
	}
}

// token returns the token that a result must bear now, or zero.
func (j *judge) token(result *core.Result) core.ID {
	if run := j.run(result.Run); run != nil {
		for _, t := range run.Threads {
			if t.ID == result.Thread {
				return t.Call.Token
			}
		}
	}
	return 0
}

func (j *judge) succeeded(event core.Key) bool {
	return j.events[event] != nil && j.run(j.events[event].Runs[0]).Status == core.Succeeded
}

func (j *judge) unfinished() (runs []*core.Run) {
	for _, id := range j.runs {
		if run := j.run(id); run != nil && !run.Status.Final() {
			runs = append(runs, run)
		}
	}
	return runs
}

// closeBooks checks the database as a whole.
func (j *judge) closeBooks() {
	for key, record := range j.records {
		j.checkRecord(key)
		if e, ok := record.(*core.Entity); ok && e.Exists() {
			if j.counts[e.State]--; e.State != j.states[e.ID] {
				j.violate(changesAreWhole, "entity %s is %s, and its history says %s", e.Key, e.State, j.states[e.ID])
			}
		}
	}
	for state, surplus := range j.counts {
		if surplus != 0 {
			j.violate(changesAreWhole, "the count of state %s is off by %d", state, surplus)
		}
	}
}
