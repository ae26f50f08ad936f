package core_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/expr"
)

// player runs the commands of a transcript, and describes what they cause.
// Runs are called r1, r2..., dead letters d1..., and Baton's own events e1...
type player struct {
	*world
	lines  []string
	names  map[string]string
	ids    map[string]core.ID
	counts map[string]int
	status map[core.ID]core.Status
	shown  core.Time
	quiet  bool
}

func newPlayer(t *testing.T) *player {
	p := &player{
		world: newWorld(t), names: map[string]string{}, ids: map[string]core.ID{},
		counts: map[string]int{}, status: map[core.ID]core.Status{},
	}
	p.shown, p.observe = p.Now, p.describe
	return p
}

var failures = map[string]core.Failure{
	"refused": {Message: "400"},
	"busy":    {Message: "503", Transient: true},
	"limited": {Message: "429", Transient: true, RetryAfter: time.Minute},
	"timeout": {Message: "no answer", Transient: true, Timeout: true, Unknown: true},
	"excused": {Message: "breaker open", Transient: true, Excused: true},
}

func (p *player) do(command, text string) []string {
	p.t.Helper()
	p.lines = nil
	command, p.quiet = strings.CutPrefix(command, "quietly ")
	words := append(strings.SplitN(command, " ", 3), "", "")
	verb, subject, rest := words[0], words[1], words[2]
	switch verb {
	case "define":
		p.define(text)
	case "send": // send TYPE[#ID] [DATA]
		eventType, id, _ := strings.Cut(subject, "#")
		if id == "" {
			p.counts["sent"]++
			id = fmt.Sprint("in", p.counts["sent"])
		}
		if accepted := p.send(eventType, id, rest); accepted.Duplicate {
			p.say("duplicate, of %v", accepted.Runs)
		}
	case "answer": // answer STEP [OUTPUT]
		p.Answer(p.call(subject), []byte(rest), nil)
	case "refused", "busy", "limited", "timeout", "excused":
		failure := failures[verb]
		p.Answer(p.call(subject), append([]byte(nil), rest...), &failure)
	case "advance":
		p.Advance(p.duration(subject))
	case "crash":
		p.Crash(p.duration(subject))
	case "allow":
		p.Limits.AllowHosts = append(p.Limits.AllowHosts, subject)
	case "replay":
		p.try(core.Replay{Letter: p.ids[subject], By: "ops"})
	case "show":
		p.show(p.Run(p.ids[subject]))
	case "cells":
		p.say("%d cells", len(p.cells()))
	default:
		p.operate(verb, p.ids[subject], rest)
	}
	p.checkUntouched()
	return p.lines
}

func (p *player) operate(verb string, run core.ID, rest string) {
	m := core.Operate{Run: run, Op: core.Operation(verb), By: "ops", Approved: true}
	switch from, to, mapped := strings.Cut(rest, "="); {
	case verb == "reject":
		m.Op, m.Approved, m.Comment = core.OpApprove, false, rest
	case mapped:
		m.Mapping = map[string]string{from: to}
	case strings.HasPrefix(rest, "{"):
		m.Output = []byte(rest)
	default:
		m.Step = rest
	}
	p.try(m)
}

func (p *player) try(m core.Message) {
	if _, err := p.Do(m); err != nil {
		p.say("refused: %v", err)
	}
}

func (p *player) duration(text string) time.Duration {
	return check(p.t, func() (time.Duration, error) { return expr.Duration(text) })
}

// call finds the oldest call in flight of a step; "step/2" is the second oldest.
func (p *player) call(name string) core.Call {
	step, nth, _ := strings.Cut(name, "/")
	seen := 0
	for _, call := range p.Calls {
		if call.Step == step {
			if seen++; nth == "" || nth == fmt.Sprint(seen) {
				return call
			}
		}
	}
	p.t.Fatalf("no call of %s is in flight after:\n%s", name, strings.Join(p.lines, "\n"))
	return core.Call{}
}

func (p *player) name(prefix string, id string) {
	if p.names[id] == "" {
		p.counts[prefix]++
		p.names[id] = fmt.Sprint(prefix, p.counts[prefix])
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
		switch w.Record.(type) {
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
				if !p.quiet || e.Outcome == core.RunEnded || e.Outcome == core.RunFailed {
					p.describeEntry(p.Run(w.Key.ID), e)
				}
			}
		case *core.Event:
			if record.Source == core.Source && !p.quiet {
				p.say("event %s %s", record.Type, record.Data)
			}
		case *core.DeadLetter:
			p.say("%s %s %v", record.ID, record.Reason, record.Consumers)
		}
	}
	for _, offer := range change.Offers {
		p.say("%s calls %s: key %s, attempt %d, %s", offer.Run, offer.Step, offer.IdempotencyKey, offer.Attempt, expr.Encode(offer.With))
	}
}

func (p *player) describeEntry(run *core.Run, e *core.Entry) {
	if e.Request != nil || e.Outcome == core.PartEnded {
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
