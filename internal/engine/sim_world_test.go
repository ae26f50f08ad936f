package engine

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"baton.example/baton/action"
	"baton.example/baton/internal/core"
	"baton.example/baton/internal/coretest"
)

// simTraffic is what senders, people and authors of rules have done.
type simTraffic struct {
	rules   []revision
	serial  int
	events  []core.Message
	results []core.Result
	waiting []simRequest
}

type simRequest struct {
	*job
	node *simNode
}

// simFaults is what goes wrong.
type simFaults struct {
	flaw    flaw
	latency time.Duration
	// odds is the chance in a thousand of each fault of a commit.
	odds int
	// flaky targets fail now and then, and dead ones always.
	flaky, dead bool
	stopping    bool
}

func (s *simulation) strikes(fault string) bool {
	struck := s.rand.IntN(1000) < s.odds
	if struck {
		s.note(fault)
	}
	return struck
}

// play is the story of one seed: traffic under faults, and then recovery.
func (s *simulation) play() {
	s.latency, s.odds = oneOf(s, time.Millisecond, 10*time.Millisecond, 50*time.Millisecond), oneOf(s, 0, 3, 10, 30)
	s.flaky, s.dead = s.chance(75), s.chance(20)
	s.save()
	for range 1 + s.rand.IntN(3) {
		s.nodes = append(s.nodes, s.boot())
	}
	for range 30 {
		if !s.sleep(s.upTo(oneOf(s, time.Millisecond, s.latency, time.Second, 2*time.Second))) {
			return
		}
		if s.replaceCrashed(50); s.chance(25) {
			s.disturb(oneOf(s, s.nodes...))
		} else {
			s.act()
		}
	}
	s.heal()
	s.finish()
}

// save stores the next revision of the rules.
func (s *simulation) save() {
	next := s.rules[len(s.db.catalogs)-1]
	s.db.catalogs, s.judge.table = append(s.db.catalogs, next.catalog), next.table
	s.note("save", next.text)
}

func (s *simulation) replaceCrashed(percent int) {
	for i, n := range s.nodes {
		if n.crashed && s.chance(percent) {
			s.nodes[i] = s.boot()
			s.note("boot", s.nodes[i])
		}
	}
}

func (s *simulation) disturb(n *simNode) {
	fault := oneOf(s, "crash", "stop", "pause", "cut", "outage", "lapsed leases", "clock jump", "clock jump", "time passes", "time passes", "target")
	switch s.note(fault, n); fault {
	case "crash":
		n.crashed = true
	case "stop":
		n.engine.inbox.close()
	case "pause":
		n.pause()
	case "cut":
		n.cutUntil = s.time + s.upTo(2*lease)
	case "outage":
		until := s.time + s.upTo(2*lease)
		for _, n := range s.nodes {
			n.cutUntil = until
		}
	case "lapsed leases": // The database's clock has jumped.
		clear(s.db.leases)
	case "clock jump":
		jump := s.upTo(oneOf(s, time.Second, 2*time.Minute, 2*time.Hour))
		n.skew += oneOf(s, jump, -jump)
	case "time passes":
		s.epoch = s.epoch.Add(s.upTo(100 * time.Second))
		s.sweep()
	case "target":
		s.dead = !s.dead
	}
}

func (s *simulation) act() {
	switch act := s.rand.IntN(40); {
	case act < 2 && len(s.db.catalogs) == 2:
		s.save()
	case act < 2:
		s.sweep()
	case act < 3:
		s.send(core.Arm{Flow: "clock"})
	case act < 8 && s.events != nil:
		s.note("duplicate event")
		s.send(oneOf(s, s.events...))
	case act < 12 && s.results != nil:
		s.note("duplicate result")
		s.send(oneOf(s, s.results...))
	case act < 17 && s.judge.runs != nil:
		s.send(s.operation(oneOf(s, s.judge.runs...), oneOf(s,
			core.OpRetry, core.OpSkip, core.OpCancel, core.OpPause, core.OpResume, core.OpApprove, core.OpAck, core.OpResend)))
	default:
		events := make([]core.Message, oneOf(s, 1, 1, 1, 2, 4))
		for i := range events {
			events[i] = s.drawEvent()
		}
		s.events = append(s.events, events...)
		for s.send(events...); s.chance(20); s.send(events...) { // An impatient sender tries another node too.
			slices.Reverse(events)
		}
	}
}

// sweep is a round of retention.
func (s *simulation) sweep() {
	for _, table := range []core.Table{core.Runs, core.Events} {
		sweep := core.Sweep{Table: table, To: core.FirstID(s.now().Add(-simRetain))}
		if cursor, ok := s.judge.records[core.CursorKey(table)].(*core.Cursor); ok {
			sweep.From = cursor.At
		}
		for key, record := range s.judge.records {
			id := key.ID
			if event, ok := record.(*core.Event); ok {
				id = event.Seq
			}
			if key.Table == table && sweep.From < id && id <= sweep.To {
				sweep.Keys = append(sweep.Keys, key)
			}
		}
		slices.SortFunc(sweep.Keys, func(a, b core.Key) int { return bytes.Compare(a.Bytes(), b.Bytes()) })
		s.send(sweep)
	}
}

func (s *simulation) nextID() string {
	s.serial++
	return fmt.Sprint(s.serial)
}

func (s *simulation) operation(run core.ID, op core.Operation) core.Message {
	return core.Operate{Run: run, Op: op, By: "ops", Comment: s.nextID(), Approved: s.chance(50)}
}

func (s *simulation) publication(eventType, data string) core.Publish {
	return core.Publish{Event: core.Event{Source: "test", ID: s.nextID(), Type: eventType, Data: []byte(data)}}
}

func (s *simulation) drawEvent() core.Message {
	key := oneOf(s, "0", "0", "1", "2")
	data := `{"k":` + key + `,"n":"hi"}`
	switch kind := oneOf(s, "go", "go", "go", "ping", "stop", "echo", "make", "move", "fire", "fire", "notify"); kind {
	case "echo":
		return s.publication(kind, awkward)
	case "move":
		return s.publication(oneOf(s, coretest.EventTypes...), data)
	case "fire":
		return core.Fire{Machine: "m", Key: key, ID: s.nextID(), Type: oneOf(s, coretest.EventTypes...)}
	case "notify":
		return core.Notify{Name: "n", ID: s.nextID(), To: coretest.People[s.rand.IntN(len(coretest.People)):], Data: []byte(data)}
	default:
		return s.publication(kind, data)
	}
}

// send does what Do does, at any node, without waiting.
func (s *simulation) send(messages ...core.Message) {
	r := simRequest{&job{messages: slices.Clone(messages), done: make(chan error, 1)}, oneOf(s, s.nodes...)}
	if r.node.engine.inbox.addRequest(r.job) == nil {
		s.waiting = append(s.waiting, r)
	}
}

func (s *simulation) hearReplies(n *simNode) {
	s.waiting = slices.DeleteFunc(s.waiting, func(r simRequest) bool {
		if r.node != n || len(r.done) == 0 {
			return r.node.crashed
		}
		err := <-r.done
		if s.note("reply", len(r.messages), err); err == nil {
			for i, message := range r.messages {
				s.judge.answered(message, r.replies[i])
			}
		}
		return true
	})
}

// serve is every target and provider.
func (n *simNode) serve(_ context.Context, call action.Call) (any, error) {
	s := n.sim
	if n.crashed {
		return nil, errCut
	}
	outcome := "ok"
	if s.dead && call.Step != "echo" {
		outcome = "down"
	} else if s.flaky {
		outcome = oneOf(s, "ok", "ok", "ok", "ok", "slow", "slow", "refused", "busy", "timeout", "panic")
	}
	s.note("call", call.Run, call.Step, call.IdempotencyKey, outcome)
	receipt := s.judge.called(n, call, outcome != "down" && outcome != "refused" && outcome != "busy")
	took := 20 * time.Millisecond
	if outcome == "slow" || outcome == "timeout" {
		took = 5 * time.Second
	}
	s.sleep(s.upTo(took))
	echo := fmt.Sprint(call.With["headers"])
	switch err := errors.New(outcome + " " + echo); outcome {
	case "down":
		return nil, &action.Error{Err: err, Transient: true, Unavailable: true}
	case "refused":
		return nil, err
	case "busy":
		return nil, &action.Error{Err: err, Transient: true, RetryAfter: time.Second}
	case "timeout":
		return nil, &action.Error{Err: err, Transient: true, Unknown: true, Unavailable: true}
	case "panic":
		panic(err)
	}
	return map[string]any{"receipt": receipt, "echo": echo}, nil
}
