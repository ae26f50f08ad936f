package spec

import (
	"fmt"
	"slices"
	"strings"

	"baton.example/baton/internal/expr"
)

// Test is a document of kind test. Its values are plain data: `${` means nothing in them.
type Test struct {
	Meta
	Start Text   `spec:"start" doc:"The time on the virtual clock when the test begins. The default is 2030-01-07T04:00:00Z."`
	Mocks []Mock `spec:"mocks" doc:"The answers to calls. The first that fits a call, and is not used up, answers it."`
	Steps []Act  `spec:"steps,required" doc:"What happens, and what must follow, in order."`
}

// Act is one step of a test.
type Act struct {
	Mapping
	Send    Text         `spec:"send" doc:"Put an event of this type on the bus."`
	Fire    Text         `spec:"fire" doc:"Send an event of this type to one entity."`
	Notify  Name         `spec:"notify" doc:"Send this notification."`
	Operate Text         `spec:"operate" enum:"retry,skip,cancel,pause,resume,approve,reject,ack,resend" doc:"Act on a run, as a person."`
	Block   Text         `spec:"block" doc:"Put this address on the blocklist."`
	Advance Duration     `spec:"advance" doc:"Move the clock by this much."`
	Mock    []Mock       `spec:"mock,one" doc:"More mocks, which go before those given so far."`
	Expect  *Expectation `spec:"expect" doc:"What must be true by now."`

	Data    Value       `spec:"data" doc:"The data of the event or the notification."`
	ID      Text        `spec:"id" doc:"The id of the event or the notification."`
	Source  Text        `spec:"source" doc:"The source of the event."`
	Time    Text        `spec:"time" doc:"When the sender says that the event happened."`
	Entity  Text        `spec:"entity" doc:"The entity, as machine/key."`
	Role    Text        `spec:"role" enum:"sender,worker,viewer,operator,editor,admin" doc:"The sender's role."`
	To      Value       `spec:"to" doc:"The receivers."`
	Run     *RunPattern `spec:"run" doc:"The run to act on: the newest that fits."`
	Step    Text        `spec:"step" doc:"The step to skip or approve, if the run is at several."`
	Output  Value       `spec:"output" doc:"The output of the step that is skipped."`
	By      Text        `spec:"by" doc:"The person's name."`
	Comment Prose       `spec:"comment" doc:"The person's comment."`
	Refused Prose       `spec:"refused" doc:"The input must be refused, for this reason."`
}

// acts gives the fields that go with each verb, and how many of the first are required.
var acts = []struct {
	verb     string
	fields   []string
	required int
}{
	{"send", []string{"data", "id", "source", "time"}, 0},
	{"fire", []string{"entity", "data", "id", "role", "by", "refused"}, 1},
	{"notify", []string{"to", "data", "id", "refused"}, 0},
	{"operate", []string{"run", "step", "output", "by", "comment", "refused"}, 1},
	{verb: "block"}, {verb: "advance"}, {verb: "mock"}, {verb: "expect"},
}

// CallPattern picks calls.
type CallPattern struct {
	Name    Name  `spec:"name" doc:"The flow, machine or notification whose run makes the call."`
	Key     Text  `spec:"key" doc:"That run's key."`
	Step    Text  `spec:"step" doc:"The step's id."`
	Item    Int   `spec:"item" min:"0" doc:"The index of the loop item."`
	Undo    Bool  `spec:"undo" doc:"Whether the call is the step's undo."`
	Action  Text  `spec:"action" doc:"The action, such as http."`
	Channel Name  `spec:"channel" doc:"The channel that a notification sends on."`
	With    Value `spec:"with" doc:"A part of the request."`
}

// Mock answers calls. With no answer given, they succeed.
type Mock struct {
	Mapping
	CallPattern
	Times     Int      `spec:"times" min:"1" doc:"How many attempts it answers. The default is all."`
	Optional  Bool     `spec:"optional" doc:"The test may pass though this mock answers no call."`
	After     Duration `spec:"after" doc:"How long the answer takes, or never."`
	Status    Int      `spec:"status" min:"200" max:"599" doc:"The status of an HTTP answer. The default is 200."`
	Headers   Object   `spec:"headers" doc:"The headers of an HTTP answer."`
	Body      Value    `spec:"body" doc:"The body of an HTTP answer."`
	Output    Value    `spec:"output" doc:"The action's whole output."`
	Fail      Prose    `spec:"fail" doc:"Fail with this message."`
	Transient Bool     `spec:"transient" doc:"The failure may be retried."`
	Unknown   Bool     `spec:"unknown" doc:"The call may have taken effect."`
	Timeout   Bool     `spec:"timeout" doc:"The call times out."`
}

// Never is the After of a call that stays in flight.
const Never = "never"

// Expectation is what a test demands at one moment.
type Expectation struct {
	Mapping
	Entities    []EntityPattern  `spec:"entities,one" doc:"Entities."`
	Runs        []RunPattern     `spec:"runs,one" doc:"Runs."`
	Calls       []CallsPattern   `spec:"calls,one" doc:"Attempts at calls, since the test began."`
	Messages    []MessagePattern `spec:"messages,one" doc:"Messages that a channel has taken."`
	Events      []EventPattern   `spec:"events,one" doc:"Events that Baton has raised."`
	DeadLetters []LetterPattern  `spec:"dead_letters,one" doc:"Dead letters."`
	Settled     Bool             `spec:"settled" doc:"Every run has ended, and there is no dead letter."`
}

// Pattern is a partial description of some things.
type Pattern struct {
	Mapping
	Count Int `spec:"count" min:"0" doc:"Exactly how many fit. The default is one or more."`
}

// EntityPattern describes entities.
type EntityPattern struct {
	Pattern
	Entity  Text  `spec:"entity" doc:"The entity, as machine/key."`
	State   Text  `spec:"state" doc:"Its innermost state."`
	Path    Value `spec:"path" doc:"The states that it has entered, in order."`
	Data    Value `spec:"data" doc:"A part of its data."`
	Overdue Bool  `spec:"overdue" doc:"Whether it has outstayed an sla."`
}

// RunPattern describes runs.
type RunPattern struct {
	Pattern
	Name     Name  `spec:"name,short" doc:"The flow, machine or notification."`
	Key      Text  `spec:"key" doc:"The run's key."`
	Receiver Text  `spec:"receiver" doc:"The receiver of a notification."`
	Status   Text  `spec:"status" enum:"running,waiting,paused,failed,succeeded,undone,cancelled,suppressed,expired" doc:"The run's status."`
	Reason   Prose `spec:"reason" doc:"Why it failed or ended."`
	Path     Value `spec:"path" doc:"The steps that it has taken, in the order in which they ended."`
	At       Value `spec:"at" doc:"The list of steps that it is at."`
	Output   Value `spec:"output" doc:"A part of its output."`
	Data     Value `spec:"data" doc:"A part of what set has written."`
	Steps    Value `spec:"steps" doc:"By step id, a part of the latest output."`
}

// CallsPattern describes attempts at calls.
type CallsPattern struct {
	Pattern
	CallPattern
	Attempt Int  `spec:"attempt" min:"1" doc:"The number of the attempt."`
	Lane    Text `spec:"lane" doc:"The lane, such as http:shop.example.com."`
}

// MessagePattern describes messages.
type MessagePattern struct {
	Pattern
	Name    Name  `spec:"name" doc:"The notification."`
	To      Text  `spec:"to" doc:"The receiver's id, or else phone or email."`
	Channel Name  `spec:"channel" doc:"The channel."`
	Title   Prose `spec:"title" doc:"The title."`
	Body    Prose `spec:"body" doc:"The body."`
}

// EventPattern describes events.
type EventPattern struct {
	Pattern
	Type Text  `spec:"type,short" doc:"The event's type."`
	Data Value `spec:"data" doc:"A part of its data."`
}

// LetterPattern describes dead letters.
type LetterPattern struct {
	Pattern
	Type   Text  `spec:"type" doc:"The event's type."`
	Reason Prose `spec:"reason" doc:"Why nothing took it."`
}

func (t Test) verify(p *parser) {
	p.checkTime(t.Start)
	if !slices.ContainsFunc(t.Steps, func(a Act) bool { return a.Expect != nil || a.Refused.Given() }) {
		p.Add(t.Name.Pos(), "missing-field", "the test expects nothing", "add a step with expect")
	}
}

func (a Act) verify(p *parser) {
	p.checkTime(a.Time)
	p.checkSpan(a.Advance)
	if a.Entity.Given() && !strings.Contains(strings.Trim(a.Entity.Text, "/"), "/") {
		p.Add(a.Entity.Pos(), "entity", Quote(a.Entity.Text)+" does not name an entity", "write machine/key, such as order/42")
	}
	var verbs []string
	for _, act := range acts {
		if verbs = append(verbs, act.verb); a.Get(act.verb) == nil {
			continue
		}
		for _, f := range a.Fields {
			if f.Key.Text != act.verb && !slices.Contains(act.fields, f.Key.Text) {
				p.Add(f.Key.Pos(), "misplaced", fmt.Sprintf("%s does not go with %s", f.Key.Text, act.verb), `remove it, or begin a new step with "- "`)
			}
		}
		for _, name := range act.fields[:act.required] {
			if a.Get(name) == nil {
				p.Add(a.Pos(), "missing-field", fmt.Sprintf("%s needs %q", act.verb, name), "")
			}
		}
		return
	}
	p.Add(a.Pos(), "missing-field", "the step does nothing", "give it one of "+strings.Join(verbs, ", "))
}

func (m Mock) verify(p *parser) {
	if m.After.Or(Never) != Never {
		p.checkSpan(m.After)
	}
	if m.Output.Given() && (m.Status.Given() || m.Headers.Given() || m.Body.Given()) {
		p.Add(m.Output.Pos(), "misplaced", "output is the whole answer, so it does not go with status, headers or body", "keep one or the other")
	}
	if (m.Fail.Given() || m.Timeout.Or(false)) && (m.Status.Given() || m.Headers.Given() || m.Body.Given()) {
		p.Add(m.Pos(), "misplaced", "fail and timeout stand for no HTTP answer, so they do not go with status, headers or body", "keep one or the other: a status such as 503 fails by itself")
	}
	if !m.Fail.Given() && (m.Transient.Given() || m.Unknown.Given()) {
		p.Add(m.Pos(), "missing-field", "transient and unknown describe a failure", "add fail, with its message")
	}
}

func (e Expectation) verify(p *parser) {
	if len(e.Fields) == 0 || slices.ContainsFunc(e.Fields, func(f Field) bool { return f.Value.Type == ListType && len(f.Value.Items) == 0 }) {
		p.Add(e.Pos(), "empty", "an empty expectation always holds", "to expect none of something, write {count: 0}")
	}
}

func (p *parser) checkTime(t Text) {
	if !t.Given() {
		return
	}
	if at, err := expr.Time(t.Text); err != nil {
		p.Add(t.Pos(), "time", err.Error(), "")
	} else if at.Year() <= 1970 || at.Year() >= 2100 {
		p.Add(t.Pos(), "time", "the year must be from 1971 to 2099", "")
	}
}

func (p *parser) checkSpan(d Duration) {
	if !d.Given() {
		return
	}
	if _, err := expr.Duration(d.Text); err != nil {
		p.Add(d.Pos(), "duration", err.Error(), "")
	}
}

// Tests parts the tests from the documents that define something.
func Tests(docs []*Document) (tests []*Test, definitions []*Document) {
	for _, doc := range docs {
		if test, ok := doc.Body.(*Test); ok {
			tests = append(tests, test)
		} else {
			definitions = append(definitions, doc)
		}
	}
	return tests, definitions
}
