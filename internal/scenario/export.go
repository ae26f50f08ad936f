package scenario

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"sort"
	"strings"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/history"
	"baton.example/baton/internal/program"
	"baton.example/baton/internal/spec"
)

// Exported is a stored run as a test.
type Exported struct {
	Source  string `json:"source" doc:"A document of kind test."`
	Failure string `json:"failure,omitempty" doc:"Why it fails on the definitions in force. Absent if it passes."`
}

// maxExportPages bounds the history that an export reads.
const maxExportPages = 2000

// ErrTooLong refuses to export a run with too much history behind it.
var ErrTooLong = fmt.Errorf("the run, with what led to it, has more than %d changes, which is the limit of an export", maxExportPages)

// line is one mock or step of an exported test.
type line struct {
	at   core.Time
	seq  core.ID
	text string
}

// exporter gathers a run with all that bears on it: what caused it, what it waited
// for, and the past of the entities that it touched.
type exporter struct {
	ctx   context.Context
	store history.Store
	run   core.ID
	// end is when the run was last changed. Nothing later is taken.
	end, start   core.Time
	seen         map[core.Key]bool
	mocks, steps []line
	pages        int64
	err          error
}

// Export turns a stored run into a test, and tries that on a catalog.
func Export(ctx context.Context, store history.Store, catalog *program.Catalog, limits core.Limits, run *core.Run) (Exported, error) {
	x := &exporter{ctx: ctx, store: store, run: run.ID, end: run.Updated, start: run.ID.Time(), seen: map[core.Key]bool{}}
	pages := x.addRun(run.ID)
	if x.err != nil || pages == nil {
		return Exported{}, cmp.Or(x.err, history.ErrDeleted)
	}
	path, want := pages.Path(), []any{"name", run.Name, "key", keyOf(run), "receiver", run.Receiver, "status", run.Status.String()}
	try := func(path []string) (Exported, *Stage) {
		source := x.document(run, fields(append(want, "path", values(path), "output", steady(decode(pages.Output(run))))...))
		docs, problems := spec.Parse(spec.Limits{Bytes: maxBytes}, spec.File{Name: "export", Text: []byte(source)})
		if len(problems) > 0 {
			return Exported{source, problems.Error()}, nil
		}
		test := docs[0].Body.(*spec.Test)
		s := NewStage(ctx, catalog, limits, test)
		if _, err := s.play(test); err != nil {
			return Exported{source, err.Error()}, s
		}
		return Exported{Source: source}, s
	}
	exported, s := try(path)
	for i := 0; exported.Failure != "" && s != nil && i < len(s.Runs); i++ {
		// Branches that ended in one millisecond may end in another order here.
		if other := history.Pages(s.History(s.Runs[i])).Path(); slices.Equal(slices.Sorted(slices.Values(other)), slices.Sorted(slices.Values(path))) {
			exported, _ = try(other)
			break
		}
	}
	return exported, nil
}

func (x *exporter) failed(err error) bool {
	x.err = cmp.Or(x.err, err)
	return x.err != nil
}

func (x *exporter) read(owner core.ID, pages int64) history.Pages {
	if x.pages += pages; x.pages > maxExportPages {
		x.failed(ErrTooLong)
		return nil
	}
	h, err := history.Read(x.ctx, x.store, owner, pages)
	x.failed(err)
	return h
}

// visit loads a record the first time that it is asked for, and otherwise returns nil.
func (x *exporter) visit[R core.Record](key core.Key) (record R) {
	if !x.seen[key] && x.err == nil {
		x.seen[key] = true
		record, x.err = history.Load[R](x.ctx, x.store, key)
	}
	return record
}

func (x *exporter) addRun(id core.ID) history.Pages {
	run := x.visit[*core.Run](core.RunKey(id))
	if run == nil || id.Time() > x.end {
		return nil
	}
	pages := x.read(id, run.Pages)
	x.addEvent(x.visit[*core.Event](run.EventKey()))
	for _, call := range pages.Calls() {
		x.addMocks(run, call)
	}
	for _, d := range pages.Decisions() {
		word := string(d.Op)
		if d.Op == core.OpApprove && !d.Approved {
			word = "reject"
		}
		x.steps = append(x.steps, line{d.At, core.FirstID(d.At + 1), fields("operate", word, "run", present(view{"name": run.Name, "key": keyOf(run), "receiver": run.Receiver}),
			"step", d.Step, "output", decode(d.Output), "by", d.By, "comment", d.Comment)})
	}
	// The events that it raised were stored in the changes that wrote its pages.
	for _, page := range pages {
		events, err := x.store.EventsBetween(x.ctx, core.FirstID(page.At), core.FirstID(page.At+1))
		x.failed(err)
		for _, e := range events {
			keeps := slices.ContainsFunc(e.Keepers, func(k []byte) bool { return slices.Equal(k, core.RunKey(id).Bytes()) })
			if keeps || e.Cause.Run == id {
				x.addEvent(x.visit[*core.Event](e.Key()))
			}
		}
		x.addAwaited(run, page)
	}
	if run.CancelledBy != "" {
		x.addEvent(x.visit[*core.Event](core.Key{Table: core.Events, Name: run.CancelledBy}))
	}
	return pages
}

// addAwaited takes the events that ended a page's waits. One that has since been deleted is made up from its entry.
func (x *exporter) addAwaited(run *core.Run, page *core.Page) {
	for _, e := range page.Entries {
		key := core.Key{Table: core.Events, Name: e.Event}
		if e.Event == "" || x.seen[key] {
			continue
		}
		if event := x.visit[*core.Event](key); event != nil {
			x.addEvent(event)
		} else {
			eventType, id, _ := strings.Cut(e.Note, " ")
			x.steps = append(x.steps, line{page.At, run.ID, fields("send", eventType, "id", id, "data", decode(e.Output))})
		}
	}
}

func (x *exporter) addEvent(e *core.Event) {
	if e == nil {
		return
	}
	at := e.Seq.Time()
	x.start = min(x.start, at)
	if e.Source == core.Source {
		x.start = min(x.start, e.Time-1) // A cron ticks only after the start.
		x.addOrigin(e)
	} else if message, err := history.Input(x.ctx, x.store, e); !x.failed(err) {
		x.steps = append(x.steps, line{at, e.Seq, stepOf(e, message)})
	}
	for _, run := range e.Runs {
		x.addRun(run)
	}
	for _, keeper := range e.Keepers {
		if key, _ := core.ParseKey(keeper); key.Table == core.Pages { // The core wrote it.
			x.addEntity(key)
		}
	}
}

// addOrigin takes what made Baton raise an event. Where a test cannot play that, it sends the event itself:
// a test measures no alerts, has no broker to deliver an unreadable message, and cannot know what has been deleted.
func (x *exporter) addOrigin(e *core.Event) {
	var origin core.Record
	if key, ok := history.Origin(e); ok {
		var err error
		if origin, err = history.Load[core.Record](x.ctx, x.store, key); x.failed(err) {
			return
		}
	}
	played := !history.Deleted(origin, e)
	switch o := origin.(type) {
	case *core.Entity:
		if played {
			x.addEntity(x.pageAt(o, e.Seq.Time()))
		}
	case *core.DeadLetter:
		if played = o.Raw == nil; played {
			x.addEvent(x.visit[*core.Event](core.EventKey(o.Source, o.Event)))
		}
	}
	if x.addRun(e.Cause.Run); !played && e.Emitted() {
		x.steps = append(x.steps, line{e.Seq.Time(), e.Seq, fields("send", e.Type, "source", e.Source, "data", decode(e.Data))})
	}
}

// pageAt addresses the last page that an entity had at some time.
func (x *exporter) pageAt(entity *core.Entity, at core.Time) core.Key {
	return core.PageKey(entity.ID, int64(sort.Search(int(entity.Pages), func(i int) bool {
		page, err := history.Load[*core.Page](x.ctx, x.store, core.PageKey(entity.ID, int64(i)+1))
		return x.failed(err) || page == nil || page.At > at
	})))
}

// addEntity takes the history of an entity up to a page.
func (x *exporter) addEntity(last core.Key) {
	for key := last; key.N > 0 && x.err == nil; key.N-- {
		page := x.visit[*core.Page](key)
		if page == nil {
			return
		}
		if x.pages++; x.pages > maxExportPages {
			x.failed(ErrTooLong)
		}
		for _, e := range page.Entries {
			x.addEvent(x.visit[*core.Event](core.EventKey(e.Move.Source, e.Move.ID)))
			x.addRun(e.Move.Run)
		}
	}
}

func stepOf(e *core.Event, message core.Message) string {
	switch m := message.(type) {
	case core.Fire:
		var role, refused any
		if m.Sender.Roles != nil {
			role = "admin"
		}
		if e.Answer.Refusal != nil {
			refused = anything
		}
		return fields("fire", m.Type, "entity", m.Machine+"/"+m.Key, "id", m.ID, "role", role, "refused", refused, "data", decode(m.Data))
	case core.Notify:
		return fields("notify", m.Name, "id", m.ID, "to", m.To, "data", decode(m.Data))
	}
	var sent any
	if e.Time != e.Seq.Time() {
		sent = e.Time.String()
	}
	return fields("send", e.Type, "id", e.ID, "source", e.Source, "time", sent, "data", decode(e.Data))
}

func (x *exporter) addMocks(run *core.Run, call *history.Call) {
	request := call.Request
	for i, answer := range call.Answers {
		mock := []any{"name", run.Name, "key", keyOf(run), "step", request.Step, "undo", request.Undoing, "times", expr.Int(1)}
		if request.Item > 0 {
			mock = append(mock, "item", expr.Int(int64(request.Item-1)))
		}
		if took := min(answer.At-call.At, core.Time(request.Request.TimeoutMS)); i == 0 && took > 0 {
			mock = append(mock, "after", between(0, took))
		}
		if f := answer.Failure; f != nil {
			mock = append(mock, "fail", f.Message, "transient", f.Transient, "unknown", f.Unknown, "timeout", f.Timeout)
		}
		// Another run may have gone on after the test ends.
		mock = append(mock, "optional", run.ID != x.run)
		x.mocks = append(x.mocks, line{call.At, run.ID, fields(append(mock, "output", decode(answer.Output))...)})
	}
}

func (x *exporter) document(run *core.Run, want string) string {
	var text strings.Builder
	fmt.Fprintf(&text, "kind: test\nname: %s\nstart: %s\nmocks:\n", quote("run "+run.ID.String()), x.start)
	inOrder := func(a, b line) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.seq, b.seq)) }
	for _, mock := range slices.SortedStableFunc(slices.Values(x.mocks), inOrder) {
		fmt.Fprintf(&text, "  - %s\n", mock.text)
	}
	text.WriteString("  - {after: never, optional: true} # The calls of other runs.\nsteps:\n")
	now := x.start
	expect := line{x.end, core.FirstID(x.end + 2), "expect:\n      runs:\n        - " + want}
	for _, step := range slices.SortedStableFunc(slices.Values(append(x.steps, expect)), inOrder) {
		if step.at > x.end {
			break
		}
		if step.at > now {
			fmt.Fprintf(&text, "  - advance: %s\n", between(now, step.at))
		}
		fmt.Fprintf(&text, "  - %s\n", step.text)
		now = step.at
	}
	return text.String()
}

// keyOf is a pattern for a run's key, which an event of Baton's own may have given the id of a run or a dead letter.
func keyOf(run *core.Run) any {
	if run.FromWithin() {
		return steady(run.Key)
	}
	return run.Key
}

func between(from, to core.Time) string { return expr.FormatDuration(to.Go().Sub(from.Go())) }

// fields writes names and values as a YAML mapping, less those that are empty.
func fields(pairs ...any) string {
	var parts []string
	for i := 0; i < len(pairs); i += 2 {
		isData := pairs[i] == "data" || pairs[i] == "output"
		if value := pairs[i+1]; value != nil && (isData || value != false && value != "") {
			parts = append(parts, fmt.Sprintf("%s: %s", pairs[i], quote(value)))
		}
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

func present(v view) view {
	maps.DeleteFunc(v, func(_ string, value any) bool { return value == "" })
	return v
}

// unprintable finds what JSON leaves bare and YAML does not allow so.
var unprintable = regexp.MustCompile(`[\x{7f}-\x{9f}\x{2028}\x{2029}\x{feff}\x{fffe}\x{ffff}]`)

func quote(value any) string {
	return unprintable.ReplaceAllStringFunc(string(expr.Encode(value)), func(r string) string { return fmt.Sprintf(`\u%04x`, []rune(r)[0]) })
}

// fleeting finds the times and ids that a replay will not repeat.
var fleeting = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]{8,}Z|\b[3-7][0-9a-hjkmnp-tv-z]{12}(-c?\d+)?\b`)

// steady returns a pattern for a value, with anything in place of what is fleeting.
func steady(value any) any {
	switch v := value.(type) {
	case string:
		return fleeting.ReplaceAllString(v, anything)
	case []any:
		return each(v, steady)
	case view:
		for name, field := range v {
			v[name] = steady(field)
		}
	}
	return value
}
