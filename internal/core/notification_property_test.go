package core_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/coretest"
	"baton.example/baton/internal/expr"
)

// providers is the outside world's ledger of messages.
type providers struct {
	w *world
	// closed holds the messages that must not be sent again.
	closed map[string]bool
	// passes holds, by receiver, the times at which the limit let a message through.
	passes map[string][]core.Time
	limit  int
}

// message names what must arrive once: a run's message on a channel, or a notice's post to the group.
func (p *providers) message(id core.ID, step string) string {
	if run := p.w.Run(id); run != nil && step == "send/chat" && run.Telling.Notice != 0 && !run.Telling.Resent {
		return fmt.Sprint("post of notice ", run.Telling.Notice, " at level ", run.Part, " with contents ", run.Telling.Contents)
	}
	return fmt.Sprint(step, " of run ", id)
}

func (p *providers) answered(call core.Call, failure *core.Failure) {
	name, repeatable := p.message(call.Run, call.Step), call.Step == "send/hook"
	if failure == nil && p.w.claimed(call) || !repeatable && (failure == nil || failure.Unknown) {
		p.closed[name] = true
	}
}

func (p *providers) follow(t *rapid.T, change core.Change) {
	for _, offer := range change.Offers {
		name := p.message(offer.Run, offer.Step)
		if p.closed[name] {
			t.Fatalf("%s is sent again: %s", name, expr.Encode(offer.With))
		}
		for _, other := range p.w.Calls[:len(p.w.Calls)-len(change.Offers)] {
			if offer.Step != "send/hook" && p.message(other.Run, other.Step) == name && p.w.claimed(other) {
				t.Fatalf("%s is sent twice at once", name)
			}
		}
	}
	for _, write := range change.Writes {
		switch record := write.Record.(type) {
		case *core.InboxItem:
			name := p.message(record.Run, "send/inbox")
			if p.closed[name] {
				t.Fatalf("%s is delivered again", name)
			}
			p.closed[name] = true
		case *core.Page:
			p.followLimit(t, p.w.Run(write.Key.ID), record)
		}
	}
}

func (p *providers) followLimit(t *rapid.T, run *core.Run, page *core.Page) {
	for _, e := range page.Entries {
		if e.Step != "limit" || e.Outcome != core.StepSucceeded || run.Telling.Resent || strings.Contains(e.Note, "never dropped") {
			continue
		}
		passes := append(p.passes[run.Receiver], page.At)
		if n := len(passes); n > p.limit && page.At < passes[n-1-p.limit].Add(time.Minute) {
			t.Fatalf("%s was let through at %v, over the limit of %d a minute", run.Receiver, passes, p.limit)
		}
		p.passes[run.Receiver] = passes
	}
}

// TestRandomNotificationsArriveOnce throws failures, crashes and operators at generated
// notifications, and then checks that each comes to an end and leaves nothing behind.
func TestRandomNotificationsArriveOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t)
		w.Limits.Retain = 3 * time.Minute
		text, limit := coretest.Notification(chooser(t))
		outside := &providers{w: w, closed: map[string]bool{}, passes: map[string][]core.Time{}, limit: limit}
		w.observe = func(change core.Change) {
			checkNoPanic(t, change)
			outside.follow(t, change)
		}
		w.define(text)
		data := func(t *rapid.T) string {
			return fmt.Sprintf(`{"k": %d, "n": "hi"}`, rapid.IntRange(0, 1).Draw(t, "key"))
		}
		actions := troubles(w, outside.answered, core.OpRetry, core.OpCancel, core.OpPause, core.OpResume, core.OpAck, core.OpResend)
		actions["notify"] = func(t *rapid.T) {
			to := rapid.SliceOfN(rapid.SampledFrom(coretest.People), 1, 3).Draw(t, "to")
			check(t, func() (any, error) { return w.Do(core.Notify{Name: "n", To: to, Data: []byte(data(t))}) })
		}
		actions["notify more"] = actions["notify"]
		actions["stop"] = func(t *rapid.T) { w.send("stop", "", data(t)) }
		actions["block"] = func(t *rapid.T) {
			_, _ = w.Do(core.Block{Address: "138 0000 0000", Remove: rapid.Bool().Draw(t, "remove")})
		}
		actions[""] = func(t *rapid.T) { checkLive(t, w) }
		t.Repeat(actions)

		finishRuns(t, w, outside.answered)
		w.checkAllExpires()
	})
}

// digesting takes a first channel and a limit. Bob is both a first receiver and the first escalation.
const digesting = coretest.Channels + `
{kind: channel, name: board, type: slack, url: "${secrets.CHAT}"}
---
kind: notification
name: n
body: <${payload.n}>
expires: 30d
channels: [%s]
limit: {count: %d, per: 1m, over: digest}
escalate:
  - {after: 40s, to: [{id: bob}, {id: cy}]}
  - {after: 1m, to: [{id: dee}, {id: eve}], channels: [%s]}
`

// audience names who reads a message: all of a group, or else its receiver.
func audience(channel, receiver string) string {
	if channel == "chat" || channel == "board" {
		return channel
	}
	return receiver
}

// TestRandomDigestsLoseNoLine lets every send work and nobody acknowledge, so each
// message must reach each of its receivers and each escalation, however it was gathered.
func TestRandomDigestsLoseNoLine(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t)
		first := rapid.SampledFrom([]string{"chat", "hook", "inbox"}).Draw(t, "first channel")
		last := rapid.SampledFrom([]string{"board", "inbox"}).Draw(t, "last channel")
		w.define(fmt.Sprintf(digesting, first, rapid.IntRange(1, 2).Draw(t, "limit"), last))
		read := map[string]string{}
		w.observe = func(change core.Change) {
			checkNoPanic(t, change)
			for _, offer := range change.Offers {
				with := offer.With.(map[string]any)
				read[audience(with["channel"].(string), with["to"].(map[string]any)["id"].(string))] += with["body"].(string)
			}
			for _, write := range change.Writes {
				if item, ok := write.Record.(*core.InboxItem); ok {
					read[write.Key.Name] += item.Body
				}
			}
		}
		var audiences [][]string // by message
		unheeded := func(core.Call, *core.Failure) {}
		trouble := troubles(w, unheeded, core.OpPause, core.OpResume)
		notify := func(t *rapid.T) {
			var to []any
			all := []string{audience(first, "bob"), audience(first, "cy"), audience(last, "dee"), audience(last, "eve")}
			for _, id := range rapid.SliceOfN(rapid.SampledFrom([]string{"ann", "bob", "zed"}), 1, 3).Draw(t, "to") {
				to, all = append(to, map[string]any{"id": id}), append(all, audience(first, id))
			}
			data := fmt.Appendf(nil, `{"n": %d}`, len(audiences))
			check(t, func() (any, error) { return w.Do(core.Notify{Name: "n", To: to, Data: data}) })
			audiences = append(audiences, all)
		}
		t.Repeat(map[string]func(*rapid.T){
			"notify": notify, "notify more": notify, "advance": trouble["advance"], "operate": trouble["operate"],
			"": func(t *rapid.T) {
				for len(w.Calls) > 0 {
					w.Answer(w.Calls[0], nil, nil)
				}
				checkLive(t, w)
			},
		})
		finishRuns(t, w, unheeded)
		for n, all := range audiences {
			for _, name := range all {
				if !strings.Contains(read[name], fmt.Sprintf("<%d>", n)) {
					t.Fatalf("message %d never reached %s, who got %q", n, name, read[name])
				}
			}
		}
		w.checkAllExpires()
	})
}
