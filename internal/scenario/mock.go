package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"

	"baton.example/baton/internal/builtin"
	"baton.example/baton/internal/core"
	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/history"
	"baton.example/baton/internal/spec"
)

type mock struct {
	spec.Mock
	want view
	// used counts the attempts that it has answered.
	used int
}

func picksCalls(field string) bool {
	return slices.Contains([]string{"name", "key", "step", "item", "undo", "action", "channel", "with"}, field)
}

func (s *Stage) addMocks(given []spec.Mock) {
	mocks := make([]*mock, len(given))
	for i, m := range given {
		mocks[i] = &mock{Mock: m, want: wanted(m.Node, picksCalls)}
	}
	s.mocks = append(mocks, s.mocks...)
}

func (s *Stage) checkMocks(mocks []spec.Mock) error {
	for _, m := range mocks {
		want := wanted(m.Node, picksCalls)
		if err := cmp.Or(s.checkNames(want), s.checkPossible("call", want)); err != nil {
			return fmt.Errorf("the mock on line %d: %w", m.Pos().Line, err)
		}
	}
	return nil
}

// unusedMock finds a mock that answered nothing, which means that the test did not try what it says.
func (s *Stage) unusedMock() (spec.Pos, error) {
	for _, m := range s.mocks {
		if m.used > 0 || m.Optional.Or(false) {
			continue
		}
		why := cmp.Or(count("call", spec.Int{}, m.want, s.calls), errors.New("another mock answered those that it fits, or their action refused them"))
		return m.Pos(), fmt.Errorf("the mock answered no call: %w\ncorrect or remove it, or give it optional: true", why)
	}
	return spec.Pos{}, nil
}

// dial notes a call, and has the first mock that fits answer it.
func (s *Stage) dial(call core.Call) {
	request, _ := s.Request(call)
	run := s.Run(call.Run)
	with, _ := call.With.(map[string]any)
	seen := view{
		"name": call.Name, "key": run.Key, "step": call.Step, "undo": request.Undoing, "action": call.Action,
		"with": decode(request.Input), "attempt": expr.Int(int64(call.Attempt)), "lane": call.Lane,
	}
	if request.Item > 0 {
		seen["item"] = expr.Int(int64(request.Item - 1))
	}
	if call.Action == "channel" {
		seen["channel"] = with["channel"]
	}
	s.calls = append(s.calls, seen)
	i := slices.IndexFunc(s.mocks, func(m *mock) bool { return m.used < m.Times.Or(math.MaxInt) && fits(m.want, seen) })
	// A refused request reaches no mock, but for one that plays this very failure, as an export's does.
	if err := s.refusal(call); err != nil && (i < 0 || s.mocks[i].Fail.Or("") != err.Error()) {
		s.At(s.Now, func() { s.Answer(call, nil, &core.Failure{Message: err.Error()}) })
		return
	}
	if i < 0 {
		s.Unmocked = append(s.Unmocked, call)
		return
	}
	m := s.mocks[i]
	if m.used++; m.After.Or("") == spec.Never {
		return
	}
	output, failure := m.answer(call, s.Limits)
	delay := span(m.After)
	if m.Timeout.Or(false) && !m.After.Given() {
		delay = call.Timeout
	} else if delay > call.Timeout {
		delay, output, failure = call.Timeout, nil, timedOut(call)
	}
	s.At(s.Now.Add(delay), func() {
		if failure == nil && call.Action == "channel" {
			s.messages = append(s.messages, view{"name": call.Name, "to": run.Receiver, "channel": with["channel"], "title": with["title"], "body": with["body"]})
		}
		s.Answer(call, output, failure)
	})
}

func (m *mock) answer(call core.Call, limits core.Limits) (json []byte, failure *core.Failure) {
	json = jsonOf(m.Output)
	switch {
	case m.Timeout.Or(false):
		failure = timedOut(call)
		failure.Message = m.Fail.Or(failure.Message)
		return nil, failure
	case m.Fail.Given():
		return json, &core.Failure{Message: m.Fail.Text, Transient: m.Transient.Or(false), Unknown: m.Unknown.Or(false)}
	case call.Action != "http" && (m.Body.Given() || m.Status.Given()):
		return nil, &core.Failure{Message: "the mock gives an HTTP answer to the action " + call.Action + "; use output or fail"}
	case call.Action != "http":
		return json, nil
	case json == nil:
		headers := http.Header{}
		if m.Headers.Given() {
			for _, f := range m.Headers.Fields {
				if f.Value.Type != spec.ListType {
					headers.Add(f.Key.Text, f.Value.Text)
				}
				for _, item := range f.Value.Items {
					headers.Add(f.Key.Text, item.Text)
				}
			}
		}
		content := jsonOf(m.Body)
		if m.Body.Given() && m.Body.Type == spec.StringType {
			content = []byte(m.Body.Text)
		}
		body, err := builtin.BodyOf(content, limits)
		json = expr.Encode(view{"status": expr.Int(int64(m.Status.Or(200))), "headers": builtin.HeadersOf(headers), "body": body})
		if err != nil {
			return json, &core.Failure{Message: "the mock answered, but " + err.Error(), Unknown: true}
		}
	}
	return json, history.HTTPFailure(call.With, decode(json), call.Repeat)
}

func timedOut(call core.Call) *core.Failure {
	return &core.Failure{Message: "timed out after " + expr.FormatDuration(call.Timeout), Timeout: true, Transient: true, Unknown: true}
}
