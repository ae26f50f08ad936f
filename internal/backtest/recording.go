package backtest

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"baton.example/baton/internal/core"
	"baton.example/baton/internal/history"
)

// recording is what the outside world said to one real run.
type recording struct {
	id        core.ID
	calls     map[request][]*recordedCall
	decisions []history.Decision
	// asked holds the steps at which it asked for approval, among others that it began.
	asked map[string]bool
}

// request is a call less its ids and times.
type request struct{ place, action, with string }

type recordedCall struct {
	*history.Call
	times []core.Time
	used  [2]bool
}

func (b *Backtest) record(id core.ID, pages history.Pages) *recording {
	r := &recording{id: id}
	if pages == nil {
		return r
	}
	r.calls, r.decisions, r.asked = map[request][]*recordedCall{}, pages.Decisions(), map[string]bool{}
	for _, call := range pages.Calls() {
		key, times := b.requestOf(call.Request, call.At)
		r.calls[key] = append(r.calls[key], &recordedCall{Call: call, times: times})
	}
	for _, e := range pages.Entries() {
		if e.Outcome == core.StepStarted && e.Request == nil {
			r.asked[history.Spot(e)] = true
		}
	}
	return r
}

func (b *Backtest) requestOf(e *core.Entry, at core.Time) (request, []core.Time) {
	with, times := b.mask(value{e.Input, at})
	return request{history.Place(e), e.Request.Action, with}, times
}

// take uses up, for one side, the first call with a request.
func (r *recording) take(side int, key request, times []core.Time, at core.Time) *history.Call {
	for _, call := range r.calls[key] {
		if !call.used[side] && sameTimes(call.times, call.At, times, at) {
			call.used[side] = true
			return call.Call
		}
	}
	return nil
}

// within returns a call's answers up to the first that another timeout may have changed. The record does not
// say when an attempt began, so the time since the answer before it stands for how long it took.
func within(call *history.Call, timeoutMS int64) []history.Answer {
	real, began := call.Request.Request.TimeoutMS, call.At
	for i, answer := range call.Answers {
		timedOut := answer.Failure != nil && (answer.Failure.Timeout || strings.HasPrefix(answer.Failure.Message, "timed out after "))
		if timedOut && timeoutMS > real || !timedOut && timeoutMS < real && int64(answer.At-began) > timeoutMS {
			return call.Answers[:i]
		}
		began = answer.At
	}
	return call.Answers
}

// value is some JSON with the time at which it was worked out.
type value struct {
	json []byte
	at   core.Time
}

// volatile finds a time as text, an id with an idempotency key's suffix, and a time as a number.
var volatile = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]{8,}(?:Z|[+-]\d\d:\d\d)|\b[0-9a-z]{13}(?:-c?\d+)?\b|\b\d{10}\b`)

// slack is how far apart two readings of the clock may be and count as one.
const slack = core.Time(2000)

func near(a, b core.Time) bool { return max(a-b, b-a) <= slack }

// mask blanks what no replay can reproduce: Baton's own ids, the keys made of them, and times. It returns those written as text.
func (b *Backtest) mask(v value) (masked string, times []core.Time) {
	spaced := strings.ReplaceAll(string(v.json), "_", " _ ") // An id often follows one, which is no edge of a word.
	return volatile.ReplaceAllStringFunc(spaced, func(text string) string {
		if t, err := time.Parse(time.RFC3339, text); err == nil {
			times = append(times, core.TimeOf(t))
			return "\x00"
		}
		n, _ := strconv.ParseInt(text, 10, 64) // What is no number is near no time.
		id, _ := core.ParseID(text[:min(len(text), 13)])
		if near(core.Time(n), v.at) || len(text) == 10 && near(core.Time(n*1000), v.at) || id >= b.first && id.Time() <= v.at+slack {
			return "\x01"
		}
		return text
	}), times
}

// sameTimes reports whether each pair is the same time, or equally far from the moment of writing.
func sameTimes(a []core.Time, aWritten core.Time, b []core.Time, bWritten core.Time) bool {
	return slices.EqualFunc(a, b, func(a, b core.Time) bool { return a == b || near(a-aWritten, b-bWritten) })
}

func (b *Backtest) alike(x, y value) bool {
	if bytes.Equal(x.json, y.json) {
		return true
	}
	xText, xTimes := b.mask(x)
	yText, yTimes := b.mask(y)
	return xText == yText && sameTimes(xTimes, x.at, yTimes, y.at)
}
