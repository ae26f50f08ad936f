// Package examples_test plays the examples on the simulator.
package examples_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"baton.example/baton/internal/compile"
	"baton.example/baton/internal/core"
	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/program"
	"baton.example/baton/internal/sim"
)

// noon is in Shanghai, well clear of the shop's quiet hours.
var noon = time.Date(2027, 1, 4, 4, 0, 0, 0, time.UTC)

// play is one example directory at work, with the test as the outside world.
type play struct {
	*sim.Sim
	t       *testing.T
	catalog *program.Catalog
	machine string
}

func newPlay(t *testing.T, dir, machine string) *play {
	t.Helper()
	paths, err := filepath.Glob(dir + "/*.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var texts []string
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		texts = append(texts, string(text))
	}
	catalog, err := compile.Sources(texts...)
	if err != nil {
		t.Fatal(err)
	}
	p := &play{sim.New(noon), t, catalog, machine}
	p.Install(catalog)
	return p
}

func (p *play) do(message core.Message) any {
	p.t.Helper()
	reply, err := p.Do(message)
	if err != nil {
		p.t.Fatal(err)
	}
	return reply
}

// send puts an event on the bus.
func (p *play) send(eventType, data string) {
	p.t.Helper()
	p.do(core.Publish{Event: core.Event{Source: "test", Type: eventType, Data: []byte(data)}})
}

// fire sends an event straight to entity 1, as an operator.
func (p *play) fire(eventType string, want core.Outcome) {
	p.t.Helper()
	answer := p.do(core.Fire{Machine: p.machine, Key: "1", Type: eventType, Sender: core.Sender{Name: "ops", Roles: []string{"operator"}}}).(*core.Answer)
	if answer.Outcome != want {
		p.t.Fatalf("%s was %s, want %s: %v", eventType, answer.Outcome, want, answer.Refusal)
	}
}

// call finds the oldest call of a step, whose request must hold some texts.
func (p *play) call(step string, texts ...string) core.Call {
	p.t.Helper()
	i := slices.IndexFunc(p.Calls, func(call core.Call) bool { return call.Step == step })
	if i < 0 {
		p.t.Fatalf("no call of %s is in flight, among %+v", step, p.Calls)
	}
	for _, text := range texts {
		if request := string(expr.Encode(p.Calls[i].With)); !strings.Contains(request, text) {
			p.t.Fatalf("the request of %s lacks %s: %s", step, text, request)
		}
	}
	return p.Calls[i]
}

func (p *play) answer(step, body string, texts ...string) {
	p.t.Helper()
	p.Answer(p.call(step, texts...), []byte(`{"status": 200, "body": `+body+`}`), nil)
}

func (p *play) refuse(step string) {
	p.t.Helper()
	p.Answer(p.call(step), nil, &core.Failure{Message: "400"})
}

func (p *play) wantState(state string) {
	p.t.Helper()
	if got := p.Entity(p.machine, "1").State; got != state {
		p.t.Fatalf("%s 1 is %s, want %s", p.machine, got, state)
	}
}

func (p *play) wantInbox(receiver string, bodies ...string) {
	p.t.Helper()
	var got []string
	for n := int64(1); p.Records[core.InboxItemKey(receiver, n)] != nil; n++ {
		got = append(got, p.Records[core.InboxItemKey(receiver, n)].(*core.InboxItem).Body)
	}
	if !slices.Equal(got, bodies) {
		p.t.Fatalf("the inbox of %s has %q, want %q", receiver, got, bodies)
	}
}

// wantRest checks that all work is over, and that none of it needs a person.
func (p *play) wantRest() {
	p.t.Helper()
	for _, record := range p.Records {
		switch record := record.(type) {
		case *core.DeadLetter:
			p.t.Errorf("dead letter: %s", record.Reason)
		case *core.Run:
			if !record.Status.Final() {
				p.t.Errorf("a run of %s is %s %s: %+v", record.Name, record.Status, record.Reason, record.Waits())
			}
		}
	}
}
