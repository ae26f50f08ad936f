package core_test

import (
	"fmt"
	"strconv"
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
	serial map[string]int
	shown  core.Time
	// quiet shows only calls and ends, and brief leaves out the steps that simply pass.
	quiet, brief bool
	// entities names each entity by the id of its history.
	entities map[core.ID]string
}

func newPlayer(t *testing.T) *player {
	p := &player{
		world: newWorld(t), names: map[string]string{}, ids: map[string]core.ID{},
		serial: map[string]int{}, entities: map[core.ID]string{},
	}
	p.shown, p.observe = p.Now, p.describe
	return p
}

var failures = map[string]core.Failure{
	"refused": {Message: "400"},
	"busy":    {Message: "503", Transient: true},
	"limited": {Message: "429", Transient: true, RetryAfter: time.Minute},
	"timeout": {Message: "no answer", Transient: true, Timeout: true, Unknown: true},
	"cut":     {Message: "server stopped", Transient: true, Unknown: true, Excused: true, Unsettled: true},
	"excused": {Message: "breaker open", Transient: true, Excused: true},
}

func (p *player) do(command, text string) []string {
	p.t.Helper()
	p.lines = nil
	command, p.quiet = strings.CutPrefix(command, "quietly ")
	command, p.brief = strings.CutPrefix(command, "briefly ")
	words := append(strings.SplitN(command, " ", 3), "", "")
	verb, subject, rest := words[0], words[1], words[2]
	switch verb {
	case "define":
		p.define(text)
	case "send": // send TYPE[#ID] [DATA]
		eventType, id, _ := strings.Cut(subject, "#")
		if id == "" {
			p.serial["sent"]++
			id = fmt.Sprint("in", p.serial["sent"])
		}
		if accepted := p.send(eventType, id, rest); accepted.Duplicate {
			p.say("duplicate, of %v", accepted.Runs)
		}
	case "answer": // answer STEP [OUTPUT]
		p.Answer(p.call(subject), []byte(rest), nil)
	case "refused", "busy", "limited", "timeout", "cut", "excused":
		failure := failures[verb]
		p.Answer(p.call(subject), append([]byte(nil), rest...), &failure)
	case "advance":
		p.Advance(p.duration(subject))
	case "crash":
		p.Crash(p.duration(subject))
	case "stall": // Time passes, and nothing wakes until the next command.
		p.Now = p.Now.Add(p.duration(subject))
	case "allow":
		p.Limits.AllowHosts = append(p.Limits.AllowHosts, subject)
	case "replay":
		p.try(core.Replay{Letter: p.ids[subject], By: "ops"})
	case "show":
		p.show(p.Run(p.ids[subject]))
	case "cells":
		p.say("%d cells", len(p.cells()))
	case "fire", "operator", "import", "entity", "erase", "counts":
		p.doMachine(verb, subject, rest)
	case "notify", "block", "unblock", "inbox", "read":
		p.doNotification(verb, subject, rest)
	case "discard":
		p.try(core.Discard{Letter: p.ids[subject], By: "ops"})
	case "sweep":
		p.Sweep()
	case "records":
		p.showRecords()
	case "hops":
		p.Limits.Hops = check(p.t, func() (int, error) { return strconv.Atoi(subject) })
	case "spins":
		p.Limits.Spins = check(p.t, func() (int, error) { return strconv.Atoi(subject) })
	case "break": // break TABLE
		p.broken = tables[subject]
	case "mend":
		p.broken = 0
	case "repeat": // repeat N COMMAND, which shows nothing
		for range check(p.t, func() (int, error) { return strconv.Atoi(subject) }) {
			p.do(rest, "")
		}
		p.lines = nil
	default:
		p.operate(verb, p.ids[subject], rest)
	}
	p.checkUntouched()
	p.checkReferences()
	return p.lines
}

func (p *player) operate(verb string, run core.ID, rest string) {
	m := core.Operate{Run: run, Op: core.Operation(verb), By: "ops", Approved: true}
	switch {
	case verb == "reject":
		m.Op, m.Approved, m.Comment = core.OpApprove, false, rest
	case strings.Contains(rest, "="):
		m.Mapping = map[string]string{}
		for pair := range strings.SplitSeq(rest, ",") {
			from, to, _ := strings.Cut(pair, "=")
			m.Mapping[from] = to
		}
	case strings.HasPrefix(rest, "{"):
		m.Output = []byte(rest)
	default:
		m.Step = rest
	}
	p.try(m)
}

func (p *player) try(m core.Message) any {
	reply, err := p.Do(m)
	if err != nil {
		p.say("refused: %v", err)
	}
	return reply
}

func (p *player) duration(text string) time.Duration {
	return check(p.t, func() (time.Duration, error) { return expr.Duration(text) })
}

// call finds the oldest call in flight of a step or on a channel; "step/2" is the second oldest.
func (p *player) call(name string) core.Call {
	step, nth, _ := strings.Cut(name, "/")
	seen := 0
	for _, call := range p.Calls {
		if call.Step == step || call.Step == "send/"+step {
			if seen++; nth == "" || nth == fmt.Sprint(seen) {
				return call
			}
		}
	}
	p.t.Fatalf("no call of %s is in flight after:\n%s", name, strings.Join(p.lines, "\n"))
	return core.Call{}
}

func (p *player) doMachine(verb, subject, rest string) {
	machine, key, _ := strings.Cut(subject, "/")
	switch verb {
	case "entity": // entity MACHINE/KEY
		p.showEntity(p.Entity(machine, key))
	case "erase":
		p.try(core.Erase{Machine: machine, Key: key, By: "ops"})
	case "counts": // counts MACHINE
		p.showCounts(machine)
	default: // fire MACHINE/KEY TYPE[#ID] [DATA]; "operator" fires with that role, and "import" only creates.
		event, data, _ := strings.Cut(rest, " ")
		m := core.Fire{Machine: machine, Key: key, Data: []byte(data), Create: verb == "import"}
		if m.Type, m.ID, _ = strings.Cut(event, "#"); verb == "operator" {
			m.Sender = core.Sender{Name: "ops", Roles: []string{"operator"}}
		}
		if answer, ok := p.try(m).(*core.Answer); ok {
			p.showAnswer(answer)
		}
	}
}

func (p *player) doNotification(verb, subject, rest string) {
	switch verb {
	case "notify": // notify NAME[#ID] TO [DATA], where TO is JSON without spaces or a contact
		to, data, _ := strings.Cut(rest, " ")
		m := core.Notify{To: to, Data: []byte(data)}
		m.Name, m.ID, _ = strings.Cut(subject, "#")
		if value, err := expr.Decode([]byte(to)); err == nil {
			m.To = value
		}
		if accepted, _ := p.try(m).(core.Accepted); accepted.Duplicate {
			p.say("duplicate, of %v", accepted.Runs)
		}
	case "block", "unblock": // block ADDRESS [; REASON]
		address, reason, _ := strings.Cut(subject+" "+rest, "; ")
		p.try(core.Block{Address: address, Reason: reason, Remove: verb == "unblock"})
	case "read": // read RECEIVER [N]
		n, _ := strconv.ParseInt(rest, 10, 64)
		p.try(core.MarkRead{Receiver: subject, N: n})
	case "inbox":
		p.showInbox(subject)
	}
}
