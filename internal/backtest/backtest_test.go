package backtest_test

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"baton.example/baton/internal/backtest"
	"baton.example/baton/internal/compile"
	"baton.example/baton/internal/core"
	"baton.example/baton/internal/engine"
	"baton.example/baton/internal/program"
	"baton.example/baton/internal/sim"
)

// past is a store whose records a simulator made, so that they can span days. Its pages are small.
type past struct {
	*sim.Sim
	t       rapid.TB
	inForce *program.Catalog
	events  []*core.Event
	runs    []*core.Run
	// held is the most that the last back-test held.
	held int
}

func catalogOf(t rapid.TB, source string) *program.Catalog {
	catalog, err := compile.Sources(source)
	if err != nil {
		t.Fatal(err)
	}
	return catalog
}

// newPast answers each call after a second, with a score that grows from call to call.
func newPast(t rapid.TB, source string) *past {
	p := &past{Sim: sim.New(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)), t: t, inForce: catalogOf(t, source)}
	score := 0
	p.Dial = func(call core.Call) {
		score++
		output := fmt.Appendf(nil, `{"status": 200, "body": %d}`, score)
		p.At(p.Now.Add(time.Second), func() { p.Answer(call, output, nil) })
	}
	p.Install(p.inForce)
	return p
}

func (p *past) send(eventType string, id, amount int, then time.Duration) {
	if _, err := p.Do(core.Publish{Event: core.Event{Source: "test", Type: eventType, Data: fmt.Appendf(nil, `{"id": %d, "amount": %d}`, id, amount)}}); err != nil {
		p.t.Fatal(err)
	}
	p.Advance(then)
}

func (p *past) Load(_ context.Context, keys []core.Key) (stored []engine.Stored, _ error) {
	for _, key := range keys {
		stored = append(stored, engine.Stored{Record: p.Records[key]})
	}
	return stored, nil
}

func page[T any](all []T, id func(T) core.ID, from, to core.ID) []T {
	find := func(bound core.ID) int {
		i, _ := slices.BinarySearchFunc(all, bound, func(item T, bound core.ID) int { return cmp.Compare(id(item), bound) })
		return i
	}
	return all[find(from):max(min(find(to), find(from)+7), find(from))]
}

func (p *past) EventsBetween(_ context.Context, from, to core.ID) ([]*core.Event, error) {
	return page(p.events, func(e *core.Event) core.ID { return e.Seq }, from, to), nil
}

func (p *past) RunsBetween(_ context.Context, _ []string, from, to core.ID) ([]*core.Run, error) {
	return page(p.runs, func(r *core.Run) core.ID { return r.ID }, from, to), nil
}

// backtest returns the report's summaries, each with its keys.
func (p *past) backtest(since core.Time, draft, kind, name string) (found []string) {
	p.events, p.runs, p.held = nil, nil, 0
	for _, record := range p.Records {
		if event, ok := record.(*core.Event); ok {
			p.events = append(p.events, event)
		} else if run, ok := record.(*core.Run); ok {
			p.runs = append(p.runs, run)
		}
	}
	slices.SortFunc(p.events, func(a, b *core.Event) int { return cmp.Compare(a.Seq, b.Seq) })
	slices.SortFunc(p.runs, func(a, b *core.Run) int { return cmp.Compare(a.ID, b.ID) })
	b, err := backtest.New(context.Background(), p, backtest.Request{
		InForce: p.inForce, Draft: catalogOf(p.t, draft), Changed: []backtest.Subject{{Kind: kind, Name: name}},
		Limits: p.Limits, Since: since, Until: p.Now, Examples: 100,
	})
	if err != nil {
		p.t.Fatal(err)
	}
	report, err := b.Run(func(progress backtest.Progress) { p.held = max(p.held, progress.Held) })
	if err != nil {
		p.t.Fatal(err)
	}
	for _, g := range report.Groups {
		var keys []string
		for _, e := range g.Examples {
			keys = append(keys, e.Key)
		}
		found = append(found, fmt.Sprint(g.Summary, " ", slices.Sorted(slices.Values(keys))))
	}
	return found
}

func want(t rapid.TB, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("got %q\nwant %q", got, want)
	}
}

const orders = `
kind: machine
name: order
key: payload.id
states:
  new: {timeout: {after: 3h, event: expired}}
  checked: {}
  paid: {final: true}
  frozen: {final: true}
  closed: {final: true}
transitions:
  - {from: start, event: created, to: new, set: {amount: "${payload.amount}"}}
  - {from: new, event: checked, to: checked}
  - {from: checked, event: paid, when: data.amount > 500, to: frozen}
  - {from: checked, event: paid, to: paid}
  - {from: new, event: expired, to: closed}
  - {from: [new, closed], event: poked}
---
kind: flow
name: check
key: payload.id
on: [{event: created}]
steps:
  - {id: papers, wait: {event: papers}, timeout: 9d}
  - {id: score, do: http, with: {url: "http://risk.test/", body: "${idempotency_key}"}}
  - {id: tell, do: fire, with: {machine: order, entity: "${payload.id}", type: checked}, on_error: end}
`

func TestWhatBeganBeforeTheWindow(t *testing.T) {
	p := newPast(t, orders)
	p.send("created", 1, 400, 0)
	p.send("papers", 1, 0, time.Minute)
	p.send("created", 2, 400, 0)
	p.send("created", 3, 100, time.Hour)
	p.send("papers", 4, 0, time.Minute) // Early, and before the window.
	since := p.Now
	p.send("created", 4, 400, time.Minute)
	p.send("poked", 2, 0, time.Minute)
	p.send("poked", 3, 0, time.Minute)
	p.send("papers", 2, 0, time.Minute) // A run that is not replayed moves the entity on.
	for _, id := range []int{1, 2, 4} {
		p.send("paid", id, 0, time.Hour)
	}
	want(t, p.backtest(since, orders, "machine", "order"))
	want(t, p.backtest(since, strings.Replace(orders, "> 500", "> 300", 1), "machine", "order"),
		"3 of 4 entities of order would now be frozen, not paid [1 2 4]")
	want(t, p.backtest(since, strings.Replace(orders, "expired, to: closed", "expired, to: frozen", 1), "machine", "order"),
		"1 of 4 entities of order would now be frozen, not closed [3]")
}

const scored = `
kind: flow
name: source
on: [{event: created}, {cron: "*/20 * * * *"}]
steps:
  - {id: pause, sleep: 5s}
  - {id: score, do: http, with: {url: "http://risk.test/"}}
  - {id: pass, do: emit, with: {type: scored, data: {score: "${steps.score.body}"}}}
---
kind: flow
name: judge
key: payload.score
on: [{event: scored}]
steps:
  - {id: freeze, if: payload.score > 1000000, suppress: frozen}
`

// Every request is the same here, so only the right run's answer gives the right key.
func TestEachRunGetsItsOwnAnswers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := newPast(t, scored)
		since := p.Now
		for _, ms := range rapid.SliceOfN(rapid.SampledFrom([]int{0, 1, 1000, 5000, 900_000}), 2, 12).Draw(t, "gaps") {
			p.send("created", 0, 0, time.Duration(ms)*time.Millisecond)
		}
		p.Advance(time.Minute - p.Now.Go().Sub(p.Now.Go().Truncate(time.Minute)) + 30*time.Second)
		want(t, p.backtest(since, scored, "flow", "judge"))
		runs := len(p.runs) / 2
		pick := rapid.IntRange(1, runs).Draw(t, "pick")
		want(t, p.backtest(since, strings.Replace(scored, "> 1000000", fmt.Sprint("== ", pick), 1), "flow", "judge"),
			fmt.Sprintf("1 of %d runs of judge would now be suppressed, not succeeded [%d]", runs, pick))
	})
}

func TestMemoryDoesNotGrowWithFinishedRuns(t *testing.T) {
	held := func(events int, draft string) int {
		p := newPast(t, scored)
		since := p.Now
		for range events {
			p.send("created", 0, 0, time.Second)
		}
		p.backtest(since, draft, "flow", "source")
		return p.held
	}
	for _, draft := range []string{scored, strings.Replace(scored, "risk.test", "unanswered.test", 1)} {
		if few, many := held(100, draft), held(1000, draft); few == 0 || many > few*3/2 {
			t.Errorf("100 events hold %d bytes, and 1000 hold %d", few, many)
		}
	}
}

const tickets = `
kind: machine
name: ticket
key: payload.id
states: {open: {}, closed: {final: true}, reopened: {}}
transitions:
  - {from: start, event: opened, to: open, set: {amount: "${payload.amount}", at: "${now}"}}
  - {from: open, event: closed, to: closed}
  - {from: closed, event: again, when: data.amount == 1, to: reopened}
`

// ticketsPast opens and closes tickets. Every other one has the amount 1.
func ticketsPast(t *testing.T, count int) (p *past, since core.Time) {
	p = newPast(t, tickets)
	since = p.Now
	for id := range count {
		p.send("opened", id, id%2, time.Second)
		p.send("closed", id, 0, time.Second)
	}
	return p, since
}

func TestMemoryDoesNotGrowWithFinishedEntities(t *testing.T) {
	held := func(count int) int {
		p, since := ticketsPast(t, count)
		want(t, p.backtest(since, tickets, "machine", "ticket"))
		return p.held
	}
	if few, many := held(100), held(1000); few == 0 || many > few*3/2 {
		t.Errorf("100 entities hold %d bytes, and 1000 hold %d", few, many)
	}
}

func TestADraftCanReachAnEntityLongAfterItsLastRealEvent(t *testing.T) {
	p, since := ticketsPast(t, 100)
	for _, id := range []int{1, 2, 3} {
		p.send("complained", id, 0, time.Second)
	}
	want(t, p.backtest(since, strings.Replace(tickets, "again", "complained", 1), "machine", "ticket"),
		"2 of 100 entities of ticket would now be reopened, not closed [1 3]")
}

const charges = `
kind: flow
name: charge
key: payload.id
on: created
steps:
  - {id: bank, do: http, with: {url: "http://bank.test/"}, timeout: 10s, idempotency_key: "c${payload.id}"}
  - {id: rest, sleep: 1h}
  - {id: ask, approve: {title: Sure?}, timeout: 1h, on_timeout: end}
`

func TestAnAnswerCountsOnlyIfTheDraftsTimeoutWouldNotChangeIt(t *testing.T) {
	p := newPast(t, charges)
	since := p.Now
	p.send("created", 1, 0, 3*time.Hour)
	p.Dial = func(call core.Call) {
		p.At(p.Now.Add(call.Timeout), func() {
			p.Answer(call, nil, &core.Failure{Message: "timed out after 10s", Timeout: true, Transient: true, Unknown: true})
		})
	}
	p.send("created", 2, 0, 3*time.Hour)
	with := func(timeout string) []string {
		return p.backtest(since, strings.Replace(charges, "10s", timeout, 1), "flow", "charge")
	}
	want(t, with("10s"))
	want(t, with("5s"))
	want(t, with("500ms"), "1 of 2 runs of charge is undecided: it reaches bank, which has no recorded answer [1]")
	want(t, with("30s"), "1 of 2 runs of charge is undecided: it reaches bank, which has no recorded answer [2]")
}

func TestKeysSleepsAndTitlesAreCompared(t *testing.T) {
	p := newPast(t, charges)
	since := p.Now
	p.send("created", 1, 0, 9*time.Hour)
	for old, draft := range map[string]string{"c${payload.id}": "same", "sleep: 1h": "sleep: 2h", "Sure?": "Really?"} {
		want(t, p.backtest(since, strings.Replace(charges, old, draft, 1), "flow", "charge"),
			"1 of 1 run of charge would take the same path with other values [1]")
	}
}

const alarms = `
{kind: vars, name: v, values: {path: a, other: x}}
---
{kind: channel, name: ops, type: webhook, url: "http://ops.test/${vars.path}", description: ours}
---
{kind: notification, name: alarm, on: created, key: payload.id, title: Look, body: Now, channels: [ops]}
`

func TestAnAnswerDoesNotCountForAChannelWithOtherSettings(t *testing.T) {
	p := newPast(t, alarms)
	since := p.Now
	p.send("created", 1, 0, time.Hour)
	const undecided = "1 of 1 run of alarm is undecided: it reaches send/ops, which has no recorded answer [1]"
	want(t, p.backtest(since, strings.Replace(alarms, "ours", "theirs", 1), "notification", "alarm"))
	want(t, p.backtest(since, strings.Replace(alarms, "ops.test", "new.test", 1), "notification", "alarm"), undecided)
	want(t, p.backtest(since, strings.Replace(alarms, "path: a", "path: b", 1), "vars", "v"), undecided)
}

func TestAnIDWithinAKeyIsNoDifference(t *testing.T) {
	const pay = `{kind: flow, name: pay, on: created, key: payload.id, steps: [{id: a, do: http, with: {url: "http://bank.test/"}, idempotency_key: "refund_${idempotency_key}_x"}]}`
	p := newPast(t, pay)
	since := p.Now
	p.send("created", 1, 0, 0)
	p.send("created", 2, 0, time.Hour)
	// Without the first run, the second has another id.
	want(t, p.backtest(since, strings.Replace(pay, "on: created", "on: [{event: created, when: payload.id == 2}]", 1), "flow", "pay"),
		"1 of 2 runs of pay would no longer exist [1]")
}

func TestAnApprovalIsReplayedOnItsOwnItem(t *testing.T) {
	const lines = `{kind: flow, name: lines, on: created, key: payload.id, steps: [{id: loop, each: "[1, 2]", concurrency: 2, steps: [
  {id: check, approve: {title: Sure}, timeout: 9h}, {id: out, do: emit, with: {type: paid, data: {n: "${item}"}}}]}]}`
	p := newPast(t, lines)
	since := p.Now
	reply, _ := p.Do(core.Publish{Event: core.Event{Source: "test", Type: "created", Data: []byte(`{"id": 1}`)}})
	p.Advance(time.Minute)
	if _, err := p.Do(core.Operate{Run: reply.(core.Accepted).Runs[0], Op: core.OpApprove, Approved: true, Step: "check[1]"}); err != nil {
		t.Fatal(err)
	}
	p.Advance(time.Hour)
	changing := func(item string) []string {
		return p.backtest(since, strings.Replace(lines, "${item}", "${item == "+item+" ? 0 : item}", 1), "flow", "lines")
	}
	want(t, changing("1"))
	want(t, changing("2"), "1 of 1 run of lines would take the same path with other values [1]")
}

func TestASkipOfAnApprovalIsReplayed(t *testing.T) {
	const pay = `{kind: flow, name: pay, on: created, key: payload.id, steps: [
  {id: check, approve: {title: Sure}, timeout: 9h}, {id: out, do: emit, with: {type: paid, data: {n: 1}}}]}`
	p := newPast(t, pay)
	since := p.Now
	reply, _ := p.Do(core.Publish{Event: core.Event{Source: "test", Type: "created", Data: []byte(`{"id": 1}`)}})
	p.Advance(time.Minute)
	run := p.Run(reply.(core.Accepted).Runs[0])
	if _, err := p.Do(core.Operate{Run: run.ID, Op: core.OpSkip, Waits: []string{run.Waits()[0].ID}}); err != nil {
		t.Fatal(err)
	}
	p.Advance(time.Hour)
	want(t, p.backtest(since, strings.Replace(pay, "n: 1", "n: 2", 1), "flow", "pay"), "1 of 1 run of pay would take the same path with other values [1]")
}
