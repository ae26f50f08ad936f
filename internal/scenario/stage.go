// Package scenario plays documents of kind test on the simulator. Nothing here
// makes a call or reads a secret: requests keep their placeholders.
package scenario

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"baton.example/baton/internal/auth"
	"baton.example/baton/internal/core"
	"baton.example/baton/internal/expr"
	"baton.example/baton/internal/history"
	"baton.example/baton/internal/intake"
	"baton.example/baton/internal/program"
	"baton.example/baton/internal/sim"
	"baton.example/baton/internal/spec"
)

// maxBytes bounds the records of one test.
const maxBytes = 64 << 20

var (
	// defaultStart is a Monday, and noon in Shanghai.
	defaultStart = time.Date(2030, 1, 7, 4, 0, 0, 0, time.UTC)
	// doomsday comes before ids, which hold the time, run out.
	doomsday = core.TimeOf(time.Date(2105, 1, 1, 0, 0, 0, 0, time.UTC))
)

// Stage is a simulation with mocks for its outside world.
type Stage struct {
	*sim.Sim
	// Runs and Entities list what has come to be, oldest first.
	Runs     []core.ID
	Entities []core.Key
	// Letters are the dead letters.
	Letters []*core.DeadLetter
	// Unmocked holds the calls that no mock fits. They stay in flight.
	Unmocked []core.Call

	catalog                 *program.Catalog
	mocks                   []*mock
	seen                    map[core.Key]bool
	calls, messages, events []view
	// known gives the catalog's vocabulary. The tests of a suite share it.
	known func() *vocabulary
}

// NewStage sets the stage for a test, and takes none of its steps.
func NewStage(ctx context.Context, catalog *program.Catalog, limits core.Limits, test *spec.Test) *Stage {
	s := &Stage{Sim: sim.New(timeOr(test.Start, defaultStart)), catalog: catalog, seen: map[core.Key]bool{}}
	s.Limits, s.Observe, s.Dial = limits, s.observe, s.dial
	s.Limits.Punctual = true
	s.known = lazyVocabulary(catalog)
	s.Bound(ctx, maxBytes)
	s.addMocks(test.Mocks)
	s.Install(catalog)
	return s
}

func timeOr(t spec.Text, fallback time.Time) time.Time {
	if !t.Given() {
		return fallback
	}
	at, _ := expr.Time(t.Text) // The parser has checked it.
	return at
}

func span(d spec.Duration) time.Duration {
	span, _ := expr.Duration(d.Or("0s")) // The parser has checked it.
	return span
}

func jsonOf(v spec.Value) []byte {
	if !v.Given() {
		return nil
	}
	return expr.Encode(v.Data())
}

func (s *Stage) observe(change core.Change) {
	for _, write := range change.Writes {
		if write.Record == nil || s.seen[write.Key] {
			continue
		}
		switch r := write.Record.(type) {
		case *core.Run:
			s.Runs = append(s.Runs, r.ID)
		case *core.Entity:
			s.Entities = append(s.Entities, write.Key)
		case *core.DeadLetter:
			s.Letters = append(s.Letters, r)
		case *core.InboxItem:
			s.messages = append(s.messages, view{"name": r.Notification, "to": write.Key.Name, "channel": program.Inbox, "title": r.Title, "body": r.Body})
		case *core.Event:
			if r.Source == core.Source {
				s.events = append(s.events, view{"type": r.Type, "data": decode(r.Data)})
			}
		default:
			continue
		}
		s.seen[write.Key] = true
	}
}

// Take takes one step of a test, and says how it failed.
func (s *Stage) Take(act spec.Act) error {
	switch {
	case act.Expect != nil:
		return s.expect(act.Expect)
	case act.Mock != nil:
		s.addMocks(act.Mock)
		return s.checkMocks(act.Mock)
	case act.Advance.Given() && s.Now.Add(span(act.Advance)) > doomsday:
		return fmt.Errorf("the clock cannot pass %s", doomsday)
	case act.Advance.Given():
		s.Advance(span(act.Advance))
		return nil
	}
	message, err := s.messageOf(act)
	if err != nil {
		return err
	}
	reply, err := s.Do(message)
	if answer, ok := reply.(*core.Answer); ok && answer.Refusal != nil {
		err = answer.Refusal
	}
	switch {
	case err == nil && act.Refused.Given():
		return errors.New("want it refused, but it was taken")
	case err == nil:
		return nil
	case !act.Refused.Given():
		return fmt.Errorf("it was refused: %w", err)
	case !fits(anything+act.Refused.Text+anything, err.Error()):
		return fmt.Errorf("want it refused with %q, got: %w", act.Refused.Text, err)
	}
	return nil
}

func (s *Stage) messageOf(act spec.Act) (core.Message, error) {
	data, by := jsonOf(act.Data), act.By.Or("test")
	if len(data) > s.Limits.EventBytes {
		return nil, fmt.Errorf("the data is %d bytes; the limit is %d (--max-event-size)", len(data), s.Limits.EventBytes)
	}
	names := core.Event{Source: act.Source.Or(""), ID: act.ID.Or(""), Type: act.Send.Or(act.Fire.Or(""))}
	if names.Source == core.Source { // The test plays Baton, as it must for an alert, which it cannot cause.
		names.Source = ""
	}
	if err := intake.CheckNames(&names); err != nil {
		return nil, err
	}
	switch {
	case act.Send.Given():
		at := core.TimeOf(timeOr(act.Time, s.Now.Go()))
		return core.Publish{Event: core.Event{Source: act.Source.Or("test"), ID: act.ID.Or(""), Type: act.Send.Text, Time: at, Data: data}}, nil
	case act.Fire.Given():
		fire := core.Fire{ID: act.ID.Or(""), Type: act.Fire.Text, Data: data, Sender: core.Sender{Name: by, Roles: auth.Role(act.Role.Or("sender")).Includes()}}
		fire.Machine, fire.Key, _ = strings.Cut(act.Entity.Text, "/")
		return fire, nil
	case act.Notify.Given():
		return core.Notify{Name: act.Notify.Text, ID: act.ID.Or(""), To: decode(jsonOf(act.To)), Data: data}, nil
	case act.Block.Given():
		return core.Block{Address: act.Block.Text, By: by}, nil
	}
	want := s.addressed(runWanted(*act.Run), each(s.Runs, func(id core.ID) view { return view{"receiver": s.Run(id).Receiver} }))
	for _, id := range slices.Backward(s.Runs) {
		if fits(want, s.runView(id)) {
			op := history.Operation(act.Operate.Text)
			op.Run, op.By, op.Comment, op.Step, op.Output = id, by, act.Comment.Or(""), act.Step.Or(""), jsonOf(act.Output)
			return op, nil
		}
	}
	return nil, cmp.Or(s.checkNames(want), fmt.Errorf("no run fits %s", show(want)))
}
