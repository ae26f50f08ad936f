package core_test

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/expr"
)

func (p *player) name(prefix string, id string) {
	if p.names[id] == "" {
		p.serial[prefix]++
		p.names[id] = fmt.Sprint(prefix, p.serial[prefix])
		p.ids[p.names[id]], _ = core.ParseID(id)
	}
}

var idPattern = regexp.MustCompile(`\b3[0-9a-z]{12}\b`)

func (p *player) say(format string, args ...any) {
	line := idPattern.ReplaceAllStringFunc(fmt.Sprintf(format, args...), func(id string) string {
		p.name("e", id)
		return p.names[id]
	})
	if p.Now != p.shown {
		p.shown = p.Now
		p.lines = append(p.lines, "-- "+p.clock(p.Now))
	}
	p.lines = append(p.lines, strings.TrimSpace(line))
}

func (p *player) clock(at core.Time) string { return "at " + expr.FormatDuration(at.Go().Sub(epoch)) }

func (p *player) describe(change core.Change) {
	for _, w := range change.Writes {
		switch record := w.Record.(type) {
		case *core.Entity:
			p.entities[record.ID] = record.Machine + "/" + record.Key
		case *core.Run:
			p.name("r", w.Key.ID.String())
		case *core.DeadLetter:
			p.name("d", w.Key.ID.String())
		}
	}
	for _, w := range change.Writes {
		switch record := w.Record.(type) {
		case *core.Page:
			for _, e := range record.Entries {
				switch {
				case e.Move != nil:
					p.describeMove(p.entities[w.Key.ID], e)
				case p.quiet && e.Outcome != core.RunEnded && e.Outcome != core.RunFailed:
				case p.brief && slices.Contains([]core.Outcome{core.RunStarted, core.StepStarted, core.StepSucceeded}, e.Outcome):
				default:
					p.describeEntry(p.Run(w.Key.ID), e)
				}
			}
		case *core.InboxItem:
			if !record.Read {
				p.say("%s puts in the inbox of %s: %s", record.Run, w.Key.Name, strings.TrimPrefix(fmt.Sprintf("%s %q", record.Title, record.Body), " "))
			}
		case *core.Event:
			if record.Source == core.Source && !p.quiet && !p.brief {
				p.say("event %s %s", record.Type, record.Data)
			}
		case *core.DeadLetter:
			p.say("%s %s %v", record.ID, record.Reason, record.Consumers)
		}
	}
	for _, offer := range change.Offers {
		p.describeCall(offer.Call)
	}
}

func (p *player) describeEntry(run *core.Run, e *core.Entry) {
	if e.Request != nil && e.Note == "" || e.Outcome == core.PartEnded {
		return // The call itself is shown, and the join when it is whole.
	}
	step := strings.TrimPrefix(e.Flow+"/"+e.Step, "/")
	if e.Item > 0 {
		step += fmt.Sprintf("[%d]", e.Item-1)
	}
	if e.Undoing {
		step = "undo " + step
	}
	words := []string{step, e.Outcome.String(), e.Note, string(e.Output)}
	if e.Outcome == core.RunStarted {
		words = append(words, run.Name, run.Key)
	}
	p.say("%s %s", run.ID, strings.Join(slices.DeleteFunc(words, func(w string) bool { return w == "" }), " "))
}

func (p *player) show(run *core.Run) {
	p.say("%s is %s on version %d %s", run.ID, run.Status, run.Version, run.Reason)
	for _, w := range run.Waits() {
		until := ""
		if w.Until != 0 {
			until = "due " + p.clock(w.Until)
		}
		p.say("%s waits for %s %s %s", w.Step, w.For, w.Title, until)
	}
	if line, ok := run.KeyLine(); ok {
		p.say("blocked by %s", p.Records[line].(*core.Line).Holders[0])
	}
}

func (p *player) describeMove(entity string, e *core.Entry) {
	what := e.Outcome.String() + " " + e.Move.Event
	if e.Outcome == core.Moved {
		what += fmt.Sprintf(": %s -> %s", cmp.Or(e.Move.From, "start"), e.Move.To)
	}
	if e.By != "" {
		what += " (by " + e.By + ")"
	}
	if e.Note != "" {
		what = strings.TrimSpace(what) + ": " + e.Note
	}
	p.say("%s %s %s", entity, what, e.Output)
}

func (p *player) describeCall(call core.Call) {
	with, _ := call.With.(map[string]any)
	if with["channel"] == nil {
		p.say("%s calls %s: key %s, attempt %d, %s", call.Run, call.Step, call.IdempotencyKey, call.Attempt, expr.Encode(call.With))
		return
	}
	message := maps.Clone(with)
	maps.DeleteFunc(message, func(field string, value any) bool {
		return value == "" || field == "channel" || field == "notification" || field == "to"
	})
	to := core.Receiver(with["to"].(map[string]any)).Identity()
	p.say("%s sends on %s to %s: key %s, attempt %d, %s", call.Run, with["channel"], cmp.Or(to, "nobody"), call.IdempotencyKey, call.Attempt, expr.Encode(message))
}

func (p *player) showAnswer(a *core.Answer) {
	text := fmt.Sprintf("= %s, in %s", a.Outcome, a.State)
	if a.Duplicate {
		text += ", as before"
	}
	if a.Refusal != nil {
		text += ", " + map[core.RefusalKind]string{core.Conflict: "conflict", core.Forbidden: "forbidden", core.Invalid: "invalid"}[a.Refusal.Kind]
	}
	p.say("%s %s", text, a.Data)
}

func (p *player) showEntity(e *core.Entity) {
	if e == nil {
		p.say("no record")
		return
	}
	machine := p.catalog.Machines[e.Machine]
	state := core.In(machine, e.State)
	p.say("in %v, allows %v %s", state.Path(), core.Allowed(machine, state), e.Data)
	for _, stay := range e.Stays {
		if stay.Timeout != 0 {
			p.say("%s times out %s", stay.State, p.clock(stay.Timeout))
		}
		if stay.Overdue {
			p.say("overdue in %s", stay.State)
		}
	}
	for _, held := range e.Held {
		p.say("holds %s", held.Type)
	}
	if line, ok := p.Records[e.OutboxKey()].(*core.Line); ok {
		p.say("outbox: %s and %d behind it", line.Holders[0], line.Waiting)
	}
}

func (p *player) showCounts(machine string) {
	for _, name := range slices.SortedFunc(maps.Keys(p.counts), func(a, b [2]string) int { return cmp.Compare(a[1], b[1]) }) {
		if c := p.counts[name]; name[0] == machine {
			spent := expr.FormatDuration(time.Duration(c.SpentMS) * time.Millisecond)
			p.say("%s: %d here, %d overdue, %d in, %d out, %s spent, %d rejected", name[1], c.Entities, c.Overdue, c.In, c.Out, spent, c.Rejected)
		}
	}
}

func (p *player) showInbox(receiver string) {
	box, ok := p.Records[core.InboxKey(receiver)].(*core.Inbox)
	if !ok {
		p.say("no inbox")
		return
	}
	p.say("%d unread", box.Unread)
	for n := box.Last; n > box.Dropped; n-- {
		item := p.Records[core.InboxItemKey(receiver, n)].(*core.InboxItem)
		p.say("%d %q read: %v", n, item.Body, box.IsRead(item))
	}
}

var tables = map[string]core.Table{
	"events": core.Events, "runs": core.Runs, "pages": core.Pages, "dead-letters": core.DeadLetters, "entities": core.Entities,
	"mailboxes": core.Mailboxes, "lines": core.Lines, "chunks": core.Chunks, "schedules": core.Schedules, "cursors": core.Cursors,
	"lingers": core.Lingers, "notices": core.Notices, "windows": core.Windows, "paces": core.Paces, "blocklist": core.Blocklist,
	"inboxes": core.Inboxes, "inbox-items": core.InboxItems,
}

func (p *player) showRecords() {
	sizes := map[core.Table]int{}
	for key := range p.Records {
		sizes[key.Table]++
	}
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(tables)) {
		if n := sizes[tables[name]]; n > 0 {
			parts = append(parts, fmt.Sprintf("%s %d", name, n))
		}
	}
	p.say("%s", cmp.Or(strings.Join(parts, ", "), "nothing"))
}
